"""The screen "Keys and data"."""

import pytest
from playwright.sync_api import expect

from storage.archive import ArchiveWriter
from tests.app.console.driver import add, people

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


@pytest.fixture
def owner(visit, server, gallery):
    console = visit(server, server.key, permissions=["clipboard-read"], **PHONE)
    console.page.get_by_role("combobox", name="Gallery").select_option(gallery)
    console.go("Keys and data")
    return console


def test_the_owner_makes_a_key_copies_it_and_revokes_it(owner, server, gallery):
    owner.press("New key")
    owner.dialog.get_by_label("Role").select_option("manage")
    owner.dialog.get_by_label("Always check liveness").check()
    owner.answer("<b>Desk</b>")
    owner.press("Copy")
    key = owner.page.evaluate("navigator.clipboard.readText()")
    me = server.client(key).get("/me").json()
    assert (me["role"], me["gallery"], me["liveness"]) == ("manage", gallery, True)
    owner.press("Done")
    expect(owner.page.locator("input.secret")).to_have_count(0)

    owner.page.get_by_role("listitem").filter(has_text="<b>Desk</b>").get_by_role("button").click()
    owner.confirm("Revoke")
    expect(owner.page.locator(".keys")).not_to_contain_text("Desk")
    assert server.client(key).get("/me").status_code == 401


def test_a_gallery_is_deleted_only_once_its_name_is_typed(owner, server, gallery, tenant):
    add(tenant, "Ada", 5)
    owner.press("Delete gallery")
    expect(owner.dialog).to_contain_text("1 person and 4 faces will be erased")
    owner.answer("yes")
    expect(owner.dialog).to_contain_text("not this gallery's name")
    assert people(tenant) == {"Ada": 4}

    owner.answer(gallery)
    owner.expect_text("always exists")
    expect(owner.page.get_by_role("combobox", name="Gallery")).not_to_contain_text(gallery)
    assert gallery not in server.http.get("/galleries").text


def test_a_manage_key_backs_up_and_is_asked_before_a_restore_erases(console, tenant):
    add(tenant, "Ada", 5)
    console = console("Keys and data")
    console.expect_all(".view .button", ["Back up", "Restore"])
    with console.page.expect_download() as download:
        console.press("Back up")
    backup = {"backup.zip": download.value.path().read_bytes()}
    add(tenant, "Grace", 8)

    console.choose("Restore", {"notes.zip": b"not a backup"})
    console.confirm("Erase and restore")
    expect(console.dialog).to_contain_text("Nothing was restored")
    console.confirm("Cancel")
    console.choose("Restore", backup)
    expect(console.dialog).to_contain_text("The 2 people and 8 faces now in")
    assert people(tenant) == {"Ada": 4, "Grace": 4}
    console.confirm("Erase and restore")
    console.expect_text("Restored 1 person and 4 faces")
    assert people(tenant) == {"Ada": 4}


def test_a_failed_download_is_not_saved_and_its_error_clears_the_tab_bar(console, tenant):
    add(tenant, "Ada", 5)
    console = console("Keys and data", viewport={"width": 390, "height": 400}, has_touch=True)
    page, downloads = console.page, []
    page.on("download", lambda download: downloads.append(download))
    failures = {
        "cut off": {"body": tenant.get("/backup").content[:-100]},
        "error 502": {"status": 502, "body": "Bad Gateway"},
    }
    for cause, answer in failures.items():
        page.route("**/backup?*", lambda route, _, answer=answer: route.fulfill(**answer))
        console.press("Back up")
        expect(page.get_by_role("alert")).to_contain_text(cause)
        error = page.get_by_role("alert").bounding_box()
        assert error["y"] + error["height"] <= page.get_by_role("navigation").bounding_box()["y"]
    assert downloads == []


def test_a_backup_that_left_out_damaged_faces_is_saved_and_says_so(console):
    archive = ArchiveWriter().finish([], 1, ["A face cannot be read."])
    console = console("Keys and data")
    console.page.route("**/backup?*", lambda route: route.fulfill(body=archive))
    with console.page.expect_download():
        console.press("Back up")
    console.expect_text("without some faces")
