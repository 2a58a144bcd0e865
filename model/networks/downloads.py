"""Downloads networks into the models folder, and checks them by their hashes."""

import hashlib
import io
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from model.errors import NetworkUnavailable

TIMEOUT = 10  # seconds of silence, so that a start behind a firewall does not hang
RETRY_PAUSES = (0.5, 1, 2)  # seconds before each further try, unless the host asks for more
LONGEST_PAUSE = 10
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
MAX_UNPACKED_BYTES = 512 << 20  # a hash can only be checked after unpacking


class Download(NamedTuple):
    """A file of the models folder. An address that ends in `.zip` is that of an archive with it."""

    name: str
    url: str
    sha256: str
    mirrors: tuple[str, ...] = ()
    """Addresses to try in turn if `url` fails."""
    command: str = "facecca models fetch"
    """What a user runs to get it."""


YUNET = Download(
    "yunet_n_dynamic.onnx",
    "https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/"
    "0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_dynamic.onnx",
    "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
)
MINIFASNET = Download(
    "MiniFASNetV2.onnx",
    "https://raw.githubusercontent.com/yakhyo/face-anti-spoofing/"
    "c175efef505bc275f7835cc9aa2aecab305ac184/weights/MiniFASNetV2.onnx",
    "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
)


class _DownloadFailed(Exception):
    """One try has failed. If the failure is `transient`, another try may work."""

    def __init__(self, cause: str, *, transient: bool, retry_after: str = "") -> None:
        super().__init__(cause)
        self.transient = transient
        self.retry_after = min(int(retry_after), LONGEST_PAUSE) if retry_after.isdecimal() else 0


def read_network(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise NetworkUnavailable(f"Cannot read the network {path}: {error.strerror}.") from None


def checked(models: Path, download: Download) -> Path:
    """The path of a network in the models folder, which is there and intact."""
    path = models / download.name
    if not path.exists():
        raise NetworkUnavailable(f"{path} is missing. Run `{download.command}`.")
    if hashlib.sha256(read_network(path)).hexdigest() != download.sha256:
        raise NetworkUnavailable(f"{path} fails its checksum. Run `{download.command}`.")
    return path


def fetch_networks(
    models: Path, downloads: Iterable[Download], progress: bool = False, timeout: float = TIMEOUT
) -> None:
    """Download what is missing or damaged. A file gets its name only once its hash is right."""
    for download in downloads:
        try:
            checked(models, download)
        except NetworkUnavailable:
            _fetch(models, download, progress, timeout)


def _fetch(models: Path, download: Download, progress: bool, timeout: float) -> None:
    try:
        models.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=models) as folder:
            path = Path(folder, "network")
            path.write_bytes(_from_any_source(download, progress, timeout))
            path.chmod(0o644)  # public data, which an image's non-root user must read
            path.replace(models / download.name)
    except (_DownloadFailed, OSError) as error:
        # An OSError's whole text would give away a path, and /health shows this message to anyone.
        cause = getattr(error, "strerror", None) or error
        by_hand = "unpack it from" if _is_zip(download.url) else "save"
        raise NetworkUnavailable(
            f"Cannot download {download.name}: {cause}. "
            f"Run `{download.command}` later, or {by_hand} {download.url} in {models}."
        ) from None


def _from_any_source(download: Download, progress: bool, timeout: float) -> bytes:
    """Return the file from the first address that gives it intact."""
    causes = []
    for url in (download.url, *download.mirrors):
        if progress:
            print(f"Downloading {url}", file=sys.stderr)
        try:
            content = _get_with_retries(url, timeout)
            content = _unpacked(content, download.name) if _is_zip(url) else content
        except _DownloadFailed as failure:
            causes.append(str(failure))
            continue
        if hashlib.sha256(content).hexdigest() == download.sha256:
            return content
        causes.append("it fails its checksum")
    raise _DownloadFailed(", and then ".join(dict.fromkeys(causes)), transient=False)


def _is_zip(url: str) -> bool:
    return url.partition("?")[0].endswith(".zip")


def _unpacked(content: bytes, name: str) -> bytes:
    """Return the archive's file of this name, whichever of its folders that is in."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                if PurePosixPath(member).name == name:
                    with archive.open(member) as file:
                        return file.read(MAX_UNPACKED_BYTES)
    except Exception:  # a damaged zip raises errors with no other base class in common
        raise _DownloadFailed("the archive is damaged", transient=False) from None
    raise _DownloadFailed("the archive does not hold it", transient=False)


def _get_with_retries(url: str, timeout: float) -> bytes:
    for pause in RETRY_PAUSES:
        try:
            return _get(url, timeout)
        except _DownloadFailed as failure:
            if not failure.transient:
                raise
            time.sleep(max(pause, failure.retry_after))
    return _get(url, timeout)


def _get(url: str, timeout: float) -> bytes:
    """Download once. A failure is transient only if the host was reached.

    A machine with no network therefore never waits for a second try.
    """
    import httpx  # slow to import, and needed on the first start only

    from model.networks.proxy import proxy_for, transport_for

    response = None
    try:
        with (
            httpx.Client(
                transport=transport_for(proxy_for(httpx.URL(url))), timeout=timeout
            ) as client,
            client.stream("GET", url, follow_redirects=True) as response,
        ):
            if response.is_success:
                return response.read()
    except httpx.HTTPError as error:
        dropped = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
        cause = str(error).rstrip(".") or type(error).__name__
        raise _DownloadFailed(cause, transient=dropped or response is not None) from None
    raise _DownloadFailed(
        f"the host answered {response.status_code}",
        transient=response.status_code in TRANSIENT_STATUSES,
        retry_after=response.headers.get("retry-after", ""),
    )
