import json
import os
import pty
import subprocess
from pathlib import Path

from PIL import Image

from app.cli.client.enroller import MAX_BATCH_BYTES, _batches
from app.cli.client.history import PhotoToEnrol
from app.photos.folders import people_in
from tests.faces import encode, group, orl, photo
from tests.server import FACECCA, environment


def reasons(done):
    return {Path(each["photo"]).name: each["code"] for each in done.json["rejected"]}


def test_a_folder_holds_only_its_peoples_own_photos(tmp_path, save):
    photos = [save("Ada/1.JPG", 1, 1), save("Ada/no suffix", 1, 2)]
    for stray in ("Ada/.DS_Store", "Ada/._1.JPG", "Ada/Thumbs.db", "Empty/notes.txt"):
        save(stray, b"stray")
    for elsewhere in (".trash/1.jpg", "@eaDir/1.jpg", "Team/Bob/1.jpg", "loose.jpg"):
        save(elsewhere, 2, 1)
    assert people_in(tmp_path) == {"Ada": photos}


def test_every_photo_is_enrolled_or_listed_with_its_reason(tmp_path, save, run, labels):
    save("in/Ada/1.jpg", 1, 1)
    save("in/Ada/.DS_Store", b"stray")
    save("in/Ada/empty.jpg", b"")
    save("in/Ada/two.jpg", encode(group([(1, 2), (2, 1)])))
    save("in/김 [red]/1.jpg", 2, 1)
    save("in/Wall/grey.jpg", encode(Image.new("RGB", (200, 200), "grey")))
    save("in/Bad\tname/tab.jpg", 3, 1)
    save("in/Team/Eve/deep.jpg", 4, 1)
    save("in/loose.jpg", 5, 1)
    (tmp_path / "in/Ada/gone.jpg").symlink_to("nowhere")
    (tmp_path / "in/Ada/loop").symlink_to("..")

    done = run("enroll", tmp_path / "in", "--json")
    assert done.returncode == 3
    assert labels() == {"Ada": 1, "김 [red]": 1}
    assert reasons(done) == {
        "empty.jpg": "bad_image",
        "two.jpg": "multiple_faces",
        "grey.jpg": "no_face",
        "tab.jpg": "bad_label",
        "deep.jpg": "no_label",
        "loose.jpg": "no_label",
        "gone.jpg": "unreadable",
    }
    assert done.json["without_photo"] == ["Bad\tname", "Wall"]

    told = run("enroll", tmp_path / "in").stdout
    assert "two.jpg: The picture has 2 faces. Choose one with --face largest" in told
    assert "is cropped to the face, pass --no-detect." in told
    assert "No usable photo: Bad\\tname\n" in told
    assert told.endswith("Enrolled 0 photos of 0 people. Already there: 2. Not enrolled: 7.\n")


def test_a_label_that_clashes_costs_only_its_own_photo(save, run, labels):
    save("a.jpg", 1, 1), save("b.jpg", 1, 2), save("c.jpg", 2, 1)
    done = run("enroll", save("list.csv", b"a.jpg,Ada\nb.jpg,ada\nc.jpg,Bob\n"), "--json")
    assert reasons(done) == {"b.jpg": "label_case"}
    assert labels() == {"Ada": 1, "Bob": 1}


def test_a_second_run_sends_only_what_is_missing(tmp_path, save, run, labels, proxy, tenant):
    for number in range(25):
        crop = orl(number // 10 + 1, number % 10 + 1)
        save(f"in/P{number // 10} #?%/{number % 10}.jpg", encode(crop))
    sent, broken = [], True

    def meddle(path, body):
        if path.startswith("/enroll"):
            if broken and b"P2 #" in body:
                return 502, {}, b"<html>"
            sent.append(body.count(b'name="images"'))
        return None

    url = proxy(meddle)

    def enroll(*options):
        sent.clear()
        return run("enroll", tmp_path / "in", "--no-detect", *options, url=url).returncode, sent

    assert enroll() == (4, [10, 10])
    broken = False
    assert enroll() == (0, [5])
    assert enroll() == (0, [])

    tenant.delete("/people/P0%20%23%3F%25").raise_for_status()
    save("in/P1 #?%/0.jpg", encode(orl(2, 1), quality=80))
    assert enroll() == (3, [1])
    assert enroll("--include-erased") == (0, [10])
    assert sum(labels().values()) == 25
    (journal,) = tmp_path.glob("state/facecca/enrolled/*")
    assert "P0" not in journal.read_text()


def test_a_stopped_run_says_how_to_carry_on(save, server, gallery, proxy):
    def meddle(path, _):
        if path.startswith("/enroll"):
            process.terminate()

    command = [FACECCA, "enroll", save("1.jpg", 1, 1), "--label", "Ada", "--gallery", gallery]
    env = environment(url=proxy(meddle), key=server.key)
    with subprocess.Popen([*command, "--json"], env=env, stdout=subprocess.PIPE) as process:
        answer = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, answer["code"]) == (143, "interrupted")


def test_the_first_batches_are_small_so_that_a_short_run_uses_several_cores():
    photos = [(PhotoToEnrol("Ada", "1.jpg", "", bytes), b"x")] * 145
    assert list(map(len, _batches(photos))) == [10, 10, 10, 10, 50, 50, 5]


def test_batches_are_bounded_in_bytes_and_fit_a_proxys_limit(tmp_path, save, run, labels, proxy):
    for number in range(1, 5):
        save(f"Ada/{number}.jpg", encode(photo(1, number)) + bytes(MAX_BATCH_BYTES // 3))
    sizes = []
    url = proxy(lambda _, body: sizes.append(len(body)) or (len(body) > 4e6 and (413, {}, b"")))
    assert run("enroll", tmp_path / "Ada", "--label", "Ada L", url=url).returncode == 0
    assert 4e6 < max(sizes) < MAX_BATCH_BYTES
    assert labels() == {"Ada L": 4}


def test_with_nothing_usable_it_fails(tmp_path, save, run):
    save("in/Ada/notes.txt", b"")
    assert run("enroll", tmp_path / "in", "--json").json["code"] == "no_photos"
    assert run("enroll", save("a.jpg", b"x"), "--json").json["code"] == "no_label"
    assert run("enroll", tmp_path / "a.jpg", "--label", "Ada").returncode == 1


def test_a_terminal_gets_a_bar_while_the_result_stays_in_its_pipe(server, gallery, save):
    photos = [save("1.jpg", 1, 1), save("2.jpg", 1, 2)]
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [FACECCA, "identify", *photos, "--gallery", gallery],
        env=environment(url=server.url, key=server.key) | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    shown = os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)
    assert b"Identifying" in shown
    assert done.stdout.count(b"nobody (unknown)") == 2
