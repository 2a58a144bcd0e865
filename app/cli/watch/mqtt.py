"""Publishes events and who is in view to an MQTT broker. The library's thread does the sending."""

import json
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from uuid import uuid4

import httpx
from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from app.cli.watch.address import parse_address
from app.cli.watch.events import CLOSING_SECONDS, MAX_BACKLOG, MAX_DELAY_SECONDS, Event
from app.cli.watch.home_assistant import BIRTH_TOPIC, Topics, discovery
from app.cli.watch.outage import LONGEST_PAUSE, Outage, notice
from app.cli.watch.periodic import every
from app.cli.watch.presence import Presence
from app.terminal import counted

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_SECONDS = 30
# The broker drops a state that is not refreshed, so the names in it do not outlive a crash.
REFRESH_SECONDS, EXPIRY_SECONDS = 60, 300


class Publisher:
    def __init__(self, url: httpx.URL, camera: str) -> None:
        self._topics, self._presence, self._outage = Topics(camera), Presence(), Outage("broker")
        self._backlog: deque[tuple[Event, float]] = deque(maxlen=MAX_BACKLOG)
        self._lock = threading.RLock()
        self._ready = threading.Event()
        self._closed = self._denied = False
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, f"facecca-{uuid4().hex[:12]}", protocol=MQTTv5
        )
        if url.username:
            client.username_pw_set(url.username, url.password or None)
        if url.scheme == "mqtts":
            client.tls_set_context(httpx.create_ssl_context())
        client.will_set(self._topics.availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, int(LONGEST_PAUSE))
        client.on_connect = lambda _client, _data, _flags, reason, _: self._on_connect(reason)
        # By the time of this answer, the library has resent what the last connection left
        # unconfirmed, so an old state cannot overwrite the new one.
        client.on_subscribe = lambda *_: self._announce()
        client.on_message = lambda _client, _data, message: self._on_message(message)
        client.on_publish = lambda _client, _data, _id, reason, _: self._on_publish(reason)
        client.on_connect_fail = lambda *_: self._on_connect_fail()
        client.on_disconnect = lambda *_: self._on_disconnect()
        client.connect_async(url.host, url.port or PORTS[url.scheme], KEEPALIVE_SECONDS)
        client.loop_start()

    def send(self, event: Event) -> None:
        with self._lock:
            self._presence.update(event)
            self._backlog.append((event, time.monotonic() + MAX_DELAY_SECONDS))
            self.flush()

    def set_watching(self, watching: bool) -> None:
        if watching != self._presence.watching:
            self._presence.watching = watching
            self.flush()

    def flush(self) -> None:
        """Publish the waiting events and the state, if the broker is there."""
        with self._lock:
            if self._closed or not self._ready.is_set():
                return
            while self._backlog:
                event, deadline = self._backlog.popleft()
                if time.monotonic() < deadline:
                    self._client.publish(self._topics.event, json.dumps(event.as_dict()), qos=1)
            expiry = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            expiry.MessageExpiryInterval = EXPIRY_SECONDS
            self._retain(self._topics.state, json.dumps(self._presence.state()), expiry)

    def close(self) -> None:
        """Deliver what is waiting, take the names off the broker, and go offline."""
        if self._backlog:
            self._ready.wait(CLOSING_SECONDS)
        with self._lock:
            self._presence = Presence()
            self.flush()
            self._closed = True
        if self._backlog:
            notice(f"The broker did not get {counted(len(self._backlog), 'event')}.")
        with suppress(RuntimeError):  # not connected
            self._retain(self._topics.availability, "offline").wait_for_publish(CLOSING_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def _retain(self, topic: str, text: str, extra: Properties | None = None) -> MQTTMessageInfo:
        return self._client.publish(topic, text, qos=1, retain=True, properties=extra)

    def _announce(self) -> None:
        with self._lock:
            if self._closed:
                return
            for topic, configuration in discovery(self._topics).items():
                self._retain(topic, json.dumps(configuration))
            self._retain(self._topics.availability, "online")
            self._ready.set()
            self.flush()

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._outage.failed(f"it refuses us: {reason}")
        else:
            self._outage.connected()
            self._client.subscribe([(BIRTH_TOPIC, 1), (self._topics.availability, 1)])

    def _on_publish(self, reason: ReasonCode) -> None:
        if reason.is_failure and not self._denied:
            self._denied = True
            notice(f"The broker refuses messages ({reason}). Check this user's rights to topics.")

    def _on_message(self, message: MQTTMessage) -> None:
        # Home Assistant has started, or an earlier connection's last will has marked us offline.
        wanted = b"online" if message.topic == BIRTH_TOPIC else b"offline"
        if message.payload == wanted and not message.retain:
            self._announce()

    def _on_connect_fail(self) -> None:
        error = sys.exception()  # the library calls this while it handles the error
        self._outage.failed(getattr(error, "strerror", None) or str(error))

    def _on_disconnect(self) -> None:
        self._ready.clear()
        if not self._closed and not self._outage.ongoing:
            self._outage.failed("the connection closed")


@contextmanager
def publishing(address: str, camera: str) -> Iterator[Publisher]:
    with (
        closing(Publisher(parse_address(address, "broker", PORTS), camera)) as publisher,
        every(REFRESH_SECONDS, publisher.flush),
    ):
        yield publisher
