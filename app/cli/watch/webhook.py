"""Posts events to a webhook in order, from a thread, signed as Standard Webhooks describes."""

import base64
import hmac
import json
import queue
import threading
import time
from contextlib import suppress

import httpx

from app.cli.client.addresses import transport
from app.cli.failure import Failure
from app.cli.watch.address import parse_address
from app.cli.watch.events import CLOSING_SECONDS, MAX_BACKLOG, MAX_DELAY_SECONDS, Event
from app.cli.watch.outage import FIRST_PAUSE, Outage, notice
from app.terminal import counted

SECRET_VARIABLE = "FACECCA_WEBHOOK_SECRET"
TIMEOUT_SECONDS = 10


class Webhook:
    def __init__(self, address: str, secret: str | None) -> None:
        self._url = parse_address(address, "webhook", ("http", "https"))
        self._key = _signing_key(secret) if secret else None
        if not secret:
            notice(f"The webhook's calls are not signed, since {SECRET_VARIABLE} is not set.")
        self._http = httpx.Client(transport=transport(self._url), timeout=TIMEOUT_SECONDS)
        self._outage = Outage("webhook")
        self._backlog: queue.Queue[tuple[Event, float]] = queue.Queue(MAX_BACKLOG)
        self._closing = threading.Event()
        threading.Thread(target=self._deliver_all, daemon=True).start()

    def send(self, event: Event) -> None:
        try:
            self._backlog.put_nowait((event, time.monotonic() + MAX_DELAY_SECONDS))
        except queue.Full:
            notice(f"The webhook misses an event, since {MAX_BACKLOG:,} are waiting.")

    def close(self) -> None:
        """Wait for the backlog as long as it keeps shrinking."""
        self._closing.set()
        waiting, deadline = None, 0.0
        while remaining := self._backlog.unfinished_tasks:
            if remaining != waiting:
                waiting, deadline = remaining, time.monotonic() + CLOSING_SECONDS
            elif time.monotonic() > deadline:
                notice(f"The webhook did not take {counted(remaining, 'event')}.")
                return  # the other thread is still using the client, so it stays open
            time.sleep(0.02)
        self._http.close()

    def _deliver_all(self) -> None:
        while True:
            self._deliver(*self._backlog.get())
            self._backlog.task_done()

    def _deliver(self, event: Event, deadline: float) -> None:
        while time.monotonic() < deadline:
            if (cause := self._post(event)) is None:
                return
            # Once closing, retry at short intervals, since `close` will not wait for long.
            if self._closing.wait(self._outage.failed(cause)):
                time.sleep(FIRST_PAUSE)
        notice(f"The webhook misses an event, after {MAX_DELAY_SECONDS // 60} minutes of trying.")

    def _post(self, event: Event) -> str | None:
        """Post once. Return the cause if it failed in a way that is worth another try."""
        body = json.dumps(event.as_dict()).encode()
        headers = self._headers(f"{event.visit}-{event.event}", body)
        try:
            # As a stream, so that the answer's body is never read, however long it is.
            with self._http.stream("POST", self._url, content=body, headers=headers) as response:
                status = response.status_code
        except (httpx.ConnectError, httpx.ProxyError) as error:
            return str(error)
        except httpx.HTTPError as error:
            return type(error).__name__  # its text may quote an answer that repeats the address
        if status >= 500 or status in (408, 429):
            return f"it answered {status}"
        self._outage.connected()
        if not response.is_success:
            notice(f"The webhook misses an event, since it answered {status}. Check its address.")
        return None

    def _headers(self, id: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        headers = {"content-type": "application/json", "webhook-id": id, "webhook-timestamp": now}
        if self._key:
            signature = hmac.digest(self._key, f"{id}.{now}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        return headers


def _signing_key(secret: str) -> bytes:
    if not secret.startswith("whsec_"):
        return secret.encode(errors="surrogateescape")
    with suppress(ValueError):
        if key := base64.b64decode(secret.removeprefix("whsec_"), validate=True):
            return key
    raise Failure("bad_setting", f"In {SECRET_VARIABLE}, whsec_ must be followed by base64.")
