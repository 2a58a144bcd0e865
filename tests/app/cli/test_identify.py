import numpy as np
from PIL import ExifTags, Image

from app.photos import fonts
from app.photos.drawing import NAMED, NAMELESS
from tests.faces import encode, group, photo
from tests.server import enrol

NAME = "[bold]Дмитрий :smile:"


def test_faces_are_named_as_plain_text_and_bad_files_are_listed(tmp_path, save, run, tenant):
    enrol(tenant, NAME, *(encode(photo(1, number)) for number in (1, 3, 4)))
    save("in/a\x1b[2J.jpg", 1, 1)
    save("in/b.jpg", 5, 1)
    save("in/c.jpg", encode(Image.new("RGB", (99, 99))))
    save("in/d.jpg", b"not a picture")

    done = run("identify", tmp_path / "in")
    known, stranger, wall = done.stdout.replace(f"{tmp_path}/in/", "").splitlines()
    assert known.startswith(f"a\\x1b[2J.jpg: {NAME}, score 0.")
    assert stranger.startswith("b.jpg: nobody (unknown)")
    assert wall == "c.jpg: no face"
    assert "d.jpg: The file is not an image" in done.stderr
    assert done.returncode == 3

    answers = run("identify", tmp_path / "in", "--json").json["photos"]
    assert (answers[0]["faces"][0]["label"], answers[3]["code"]) == (NAME, "bad_image")
    refused = run("identify", tmp_path / "in", "--false-match-rate", "1e-12", "--json")
    assert (refused.returncode, refused.json["code"]) == (1, "unsupported_rate")


def test_copies_are_upright_boxed_and_overwrite_no_photo(tmp_path, save, run, tenant):
    enrol(tenant, NAME, *(encode(photo(1, number)) for number in (1, 3, 4)))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    sideways = encode(group([(1, 1), (5, 1)]).rotate(90, expand=True), exif=exif)
    original = save("in/a.jpg", sideways)
    save("in/a.png", sideways)

    for _ in range(2):
        answers = run("identify", tmp_path / "in", "--draw", tmp_path / "in", "--json").json
    names = {file.name for file in (tmp_path / "in").iterdir()}
    assert names == {"a.jpg", "a.png", "a.faces.jpg", "a-2.faces.jpg"}
    assert original.read_bytes() == sideways
    with Image.open(answers["photos"][0]["copy"]) as copy:
        assert (copy.size, dict(copy.getexif())) == ((560, 320), {})
        pixels = np.asarray(copy, int)
    faces = answers["photos"][0]["faces"]
    assert {face["label"] for face in faces} == {NAME, None}
    for face in faces:
        corner = pixels[face["box"]["y_max"] + 2, face["box"]["x_min"] + 2]
        assert np.abs(corner - (NAMED if face["label"] else NAMELESS)).max() < 40


def test_a_copy_is_replaced_whole_and_is_as_readable_as_any_file(tmp_path, save, run):
    original, copy = save("a.jpg", 1, 1), save("out/a.faces.jpg", b"earlier")
    with copy.open("rb") as earlier:
        assert run("identify", original, "--draw", copy.parent).returncode == 0
        assert earlier.read() == b"earlier"
    assert list(copy.parent.iterdir()) == [copy]
    assert copy.read_bytes().endswith(b"\xff\xd9")
    assert copy.stat().st_mode == original.stat().st_mode


def test_a_letter_that_no_font_has_is_spelt_out(monkeypatch, capsys):
    monkeypatch.setattr(fonts, "_installed", list)
    assert fonts.legible("Zoë Дми שרה محمد?")[0] == "Zoë Дми שרה محمد?"
    assert fonts.legible("A김")[0] == "A<U+AE40>"
    assert capsys.readouterr().err.startswith("No installed font can write A김.")


def test_people_are_listed_and_searched(run, tenant):
    enrol(tenant, ["Ada", "Ada", NAME], *(encode(photo(1, number)) for number in (1, 3, 4)))
    assert sorted(run("people").stdout.splitlines()) == [f"    1  {NAME}", "    2  Ada"]
    assert [each["label"] for each in run("people", "дми", "--json").json["people"]] == [NAME]
