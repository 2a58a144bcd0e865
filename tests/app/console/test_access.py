"""Keys, galleries and the frame around the screens."""

import pytest
from playwright.sync_api import expect

from tests.app.console.driver import Console, add, portrait

pytestmark = pytest.mark.forked_servers


def another_tab(console, url):
    tab = Console(console.page.context.new_page(), url)
    tab.page.goto(url)
    return tab


def test_a_link_signs_in_once_and_then_says_how_to_get_another(visit, server):
    link = server.url + server.http.post("/links").json()["path"]
    console = visit(server)
    console.page.goto(link)
    console.expect_text("Nobody is enrolled yet")
    assert "link" not in console.page.url
    assert server.key not in console.page.evaluate("JSON.stringify(localStorage)")

    console.page.reload()
    console.page.get_by_role("link", name="Enrol the first person").click()
    console.expect_heading("Enrol")

    later = another_tab(console, link)
    later.expect_text("This link has been used")
    later.expect_text("facecca key --link")


def test_signing_out_ends_every_tab_even_one_that_was_away_or_asleep(visit, server):
    console = visit(server)
    console.sign_in(server.key)
    awake, away, asleep = tabs = [another_tab(console, server.url) for _ in range(3)]
    for tab in tabs:
        tab.sign_in(server.key)
    away.page.goto(f"{server.url}/health")
    browser = asleep.page.context.new_cdp_session(asleep.page)
    browser.send("Page.setWebLifecycleState", {"state": "frozen"})

    console.press("Sign out")
    awake.expect_heading("Sign in")
    browser.send("Page.setWebLifecycleState", {"state": "active"})
    away.page.go_back()
    for tab in (console, away, asleep):
        tab.expect_heading("Sign in")
        assert tab.page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_failing_server_does_not_pass_for_a_sign_out(visit, server):
    console = visit(server, server.key)
    console.page.route("**/me?*", lambda route: route.abort(), times=1)
    console.page.reload()
    console.expect_heading("The console cannot open")
    console.press("Try again")
    console.expect_heading("People")


def test_a_kiosks_key_displaces_the_remembered_owner(visit, server, gallery):
    made = server.http.post("/keys", json={"role": "identify", "gallery": gallery}).json()
    kiosk = visit(server)
    kiosk.expect_heading("Sign in")
    owner = another_tab(kiosk, server.url)
    owner.sign_in(server.key, remember=True)

    kiosk.sign_in(made["key"])
    owner.expect_heading("Sign in")
    another_tab(kiosk, server.url).expect_heading("Sign in")
    kiosk.page.reload()
    kiosk.expect_all("nav a", ["Identify", "Kiosk"])
    kiosk.press("Sign out")
    kiosk.expect_heading("Sign in")


def test_without_a_link_it_asks_for_the_key_and_can_remember_it(visit, server):
    console = visit(server)
    console.page.get_by_label("Key").fill("not-the-key")
    console.press("Open the console")
    console.expect_text("This key is unknown")

    console.page.get_by_label("Key").fill(f" {server.key} ")
    console.page.get_by_label("Stay signed in").check()
    console.press("Open the console")
    console.expect_heading("People")
    another_tab(console, server.url).expect_heading("People")

    console.press("Sign out")
    console.expect_heading("Sign in")
    assert console.page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_an_identify_key_gets_no_admin_screen_until_it_is_revoked(visit, server, gallery, tenant):
    add(tenant, "Ada", 5)
    add(tenant, "Grace", 8)
    made = server.http.post("/keys", json={"role": "identify", "gallery": gallery}).json()
    console = visit(server, made["key"])
    console.expect_heading("Identify")
    console.page.goto(f"{server.url}/#/people")
    console.page.reload()
    console.choose("Choose a photo", {"a.jpg": portrait(5, 7)})

    console.expect_all(".tag", ["Ada"])
    expect(console.page.locator("select, form")).to_have_count(0)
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
    for name in ("Front Door", "a/b", ".."):
        console.answer("default")
        expect(console.dialog).to_contain_text("already a gallery")
        console.answer(name)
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

    for screen in ("Identify", "Enrol", "Audit", "Model", "Kiosk", "Keys and data", "People"):
        console.go(screen)
        assert overflow() == 0, screen
    for tab in console.page.locator("nav a").all():
        expect(tab).to_be_in_viewport(ratio=1)
    console.page.get_by_role("link", name="WWW").click()
    console.expect_heading("W" * 128)
    assert overflow() == 0
