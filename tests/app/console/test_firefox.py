"""The console's main paths in Firefox, on the default engine, at two sizes of screen."""

import base64
import shutil
import zipfile

import pillow_heif
import pytest
from PIL import ImageOps
from selenium import webdriver
from selenium.common import TimeoutException, WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.app.console.driver import CANVAS_CAMERA, add, people, portrait
from tests.engines import models
from tests.faces import encode, photo

SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}


class Firefox:
    def __init__(self, driver):
        self.driver, self.errors = driver, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def until(self, condition):
        """Retry until it holds, since the page may be drawn again at any moment."""
        waiting = WebDriverWait(self.driver, 30, 0.05, ignored_exceptions=[WebDriverException])
        try:
            return waiting.until(lambda _: condition())
        except TimeoutException:
            pytest.fail(f"It never held. The page says: {self.text()}")

    def text(self):
        return self.driver.execute_script("return document.body?.innerText ?? ''")

    def expect_text(self, text):
        self.until(lambda: text in self.text())

    def find(self, path):
        return self.until(lambda: self.driver.find_element(By.XPATH, path))

    def press(self, name, within="//"):
        path = f"{within}*[self::button or self::a][normalize-space()='{name}' or @title='{name}']"
        self.until(lambda: self.driver.find_element(By.XPATH, path).click() or True)

    def go(self, screen):
        self.press(screen, within="//nav//")
        self.find(f"//h1[.='{screen}']")

    def choose(self, *files):
        self.find("//input[@type='file']").send_keys("\n".join(map(str, files)))


@pytest.fixture(params=SIZES)
def firefox(request, tmp_path):
    program, geckodriver = shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and geckodriver):
        pytest.skip("Firefox and geckodriver are not on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # so that it reaches no other host
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path / "downloads"))
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        tab = driver.current_window_handle
        driver.browsing_context.set_viewport(context=tab, viewport=SIZES[request.param])
        driver.script.add_preload_script(f"() => {{ if (location.host) {CANVAS_CAMERA} }}")
        yield (browser := Firefox(driver))
        assert browser.errors == []


@pytest.mark.forked_servers
def test_the_main_paths(firefox, serve, tmp_path):
    server = serve(engine="deep", models=models())
    add(server.http, "Grace", 9, (1, 2))
    pillow_heif.register_heif_opener()
    files = {
        "1.jpg": portrait(5, 1),
        "2.jpg": portrait(5, 2),
        "3.heic": encode(photo(5, 3), "HEIF"),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    firefox.driver.get(server.url)
    firefox.find("//input[@type='password']").send_keys(server.key)
    firefox.press("Open the console")
    firefox.go("Enrol")
    firefox.find("//input[@placeholder='Who are you adding?']").send_keys("Ada")
    firefox.choose(tmp_path / "1.jpg", tmp_path / "2.jpg")
    firefox.until(lambda: people(server.http) == {"Ada": 2, "Grace": 2})

    firefox.go("Identify")
    firefox.choose(tmp_path / "3.heic")
    firefox.find("//article//h2[.='Ada']")
    assert firefox.find("//*[@class='stage']//img").get_property("naturalWidth") == 280

    firefox.go("Audit")
    firefox.expect_text("Nothing to put right")
    firefox.go("Model")
    firefox.expect_text("healthy")

    firefox.go("People")
    firefox.find("//a[contains(., 'Grace')]").click()
    firefox.press("Delete")
    firefox.press("Delete", within="//dialog//")
    firefox.expect_text("Deleted Grace")
    assert people(server.http) == {"Ada": 2}

    firefox.find("//nav//a[contains(@href, 'data')]").click()
    firefox.press("Back up")
    firefox.until(lambda: any(map(zipfile.is_zipfile, tmp_path.glob("downloads/*.zip"))))

    firefox.go("Kiosk")
    frame = base64.b64encode(encode(ImageOps.pad(photo(5, 4), (640, 480), color="grey")))
    firefox.driver.execute_script("window.camera.show(arguments[0])", frame.decode())
    firefox.find("//label[contains(., 'Check liveness')]").click()
    firefox.press("Start the kiosk")
    firefox.expect_text("Welcome, Ada")
    with server.frozen():
        firefox.until(lambda: "Ada" not in firefox.text())
    firefox.driver.refresh()
    firefox.expect_text("Welcome, Ada")
