"""The deep engine as its users meet it: upgrading to it, and bringing their own network."""

import numpy as np
import onnx
import pytest
from PIL import ImageOps

from model.networks.downloads import YUNET
from tests.engines import models
from tests.faces import encode, photo
from tests.server import facecca

SETTINGS = 'file = "own.onnx"\nchannels = "BGR"\nmean = [128, 128, 128]\nstd = [128, 128, 128]\n'


def labels(server, *people):
    answers = (server.identify(encode(photo(number, 4))).json() for number in people)
    return [answer["faces"][0]["label"] for answer in answers]


def enrol(server, *people):
    for number in people:
        photos = (encode(photo(number, each)) for each in (1, 2, 3))
        server.enrol(f"s{number}", *photos).raise_for_status()


@pytest.mark.forked_servers
def test_auto_moves_up_with_everyone_and_never_down(serve, tmp_path):
    server = serve(engine="auto", models=tmp_path / "none")
    enrol(server, 2, 3, 4)
    server.restart(models=models())
    assert server.http.get("/health").json()["engine"] == "deep"
    assert labels(server, 2, 3, 4, 17) == ["s2", "s3", "s4", None]

    server.stop()
    with pytest.raises(RuntimeError, match="will not start"):
        server.start(models=tmp_path / "none")


@pytest.fixture
def network(tmp_path):
    """A folder with a crude embedder: the face's 14×14 thumbnail."""
    folder = tmp_path / "network"
    folder.mkdir()
    graph = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 13]>
        thumbnail (float[1, 3, 112, 112] face) => (float[1, 196] embedding) {
            grey = ReduceMean <axes = [1]> (face)
            small = AveragePool <kernel_shape = [8, 8], strides = [8, 8]> (grey)
            embedding = Flatten(small)
        }""")
    onnx.save(graph, folder / "own.onnx")
    (folder / "network.toml").write_text(SETTINGS, "utf-8-sig", newline="\r\n")
    return folder


def test_a_network_of_ones_own_is_calibrated_and_served(serve, network, tmp_path):
    # Each photo plays a person of its own, which is enough to exercise the fit.
    for index, (number, each, mirror) in enumerate(np.ndindex(24, 10, 2)):
        image = photo(number + 17, each + 1).resize((140, 160))
        folder = tmp_path / ("cohort" if mirror else f"people/{index}")
        folder.mkdir(parents=True, exist_ok=True)
        (ImageOps.mirror(image) if mirror else image).save(folder / f"{index}.jpg")
        if index % 10 == 0:
            image.rotate(5).save(folder / "b.jpg")
    only_finder = tmp_path / "models"
    only_finder.mkdir()
    (only_finder / YUNET.name).symlink_to(models() / YUNET.name)
    settings = {"network": network, "models": only_finder}

    assert (
        "facecca calibrate" in facecca("serve", data=tmp_path / "data", port=0, **settings).stderr
    )
    done = facecca("calibrate", tmp_path / "people", "--cohort", tmp_path / "cohort", **settings)
    assert done.returncode == 0, done.stderr

    server = serve(engine="auto", **settings)
    enrol(server, 2, 3, 4)
    [found] = server.identify(encode(photo(3, 1))).json()["faces"]
    assert found["candidates"][0]["label"] == "s3"
    assert len(server.http.get("/model").json()["views"][0]["correlations"]) == 196

    # A prior as release 0.1.0 wrote it, with no cohort and a shorter tail, still serves.
    with np.load(network / "prior.npz") as prior:
        arrays = {key: prior[key] for key in prior if ".cohort." not in key}
    tails = {key: array[:5] for key, array in arrays.items() if key.endswith(".tail")}
    np.savez(network / "prior.npz", **arrays | tails)
    [found] = server.restart().identify(encode(photo(3, 1))).json()["faces"]
    assert found["candidates"][0]["label"] == "s3"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (SETTINGS.replace("BGR", "YUV"), "channels"),
        (SETTINGS + "scale = 2\n", "scale"),
        (SETTINGS.replace("own", "absent"), "absent.onnx"),
        (SETTINGS.replace("own.onnx", "network.toml"), "not a usable ONNX network"),
        ("channels = RGB", "TOML"),
        (SETTINGS, "449 people"),
    ],
)
def test_a_network_that_cannot_be_calibrated_gets_the_cause(network, tmp_path, settings, cause):
    (network / "network.toml").write_text(settings)
    done = facecca("calibrate", tmp_path, "--network", network, models=models(), forked=True)
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (1, 1)
    assert cause in done.stderr
