"""A client of WS /stream."""

import json
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


class Stream:
    def __init__(self, socket):
        self.socket = socket
        self.greeting = self.receive()

    def receive(self):
        return json.loads(self.socket.recv(timeout=20))

    def send(self, image, time=None):
        if time is not None:
            self.socket.send(json.dumps({"time": time}))
        self.socket.send(image)

    def ask(self, image, time=None):
        """Send a frame, and wait for its answer."""
        self.send(image, time)
        while "frame" not in (answer := self.receive()):
            assert answer["type"] == "events", answer
        return answer

    def rest(self):
        """Every message until the server closes, and the code that it closes with."""
        messages = []
        with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
            while True:
                messages.append(self.receive())
        return messages, closed.value.rcvd and closed.value.rcvd.code

    def end(self):
        self.socket.send('{"end": true}')
        return self.rest()


@contextmanager
def stream(client, options=None, **connection):
    """Open a stream to an httpx client's server, with its key."""
    url = f"{str(client.base_url).replace('http', 'ws', 1)}/stream?{urlencode(options or {})}"
    headers = {name: value for name, value in client.headers.items() if name == "x-api-key"}
    with connect(url, **{"additional_headers": headers, "proxy": None} | connection) as socket:
        yield Stream(socket)
