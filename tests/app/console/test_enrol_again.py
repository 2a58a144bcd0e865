"""Enrolling as it goes in an office: untidy folders, second tries, and a server that stops."""

import re
from base64 import b64encode

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.app.console.driver import CANVAS_CAMERA, add, people, portrait
from tests.app.console.test_enrol import name_of, save
from tests.faces import encode, group

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
POLL_MS = 3000  # how often the page asks whether the gallery has changed
WALL = encode(Image.new("RGB", (300, 300), "tan"))
BOTH = encode(group([(5, 2), (8, 1)]))


def send_folder(console, folder):
    console.choose("Choose a folder", folder)
    console.confirm("Enrol")


def pick(console, face):
    console.dialog.get_by_role("radio", name=face).check()
    console.confirm("Enrol this face")


def expect_no_trace(console, name):
    console.expect_text("left this list")
    expect(console.page.get_by_role("region", name="Enrolment")).not_to_contain_text(name)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_nested_folders_show_every_name_and_ask_about_namesakes(console, tenant, tmp_path, device):
    places = ["Gil/old", "Hal/old", "Sales/Anna", "Support/Anna", "Io", "Jo", "Kim", "."]
    files = {f"{place}/1.jpg": portrait(person, 1) for person, place in enumerate(places, 5)}
    console = console("Enrol", **device)
    console.choose("Choose a folder", save(tmp_path / "staff", files))
    names = console.dialog.get_by_role("combobox")
    expect(names).to_have_count(8)
    shown = [name.input_value() for name in names.all()]
    assert shown == ["", "Gil", "Hal", "Io", "Jo", "Kim", "Anna", "Anna"]

    console.confirm("Enrol")
    expect(console.dialog.get_by_role("alert")).to_contain_text("called Anna are one person")
    console.dialog.get_by_label("Different people").check()
    console.dialog.get_by_label("Name for staff/Kim").fill("Kimberley")
    expect(console.dialog).to_contain_text("Enrol 7 people?")
    console.confirm("Enrol")
    console.expect_text("7 faces enrolled")
    expected = {"Gil", "Hal", "Io", "Jo", "Kimberley", "Anna (Sales)", "Anna (Support)"}
    assert set(people(tenant)) == expected


def test_a_folder_sent_again_undoes_and_repeats_nothing(console, tenant, tmp_path):
    add(tenant, "Al", 5)
    files = {"1.jpg": portrait(8, 2), "al.jpg": portrait(5, 7), "both.jpg": BOTH, "0.jpg": WALL}
    folder = save(tmp_path / "Bo", files)
    console = console("Enrol")
    send_folder(console, folder)
    expect(console.page.locator(".report h3:visible")).to_have_text(["Warnings", "Not enrolled"])
    expect(console.page.locator(".report header")).to_contain_text("warning")
    console.press("Move to Al")
    console.expect_text("now belongs to Al")
    console.press("Choose the face")
    pick(console, "Face 2")
    console.expect_text("3 faces enrolled")

    for _ in ("in the same page", "after a reload"):
        send_folder(console, folder)
        console.expect_text("4 photos · 1 not enrolled · 2 already there · 1 under another name")
        console.expect_all(".rows strong", ["Bo/0.jpg", "Bo/al.jpg"])
        assert people(tenant) == {"Al": 5, "Bo": 2}
        console.page.reload()


def test_a_lone_group_photo_is_asked_about_after_an_outage(console, tenant):
    picture = Image.new("RGB", (900, 600), "grey")
    picture.paste(group([(5, 1)]).resize((560, 600)))
    picture.paste(group([(8, 1)]).resize((240, 260)), (620, 150))
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Bo")
    console.page.context.set_offline(True)
    console.choose("Choose photos", {"both.jpg": encode(picture)})
    console.expect_text("The server did not answer")
    console.page.context.set_offline(False)
    console.press("Send the rest")
    console.confirm("Enrol")
    pick(console, "Face 2")
    console.expect_text("1 face enrolled")
    assert (name_of(tenant, 8, 1), name_of(tenant, 5, 1)) == ("Bo", None)


@pytest.mark.parametrize("button", ["Move to Al", "Choose the face"])
def test_an_old_button_does_not_bring_back_a_deleted_person(console, tenant, button):
    add(tenant, "Al", 5)
    console = console("Enrol")
    console.page.route("**/galleries?*", lambda poll: poll.abort())  # the page is not told
    moving = button == "Move to Al"
    console.page.get_by_label("Name").fill("Bo" if moving else "Al")
    with console.page.expect_response("**/people/*"):
        console.choose("Choose photos", {"a.jpg": portrait(5, 7), "both.jpg": BOTH})
    tenant.delete("/people/Al").raise_for_status()
    console.press(button)
    if not moving:
        pick(console, "Face 1")
    expect(console.page.get_by_role("region", name="Enrolment")).not_to_contain_text("Al")
    assert people(tenant) == ({"Bo": 1} if moving else {})


@pytest.mark.parametrize("change", [None, {"label": "Cy"}, {"label": "Bo", "merge": True}])
def test_someone_deleted_renamed_or_merged_elsewhere_leaves_the_list(console, tenant, change):
    add(tenant, "Bo", 9, [1])
    console = console()
    console.page.clock.install()
    console.go("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"a.jpg": portrait(5, 7), "both.jpg": BOTH})
    console.expect_text("1 face enrolled")
    with console.page.expect_response("**/galleries?*"):
        console.page.clock.fast_forward(POLL_MS)
    tenant.request("PATCH" if change else "DELETE", "/people/Ada", json=change).raise_for_status()
    console.page.clock.fast_forward(POLL_MS)
    expect_no_trace(console, "Ada")
    expect(console.page.locator(".report .thumbnail")).to_have_count(0)


def test_someone_deleted_while_on_another_screen_is_gone_on_return(console, tenant):
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"a.jpg": portrait(5, 7), "both.jpg": BOTH})
    console.expect_text("1 face enrolled")
    console.go("People")
    tenant.delete("/people/Ada").raise_for_status()
    console.go("Enrol")
    expect_no_trace(console, "Ada")


def test_a_gallery_name_that_breaks_the_address_is_called_a_bad_name(visit, server):
    console = visit(server, server.key)
    for name in ("a/b", "..", "."):
        console.press("New gallery")
        console.answer(name)
        expect(console.dialog.get_by_role("alert")).to_contain_text("A gallery's name is")
        console.confirm("Cancel")


def test_lost_answers_are_announced_and_never_called_not_enrolled(console, tenant, tmp_path):
    files = {"Al/1.jpg": portrait(5, 1), "Bo/1.jpg": portrait(8, 1)}
    console = console("Enrol", **PHONE)
    held, warnings = [], []
    console.page.route("**/enroll?*", lambda request: held.append(request))
    with console.page.expect_request("**/enroll?*"):
        send_folder(console, save(tmp_path / "staff", files))
    console.go("People")
    add(tenant, "Al", 5, [1])  # what the server stored before it stopped
    held[0].abort()
    console.expect_text("stopped with 2 photos to go. The server did not answer")

    console.page.on("dialog", lambda asked: (warnings.append(asked.type), asked.dismiss()))
    with console.page.expect_event("dialog"):
        console.page.evaluate("setTimeout(() => location.reload())")
    assert warnings == ["beforeunload"]

    console.page.get_by_role("link", name="Show").click()
    console.expect_text("2 photos · 2 not confirmed")
    expect(console.page.get_by_role("button", name="Send the rest")).to_be_in_viewport()
    console.page.unroute("**/enroll?*")
    console.press("Send the rest")
    expect(console.dialog.locator("label")).to_have_text(["Bo"])
    console.confirm("Enrol")
    console.expect_text("2 photos · 1 already there")
    assert people(tenant) == {"Al": 1, "Bo": 1}


def test_the_rest_is_not_sent_for_someone_deleted_unseen(console, tenant, tmp_path):
    add(tenant, "Al", 5, [1])
    files = {"Al/2.jpg": portrait(5, 2), "Bo/1.jpg": portrait(8, 1)}
    console = console("Enrol")
    console.page.context.set_offline(True)
    send_folder(console, save(tmp_path / "staff", files))
    console.expect_text("2 not confirmed")
    console.press("Send the rest")
    console.expect_all(".toast", [re.compile("The server did not answer")])

    tenant.delete("/people/Al").raise_for_status()
    console.page.context.set_offline(False)
    console.press("Send the rest")
    console.confirm("Cancel")
    console.press("Send the rest")
    console.dialog.get_by_label("Al").uncheck()
    console.confirm("Enrol")
    console.expect_text("1 face enrolled")
    expect_no_trace(console, "Al")
    assert people(tenant) == {"Bo": 1}


def test_a_group_photo_that_cannot_be_shown_says_why(console):
    console = console("Enrol")
    console.page.route("**/preview?*", lambda sent: sent.abort())
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"both.png": encode(group([(5, 2), (8, 1)]), "PNG")})
    console.expect_text("The server did not answer")
    expect(console.dialog).to_have_count(0)


def test_a_camera_that_was_unplugged_says_so(console):
    console = console("Enrol")
    console.page.evaluate(CANVAS_CAMERA)
    console.page.evaluate("(jpeg) => camera.show(jpeg)", b64encode(WALL).decode())
    console.press("Use the camera")
    expect(console.page.get_by_role("button", name="Take a photo")).to_be_visible()
    console.page.evaluate("camera.streams.at(-1).getTracks()[0].stop()")
    console.press("Take a photo")
    console.expect_text("The camera has stopped")


def test_a_moved_file_and_a_proxy_are_named_as_the_cause(console, tenant, tmp_path):
    folder = save(tmp_path / "Ada", {"1.jpg": portrait(5, 1), "2.jpg": portrait(5, 2)})
    console = console("Enrol")
    console.choose("Choose a folder", folder)
    expect(console.dialog).to_be_visible()
    (folder / "2.jpg").rename(tmp_path / "2.jpg")
    console.confirm("Enrol")
    console.expect_text("The file was moved")
    console.expect_text("1 face enrolled")

    console.page.route("**/enroll?*", lambda sent: sent.fulfill(status=502, body="Bad Gateway"))
    send_folder(console, folder)
    console.expect_text("a proxy in front of it answered with error 502")


def test_a_camera_shot_is_never_taken_as_already_cropped(console):
    console = console("Enrol")
    console.page.get_by_label("Name").fill("Ada")
    console.choose("Choose photos", {"wall.jpg": WALL})
    offers = console.page.get_by_role("button", name="It is already cropped")
    expect(offers).to_have_count(1)
    console.press("Use the camera")
    expect(console.page.get_by_role("button", name="Take a photo")).to_be_visible()
    console.page.evaluate("() => { CanvasRenderingContext2D.prototype.drawImage = () => {} }")
    console.press("Take a photo")
    console.expect_all(".rows .problem", ["No face was found."] * 2)
    expect(offers).to_have_count(1)
