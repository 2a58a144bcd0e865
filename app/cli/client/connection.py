"""Decides which server a command talks to, and with which key."""

import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx

from app.cli.client.addresses import is_loopback, server_url
from app.cli.client.remote import Refused, Remote
from app.cli.failure import ExitStatus, Failure
from app.cli.options import load_settings
from app.owner_key import stored_key
from app.settings import Settings


@contextmanager
def connect(
    url: str | None, key: str | None, data: Path | None, gallery: str | None, create: bool = False
) -> Iterator[Remote]:
    """Yield a client, by default of the server that `facecca serve` would start here."""
    settings = load_settings(data=data)
    server = server_url(url) if url else _own_address(settings)
    verify = True if url else _own_certificate(settings)
    with closing(Remote(server, key or owner_key(server, settings), gallery, verify)) as remote:
        if create and gallery:
            remote.send("PUT", f"/galleries/{quote(gallery, safe='')}", options={"gallery": None})
        try:
            yield remote
        except Refused as refusal:
            if refusal.code != "wrong_key" or key:
                raise
            source = "FACECCA_API_KEY" if settings.api_key else f"the key in {settings.data}"
            message = f"The server does not know {source}. Pass its --data, or a --key."
            raise Failure(refusal.code, message, refusal.status) from None


def owner_key(server: httpx.URL, settings: Settings) -> str:
    """Return the owner's key, but only for a server on this machine, so that it cannot leak."""
    if not is_loopback(server):
        problem = f"The owner's key goes only to a loopback address, and {server.host} is not one."
    elif found := settings.api_key or stored_key(settings.data):
        return found
    else:
        problem = f"{settings.data} has no key. Is that the server's --data, and has it started?"
    raise Failure(
        "missing_key", f"{problem} Give a key as FACECCA_KEY or --key.", ExitStatus.DENIED
    )


def _own_address(settings: Settings) -> httpx.URL:
    scheme = "https" if settings.tls_cert else "http"
    return httpx.URL(scheme=scheme, host=settings.own_host, port=settings.port)


def _own_certificate(settings: Settings) -> ssl.SSLContext | bool:
    """Trust exactly the server's own certificate, which seldom names the loopback address."""
    if not settings.tls_cert:
        return True
    context = ssl.create_default_context(cafile=settings.tls_cert)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
