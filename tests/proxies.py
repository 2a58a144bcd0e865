"""Proxies on loopback, and a clean environment in which to name them."""

import base64
import http.client
import os
import select
import socket
import socketserver
import threading
from contextlib import contextmanager


def use_proxies(monkeypatch, **settings):
    """Make these the only proxy settings, for this process and those that it starts."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


class Socks(socketserver.StreamRequestHandler):
    """Enough of SOCKS5 (RFC 1928 and 1929). Every host name leads to loopback."""

    def handle(self):
        read, write = self.rfile.read, self.wfile.write
        read(read(2)[1])  # the ways to sign in that the client offers
        write(b"\5\2" if self.server.password else b"\5\0")
        if self.server.password:
            if not (header := read(2)):
                return
            read(header[1])  # the user's name
            accepted = read(read(1)[0]).decode() == self.server.password
            write(b"\1\0" if accepted else b"\1\1")
            if not accepted:
                return
        by_name = read(4)[3] == 3
        host = read(read(1)[0]).decode() if by_name else socket.inet_ntoa(read(4))
        self.server.hosts.append(host)
        with socket.create_connection(("127.0.0.1", int.from_bytes(read(2)))) as target:
            write(b"\5\0\0\1" + bytes(6))
            relay(target, self.request)


class Connect(socketserver.StreamRequestHandler):
    """An HTTP proxy that only tunnels. Every host name leads to loopback."""

    def handle(self):
        host, port = self.rfile.readline().split()[1].decode().split(":")
        login = http.client.parse_headers(self.rfile).get("proxy-authorization", "")
        password = base64.b64decode(login.removeprefix("Basic ")).decode().partition(":")[2]
        if password != (self.server.password or ""):
            self.wfile.write(b"HTTP/1.1 407 Who\r\n\r\n")
            return
        self.server.hosts.append(host)
        with socket.create_connection(("127.0.0.1", int(port))) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            relay(target, self.request)


def relay(one, another):
    other = {one: another, another: one}
    while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
        other[source].sendall(data)


def socks_proxy(password=None):
    return running_proxy(Socks, password)


@contextmanager
def running_proxy(handler, password=None):
    """Yield a running proxy, with its `address` and the `hosts` that it was asked for."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as proxy:
        proxy.password, proxy.hosts = password, []
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
