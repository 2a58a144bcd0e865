"""Connecting through the proxy that the environment names, for downloads and client commands.

httpx can read these settings itself, but it then fails on any that it does not understand, even one
that the request would not use, and does not say which. Errors here name the setting and never quote
it, since it may hold a password.
"""

import os
import socket
import ssl
import threading
import urllib.request
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import httpx
import socksio


class ProxyChoice(NamedTuple):
    proxy: httpx.Proxy
    setting: str
    """Where it was named, such as `https_proxy`."""

    def failure(self, cause: str) -> str:
        return f"connecting through the proxy in {self.setting} failed ({cause})"


def proxy_for(url: httpx.URL) -> ProxyChoice | None:
    """Return the proxy for `url`, if any. An unusable setting raises `httpx.ProxyError`."""
    proxies = urllib.request.getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or _bypasses_proxy(url, proxies.get("no", "")):
        return None
    names = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    setting = next((name for name in names if os.environ.get(name)), "the system's settings")
    return ProxyChoice(_parse(proxies[scheme], setting), setting)


def transport_for(
    choice: ProxyChoice | None, verify: ssl.SSLContext | bool = True
) -> httpx.HTTPTransport:
    return _ProxyTransport(choice, verify) if choice else httpx.HTTPTransport(verify=verify)


def _bypasses_proxy(url: httpx.URL, no_proxy: str) -> bool:
    netloc = url.netloc.decode()
    # urllib knows host names and domains, but not these two forms, which httpx accepts.
    if {"*", f"{url.scheme}://{netloc}"} & {entry.strip() for entry in no_proxy.split(",")}:
        return True
    return any(map(urllib.request.proxy_bypass, (url.host, netloc)))


def _parse(text: str, setting: str) -> httpx.Proxy:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text if "://" in text else f"http://{text}")
        if url.scheme == "socks":  # as GNOME writes it
            url = url.copy_with(scheme="socks5")
        # Encoding the name fails as looking it up would, on an empty or overlong part.
        if url.raw_host.decode().encode("idna") and 0 <= (url.port or 0) < 2**16:
            return httpx.Proxy(url)
    raise httpx.ProxyError(
        f"the proxy in {setting} is not an address such as http://host:3128 or socks5://host:1080"
    )


class _ProxyTransport(httpx.HTTPTransport):
    """Turns each failure to get through the proxy into a `ProxyError` that names the setting."""

    def __init__(self, choice: ProxyChoice, verify: ssl.SSLContext | bool) -> None:
        super().__init__(verify=verify, proxy=choice.proxy)
        self._choice = choice

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        handshake = _HandshakeTimeout(request.extensions["timeout"]["connect"])
        request.extensions["trace"] = handshake.trace
        try:
            response = super().handle_request(request)
        except socksio.ProtocolError:
            cause = "it gave no SOCKS5 answer"
        except (httpx.ProxyError, httpx.ConnectError, httpx.ConnectTimeout) as error:
            cause = str(error).rstrip(".")
        except httpx.TransportError as error:
            if handshake.request_sent:
                raise
            cause = str(error).rstrip(".")
        else:
            if response.status_code != httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
                return response
            response.close()
            cause = "it wants a valid user name and password"
        raise httpx.ProxyError(self._choice.failure(cause))


class _HandshakeTimeout:
    """Follows one request's steps, and ends a SOCKS handshake that takes too long.

    httpx would wait for ever, as happens when `socks5://` names the port of an HTTP proxy.
    """

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._timers = ExitStack()
        self.request_sent = False
        """Whether the proxy has let the request itself through, after any handshake."""

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("setup_socks5_connection.started"):
            self._socket: socket.socket = details["stream"].get_extra_info("socket")
            if self._seconds is not None:
                timer = threading.Timer(self._seconds, self._interrupt)
                self._timers.callback(timer.cancel)
                timer.start()
        elif event.endswith("setup_socks5_connection.complete"):
            self._timers.close()
        elif event.endswith("setup_socks5_connection.failed"):
            self._timers.close()
            self._socket.close()
        elif event.endswith("send_request_headers.started"):
            self.request_sent = details["request"].method != b"CONNECT"

    def _interrupt(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
