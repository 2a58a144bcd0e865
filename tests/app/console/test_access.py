"""Keys, galleries and the frame around the screens."""

import pytest
from playwright.sync_api import expect

from tests.app.console.driver import add, portrait

pytestmark = pytest.mark.forked_servers


def test_the_link_signs_in_and_its_key_leaves_the_address_bar(visit, server):
    console = visit(server, server.key)
    console.expect_text("Nobody is enrolled yet")
    assert server.key not in console.page.url
    assert console.page.evaluate("localStorage.length") == 0

    console.page.reload()
    console.page.get_by_role("link", name="Enrol the first person").click()
    console.expect_heading("Enrol")


def test_without_a_link_it_asks_for_the_key_and_can_remember_it(visit, server):
    console = visit(server)
    console.page.get_by_label("Key").fill("not-the-key")
    console.press("Open the console")
    console.expect_text("This key is unknown")

    console.page.get_by_label("Key").fill(f" {server.key} ")
    console.page.get_by_label("Stay signed in").check()
    console.press("Open the console")
    console.expect_heading("People")
    another_tab = console.page.context.new_page()
    another_tab.goto(server.url)
    expect(another_tab.get_by_role("navigation")).to_be_visible()

    console.press("Sign out")
    console.expect_heading("Sign in")
    assert console.page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_an_identify_key_gets_one_screen_until_it_is_revoked(visit, server, gallery, tenant):
    add(tenant, "Ada", 5)
    add(tenant, "Grace", 8)
    made = server.http.post("/keys", json={"role": "identify", "gallery": gallery}).json()
    console = visit(server, made["key"])
    console.expect_heading("Identify")
    console.page.goto(f"{server.url}/#/people")
    console.page.reload()
    console.choose("Choose a photo", {"a.jpg": portrait(5, 7)})

    console.expect_all(".tag", ["Ada"])
    expect(console.page.locator("nav, select, form")).to_have_count(0)
    expect(console.page.locator("body")).not_to_contain_text("Grace")

    server.http.delete(f"/keys/{made['id']}").raise_for_status()
    console.choose("Choose a photo", {"a.jpg": portrait(5, 7)})
    console.expect_heading("Sign in")
    console.expect_text("has been revoked")


def test_the_owner_makes_and_switches_galleries_and_sees_the_notice(visit, serve, tmp_path):
    server = serve(engine="auto", models=tmp_path / "no-networks")
    add(server.http, "Ada", 5)
    console = visit(server, server.key, "People")
    expect(console.page.get_by_role("note")).to_contain_text("Running on the classic engine")

    console.press("New gallery")
    console.answer("Front Door")
    expect(console.dialog).to_contain_text("A gallery's name is")
    console.answer("door")
    console.expect_text("Nobody is enrolled yet")
    console.page.reload()
    expect(console.page.get_by_role("combobox", name="Gallery")).to_have_value("door")

    console.page.get_by_role("combobox", name="Gallery").select_option("default")
    console.expect_all(".tile bdi", ["Ada"])


@pytest.mark.parametrize("width", [320, 900])
def test_no_screen_is_wider_than_a_small_device(console, tenant, width):
    add(tenant, "W" * 128, 5)
    add(tenant, "M" * 128, 5)
    console = console(viewport={"width": width, "height": 640}, has_touch=True)

    def overflow():
        return console.page.evaluate("document.documentElement.scrollWidth") - width

    for screen in ("Identify", "Enrol", "Audit", "Model", "People"):
        console.go(screen)
        assert overflow() == 0, screen
    console.page.get_by_role("link", name="WWW").click()
    console.expect_heading("W" * 128)
    assert overflow() == 0
