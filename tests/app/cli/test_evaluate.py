import json
import sys

import pytest
from PIL import Image
from scipy.stats import binomtest
from typer.testing import CliRunner

from app.cli.main import cli
from app.evaluation.tally import share
from tests.faces import encode, orl
from tests.server import facecca


def evaluate(*arguments):
    done = facecca("evaluate", *arguments, "--engine", "classic", "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    counts = {
        name: rate and (rate["count"], rate["total"]) for name, rate in found["rates"].items()
    }
    return found, counts


@pytest.fixture
def folder(tmp_path, save):
    for person in (1, 2, 5, 6):
        for number in range(1, 6):
            save(f"set/known/P{person}/{number}.png", encode(orl(person, number), "PNG"))
    return tmp_path / "set"


def test_planted_mistakes_are_counted_as_the_service_would_make_them(tmp_path, folder, save, run):
    save("set/known/P1/6.png", encode(orl(2, 1)))
    save("set/known/P1/7.png", (folder / "known/P1/1.png").read_bytes())
    save("set/known/P1/8.png", b"broken")
    spy = save("set/strangers/spy.jpg", encode(orl(5, 1)))
    for person in (20, 21, 22):
        save(f"set/strangers/{person}.jpg", encode(orl(person, 1)))
    found, counts = evaluate(folder, "--no-detect", "--plots", tmp_path / "plots")

    assert (found["people"], found["faces"], found["held_out"]) == (4, 12, False)
    assert counts["strangers_named"] == (1, 4)
    assert counts["known_misnamed"] == counts["error"] == (1, 9)
    assert [(each["person"], each["taken_for"]) for each in found["confused"]] == [("P1", "P2")]
    assert [each["code"] for each in found["left_out"]] == ["duplicate", "bad_image"]
    assert (found["match_curve"][0], found["match_curve"][-1]) == (pytest.approx(8 / 9), 1)
    assert len(found["plots"]) == 3
    for plot in found["plots"]:
        with Image.open(plot) as image:
            assert len(image.getcolors(1 << 24)) > 100

    rows = "".join(f"{file},{file.parent.name}\n" for file in folder.glob("known/*/[123].png"))
    run("enroll", save("list.csv", rows.encode()), "--no-detect")
    [face] = run("identify", spy, "--no-detect", "--json").json["photos"][0]["faces"]
    assert found["named_strangers"] == [
        {"photo": str(spy), "taken_for": "P5", "score": pytest.approx(face["score"], abs=1e-3)}
    ]


def test_without_strangers_people_are_held_out_and_nothing_is_stored(tmp_path, folder):
    before = set(tmp_path.rglob("*"))
    done = facecca(
        "evaluate", folder, "-k", 9, "--no-detect", engine="classic", data=tmp_path / "data"
    )
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[0] == "The classic engine, with 16 photos of 4 people enrolled."
    assert "Strangers named 0.00% 0 of 4 0.00% to 60.24%" in lines
    assert set(tmp_path.rglob("*")) == before


def test_a_photo_with_no_face_is_a_miss_and_one_person_is_enough(tmp_path, save):
    save("set/Ada/1.jpg", 1, 1), save("set/Ada/2.jpg", 1, 3)
    save("set/Ada/3.jpg", encode(Image.new("RGB", (200, 200))))
    found, counts = evaluate(tmp_path / "set", "--plots", tmp_path / "plots")
    assert counts["known_missed"] == counts["no_face"] == (1, 1)
    assert (counts["strangers_named"], len(found["plots"])) == (None, 2)


def test_plots_without_matplotlib_are_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = CliRunner().invoke(cli, ["evaluate", str(tmp_path), "--plots", str(tmp_path)])
    assert (done.exit_code, "`plots` extra" in done.stderr) == (1, True)


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 2000), (3, 50), (50, 50)])
def test_intervals_are_the_exact_binomial_ones(count, total):
    events = [True] * count + [False] * (total - count)
    assert share(events).interval == pytest.approx(binomtest(count, total).proportion_ci())
