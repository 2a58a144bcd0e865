"""The two networks of the `deep` engine: where they come from, and the proof that they did."""

import hashlib
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from model.errors import NetworkUnavailable

TIMEOUT = 10  # seconds of silence, so that a start behind a firewall does not hang
RETRY_PAUSES = (0.5, 1, 2)  # seconds before each further try, unless the host asks for more
LONGEST_PAUSE = 10
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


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
            if progress:
                print(f"Downloading {download.url}", file=sys.stderr)
            _fetch(models, download, timeout)


def _fetch(models: Path, download: Download, timeout: float) -> None:
    try:
        models.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=models) as folder:
            content = _get_with_retries(download.url, timeout)
            if hashlib.sha256(content).hexdigest() != download.sha256:
                raise NetworkUnavailable(
                    f"The download of {download.name} fails its checksum. "
                    "Run `facecca models fetch`."
                )
            path = Path(folder, download.name)
            path.write_bytes(content)
            path.chmod(0o644)  # public data, which an image's non-root user must read
            path.replace(models / download.name)
    except (_DownloadFailed, OSError) as error:
        # An OSError's whole text would give away a path, and /health shows this message to anyone.
        cause = getattr(error, "strerror", None) or error
        raise NetworkUnavailable(
            f"Cannot download {download.name}: {cause}. "
            f"Run `facecca models fetch` later, or save {download.url} in {models}."
        ) from None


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

    from model.networks.proxy import transport_for

    response = None
    try:
        with (
            httpx.Client(transport=transport_for(httpx.URL(url)), timeout=timeout) as client,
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
