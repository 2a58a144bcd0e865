"""The two networks of the `deep` engine: where they come from, and the proof that they did."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from model.errors import NetworkUnavailable

TIMEOUT = 10  # seconds of silence, so that a start behind a firewall does not hang


class Download(NamedTuple):
    name: str
    url: str
    sha256: str


YUNET = Download(
    "yunet_n_dynamic.onnx",
    "https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/"
    "0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_dynamic.onnx",
    "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
)
MOBILEFACENET = Download(
    "MobileFaceNet.onnx",
    "https://raw.githubusercontent.com/foamliu/MobileFaceNet/"
    "a6cc9032a659b615f477833e1a70b5e7931bcccc/weights/MobileFaceNet.onnx",
    "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507",
)


def read_network(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise NetworkUnavailable(f"Cannot read the network {path}: {error.strerror}.") from None


def checked(models: Path, download: Download) -> Path:
    """The path of a network in the models folder, which is there and intact."""
    path = models / download.name
    if not path.exists():
        raise NetworkUnavailable(f"{path} is missing. Run `facecca models fetch`.")
    if hashlib.sha256(read_network(path)).hexdigest() != download.sha256:
        raise NetworkUnavailable(f"{path} fails its checksum. Run `facecca models fetch`.")
    return path


def fetch_networks(
    models: Path,
    progress: bool = False,
    downloads: Iterable[Download] = (YUNET, MOBILEFACENET),
    timeout: float = TIMEOUT,
) -> None:
    """Download what is missing or damaged. A file gets its name only once its hash is right."""
    for download in downloads:
        try:
            checked(models, download)
        except NetworkUnavailable:
            _fetch(models, download, progress, timeout)


def _fetch(models: Path, download: Download, progress: bool, timeout: float) -> None:
    import pooch  # slow to import, and needed on the first start only

    pooch.get_logger().setLevel("INFO" if progress else "WARNING")
    try:
        path = pooch.retrieve(
            download.url,
            f"sha256:{download.sha256}",
            download.name,
            models,
            downloader=pooch.HTTPDownloader(timeout=timeout),
        )
    except ValueError:
        raise NetworkUnavailable(
            f"The download of {download.name} fails its checksum. Run `facecca models fetch`."
        ) from None
    except OSError as error:
        raise NetworkUnavailable(
            f"Cannot download {download.name} ({type(error).__name__}). "
            f"Run `facecca models fetch` later, or save {download.url} in {models}."
        ) from None
    Path(path).chmod(0o644)  # public data, which an image's non-root user must read
