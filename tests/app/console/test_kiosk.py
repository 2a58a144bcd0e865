"""The kiosk, on the default engine, with a camera whose picture each test chooses."""

import base64

import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.app.console.driver import CANVAS_CAMERA
from tests.engines import models
from tests.faces import encode, held_up, photo, portrait
from tests.server import Server

ADA, STRANGER, NOBODY = photo(5, 7), photo(22, 1), Image.new("RGB", (640, 480), "grey")

UNPLUG = "camera.plugged = false; camera.streams.forEach((each) => each.getTracks()[0].stop())"
RECORD_MESSAGES = """() => {
  const message = document.querySelector(".kiosk-message");
  window.said = [];
  new MutationObserver(() => said.push(message.textContent)).observe(message, {childList: true});
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    data = tmp_path_factory.mktemp("kiosk")
    with Server(data, engine="deep", models=models(), forked=True) as server:
        server.enrol("0042", encode(ADA)).raise_for_status()
        server.http.patch("/people/0042", json={"metadata": {"name": "Ada <b>"}})
        server.enrol("Grace", encode(portrait("hopper"))).raise_for_status()
        yield server


def show(console, picture):
    frame = encode(ImageOps.pad(picture, (640, 480), color="grey"))
    console.page.evaluate("(jpeg) => camera.show(jpeg)", base64.b64encode(frame).decode())


def open_setup(visit, server, key, picture):
    console = visit(server)
    console.page.context.add_init_script(CANVAS_CAMERA)
    console.page.reload()
    console.sign_in(key, remember=True)
    show(console, picture)
    console.go("Kiosk")
    return console


@pytest.fixture
def kiosk(visit, server):
    """Started by the owner without the liveness check, and greeting Ada."""
    console = open_setup(visit, server, server.key, ADA)
    console.page.get_by_label("Check liveness").uncheck()
    console.press("Start the kiosk")
    console.expect_heading("Welcome, Ada <b>")
    return console


def test_one_steady_greeting_that_never_passes_to_the_next_person(kiosk, server):
    page = kiosk.page
    assert page.evaluate("Boolean(document.fullscreenElement)")
    expect(page.get_by_role("button")).not_to_be_in_viewport()
    page.evaluate(RECORD_MESSAGES)
    page.wait_for_function("() => document.querySelector('video').currentTime > 3")
    assert page.evaluate("said") == []

    show(kiosk, STRANGER)
    kiosk.expect_heading("Sorry, we do not recognise you")
    assert "Ada" not in str(page.evaluate("said"))
    show(kiosk, NOBODY)
    kiosk.expect_heading("Hello")

    show(kiosk, ADA)
    kiosk.expect_heading("Welcome, Ada <b>")
    with server.frozen():
        show(kiosk, STRANGER)
        expect(page.get_by_role("heading")).to_have_text("One moment…", timeout=2500)
        page.evaluate("said.length = 0")
    kiosk.expect_heading("Sorry, we do not recognise you")
    assert "Ada" not in str(page.evaluate("said"))  # nor does the late answer about her count


def test_it_comes_back_after_a_lost_camera_and_a_restart_of_the_server(kiosk, server):
    kiosk.page.evaluate(UNPLUG)
    kiosk.expect_heading("Waiting for the camera")
    kiosk.page.evaluate("camera.plugged = true")
    kiosk.expect_heading("Welcome, Ada <b>")

    server.stop()
    try:
        kiosk.expect_heading("Back in a moment")
    finally:
        server.start()
    kiosk.expect_heading("Welcome, Ada <b>")


def test_the_owners_key_leaves_the_device_which_stays_a_kiosk_until_revoked(kiosk, server, visit):
    assert server.key not in kiosk.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    kiosk.page.goto(f"{server.url}/#/people")
    kiosk.page.reload()
    kiosk.expect_heading("Welcome, Ada <b>")
    stored = kiosk.page.context.storage_state()
    kiosk.page.close()

    restarted = visit(server, storage_state=stored)
    restarted.expect_heading("Welcome, Ada <b>")
    made = server.http.get("/keys").json()["keys"][-1]
    assert (made["name"], made["role"]) == ("Kiosk", "identify")
    server.http.delete(f"/keys/{made['id']}").raise_for_status()
    restarted.expect_heading("This kiosk has been switched off")
    restarted.press("Sign in")
    restarted.expect_heading("Sign in")


@pytest.mark.parametrize("enforced", [False, True])
def test_an_identify_key_starts_it_with_liveness_and_ending_it_signs_out(visit, server, enforced):
    made = server.http.post("/keys", json={"role": "identify", "liveness": enforced}).json()
    console = open_setup(visit, server, made["key"], held_up("hopper"))
    expect(console.page.get_by_label("Check liveness")).to_be_enabled(enabled=not enforced)
    console.press("Start the kiosk")
    console.expect_heading("Please face the camera yourself")
    if enforced:
        console.page.mouse.move(200, 200)
        console.page.mouse.down()
        expect(console.dialog).to_be_visible()
        console.page.mouse.up()
    else:
        console.page.keyboard.press("Tab")
        console.page.keyboard.press("Enter")
    console.confirm("End and sign out")
    console.expect_heading("Sign in")
