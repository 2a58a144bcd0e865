"""The example in deploy/camera of a kiosk that calls its owner's system, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.app.console.driver import ON_CAMERA
from tests.engines import models
from tests.faces import encode, photo

PAGE = Path(__file__).parents[3] / "deploy/camera/kiosk.html"


@pytest.mark.forked_servers
def test_it_greets_by_name_and_a_liveness_key_holds_the_name_back(browser, serve):
    server = serve(engine="deep", models=models())
    server.enrol("Ada &amp; Co", encode(photo(*ON_CAMERA))).raise_for_status()
    with browser.new_context(permissions=["camera"]) as context:
        page = context.new_page()
        page.goto(PAGE.as_uri())

        def start(**properties):
            made = server.http.post("/keys", json={"role": "identify", **properties}).json()
            page.get_by_label("Server").fill(server.url)
            page.get_by_label("Key").fill(made["key"])
            page.get_by_role("button").click()
            return made["id"]

        with page.expect_console_message(lambda message: "Checked in Ada" in message.text):
            first = start()
        expect(page.get_by_role("status")).to_have_text("Welcome, Ada &amp; Co")
        server.http.delete(f"/keys/{first}").raise_for_status()
        start(liveness=True)
        expect(page.get_by_role("status")).to_have_text("The camera needs a colour picture")
