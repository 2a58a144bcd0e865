"""Builds the image and runs it, with no Docker engine. As root, on Debian, in a few minutes:

    FACECCA_MODELS=DIR pytest -s deploy/check_image.py

docs/contributing.md says what it needs. The variable BASE may name a local image to build on, in
place of the one that debian-base.sh makes.
"""

import json
import os
import re
import shutil
import signal
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import openpyxl
import pillow_heif
import pytest
from PIL import Image

from tests.camera_rig import FPS, stay
from tests.clips import clip
from tests.faces import encode, held_up, photo, portrait
from tests.postgres import cluster
from tests.server import OWNER_KEY, Server

ROOT = Path(__file__).parents[1]
BASE = os.environ.get("BASE", "localhost/facecca-base")
BUILDAH = {"BUILDAH_ISOLATION": "chroot", "STORAGE_DRIVER": "vfs"}
MEGABYTE = 1 << 20
SITE_PACKAGES = "opt/facecca/lib/*/site-packages"
PARTS = {  # patterns under site-packages
    "OpenCV": ["cv2", "opencv*"],
    "NumPy and SciPy": ["numpy*", "scipy*"],
    "PyAV": ["av*"],
    "ONNX Runtime and ONNX": ["onnx*"],
    "Pillow": ["PIL", "*pillow*"],
    "facecca and its networks": ["app", "model", "storage", "../../../models"],
    "Other libraries": ["../../.."],
}


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def megabytes(*paths):
    """The size of these files and folders together, counting each file once."""
    total = run("du", "--summarize", "--bytes", "--total", *paths).splitlines()[-1]
    return int(total.split()[0]) / MEGABYTE


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """`build(tag, models, **arguments)` builds a copy of the checkout."""
    os.environ.update(BUILDAH)
    if BASE not in run("buildah", "images", "--format", "{{.Name}}").split():
        run(ROOT / "deploy/debian-base.sh", BASE)
    pip = tmp_path_factory.mktemp("pip") / "pip.conf"
    pip.write_text("[global]\ncert = /etc/host.crt\n")
    authorities = ssl.get_default_verify_paths().cafile

    def build(tag, models=None, *, also_unused="", **arguments):
        context = tmp_path_factory.mktemp("context")
        unwanted = shutil.ignore_patterns(".git", ".venv*", "data", "models")
        shutil.copytree(ROOT, context, ignore=unwanted, dirs_exist_ok=True)
        with (context / "deploy/slim/unused.txt").open("a") as unused:
            unused.write(also_unused)
        if models:
            shutil.copytree(models, context / "models")
        arguments |= {"BASE": BASE, "FACECCA_OFFLINE": 1}
        run(
            *("buildah", "build", "--format=docker", "--pull-never", f"--tag={tag}"),
            *(f"--build-arg={name}={value}" for name, value in arguments.items()),
            *(f"--volume={authorities}:/etc/host.crt:ro", f"--volume={pip}:/etc/pip.conf:ro"),
            context,
        )
        return tag

    return build


@pytest.fixture(scope="module")
def image(build):
    return build("localhost/facecca", os.environ["FACECCA_MODELS"])


class Container(Server):
    """The image's own command, user and health check. It shares this machine's network."""

    def __init__(self, name, volume, **settings):
        self.config = json.loads(run("buildah", "inspect", name))["Docker"]["config"]
        self.root = Path(run("buildah", "mount", name))
        if not volume.exists():  # as Docker fills a new volume, owner and mode included
            run("cp", "--archive", self.root / "data", volume)
        run("buildah", "config", "--volume=/data-", name)  # or its own volume would hide ours
        # buildah has no --read-only, so close the places that anybody may write to.
        run("find", self.root, "-type", "d", "-perm", "-o+w", "-exec", "chmod", "o-w", "{}", "+")
        super().__init__(volume)
        settings |= {"host": "127.0.0.1", "port": self.port}
        variables = [f"--env=FACECCA_{key.upper()}={value}" for key, value in settings.items()]
        self.inside = ["buildah", "run", f"--volume={volume}:/data", *variables, name, "--"]
        self.command = [*self.inside, *self.config["Cmd"]]

    def start(self):
        super().start()
        self.key = self.run("facecca", "key")
        self.http = self.client(self.key)
        return self

    def run(self, *command):
        return run(*self.inside, *command)

    def is_healthy(self):
        check = [*self.inside, *self.config["Healthcheck"]["Test"][1:]]
        return subprocess.run(check, capture_output=True).returncode == 0

    @property
    def pid(self):
        """The server's: the last descendant of buildah."""
        pid = self.process.pid
        while children := [
            child
            for file in Path(f"/proc/{pid}/task").glob("*/children")
            for child in file.read_text().split()
        ]:
            pid = int(children[0])
        return pid

    def status(self, field):
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1])

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            os.kill(self.pid, how)
        return self.process.wait(timeout=60)


@contextmanager
def container(image, volume, **settings):
    name = run("buildah", "from", "--pull-never", image)
    try:
        with Container(name, volume, **settings) as running:
            yield running
    finally:
        run("buildah", "rm", name)


def enrol_people(server, count):
    for person in range(1, count + 1):
        photos = (encode(photo(person, number)) for number in range(1, 6))
        server.enrol(f"p{person}", *photos).raise_for_status()


def names(server, image):
    return [face["label"] for face in server.identify(image).raise_for_status().json()["faces"]]


def phone_photo():
    """50 megapixels, with a sensor's grain so that the files are as large as real ones."""
    picture = Image.new("RGB", (8192, 6144), "grey")
    picture.paste(photo(1, 6).resize((2800, 3200)), (2700, 1400))
    grain = np.random.default_rng(0).integers(0, 12, (6144, 8192, 1), np.uint8)
    return Image.fromarray(np.minimum(np.asarray(picture), 244) + grain)


@pytest.mark.parametrize("folder", [ROOT, ROOT / "deploy"], ids=["single", "replicas"])
def test_compose_accepts_the_file_and_publishes_on_loopback(folder):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    command = [*compose, "--file", folder / "docker-compose.yml", "config", "--format=json"]
    services = json.loads(run(*command, FACECCA_API_KEY="k", POSTGRES_PASSWORD="p"))["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"]
    assert services["facecca"]["read_only"]


def test_a_new_container_on_the_same_volume_knows_everybody(image, tmp_path):
    with container(image, tmp_path / "volume") as first:
        health = first.http.get("/health").json()
        assert (health["engine"], health["network"], health["notice"]) == ("deep", "sface", None)
        assert len(list((first.root / "opt/facecca/models").iterdir())) == 3
        assert first.is_healthy()
        assert first.status("Uid") == 10001
        writable = "find / -xdev -writable ! -type l ! -path '/dev*' 2>/dev/null; true"
        assert set(first.run("sh", "-c", writable).split()) - {"/proc"} == {"/data"}
        enrol_people(first, 3)
        assert first.stop() == 0
        assert not first.is_healthy()
    with container(image, tmp_path / "volume") as second:
        assert second.key == first.key
        assert names(second, encode(photo(2, 6))) == ["p2"]
        assert names(second, encode(photo(20, 1))) == [None]


def test_an_image_with_another_network_keeps_the_volume_and_the_choice(build, image, tmp_path):
    volume = tmp_path / "volume"
    small = build("localhost/facecca-small", os.environ["FACECCA_MODELS"], NETWORKS="mobilefacenet")
    with container(small, volume) as server:
        assert server.http.get("/health").json()["network"] == "mobilefacenet"
        enrol_people(server, 3)
    with container(image, volume) as server:
        assert server.http.get("/health").json()["network"] == "sface"
        assert names(server, encode(photo(2, 6))) == ["p2"]
    with container(small, volume, network="mobilefacenet") as server:
        assert names(server, encode(photo(2, 6))) == ["p2"]
    with pytest.raises(RuntimeError, match="with mobilefacenet"), container(image, volume):
        pass


def test_it_serves_within_512_mb(image, tmp_path):
    pillow_heif.register_heif_opener()
    large = phone_photo()
    probes = {
        "a portrait": encode(photo(1, 6)),
        "a 50 MP JPEG": encode(large),
        "a 50 MP HEIC, tiled": encode(
            large, "HEIF", quality=50, tile_size=512, enc_params={"preset": "ultrafast"}
        ),
    }
    with container(image, tmp_path / "volume") as server:
        enrol_people(server, 40)
        for name, probe in probes.items():
            assert names(server, probe) == ["p1"]
            peak = server.status("VmHWM") / 1024
            print(f"\npeak after {name} of {len(probe) / MEGABYTE:.1f} MB: {peak:.0f} MB", end="")
    assert peak <= 512


@pytest.fixture(scope="module")
def server(image, tmp_path_factory):
    """One container that knows p1 to p3. Its volume has photos/p11 to p13, of other people."""
    with container(image, tmp_path_factory.mktemp("features") / "volume") as server:
        enrol_people(server, 3)
        for person in (11, 12, 13):
            (folder := server.data / f"photos/p{person}").mkdir(parents=True)
            for number in range(1, 6):
                photo(person, number).save(folder / f"{number}.jpg")
        yield server


@pytest.mark.parametrize("format", ["AVIF", "HEIF", "PNG", "WEBP"])
def test_feature_photo_formats(server, format):
    pillow_heif.register_heif_opener()
    assert names(server, encode(photo(2, 6), format)) == ["p2"]


@pytest.mark.parametrize(
    ("format", "codec"), [("mp4", "libx264"), ("mov", "libx265"), ("webm", "libvpx-vp9")]
)
def test_feature_clips(server, format, codec):
    video = clip(stay(2, seconds=2), format, codec, fps=FPS)
    answer = server.http.post("/visits", files={"video": video}).raise_for_status().json()
    assert [visit["label"] for visit in answer["visits"]] == ["p2"]


def test_feature_liveness(server):
    def reason(picture):
        return server.identify(encode(picture), liveness=True).json()["faces"][0]["reason"]

    assert reason(held_up("hopper")) == "spoof"
    assert reason(portrait("hopper")) == "unknown"


def test_feature_watch(server):
    (server.data / "door.mp4").write_bytes(clip(stay(2, seconds=2), fps=FPS))
    lines = server.run("facecca", "watch", "/data/door.mp4", "--json").splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["p2", "p2"]  # arrives, then leaves


def test_feature_group(server):
    server.run("facecca", "group", "/data/photos", "--out=/data/groups")
    assert len(list((server.data / "groups").rglob("*.jpg"))) == 3  # a contact sheet each


def test_feature_workbooks(server):
    workbook = openpyxl.Workbook()
    for row in [("label", "photo"), *(("p11", f"photos/p11/{n}.jpg") for n in range(1, 6))]:
        workbook.active.append(row)
    workbook.save(server.data / "staff.xlsx")
    server.run("facecca", "enroll", "/data/staff.xlsx")
    assert names(server, encode(photo(11, 6))) == ["p11"]


@pytest.mark.parametrize("engine", ["deep", "classic", "paper"])
def test_feature_evaluate(server, engine):
    assert "%" in server.run("facecca", "evaluate", "/data/photos", f"--engine={engine}")


def test_the_licences_stay(server):
    assert list(server.root.glob(f"{SITE_PACKAGES}/other-licences/scipy/*/LICENSE*"))
    assert (server.root / "usr/share/doc/libc6/copyright").exists()


def test_scanners_can_list_the_packages_and_nothing_can_install_more(server):
    packages = set(server.run("dpkg-query", "--show", "--showformat=${Package} ").split())
    assert {"libc6", "libstdc++6", "tzdata"} <= packages
    assert not {"apt", "perl-base"} & packages
    assert not server.run("sh", "-c", "command -v apt-get; command -v perl; command -v pip; true")


def test_the_health_check_compiles_nothing(server):
    log = server.run("sh", "-c", "python3 -vIS /opt/facecca/healthcheck.py 2>&1")
    loaded = re.findall(r"^# code object from '?([^'\n]+)", log, re.MULTILINE)
    assert {Path(file).suffix for file in loaded} == {".pyc"}


def test_the_size(server):
    [site_packages] = server.root.glob(SITE_PACKAGES)
    paths, sizes = [], {}
    for part, patterns in PARTS.items():
        paths += [path for pattern in patterns for path in site_packages.glob(pattern)]
        sizes[part] = megabytes(*paths) - sum(sizes.values())
    total = megabytes(server.root)
    sizes |= {"Debian and Python": total - sum(sizes.values()), "The image": total}
    print("".join(f"\n{part}: {size:.0f} MB" for part, size in sizes.items()), end="")
    assert total <= 700


def test_feature_pages(server):
    for path in ("/", "/docs", "/openapi.json", "/metrics"):
        server.http.get(path, follow_redirects=True).raise_for_status()


def test_a_replica_can_restore(image, tmp_path):
    with cluster() as postgres:
        settings = {"database_url": postgres.new_database(), "api_key": OWNER_KEY}
        with container(image, tmp_path / "volume", **settings) as replica:
            enrol_people(replica, 2)
            archive = replica.http.get("/backup").content
            replica.http.delete("/people/p2").raise_for_status()
            replica.http.post("/restore?replace=true", content=archive).raise_for_status()
            assert names(replica, encode(photo(2, 6))) == ["p2"]
            postgres.stop()
            assert not replica.is_healthy()
    assert not list(replica.data.iterdir())


def test_a_build_without_networks_must_be_asked_for(build, tmp_path):
    with pytest.raises(AssertionError, match=r"\.onnx is missing"):
        build("localhost/facecca-classic")
    with container(build("localhost/facecca-classic", NETWORKS="none"), tmp_path / "v") as server:
        assert server.http.get("/health").json()["engine"] == "classic"
        enrol_people(server, 3)
        assert names(server, encode(photo(2, 6))) == ["p2"]


def test_the_build_fails_if_something_needed_is_removed(build):
    """Only `facecca calibrate` would miss this one, by way of an import inside a function."""
    with pytest.raises(AssertionError, match=r"No module named 'scipy\.spatial"):
        build("localhost/facecca-broken", also_unused="scipy/spatial", NETWORKS="none")
