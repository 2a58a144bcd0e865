import csv
import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import pytest

from app.photos.csv_cells import as_text, from_text
from tests.engines import analyse, models
from tests.faces import encode, group, photo
from tests.server import FACECCA, environment, facecca


@pytest.fixture
def sort(tmp_path):
    """Groups the folder `in` into a folder inside it, and gives the summary and the rows."""

    def sort(*options):
        out = tmp_path / "in/out"
        arguments = "group", out.parent, "--out", out, "--json", *options
        done = facecca(*arguments, engine="deep", models=models(), forked=True)
        assert "Traceback" not in done.stderr
        with (out / "groups.csv").open(encoding="utf-8-sig", newline="") as sheet:
            rows = [tuple(row) for row in csv.reader(sheet)]
        return json.loads(done.stdout) | {"status": done.returncode}, rows

    return sort


def test_a_pile_is_sorted_and_an_edited_sheet_is_kept(tmp_path, save, sort):
    for name, shot in {"é1": (3, 1), "é2": (3, 2), "b": (5, 1), "c": (7, 1), "c2": (7, 1)}.items():
        save(f"in/{name}.jpg", *shot)
    pair = group([(3, 3), (5, 2)])
    save("in/deep/pair.jpg", encode(pair))
    save("in/bad.jpg", b"no picture")
    save("in/clip.mp4", b"a video")
    left = int(analyse("deep", pair, to_enrol=True)[0].box.x_min > 280)

    summary, rows = sort()
    assert rows[0] == ("path", "label", "face")
    assert set(rows[1:4]) == {
        ("../é1.jpg", "group-0001", "0"),
        ("../é2.jpg", "group-0001", "0"),
        ("../deep/pair.jpg", "group-0001", str(left)),
    }
    assert set(rows[4:6]) == {
        ("../b.jpg", "group-0002", "0"),
        ("../deep/pair.jpg", "group-0002", str(1 - left)),
    }
    assert rows[6:] == [("../c.jpg", "", "0"), ("../c2.jpg", "", "0")]  # copies make no group
    assert (summary["status"], summary["passed_over"]) == (3, {".mp4": 1})
    assert [each["code"] for each in summary["unreadable"]] == ["bad_image"]
    out = tmp_path / "in/out"
    assert not any(each.stat().st_mode & 0o077 for each in (out, *out.iterdir()))
    assert (out / "group-0002.faces.jpg").read_bytes().startswith(b"\xff\xd8")

    save("in/b.jpg", 3, 4)
    (tmp_path / "in/é1.jpg").rename(tmp_path / "in/moved.jpg")
    summary, rows = sort()
    assert (summary["analysed"], summary["groups"], summary["grouped"]) == (1, 1, 4)
    assert ("../moved.jpg", "group-0001", "0") in rows
    assert not (out / "group-0002.faces.jpg").exists()

    (out / "groups.csv").write_text("path,label,face\n../b.jpg,Ada,0\n")
    summary, rows = sort()
    assert (summary["code"], rows[1][1]) == ("sheet_edited", "Ada")
    (out / "groups.csv").rename(out / "named.csv")
    assert sort("--min-face", 40)[0]["analysed"] >= 5


def test_a_killed_run_carries_on(tmp_path, save, sort):
    for number in range(120):
        save(f"in/{number}.jpg", encode(photo(1 + number // 10, 1 + number % 10)))
    out = tmp_path / "in/out"
    env = environment(engine="deep", models=models(), threads=1)
    kept, deadline = 0, time.monotonic() + 60
    with subprocess.Popen([FACECCA, "group", out.parent, "--out", out], env=env) as process:
        while not kept and time.monotonic() < deadline:
            time.sleep(0.02)
            address = f"file:{out}/faces.sqlite?mode=ro"
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as cache:
                kept = cache.execute("SELECT count(*) FROM files").fetchone()[0]
        process.kill()
    assert process.returncode == -signal.SIGKILL
    summary, rows = sort()
    assert 0 < summary["analysed"] <= 120 - kept < 120
    assert len(rows) == 121


@pytest.mark.parametrize("cell", ["=1+1", " @a", "-x", "007", "1E5", "3/4", "MAR-1", "true", "'=1"])
def test_cells_that_a_spreadsheet_would_change_are_guarded(cell):
    assert as_text(cell) == f"'{cell}"
    assert from_text(as_text(cell)) == cell


@pytest.mark.parametrize("cell", ["", "Ada", "'t Hooft", "2019/a.jpg", "May", "../a.jpg"])
def test_other_cells_are_left_alone(cell):
    assert as_text(cell) == from_text(cell) == cell
