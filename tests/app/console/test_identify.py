import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.app.console.driver import ON_CAMERA, add, people, portrait
from tests.faces import encode, group, held_up, photo
from tests.server import identify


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


@pytest.mark.parametrize(
    ("number", "after"), [(1, {"Ada": 1}), (7, {"Ada": 1, "Bo": 1})], ids=["enrolled", "new"]
)
def test_a_correction_takes_only_that_very_photo_from_the_wrong_person(
    console, tenant, number, after
):
    add(tenant, "Bo", 5, [1])
    console = console("Identify")
    console.choose("Choose a photo", {"a.jpg": portrait(5, number)})
    console.expect_all(".tag", ["Bo"])
    name_face(console, "Wrong?", "Ada")

    console.expect_all(".tag", ["Ada"])
    assert people(tenant) == after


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
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encode(upright.transpose(Image.Transpose.ROTATE_90), format, exif=exif)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "AVIF"])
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


def test_a_webp_is_shown_unless_the_browser_would_turn_it_wrongly(console):
    console = console("Identify")
    console.choose("Choose a photo", {"turned.webp": tagged("WEBP")})
    console.expect_text("cannot show this format")
    console.choose("Choose a photo", {"plain.webp": encode(photo(5, 1), "WEBP")})
    expect(console.page.locator(".frame img")).to_be_visible()


def test_a_photo_that_the_browser_cannot_show_is_still_identified(console, tenant, tmp_path):
    add(tenant, "Ada", 5)
    photo(5, 7).convert("L").save(tmp_path / "a.pgm")
    console = console("Identify")
    console.drop(tmp_path / "a.pgm")

    console.expect_all(".tag", ["Ada"])
    console.expect_text("cannot show this format")


def test_no_face_and_no_photo_are_each_said(console):
    console = console("Identify")
    console.choose("Choose a photo", {"wall.jpg": encode(Image.new("RGB", (300, 300), "tan"))})
    console.expect_text("No face found")
    console.choose("Choose a photo", {"notes.jpg": b"no picture"})
    console.expect_text("not an image")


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
