"""Browsing and changing the gallery, its audit and its model."""

import pytest
from playwright.sync_api import expect

from tests.app.console.driver import add, people, portrait
from tests.faces import encode, orl
from tests.server import enrol

AWKWARD = ['<img src=x onerror="alert(1)">', "50% + A&B #1?x=y", "`a` ${b} \\ 'c'", "김민준 مريم"]


def describe(tenant, label, metadata):
    tenant.patch(f"/people/{label}", json={"metadata": metadata}).raise_for_status()


def open_person(console, label):
    console.go("People")
    console.page.locator(".tile").get_by_text(label, exact=True).click()
    console.expect_heading(label)


def test_a_large_gallery_is_paged_and_searched_with_lazy_thumbnails(console, tenant):
    labels = [f"Person {number:02}" for number in range(70)]
    crops = [encode(orl(number % 35 + 1, number // 35 + 1)) for number in range(70)]
    enrol(tenant, labels, *crops, detect=False).raise_for_status()
    console = console("People")
    console.expect_all(".tile bdi", labels[:60])
    expect(console.page.locator(".tile").first.locator("img")).to_be_visible()
    expect(console.page.locator(".tile").last.locator("img")).to_have_count(0)

    tenant.delete("/people/Person 00")  # which would make an offset skip someone
    console.press("Next page")
    console.expect_all(".tile bdi", labels[60:])
    console.page.get_by_role("searchbox").fill("son 1")
    console.expect_all(".tile bdi", labels[10:20])

    console.page.get_by_role("link", name="Person 12").click()
    console.expect_heading("Person 12")
    console.page.go_back()
    console.expect_all(".tile bdi", labels[10:20])


def test_a_rename_merges_only_when_that_is_confirmed(console, tenant):
    add(tenant, "Ada", 5, [1, 2])
    add(tenant, "Adda", 5, [3])
    console = console()
    open_person(console, "Adda")
    console.press("Rename")
    console.answer("Ada")
    expect(console.dialog).to_contain_text("Merge Adda into Ada?")
    console.confirm("Cancel")
    assert people(tenant) == {"Ada": 2, "Adda": 1}

    console.press("Merge")
    console.answer("Nobody")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Nobody")
    console.answer("Ada")
    console.confirm("Merge")
    console.expect_heading("Ada")
    assert people(tenant) == {"Ada": 3}


def test_faces_are_moved_and_deleted(console, tenant):
    add(tenant, "Ada", 5, [1, 2, 3])
    console = console()
    open_person(console, "Ada")
    console.press("Move face 3 to someone else")
    console.answer("Bo")
    console.expect_text("2 faces")

    kept = tenant.get("/people/Ada").json()["faces"][1]
    console.press("Delete face 1")
    console.confirm("Delete")
    console.expect_text("1 face")
    assert tenant.get("/people/Ada").json()["faces"] == [kept]
    assert people(tenant) == {"Ada": 1, "Bo": 1}


def test_a_person_is_found_renamed_and_deleted_by_keyboard_alone(console, tenant):
    add(tenant, "Ada", 5, [1])
    console = console()
    console.expect_heading("Identify")
    keyboard = console.page.keyboard

    def enter(role, name, key="Tab"):
        target = console.page.get_by_role(role, name=name, exact=True).last
        for _ in range(20):
            keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                return keyboard.press("Enter")
        raise AssertionError(f"{key} never reaches {name}")

    enter("link", "People", "Shift+Tab")
    enter("link", "Ada 1 face")
    enter("button", "Rename")
    keyboard.type("Grace\n")
    console.expect_heading("Grace")
    enter("button", "Delete")
    expect(console.dialog).to_be_visible()  # once the server has said what would be erased
    keyboard.press("Escape")
    # Its button is busy until the dialog has left the page, a moment after it is hidden.
    expect(console.page.locator("dialog")).to_have_count(0)
    assert people(tenant) == {"Grace": 1}

    keyboard.press("Enter")
    expect(console.dialog).to_be_visible()
    enter("button", "Delete")
    console.expect_text("Nobody is enrolled yet")
    assert people(tenant) == {}


def test_awkward_names_stay_text_on_every_screen(console, tenant):
    markup = AWKWARD[0]
    add(tenant, "Ada", 5)
    add(tenant, "Twin", 5)
    tenant.patch("/people/Ada", json={"metadata": {markup: markup}}).raise_for_status()
    console = console()
    open_person(console, "Ada")
    for label in reversed(AWKWARD):
        console.press("Rename")
        console.answer(label)
        console.expect_heading(label)
        console.page.reload()
        console.expect_heading(label)
        assert people(tenant) == {label: 4, "Twin": 4}
    console.expect_all(".metadata li", [markup * 2])

    console.go("Identify")
    console.choose("Choose a photo", {markup: portrait(5, 1)})
    expect(console.page.locator(".notes")).to_contain_text(markup)
    console.go("Enrol")
    console.choose("Choose photos", {markup: b"no picture"})
    console.answer(markup)
    console.expect_all(".about strong", [markup])
    console.go("Audit")
    console.expect_text(f"Merge into {markup}")
    open_person(console, markup)
    console.press("Delete")
    console.confirm("Delete")
    console.expect_all(".toast", [f"Deleted {markup}."])
    assert people(tenant) == {"Twin": 4}


@pytest.mark.parametrize("fails", [False, True])
def test_cancel_during_a_slow_delete_still_shows_the_outcome(console, tenant, fails):
    add(tenant, "Ada", 5, [1])
    console, held = console(), []
    open_person(console, "Ada")
    console.press("Delete")
    expect(console.dialog).to_be_visible()
    console.page.route("**/people/Ada?*", lambda route: held.append(route))
    with console.page.expect_request("**/people/Ada?*"):
        console.confirm("Delete")
    console.confirm("Cancel")
    console.expect_text("cannot be cancelled")
    if fails:
        held[0].abort()
        console.expect_text("“Delete” failed. The server did not answer")
    else:
        held[0].continue_()
        console.expect_text("Deleted Ada.")
        console.expect_text("Nobody is enrolled yet")
    assert people(tenant) == ({"Ada": 1} if fails else {})


def test_a_merge_asks_which_metadata_to_keep(console, tenant):
    add(tenant, "Ada", 5, [1])
    add(tenant, "Adda", 5, [2])
    describe(tenant, "Ada", {"team": "Sales", "door": 4, "desk": "A"})
    describe(tenant, "Adda", {"team": "Research", "door": 5, "badge": 2**63 + 1})
    console = console()
    open_person(console, "Adda")
    console.press("Merge")
    console.answer("Ada")
    console.confirm("Merge")
    for choice in "Research from Adda", "4 from Ada":  # it is still open, since nothing was chosen
        console.dialog.get_by_role("radio", name=choice).check()
    console.confirm("Merge")
    console.expect_heading("Ada")
    kept = {"team": "Research", "door": 4, "desk": "A", "badge": 2**63 + 1}
    assert tenant.get("/people/Ada").json()["metadata"] == kept


def test_editing_metadata_keeps_each_value_s_kind(console, tenant):
    untouched = {"id": "007", "big": 2**63 + 1, "x": 1.0, "on": True, "no": None, "n": "a\r\nb"}
    add(tenant, "Ada", 5, [1])
    describe(tenant, "Ada", {"old": "x", "doors": [1], **untouched})
    console = console()
    open_person(console, "Ada")
    console.press("Edit metadata")
    console.dialog.get_by_role("button", name="Remove this entry").first.click()
    values = console.dialog.get_by_label("Value", exact=True)
    values.first.fill("[1, 2")
    console.press("Add an entry")
    console.page.keyboard.type("room")
    values.last.fill("12")
    console.confirm("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("“doors” is not a number or JSON")
    values.first.fill("[1, 2]")
    console.confirm("Save")
    expect(console.page.locator(".metadata")).to_contain_text("room")
    saved = tenant.get("/people/Ada").json()["metadata"]
    assert repr(saved) == repr({"doors": [1, 2], **untouched, "room": "12"})


def test_people_with_ids_are_shown_found_and_typed_by_name(console, tenant):
    long = "Maximiliana Featherstonehaugh"
    staff = {
        "001": {"Employee Name": long, "Department": "Research"},
        "002": {"First name": "Bo", "Last name": "Ek"},
        "003": {"name": "Bo Ek"},
    }
    for (label, metadata), person in zip(staff.items(), (5, 6, 8), strict=True):
        add(tenant, label, person, [1, 2])
        describe(tenant, label, metadata)
    console = console("People", viewport={"width": 390, "height": 844})
    console.expect_all(".tile bdi", [long, "Bo Ek", "Bo Ek"])
    assert console.page.locator(".tile bdi").first.evaluate("e => e.scrollWidth <= e.clientWidth")
    console.page.get_by_role("searchbox").fill("research")
    console.expect_all(".tile bdi", [long])

    console.page.get_by_role("searchbox").fill("003")
    console.page.get_by_role("link", name="Bo Ek 003").click()
    console.press("Move face 1 to someone else")
    console.answer("Bo Ek")
    expect(console.dialog.get_by_role("alert")).to_contain_text("002 or 003")
    console.answer(long.lower())
    console.expect_text(f"Moved the face to {long} (001).")
    assert people(tenant) == {"001": 3, "002": 2, "003": 1}


def test_the_model_s_plots_show_what_it_reports(console, tenant):
    add(tenant, "Ada", 5)
    add(tenant, "Bo", 8)
    model = tenant.get("/model").json()
    console = console("Model")

    expect(console.page.locator(".figures")).to_contain_text(f"{model['threshold']:.2f}")
    console.expect_all(".bars bdi", [view["name"] for view in model["views"]])
    points = [
        f"Direction {number}: {value:.3f}"
        for view in model["views"]
        for number, value in enumerate(view["correlations"], 1)
    ]
    assert points
    console.expect_all(".plot title", points)
