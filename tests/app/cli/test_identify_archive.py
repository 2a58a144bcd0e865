import csv
import json
import signal
import subprocess
import threading
import time
from functools import partial

import httpx
import pytest
from PIL import Image

from tests.faces import encode, group, photo
from tests.server import FACECCA, enrol, environment

FORMULA = "=Zoë+1"


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as sheet:
        return list(csv.DictReader(sheet))


@pytest.fixture
def folder(tmp_path, save, tenant):
    enrol(tenant, FORMULA, *(encode(photo(1, number)) for number in (1, 3, 4)))
    for number in range(10):
        save(f"in/{number}.jpg", 1, 1)
    return tmp_path / "in"


def test_each_face_has_a_row_and_a_person_filters_every_output(tmp_path, folder, save, run):
    save("in/pair.jpg", encode(group([(1, 1), (5, 1)])))
    save("in/stranger.jpg", 5, 1)
    save("in/wall.jpg", encode(Image.new("RGB", (99, 99))))
    save("in/x.jpg", b"no picture")
    save("in/clip.MOV", b"a video")
    table = tmp_path / "who.csv"

    done = run("identify", folder, "--csv", table)
    assert "Passed over 1 other file: 1 .mov." in done.stderr
    rows = rows_of(table)
    assert rows[0]["label"] == f"'{FORMULA}"
    assert [row["face"] for row in rows[10:12]] == ["0", "1"]
    assert [row["reason"] for row in rows[12:]] == ["unknown", "no_face", "bad_image"]

    drawn = tmp_path / "drawn"
    done = run("identify", folder, "--csv", table, "--person", FORMULA, "--draw", drawn, "--json")
    assert rows_of(table) == [row for row in rows if row["label"]]
    assert [len(each.get("faces", ())) for each in done.json["photos"]] == [1] * 11 + [0]
    assert len(list(drawn.iterdir())) == 11
    assert "Kept 13 answers" in done.stderr

    assert "Nobody has the label .." in run("identify", folder, "--person", "..").stderr
    done = run("identify", folder, "--csv", table, "--person", "Bob")
    assert (done.returncode, len(rows_of(table))) == (1, 11)
    assert "Nobody has the label Bob" in done.stderr


def test_no_stale_answer_is_reused(tmp_path, folder, save, run, server, gallery, tenant):
    def labels(*options):
        done = run("identify", folder, "--csv", tmp_path / "who.csv", *options)
        return [row["label"] for row in rows_of(tmp_path / "who.csv")], "Kept" in done.stderr

    labels()
    save("in/0.jpg", 5, 1)
    assert labels() == (["", *[f"'{FORMULA}"] * 9], True)
    assert not labels("--fresh")[1]
    # The new gallery has the old one's version, and as many people and faces.
    server.http.delete(f"/galleries/{gallery}").raise_for_status()
    server.http.put(f"/galleries/{gallery}").raise_for_status()
    with httpx.Client(
        base_url=server.url, headers=server.http.headers, params={"gallery": gallery}
    ) as owner:
        enrol(owner, "Ada", *(encode(photo(1, number)) for number in (1, 3, 4)))
    assert labels() == (["", *["Ada"] * 9], False)


def test_json_keeps_its_answers_when_the_server_goes_away(tmp_path, folder, save, run, proxy):
    last, away = save("in/z.jpg", 5, 1).read_bytes(), [True]
    url = proxy(lambda _, body: (502, {}, b"") if away and body == last else None)
    done = run("identify", folder, "--json", url=url)
    assert (done.returncode, done.json["code"], len(done.json["photos"])) == (4, "http_502", 10)
    away.clear()
    done = run("identify", folder, "--json", url=url)
    assert (list(done.json), len(done.json["photos"])) == (["photos"], 11)
    assert "Kept 10 answers" in done.stderr
    assert not list(tmp_path.glob("cache/facecca/identified/*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_loses_no_row(tmp_path, folder, save, server, gallery, proxy, stop):
    last, released = save("in/z.jpg", 5, 1).read_bytes(), threading.Event()
    url = proxy(lambda _, body: body == last and released.wait(30) and None)
    table, deadline = tmp_path / "who.csv", time.monotonic() + 30
    command = [FACECCA, "identify", folder, "--csv", table, "--json", "--gallery", gallery]
    env = environment(url=url, api_key=server.key)
    # A shell's background job, as CI may be, ignores Ctrl-C, and its children would too.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, preexec_fn=heed) as process:
        while not (table.exists() and len(rows_of(table)) == 10) and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(0.1)
        process.send_signal(stop)
        printed = process.stdout.readline()
        released.set()
    assert len(rows_of(table)) == 10
    if stop != signal.SIGKILL:
        assert (process.returncode, len(json.loads(printed)["photos"])) == (128 + stop, 10)
