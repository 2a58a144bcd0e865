"""Reads a server's address, and decides whether to reach it directly or through a proxy."""

import ssl
from contextlib import suppress
from ipaddress import ip_address

import httpx

from app.cli.failure import Failure
from model.networks.proxy import ProxyChoice, proxy_for, transport_for


def server_url(text: str) -> httpx.URL:
    """Parse an address as the user typed it. With no scheme, it is http."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text if "://" in text else f"http://{text}")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url.copy_with(query=None, fragment=None)
    raise Failure("bad_url", "A server's address looks like http://localhost:8000.")


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def choose_proxy(url: httpx.URL) -> ProxyChoice | None:
    """Use the environment's proxy, except that no proxy sees what is meant for this machine."""
    try:
        return None if is_loopback(url) else proxy_for(url)
    except httpx.ProxyError as error:
        raise Failure("bad_proxy", f"Cannot reach {url.netloc.decode()}: {error}.") from None


def transport(url: httpx.URL, verify: ssl.SSLContext | bool = True) -> httpx.HTTPTransport:
    return transport_for(choose_proxy(url), verify)
