"""One connection to a broker, from CONNECT until it breaks.

paho keeps its own outbox across reconnections and would send stale messages from it, so each
session has a new client. Its own network thread is not used either: a publisher writes straight
to the socket, which saves a thread's wake-up on every verdict. A lock keeps the two apart.
"""

import contextlib
import select
import socket
import ssl
import struct
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from tocsin.service.mqtt.login import Login

KEEPALIVE_S = 10
PATIENCE_S = 3
"""A broker that owes an answer and says nothing for this long is given up."""
LARGEST_MESSAGE = 2**20
"""Of a longer one, only a little more than this is kept, so that whoever reads it finds it too long."""
_READ_AT_ONCE = 2**16
_LOOK_EVERY_S = 2
_HANGS_UP_WITHIN_S = 0.5
_LINGER = struct.Struct("hh" if sys.platform == "win32" else "ii")
_LINGER_NEVER, _LINGER_AS_USUAL = _LINGER.pack(1, 0), _LINGER.pack(0, 0)
_NEVER_SUBSCRIBED = "tocsin/none"


class Unreachable(Exception):
    """The broker cannot be reached, or was lost. The message says what to try."""


@dataclass(frozen=True)
class Will:
    """Retained by the broker if we vanish."""

    topic: str
    payload: str


class _Client(Client):
    """paho has no setting for either of these two things."""

    def _sock_recv(self, bufsize: int) -> bytes:
        """paho would hold a message of up to 256 MiB in memory, several times over."""
        del self._in_packet["packet"][LARGEST_MESSAGE + _READ_AT_ONCE :]
        return super()._sock_recv(min(bufsize, _READ_AT_ONCE))

    def _sock_send(self, buf: bytes | bytearray) -> int:
        """paho would close a broken link at once, and lose a `release` that is still to be read from it."""
        try:
            return super()._sock_send(buf)
        except ConnectionError:
            raise BlockingIOError from None


class Session:
    def __init__(self, login: Login, client_id: str, will: Will | None = None) -> None:
        """Blocks until the broker has accepted us. Raises Unreachable."""
        self._login = login
        self._lock = threading.Lock()
        self._unacknowledged: dict[int, object] = {}
        self._received: list[MQTTMessage] = []
        self._surveys: dict[int | None, list[str]] = {}
        self._when_caught_up: dict[int | None, Callable[[], object]] = {}
        self._answer: ReasonCode | None = None
        self._owed_since = monotonic()
        self._when_idle: Callable[[], object] | None = None
        self._client = client = _Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.max_inflight_messages = 0  # callers keep their own window
        client.connect_timeout = PATIENCE_S
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_subscribe, client.on_unsubscribe = self._on_subscribe, self._on_unsubscribe
        client.on_message = lambda _client, _data, message: self._received.append(message)
        client.username_pw_set(login.username, login.password)
        if login.tls:
            client.tls_set_context(login.tls)
        if will:
            client.will_set(will.topic, will.payload, qos=1, retain=True)
        self._open()

    @property
    def in_flight(self) -> int:
        return len(self._unacknowledged)

    def unacknowledged(self) -> list[object]:
        """The tokens of messages that the broker may not have."""
        with self._lock:
            return list(self._unacknowledged.values())

    def publish(
        self, topic: str, payload: bytes | str, *, retain: bool = False, token: object = None
    ) -> None:
        """Never blocks or raises for a broken link: the token then stays unacknowledged."""
        with self._lock:
            mid = self._client.publish(topic, payload, 1, retain).mid
            if not self._unacknowledged:
                self._owed_since = monotonic()
            self._unacknowledged[mid] = token

    def when_idle(self, job: Callable[[], object]) -> None:
        """Run `job`, once and from any thread, when everything published has been acknowledged."""
        with self._lock:
            self._when_idle = job if self._unacknowledged else None
            if self._when_idle is None:
                job()

    def when_caught_up(self, job: Callable[[], object]) -> None:
        """Run `job` on the network thread when all that the broker has sent until now has been read."""
        with self._lock:
            self._owed_since = monotonic()
            self._when_caught_up[self._client.unsubscribe(_NEVER_SUBSCRIBED)[1]] = job

    def subscribe(self, topics: Iterable[str]) -> None:
        """At QoS 0. A clean session gains nothing from QoS 1, whose queue overflows in a flood."""
        with self._lock:
            if wanted := [(topic, 0) for topic in topics]:
                self._client.subscribe(wanted)

    def survey(self, topics: list[str]) -> None:
        """Ask for what is retained under these filters, without staying subscribed."""
        with self._lock:
            if topics:
                self._surveys[self._client.subscribe([(topic, 0) for topic in topics])[1]] = topics

    def receive(self, timeout: float = _LOOK_EVERY_S) -> list[MQTTMessage]:
        """Wait for the broker, and keep the link alive. One thread calls this. Raises Unreachable."""
        client, link = self._client, self._socket
        try:
            if sys.platform == "linux":  # or a broker that waits for our acknowledgement would wait 40 ms
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            buffered = isinstance(link, ssl.SSLSocket) and link.pending()
            readable, writable, _ = select.select(
                [link], [link] if client.want_write() else [], [], 0 if buffered else timeout
            )
            with self._lock:
                if readable or buffered:
                    self._owed_since = monotonic()
                    client.loop_read()
                if writable or client.want_write():
                    client.loop_write()
                client.loop_misc()
                received, self._received = self._received, []
                owed = self._unacknowledged or self._when_caught_up or self._answer is None
                if owed and monotonic() - self._owed_since > PATIENCE_S:
                    raise Unreachable(self._silence())
        except (OSError, ValueError, struct.error):  # a socket closed under us, or bytes that are not MQTT
            raise Unreachable(self._loss()) from None
        if client.socket() is None and not received:
            raise Unreachable(self._loss())
        return received

    def close(self) -> None:
        """Say goodbye, so that the broker sends no will.

        paho closes its socket at once. With an answer still on its way that resets the connection, and
        the broker may never read the goodbye. So a copy stays open until the broker has hung up.
        """
        link = self._socket
        with (
            self._lock,
            contextlib.suppress(OSError),
            socket.fromfd(link.fileno(), link.family, link.type) as copy,
        ):
            copy.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _LINGER_AS_USUAL)
            self._client.disconnect()
            give_up = monotonic() + _HANGS_UP_WITHIN_S
            while select.select([copy], [], [], max(0, give_up - monotonic()))[0] and monotonic() < give_up:
                if not copy.recv(_READ_AT_ONCE):
                    break

    def abort(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._socket.close()

    def _open(self) -> None:
        broker = self._login.broker
        try:
            self._client.connect(broker.host, broker.port, KEEPALIVE_S)
            link = self._client.socket()
            if not isinstance(link, socket.socket):
                raise Unreachable(self._loss())
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # When we hang up or die, what is still unsent must go too, not arrive later as if fresh.
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _LINGER_NEVER)
        except OSError as error:
            raise Unreachable(self._login.advice(error)) from None
        self._socket, self._owed_since = link, monotonic()
        try:
            while self._answer is None or self._answer.is_failure:
                self.receive()
        except Unreachable:
            self.abort()
            raise

    def _silence(self) -> str:
        return f"{self._login.broker} does not answer: it is frozen or out of reach, or is no MQTT broker"

    def _loss(self) -> str:
        broker = self._login.broker
        if self._answer is None:
            return f"{broker} hung up: check that this is the broker's MQTT port, and if it needs mqtts://"
        return self._login.refused(str(self._answer)) if self._answer.is_failure else f"lost {broker}"

    def _on_connect(
        self, _client: Client, _data: Any, _flags: Any, answer: ReasonCode, _properties: Any
    ) -> None:
        self._answer = answer

    def _on_subscribe(self, client: Client, _data: Any, mid: int, _answers: Any, _properties: Any) -> None:
        if topics := self._surveys.pop(mid, None):
            client.unsubscribe(topics)

    def _on_unsubscribe(self, _client: Client, _data: Any, mid: int, _answers: Any, _properties: Any) -> None:
        if job := self._when_caught_up.pop(mid, None):
            job()

    def _on_publish(self, _client: Client, _data: Any, mid: int, _answer: Any, _properties: Any) -> None:
        self._unacknowledged.pop(mid, None)
        if self._when_idle and not self._unacknowledged:
            job, self._when_idle = self._when_idle, None
            job()
