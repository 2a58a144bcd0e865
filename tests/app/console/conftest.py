import shutil
from contextlib import suppress

import pytest
from PIL import Image, ImageOps
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect, sync_playwright

from tests.app.console.driver import ON_CAMERA, Console
from tests.faces import photo

OFF_THE_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 30_000


def film(path, picture):
    """A one-frame video, which Chromium's fake camera plays in a loop."""
    frame = ImageOps.pad(picture.convert("L"), (640, 480), Image.Resampling.BICUBIC, color=90)
    no_colour = bytes([128]) * (640 * 480 // 2)
    path.write_bytes(b"YUV4MPEG2 W640 H480 F10:1 C420jpeg\nFRAME\n" + frame.tobytes() + no_colour)
    return path


# Playwright keeps an event loop running, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    video = film(tmp_path_factory.mktemp("camera") / "face.y4m", photo(*ON_CAMERA))
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={video}"]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=OFF_THE_NETWORK + camera
        )
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, gallery):
    """Opens the console: `visit(server, key, screen)`. Any fault in the page fails the test.

    It asks for `gallery` so as to end first, since a page reloads when its key stops working.
    """
    consoles = []

    def visit(server, key=None, screen=None, **device):
        context = browser.new_context(**{"permissions": ["camera"], **device})
        context.set_default_timeout(PATIENCE_MS)
        consoles.append(console := Console(context.new_page(), server.url))
        console.page.goto(server.url)
        if key:
            console.sign_in(key)
        if screen:
            console.go(screen)
        return console

    yield visit
    faults = [fault for console in consoles for fault in console.faults]
    for console in consoles:
        for page in console.page.context.pages:  # closing a page as it loads can hang Chromium
            with suppress(PlaywrightError):
                page.goto("about:blank", timeout=5000)
        console.page.context.close()
    assert faults == []


@pytest.fixture
def console(visit, server, tenant):
    """Opens a screen, with the key of the gallery that `tenant` manages."""
    return lambda screen=None, **device: visit(
        server, tenant.headers["x-api-key"], screen, **device
    )
