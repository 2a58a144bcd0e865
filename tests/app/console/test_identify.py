import io

import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageStat
from playwright.sync_api import expect

from tests.app.console.driver import ON_CAMERA, add, people, portrait
from tests.engines import models
from tests.faces import encode, group, held_up, photo
from tests.server import identify

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def name_face(console, prompt, label):
    console.page.get_by_label(prompt).fill(label)
    console.page.keyboard.press("Enter")


def test_an_unknown_face_of_a_group_is_enrolled_in_one_step(console, tenant):
    add(tenant, "Ada", 5)
    console = console("Identify")
    console.choose("Choose a photo", {"both.jpg": encode(group([(5, 7), (8, 1)]))})
    expect(console.page.locator(".mark", has_text="Unknown").locator(".notes")).to_contain_text(
        "Ada"
    )

    console.page.locator(".mark", has_text="Unknown").click()
    console.page.keyboard.type("Grace\n")
    console.expect_all(".tag:text('Grace')", ["Grace"])
    console.expect_all(".tag:text('Ada')", ["Ada"])
    assert people(tenant) == {"Ada": 4, "Grace": 1}
    assert identify(tenant, portrait(8, 1)).json()["faces"][0]["label"] == "Grace"


def test_naming_one_face_keeps_the_other_names_typed_and_the_place(console, tenant):
    console = console("Identify", **PHONE)
    console.choose("Choose a photo", {"all.jpg": encode(group([(n, 1) for n in (1, 5, 8, 22)]))})
    fields = console.page.locator(".verdict input")
    fields.nth(0).fill("Half typ")
    fields.nth(3).fill("Ada")
    place = fields.nth(3).bounding_box()["y"]
    console.page.keyboard.press("Enter")

    console.expect_all(".tag:text('Ada')", ["Ada"])
    expect(fields.nth(0)).to_have_value("Half typ")
    expect(fields.nth(3)).to_have_value("")
    expect(fields.nth(3)).to_be_focused()
    assert fields.nth(3).bounding_box()["y"] == pytest.approx(place, abs=2)


def test_a_correction_takes_that_very_face_from_whoever_has_it(console, tenant):
    add(tenant, "Ada", 5)
    add(tenant, "Bo", 8)
    add(tenant, "Bo", 22, [1])
    console = console("Identify")
    console.choose("Choose a photo", {"a.jpg": portrait(22, 1)})
    console.page.locator(".verdict input").fill("Cy")
    console.page.keyboard.press("Enter")

    console.expect_text("Moved this face from Bo to Cy.")
    console.expect_all(".tag", ["Cy"])
    assert people(tenant) == {"Ada": 4, "Bo": 4, "Cy": 1}


@pytest.mark.parametrize(
    ("presses", "after"),
    [
        (["Move the ticked faces"], {"Ada": 2}),
        (["They are one person: merge", "Merge"], {"Ada": 2}),
        (["Cancel"], {"Ada": 1, "Bo": 1}),
    ],
    ids=["move", "merge", "neither"],
)
def test_a_correction_on_another_photo_offers_to_move_or_merge(console, tenant, presses, after):
    add(tenant, "Bo", 5, [1])
    console = console("Identify")
    console.choose("Choose a photo", {"a.jpg": portrait(5, 7)})
    console.expect_all(".tag", ["Bo"])
    name_face(console, "Wrong?", "Ada")
    expect(console.dialog).to_contain_text("Is Ada also enrolled as Bo?")
    for name in presses:
        console.confirm(name)

    console.expect_all(".tag", ["Ada"])
    assert people(tenant) == after


@pytest.mark.forked_servers
def test_only_the_faces_that_are_alike_are_offered_for_moving(visit, serve):
    server = serve(engine="deep", models=models())
    add(server.http, "Bo", 3, [1])
    add(server.http, "Bo", 5, [1, 2, 3])
    console = visit(server, server.key, "Identify")
    console.choose("Choose a photo", {"a.jpg": portrait(5, 1)})
    name_face(console, "Wrong?", "Ada")
    expect(console.dialog.locator("input:checked")).to_have_count(2)
    expect(console.dialog.get_by_text("These are the faces")).to_be_focused()
    console.confirm("Move the ticked faces")

    console.expect_text("Moved 2 faces from Bo to Ada.")
    assert people(server.http) == {"Ada": 3, "Bo": 1}


def test_people_enrolled_under_numbers_are_shown_and_found_by_name(console, tenant):
    for label, name, person in [("1042", "Ada King", 5), ("7", "Bo Lind", 8)]:
        add(tenant, label, person)
        tenant.patch(f"/people/{label}", json={"metadata": {"name": name}}).raise_for_status()
    console = console("Identify")
    console.choose("Choose a photo", {"a.jpg": portrait(5, 7)})
    console.expect_all(".tag", ["Ada King"])
    console.expect_all(".notes bdi", ["Ada King", "Bo Lind"])

    name_face(console, "Wrong?", "Ada King")
    console.expect_text("Enrolled this face as Ada King.")
    assert people(tenant) == {"1042": 5, "7": 4}


def test_names_do_not_cover_each_other_and_a_tap_on_one_stores_nothing(console, tenant):
    crowd = Image.new("RGB", (2400, 700), "grey")
    crowd.paste(group([(n, 1) for n in (1, 5, 8, 22)]), (500, 200))
    console = console("Enrol", **PHONE)
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"crowd.jpg": encode(crowd)})
    tags = console.dialog.locator(".tag:visible")
    expect(tags).to_have_count(4)

    for tag in tags.all():
        box = tag.bounding_box()
        for across in (0.15, 0.85):
            console.page.touchscreen.tap(box["x"] + across * box["width"], box["y"] + 8)
            expect(console.dialog.get_by_role("radio", name=tag.inner_text())).to_be_checked()
    assert people(tenant) == {}


def test_a_refused_name_is_explained_beside_the_face(console, tenant):
    console = console("Identify")
    console.choose("Choose a photo", {"a.jpg": portrait(5, 1)})
    name_face(console, "Who is this?", "AC/DC")
    expect(console.page.locator(".verdict")).to_contain_text("may not hold '/'")
    assert people(tenant) == {}


def tagged(format):
    """An 800 × 400 picture, stored on its side with a tag that says so."""
    upright = Image.new("RGB", (800, 400), "grey")
    upright.paste(photo(5, 1), (500, 40))
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encode(upright.transpose(Image.Transpose.ROTATE_90), format, exif=exif.tobytes())


@pytest.mark.parametrize("format", ["JPEG", "PNG", "AVIF", "WEBP", "TIFF", "HEIF"])
def test_the_box_lies_on_the_face_of_a_photo_with_an_orientation_tag(console, tenant, format):
    found = identify(tenant, tagged(format)).json()["faces"][0]["box"]
    console = console("Identify")
    console.choose("Choose a photo", {"turned": tagged(format)})

    box = console.page.locator(".mark").bounding_box()
    picture = console.page.locator(".frame img").bounding_box()
    scale = 800 / picture["width"]
    assert picture["height"] * scale == pytest.approx(400, abs=1)
    drawn = [box["x"] - picture["x"], box["y"] - picture["y"], box["width"]]
    expected = [found["x_min"], found["y_min"], found["x_max"] - found["x_min"]]
    assert [length * scale for length in drawn] == pytest.approx(expected, abs=1)


def test_a_large_photo_that_the_browser_cannot_read_is_shown_with_its_box(
    console, tenant, tmp_path
):
    large = Image.new("L", (3200, 1600), "grey")
    large.paste(photo(5, 7).resize((800, 960)), (2200, 300))
    large.save(tmp_path / "a.pgm")
    console = console("Identify")
    console.drop(tmp_path / "a.pgm")

    box = console.page.locator(".mark").bounding_box()
    picture = console.page.locator(".frame img").bounding_box()
    found = identify(tenant, (tmp_path / "a.pgm").read_bytes()).json()["faces"][0]["box"]
    left = (box["x"] - picture["x"]) * 3200 / picture["width"]
    assert left == pytest.approx(found["x_min"], abs=5)
    face = Image.open(io.BytesIO(console.page.locator(".verdict canvas").screenshot()))
    assert ImageStat.Stat(face.convert("L").crop((10, 10, 40, 40))).stddev[0] > 10


def test_a_refused_tiff_has_a_thumbnail(console):
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"wall.tif": encode(Image.new("RGB", (300, 300)), "TIFF")})
    expect(console.page.locator(".rows .thumbnail img")).to_be_visible()


def test_a_network_failure_is_not_blamed_on_the_photo(console):
    console = console("Identify")
    console.page.context.set_offline(True)
    console.choose("Choose a photo", {"a.jpg": portrait(5, 1)})
    console.expect_text("The server did not answer")
    console.expect_all(".verdicts h2", ["Not identified"])
    console.page.context.set_offline(False)
    console.press("Try again")
    console.expect_all(".tag", ["Unknown"])


def answer_with(console, change):
    """Change each of the server's identifications on its way to the page."""

    def handle(route):
        answer = route.fetch(post_data=portrait(5, 1)).json()
        route.fulfill(json=answer | {"faces": change(answer["faces"])})

    console.page.route("**/identify?*", handle)


def test_a_reason_that_the_console_does_not_know_is_still_shown(console):
    console = console("Identify")
    answer_with(console, lambda faces: [faces[0] | {"reason": "from_the_future"}])
    console.choose("Choose a photo", {"a.jpg": portrait(5, 1)})
    console.expect_all(".tag", ["Not named"])


def test_a_camera_shot_is_never_taken_for_a_crop(console):
    console = console("Identify")
    answer_with(console, lambda faces: [])
    console.press("Use the camera")
    console.press("Name a face")
    console.expect_text("Use the camera again")
    expect(console.page.get_by_role("button", name="It is already cropped")).to_have_count(0)


def test_no_face_and_no_photo_are_each_said(console):
    console = console("Identify")
    console.choose("Choose a photo", {"wall.jpg": encode(Image.new("RGB", (300, 300), "tan"))})
    console.expect_text("No face found")
    console.choose("Choose a photo", {"notes.jpg": b"no picture"})
    console.expect_text("not an image")
    console.expect_text("This photo cannot be used")


def test_the_live_camera_follows_the_gallery_and_goes_off_on_leaving(console, tenant):
    console = console("Identify")
    console.press("Use the camera")
    console.expect_all(".tag", ["Unknown"])
    add(tenant, "Ada", ON_CAMERA[0])
    console.expect_all(".tag", ["Ada"])

    stream = console.page.locator("video").evaluate_handle("video => video.srcObject")
    assert stream.evaluate("stream => stream.active")
    console.go("People")
    assert not stream.evaluate("stream => stream.active")


def test_a_face_on_camera_is_named_by_clicking_it(console, tenant):
    console = console("Identify")
    console.press("Use the camera")
    console.page.locator(".mark").click()
    expect(console.page.get_by_label("Who is this?")).to_be_focused()
    console.page.keyboard.type("Ada\n")

    console.expect_all(".tag", ["Ada"])
    assert people(tenant) == {"Ada": 1}


def test_the_live_camera_drops_names_while_the_server_is_away(console, tenant):
    add(tenant, "Ada", ON_CAMERA[0])
    console = console("Identify")
    console.press("Use the camera")
    console.expect_all(".tag", ["Ada"])

    console.page.context.set_offline(True)
    console.expect_text("The server did not answer")
    console.expect_all(".tag", [])
    console.page.context.set_offline(False)
    console.expect_all(".tag", ["Ada"])


def test_the_live_camera_drops_names_while_the_server_hangs(console, server, tenant):
    add(tenant, "Ada", ON_CAMERA[0])
    console = console("Identify")
    console.press("Use the camera")
    console.expect_all(".tag", ["Ada"])

    with server.frozen():
        expect(console.page.get_by_text("Ada")).to_have_count(0, timeout=5000)
        console.expect_text("not keeping up")
    console.expect_all(".tag", ["Ada"])


def test_a_blocked_camera_is_explained(console):
    console = console("Identify", permissions=[])
    console.press("Use the camera")
    console.expect_text("The camera is blocked")


def test_a_key_with_liveness_is_told_why_a_face_fails(visit, server, gallery):
    key = server.http.post("/keys", json={"role": "identify", "gallery": gallery, "liveness": True})
    console = visit(server, key.json()["key"])
    console.choose("Choose a photo", {"print.jpg": encode(held_up("hopper"))})
    console.expect_all(".tag", ["Not live"])
    expect(console.page.locator(".verdict")).to_contain_text("a picture of a face")
