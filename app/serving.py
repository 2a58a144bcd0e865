"""Runs the HTTP server: opens the port and the store, serves until stopped, and closes them."""

import gc
import logging
import shlex
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import uvicorn

from app.api.auth.links import LINK_MINUTES, SignInLinks
from app.api.monitoring.logs import set_up_logs
from app.api.pools import Pools
from app.api.transport.connection import HttpConnection, with_small_writes
from app.api.transport.http_server import HttpServer
from app.api.transport.websocket import WebSocketConnection
from app.api.uploads.allocator import release_free_memory, tune_allocator
from app.api.uploads.decoding import DecodingBudget
from app.owner_key import create_key, stored_key
from app.resources import MEGABYTE, usable_cores
from app.server import create_app
from app.service.errors import ServiceError
from app.service.opening import open_service
from app.service.service import Service
from app.settings import Settings
from app.terminal import progress
from storage.errors import StorageError

GRACE_SECONDS = 7  # for requests in progress; Docker kills after 10
MAX_HEADER_BYTES = 64 * 1024

log = logging.getLogger(__name__)


class CannotStart(ServiceError):
    def __init__(self, message: str) -> None:
        super().__init__("cannot_start", message)


def run(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT. Call it from the main thread."""
    if settings.database_url and not settings.api_key:
        raise CannotStart(
            "FACECCA_DATABASE_URL needs FACECCA_API_KEY. Give every replica the same key."
        )
    if settings.tls_key and not settings.tls_cert:
        raise CannotStart("FACECCA_TLS_KEY needs FACECCA_TLS_CERT.")
    set_up_logs(settings.log_level)
    log.setLevel(logging.INFO)  # starts and stops are logged at every log level
    tune_allocator(settings.decoding_bytes)
    # uvicorn raises the signal again once it has stopped, which must not skip the closing below.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))

    with ExitStack() as stack:
        listener = stack.enter_context(_bound(settings.host, settings.port))
        service = stack.enter_context(_open(settings))
        key = settings.api_key or stored_key(settings.data) or create_key(settings.data)
        # A thread that waits for Python's lock leaves its core idle, so have some to spare.
        threads = settings.threads or usable_cores() * 3 // 2
        decoding = DecodingBudget(
            settings.max_decoding_megapixels * 1_000_000, settings.decoding_bytes
        )
        pools = stack.enter_context(closing(Pools(threads, settings.max_requests, decoding)))
        config = uvicorn.Config(
            with_small_writes(create_app(settings, service, pools, key)),
            http=HttpConnection,
            h11_max_incomplete_event_size=MAX_HEADER_BYTES,
            ws=WebSocketConnection,
            # A frame under twice the limit is refused alone. A larger one closes the stream.
            ws_max_size=2 * settings.max_frame_mb * MEGABYTE,
            ws_per_message_deflate=False,  # images are compressed already
            ws_ping_timeout=settings.download_timeout,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            root_path=settings.root_path,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            timeout_keep_alive=75,  # longer than a proxy's, so that the proxy closes first
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        try:
            config.load()
        except OSError as error:
            raise CannotStart(f"The TLS certificate or its key cannot be used: {error}") from None
        server = HttpServer(
            config,
            listener,
            header_timeout=settings.header_timeout,
            download_timeout=settings.download_timeout,
        )
        gc.freeze()  # so that collections skip the objects made during start-up
        release_free_memory()
        listener.listen()
        _announce(settings, service, listener.getsockname()[1], key, threads)
        stack.callback(log.info, "stopping")
        server.run()


@contextmanager
def _bound(host: str, port: int) -> Iterator[socket.socket]:
    """Take the port first, so that a clash shows at once.

    It is not listened on until the galleries are loaded, so that a load balancer passes over a
    replica that is still starting.
    """
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if host == "::":
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        try:
            listener.bind((host, port))
        except OSError as error:
            problem = f"Cannot listen on {host} port {port}: {error.strerror}."
            raise CannotStart(f"{problem} Pass another --host or --port.") from None
        yield listener


def _open(settings: Settings) -> Service:
    """Open the service, showing any change of engine as a bar, or as a log line for each tenth."""
    tenths: dict[str, int] = {}

    def report(gallery: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            bar.update(f"Relearning the faces of {gallery}", done, total)
        elif tenths.get(gallery) != (tenth := 10 * done // max(total, 1)):
            tenths[gallery] = tenth
            fields = {"gallery": gallery, "done": done, "faces": total}
            log.info("relearning", extra={"fields": fields})

    with progress("Starting") as bar:
        return open_service(settings, report)


def _announce(settings: Settings, service: Service, port: int, key: str, threads: int) -> None:
    """Say that the server is ready. Only a terminal is shown the key and a link, never a log."""
    host = settings.own_host
    scheme = "https" if settings.tls_cert else "http"
    url = f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
    store = "PostgreSQL" if settings.database_url else str(settings.data)
    engine, network = service.engine.name, service.engine.network
    notices = [each for each in (service.notice, service.terms) if each]
    if not sys.stdout.isatty():
        for notice in notices:
            log.warning("notice", extra={"fields": {"notice": notice}})
        fields = {
            "url": url,
            "engine": engine,
            "network": network,
            "store": store,
            "threads": threads,
        }
        log.info("ready", extra={"fields": fields | {"hint": "`facecca key` prints the key"}})
        return
    curl = f"curl -H {shlex.quote(f'x-api-key: {key}')}"
    running = f"{engine} engine ({network})" if network else f"{engine} engine"
    print(
        f"\nfacecca is ready, on the {running}, with its data in {store}\n\n"
        f"  Console   {_console_link(url, SignInLinks(key, service.store))}\n"
        f"  API docs  {url}/docs\n\n"
        f"  {curl} -F label=Ada -F images=@ada.jpg {url}/enroll\n"
        f"  {curl} -F image=@photo.jpg {url}/identify\n",
        *(f"{notice}\n" for notice in notices),
        sep="\n",
        flush=True,
    )


def _console_link(url: str, links: SignInLinks) -> str:
    """Return a sign-in link and its terms, or the plain address if the store cannot keep one."""
    try:
        link = url + links.create()
    except StorageError:
        return url
    terms = f"It works once, within {LINK_MINUTES} minutes. `facecca key --link` prints another."
    return f"{link}\n            {terms}"
