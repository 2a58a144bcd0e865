"""Takes a WebSocket through a proxy."""

import socket
import ssl
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote

import httpx
from socksio import ProtocolError, socks5

MAX_REPLY_BYTES = 512


def through(proxy: httpx.Proxy, url: httpx.URL, timeout: float) -> dict[str, Any]:
    """Return the arguments with which `websockets` reaches `url` through the proxy."""
    scheme = proxy.url.scheme
    if scheme.startswith("socks"):  # which `websockets` cannot speak without a further package
        return {"sock": _socks_tunnel(proxy, url, timeout)}
    login = ":".join(quote(part, safe="") for part in proxy.auth) + "@" if proxy.auth else ""
    return {
        "proxy": f"{scheme}://{login}{proxy.url.netloc.decode()}",
        "proxy_ssl": ssl.create_default_context() if scheme == "https" else None,
    }


def _socks_tunnel(proxy: httpx.Proxy, url: httpx.URL, timeout: float) -> socket.socket:
    with ExitStack() as on_failure:
        tcp = socket.create_connection((proxy.url.host, proxy.url.port or 1080), timeout)
        on_failure.enter_context(tcp)
        protocol = socks5.SOCKS5Connection()

        def ask(request: Any) -> Any:
            protocol.send(request)
            tcp.sendall(protocol.data_to_send())
            try:
                return protocol.receive_data(tcp.recv(MAX_REPLY_BYTES))
            except ProtocolError:
                raise ConnectionError("it gave no SOCKS5 answer") from None

        methods, login = socks5.SOCKS5AuthMethod, proxy.raw_auth
        method = methods.USERNAME_PASSWORD if login else methods.NO_AUTH_REQUIRED
        if ask(socks5.SOCKS5AuthMethodsRequest([method])).method != method or (
            login and not ask(socks5.SOCKS5UsernamePasswordRequest(*login)).success
        ):
            raise ConnectionError("it wants a valid user name and password")
        target = url.raw_host, url.port or (443 if url.scheme == "wss" else 80)
        command = socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, target)
        if ask(command).reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
            raise ConnectionError("it could not reach the server")
        tcp.settimeout(None)
        on_failure.pop_all()
        return tcp
