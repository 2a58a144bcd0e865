"""Putting a gallery right from Audit, and what Model says of it."""

import pytest
from playwright.sync_api import expect

from tests.app.console.driver import add, people
from tests.engines import models
from tests.server import Server

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("audit") / "data", engine="deep", models=models()
    ) as server:
        yield server


@pytest.fixture
def sound(tenant):
    for label, person in {"Ada": 5, "Bo": 8, "Cy": 6, "Di": 12}.items():
        add(tenant, label, person)
    return people(tenant)


def row(console, text):
    return console.page.locator(".finding", has_text=text).first


def faces(tenant, label):
    return [face["face_id"] for face in tenant.get(f"/people/{label}").json()["faces"]]


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_second_click_moves_nothing_and_a_move_can_be_undone(console, tenant, sound, device):
    add(tenant, "Bo", 5, [5])
    add(tenant, "Di", 5, [6])
    before = people(tenant)
    console = console("Audit", **device)
    moves = console.page.get_by_role("button", name="Move to Ada")
    expect(moves).to_have_count(2)
    first, second = (each.bounding_box() for each in moves.all())
    point = first["x"] + first["width"] / 2, first["y"] + first["height"] / 2
    console.page.mouse.click(*point)
    console.expect_text("Moved the face to Ada.")
    expect(moves).to_be_enabled()
    assert moves.bounding_box() == second
    under = "([x, y]) => document.elementFromPoint(x, y).closest('button, a')"
    assert console.page.evaluate(under, point) is None
    assert people(tenant)["Ada"] == 5

    console.press("Undo")
    expect(moves).to_have_count(2)
    assert people(tenant) == before


def test_the_other_rows_are_true_after_a_move(console, tenant, sound):
    add(tenant, "Ed", 32, [1])
    add(tenant, "Ed", 5, [5])
    console = console("Audit")
    expect(console.page.get_by_role("button", name="Delete the face")).to_have_count(2)
    console.press("Move to Ada")
    console.expect_text("Nothing to put right")
    expect(console.page.locator(".finding .actions button")).to_have_count(0)
    assert people(tenant) == sound | {"Ada": 5, "Ed": 1}


def test_a_wrong_face_is_still_shown_after_a_merge(console, tenant, sound):
    add(tenant, "Cyrus", 6, [5, 6, 7, 8])
    add(tenant, "Cyrus", 32, [1])
    console = console("Audit")
    console.press("Merge into Cy")
    console.confirm("Merge")
    expect(row(console, "Enrolled as Cy, but")).to_be_visible()
    expect(console.page.get_by_text("Nothing to put right")).to_have_count(0)

    console.press("Someone else…")
    console.answer("Ed")
    console.expect_text("Nothing to put right")
    assert people(tenant) == sound | {"Cy": 8, "Ed": 1}


def test_an_old_row_warns_of_a_last_face_and_brings_nobody_back(console, tenant, sound):
    add(tenant, "Bo", 5, [5])
    console = console("Audit")
    expect(row(console, "Enrolled as Bo")).to_be_visible()
    for face in faces(tenant, "Bo")[:4]:
        tenant.delete(f"/faces/{face}")
    tenant.delete("/people/Ada")
    for button in "Delete the face", "Move to Ada":
        console.press(button)
        expect(console.dialog).to_contain_text("It is the last face of Bo")
        console.confirm("Cancel" if button == "Delete the face" else "Move")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Nobody has that name")
    assert people(tenant) == {"Bo": 1, "Cy": 4, "Di": 4}


def test_a_doubtful_face_is_shown_beside_others_and_never_as_their_portrait(console, tenant, sound):
    add(tenant, "Ed", 5, [5])
    add(tenant, "Ed", 32)
    doubtful, *own = faces(tenant, "Ed")
    console = console()
    shown = []
    console.page.on("request", lambda sent: "/image" in sent.url and shown.append(sent.url))
    console.go("Audit")
    console.expect_all(".finding figcaption", ["This face", "Ed", "Ada"])
    expect(console.page.locator(".finding img")).to_have_count(7)
    ids = [url.split("/")[-2] for url in shown]
    assert sorted(ids) == sorted([doubtful, *own[:3], *faces(tenant, "Ada")[:3]])


def test_what_is_right_stays_right_for_everyone_until_it_is_taken_back(console, tenant, sound):
    add(tenant, "Bo", 32, [1])
    add(tenant, "Twin", 6, [5, 6, 7])
    mine = console("Model")
    mine.expect_text("This gallery needs attention")
    mine.page.get_by_role("link", name="Open the audit").first.click()
    mine.press("This is right")
    mine.expect_text("Kept as Bo.")
    mine.press("These are different people")
    mine.expect_text("Nothing to put right")

    other = console("Model")
    other.expect_text("This gallery is healthy")
    other.go("Audit")
    other.expect_text("Nothing to put right")
    other.page.get_by_text("Marked as right").click()
    take_back = row(other, "are different people").get_by_role("button", name="Take back")
    take_back.hover()
    place = row(other, "are different people").bounding_box()
    take_back.click()
    other.expect_text("look alike")
    assert row(other, "Taken back").bounding_box() == pytest.approx(place, abs=1)


def test_a_gallery_that_misses_its_own_photos_does_not_look_sound(console, tenant):
    add(tenant, "Ada", 5, [1])
    console = console("Model")
    console.expect_text("Too few photos to tell")
    for person in 8, 12, 32:
        add(tenant, "Ada", person, [1])
    console.page.reload()
    console.expect_text("This gallery needs attention")
    console.expect_text("it recognises 0% of them")
    missed = console.page.locator(".health li", has_text="often be missed")
    missed.get_by_role("link", name="Ada").click()
    console.expect_heading("Ada")
