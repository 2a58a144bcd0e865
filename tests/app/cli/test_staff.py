"""Importing a staff list, and importing it again after it or the gallery has changed."""

import os
import pty
import shutil
import subprocess

import pytest

from app.cli.client.private_log import digest
from tests.faces import encode, group, photo
from tests.server import FACECCA, enrol, environment, identify

ADA, BOB, EVE = "1,Ada,Lab,1.jpg", "2,Bob,Shop,2.jpg", "3,Eve,Shop,3.jpg"


@pytest.fixture
def sheet(save):
    for person in range(1, 5):
        save(f"{person}.jpg", person, 1)

    def sheet(*rows, name="staff.csv", end="\n"):
        return save(name, ("\n".join(["ID,Name,Team,Photo", *rows]) + end).encode())

    return sheet


def faces(tenant, label):
    return [face["face_id"] for face in tenant.get(f"/people/{label}").json()["faces"]]


def codes(done, kind):
    return {each["label"]: each["code"] for each in done.json[kind]}


def test_other_columns_become_metadata_and_follow_the_sheet(sheet, run, tenant):
    assert run("enroll", sheet(ADA, BOB)).returncode == 0
    tenant.patch("/people/Ada", json={"metadata": {"ID": "1", "Team": "Lab", "door": 4}})
    done = run("enroll", sheet("1,Ada,Roof,1.jpg", "2,Bob,,2.jpg"), "--json")
    assert done.json["updated"] == ["Ada", "Bob"]
    assert run("people").stdout == "    1  Ada  (ID: 1; Team: Roof; door: 4)\n    1  Bob  (ID: 2)\n"


def test_a_namesake_is_refused_in_the_same_sheet_or_a_later_one(sheet, run, labels, tenant):
    namesake = "9,Ada,Roof,4.jpg"
    assert run("enroll", sheet(ADA, BOB, namesake), "--json").json["code"] == "same_label"
    assert labels() == {}
    run("enroll", sheet(ADA))
    done = run("enroll", sheet(namesake, BOB), "--json")
    assert codes(done, "rejected") == {"Ada": "other_person"}
    assert labels() == {"Ada": 1, "Bob": 1}
    assert tenant.get("/people/Ada").json()["metadata"] == {"ID": "1", "Team": "Lab"}


def test_what_was_erased_or_renamed_stays_so(sheet, save, run, labels, tenant, server):
    file = sheet(ADA, BOB, EVE)
    run("enroll", file)
    done = run("delete", "Ada", "Nobody", "..", "--json")
    assert (done.returncode, done.json) == (3, {"erased": ["Ada"], "not_found": ["Nobody", ".."]})
    tenant.patch("/people/Bob", json={"label": "Robert"})
    tenant.delete(f"/faces/{faces(tenant, 'Eve')[0]}")
    save("1.jpg", 1, 2), save("3.jpg", 3, 1)

    done = run("enroll", file, "--json", url=f"http://localhost:{server.port}")
    skipped = {"Ada": "person_erased", "Bob": "person_erased", "Eve": "face_removed"}
    assert codes(done, "skipped") == skipped
    run("enroll", sheet(ADA, BOB, EVE, "4,Max,Lab,4.jpg"), "--sync", "--yes")
    assert labels() == {"Robert": 1, "Eve": 0, "Max": 1}
    assert run("enroll", sheet(ADA), "--include-erased").returncode == 0
    assert labels()["Ada"] == 1


def test_delete_says_who_was_erased_before_the_server_went_away(sheet, run, proxy):
    run("enroll", sheet(ADA, BOB))
    url = proxy(lambda path, _: path.startswith("/people/Bob") and (502, {}, b""))
    done = run("delete", "Ada", "Bob", "--json", url=url)
    assert (done.returncode, done.json["erased"]) == (4, ["Ada"])


def test_an_erased_person_does_not_come_back_under_their_id(sheet, run, labels):
    run("enroll", sheet(ADA, BOB))
    run("delete", "Ada")
    run("enroll", sheet(ADA, BOB), "--label-column", "ID", "--sync", "--yes")
    assert labels() == {"2": 1}


def test_the_journal_of_an_earlier_release_counts(tmp_path, sheet, save, run, server, gallery):
    file, facts = sheet(ADA, BOB), (tmp_path / "1.jpg").stat()
    identity = f"{tmp_path / '1.jpg'} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
    line = f"{digest('Ada', identity)} 7eef770d-0000-4000-8000-000000000000\n"
    save(f"cache/facecca/enrolled/{digest(server.url, gallery)}", line.encode())
    assert "Skipped: Ada" in run("enroll", file).stdout
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "1.jpg").touch()
    assert "Skipped: Ada" in run("enroll", file).stdout


def test_a_new_badge_photo_replaces_only_the_old_one(sheet, save, run, tenant):
    run("enroll", sheet(ADA, BOB, EVE))
    enrol(tenant, "Ada", encode(photo(1, 5)))
    (ada, elsewhere), bob, eve = faces(tenant, "Ada"), faces(tenant, "Bob"), faces(tenant, "Eve")
    save("1.jpg", 1, 2), save("new.jpg", 2, 2), save("3.jpg", b"broken")
    done = run("enroll", sheet(ADA, "2,Bob,Shop,new.jpg", EVE), "--json")
    assert done.json["replaced"] == {"Ada": [ada], "Bob": bob}
    new = {each["label"]: each["face_id"] for each in done.json["enrolled"]}
    assert faces(tenant, "Ada") == [elsewhere, new["Ada"]]
    assert (faces(tenant, "Bob"), faces(tenant, "Eve")) == ([new["Bob"]], eve)
    assert run("enroll", sheet(BOB), "--json").json["replaced"] == {"Bob": [new["Bob"]]}


def test_sync_erases_only_with_consent_and_a_whole_sheet(sheet, run, labels, tenant):
    run("enroll", sheet(ADA, BOB, EVE))
    enrol(tenant, "Ada", encode(photo(1, 5))), enrol(tenant, "Bob", encode(photo(2, 5)))
    before, rows = labels(), (ADA, "2,Bob,Shop,missing.jpg")
    shown = run("enroll", sheet(*rows, "4,Max,Lab,4.jpg"), "--sync", "--yes", "--dry-run").stdout
    assert "To erase: Eve\nTo erase: 1 other face of Ada\nWould erase" in shown
    assert "pass --yes" in run("enroll", sheet(*rows), "--sync").stdout
    assert run("enroll", sheet(), "--sync", "--yes").returncode == 1
    assert "middle of a row" in run("enroll", sheet(ADA, "2,Bo", end=""), "--sync", "--yes").stdout
    assert labels() == before
    assert run("enroll", sheet(*rows), "--sync", "--yes", "--json").json["unlisted"]["erased"]
    assert labels() == {"Ada": 1, "Bob": 2}


def test_sync_asks_on_a_terminal(sheet, run, labels, server, gallery):
    run("enroll", sheet(ADA, BOB))
    command = [FACECCA, "enroll", sheet(ADA), "--sync", "--gallery", gallery]
    keyboard, terminal = pty.openpty()
    for answer, left in [(b"\n", {"Ada", "Bob"}), (b"y\n", {"Ada"})]:
        os.write(keyboard, answer)
        env = environment(url=server.url, key=server.key)
        subprocess.run(command, env=env, stdin=terminal, capture_output=True, timeout=60)
        assert set(labels()) == left
    os.close(keyboard), os.close(terminal)


def test_each_row_may_name_its_face(save, run, tenant):
    picture = encode(group([(1, 1), (2, 1)]))
    save("two.jpg", picture)
    rows = b"path,label,face\ntwo.jpg,Ada,0\ntwo.jpg,Bob,1\ntwo.jpg,group-0003,0\n"
    assert "Passed over 1 row" in run("enroll", save("groups.csv", rows)).stdout
    assert [face["label"] for face in identify(tenant, picture).json()["faces"]] == ["Ada", "Bob"]
