import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.app.console.driver import ON_CAMERA, add, people, portrait
from tests.faces import encode, group, orl, photo
from tests.server import identify


def name_of(client, person, number):
    return identify(client, portrait(person, number)).json()["faces"][0]["label"]


def save(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def test_each_photo_is_enrolled_or_listed_with_its_reason(console, tenant):
    pillow_heif.register_heif_opener()
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    photos = {
        "a.jpg": portrait(5, 1),
        "b.heic": encode(photo(5, 2), "HEIF"),
        "c.pgm": encode(photo(5, 3).convert("L"), "PPM"),
        "wall.jpg": encode(Image.new("RGB", (300, 300), "tan")),
        "notes.txt": b"no picture",
    }
    console.choose("Choose photos", photos)

    console.expect_text("3 faces enrolled")
    console.expect_all(".rows strong", ["wall.jpg", "notes.txt"])
    expect(console.page.locator(".rows .problem")).to_contain_text(["No face", "not an image"])
    expect(console.page.locator(".strip img")).to_have_count(3)
    assert people(tenant) == {"Ada": 3}


@pytest.mark.parametrize("how", ["dropped", "chosen"])
def test_a_folder_of_people_takes_its_names_from_the_folders(console, tenant, tmp_path, how):
    files = {f"Ada/{number}.jpg": portrait(5, number) for number in range(1, 10)}
    files |= {f"김민준/{number}.jpg": portrait(8, number) for number in range(1, 6)}
    files |= {".DS_Store": b"x", "Ada/Thumbs.db": b"x", "Ada/._1.jpg": b"x", ".git/HEAD": b"x"}
    folder = save(tmp_path / "staff", files)
    console = console("Enrol")
    if how == "dropped":
        console.drop(folder)
    else:
        console.choose("Choose a folder", folder)

    expect(console.dialog).to_contain_text("Enrol 2 people?")
    console.confirm("Enrol")
    console.expect_text("14 faces enrolled")
    console.expect_all(".rows li", [])
    assert people(tenant) == {"Ada": 9, "김민준": 5}


def test_a_refused_name_holds_up_nobody_else_and_can_be_changed(console, tenant, tmp_path):
    add(tenant, "Ada", 5, [1])
    files = {"ada/2.jpg": portrait(5, 2), "ada/3.jpg": portrait(5, 3), "Bo/1.jpg": portrait(8, 1)}
    console = console("Enrol")
    console.drop(save(tmp_path / "staff", files))
    console.confirm("Enrol")
    console.expect_text("2 not enrolled")
    console.expect_text("differs only by case")
    assert people(tenant) == {"Ada": 1, "Bo": 1}

    console.page.get_by_role("button", name="Change the name").first.click()
    console.answer("Ada")
    console.expect_text("3 faces enrolled")
    assert people(tenant) == {"Ada": 3, "Bo": 1}


@pytest.mark.parametrize(("clicked", "chosen", "other"), [("Face 1", 5, 8), ("Face 2", 8, 5)])
def test_in_a_group_photo_the_clicked_face_is_enrolled(console, tenant, clicked, chosen, other):
    console = console("Enrol")
    console.choose("Choose photos", {"both.jpg": encode(group([(5, 1), (8, 1)]))})
    console.answer("Ada")
    console.confirm(clicked)
    console.confirm("Enrol this face")

    console.expect_text("1 face enrolled")
    assert (name_of(tenant, chosen, 1), name_of(tenant, other, 1)) == ("Ada", None)


def test_a_group_photo_among_others_waits_for_its_face_to_be_chosen(console, tenant):
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    unseen = encode(group([(8, 1), (5, 2)]), "TIFF")
    console.choose("Choose photos", {"a.jpg": portrait(5, 1), "both.tif": unseen})
    console.expect_text("This photo has 2 faces.")
    console.press("Choose the face")
    console.confirm("Face 2")
    console.confirm("Enrol this face")

    console.expect_text("2 faces enrolled")
    assert (name_of(tenant, 5, 2), name_of(tenant, 8, 1)) == ("Ada", None)


def test_cropped_photos_are_taken_whole(console, tenant):
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.page.get_by_label("already cropped").check()
    console.choose("Choose photos", {"1.pgm": encode(orl(5, 1), "PPM")})

    console.expect_text("1 face enrolled")
    [face] = tenant.get("/people/Ada").json()["faces"]
    assert list(face["box"].values()) == [0, 0, 92, 112]


def test_a_photo_like_somebody_else_can_be_moved_to_them(console, tenant):
    add(tenant, "Ada", 5)
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Bo")
    console.choose("Choose photos", {"a.jpg": portrait(5, 7)})
    console.press("Move to Ada")

    console.expect_all(".strip bdi", ["Ada"])
    assert people(tenant) == {"Ada": 5}


def test_a_strangers_photo_under_an_enrolled_name_is_pointed_out(console, tenant):
    add(tenant, "Ada", 5)
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"a.jpg": portrait(8, 1)})
    console.expect_text("unlike the other photos of Ada")


def test_the_camera_enrols(console, tenant):
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.press("Use the camera")
    console.press("Take a photo")

    console.expect_text("1 face enrolled")
    assert name_of(tenant, *ON_CAMERA) == "Ada"


def test_a_stopped_enrolment_lists_what_was_not_sent_and_carries_on(console, tenant):
    crops = {
        f"{number}.png": encode(orl(5, 1).rotate(number / 10 + 1), "PNG") for number in range(30)
    }
    console = console("Enrol")
    held = []
    console.page.route("**/enroll?*", lambda request: held.append(request))
    console.page.get_by_label("already cropped").check()
    console.choose("Choose photos", crops)
    console.answer("Ada")
    console.expect_text("Enrolling: 0 of 30")
    console.press("Stop")
    console.expect_text("6 not sent")

    console.page.route("**/enroll?*", lambda request: request.continue_())
    for request in held:
        request.continue_()
    console.press("Send the rest")
    console.expect_text("30 faces enrolled")
    assert people(tenant) == {"Ada": 30}


def test_photos_that_missed_the_server_can_be_sent_again(console, tenant):
    console = console("Enrol")
    console.page.context.set_offline(True)
    console.choose("Choose photos", {"a.jpg": portrait(5, 1), "b.jpg": portrait(5, 2)})
    console.answer("Ada")
    console.expect_text("2 not sent")

    console.page.context.set_offline(False)
    console.press("Send the rest")
    console.confirm("Enrol")
    console.expect_text("2 faces enrolled")
    assert people(tenant) == {"Ada": 2}
