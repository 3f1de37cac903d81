"""One connection to a broker, from CONNECT until it breaks.

paho's own queue of messages would send stale ones after a reconnection. So it is not used, and each
session has a new paho client. paho's network thread is not used: whoever owns the session waits on its
socket, and a publisher writes straight to it.

A session belongs to one thread at a time. Opening one blocks, so the daemon does that on another thread,
and then gives it to the event loop with `attach`. A command that has no loop calls `receive` instead.
"""

import contextlib
import select
import socket
import ssl
import struct
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from tocsin.service.mqtt.login import Login
from tocsin.service.runtime.clock import now_s
from tocsin.service.runtime.loop import Loop, Timer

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


class Will(NamedTuple):
    """The message that the broker retains for us if the connection breaks."""

    topic: str
    payload: str


class _Client(Client):
    """paho's client, with three changes for which it has no setting."""

    on_acknowledged: Callable[[int], object]

    def send(self, topic: str, payload: bytes, retain: bool) -> int:
        """Publish at QoS 1, and return the message's id. paho's `publish` would keep a second outbox."""
        mid = self._mid_generate()
        self._send_publish(mid, topic.encode(), payload, qos=1, retain=retain)
        return mid

    def _handle_pubackcomp(self, _kind: str) -> MQTTErrorCode:
        self.on_acknowledged(int.from_bytes(self._in_packet["packet"][:2]))
        return MQTTErrorCode.MQTT_ERR_SUCCESS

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


class _Attachment(NamedTuple):
    loop: Loop
    descriptor: int
    keep_alive: Timer
    serve: Callable[[bool], None]


class Session:
    def __init__(self, login: Login, client_id: str, will: Will | None = None) -> None:
        """Blocks until the broker has accepted us. Raises Unreachable."""
        self._login = login
        self._attached: _Attachment | None = None
        self._watches_writing = False
        self._unacknowledged: dict[int, object] = {}
        self._received: list[MQTTMessage] = []
        self._only_retained: dict[int | None, list[str]] = {}
        self._when_caught_up: dict[int | None, Callable[[], object]] = {}
        self._answer: ReasonCode | None = None
        self._owed_since = now_s()
        self.when_idle: Callable[[], object] | None = None
        """It runs once, when the last message in flight is acknowledged."""
        self._client = client = _Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.connect_timeout = PATIENCE_S
        client.on_connect, client.on_acknowledged = self._on_connect, self._on_acknowledged
        client.on_subscribe, client.on_unsubscribe = self._on_subscribe, self._on_unsubscribe
        client.on_socket_close = self._stop_watching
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
        return list(self._unacknowledged.values())

    def publish(
        self, topic: str, payload: bytes | str, *, retain: bool = False, token: object = None
    ) -> None:
        """It never blocks. On a broken connection it raises nothing, and the token stays unacknowledged."""
        mid = self._client.send(topic, payload.encode() if isinstance(payload, str) else payload, retain)
        if not self._unacknowledged:
            self._owed_since = now_s()
        self._unacknowledged[mid] = token
        self._watch_for_writing()

    def when_caught_up(self, job: Callable[[], object]) -> None:
        """Run `job` when all that the broker has sent until now has been read."""
        self._owed_since = now_s()
        self._when_caught_up[self._client.unsubscribe(_NEVER_SUBSCRIBED)[1]] = job
        self._watch_for_writing()

    def subscribe(self, topics: Iterable[str]) -> None:
        """At QoS 0. A clean session gains nothing from QoS 1, whose queue overflows in a flood."""
        if wanted := [(topic, 0) for topic in topics]:
            self._client.subscribe(wanted)

    def read_retained(self, topics: list[str]) -> None:
        """Ask for what is retained under these filters, without staying subscribed."""
        if topics:
            self._only_retained[self._client.subscribe([(topic, 0) for topic in topics])[1]] = topics

    def attach(
        self, loop: Loop, on_message: Callable[[MQTTMessage], object], on_lost: Callable[[str], object]
    ) -> None:
        """From now on the loop waits on the socket. `on_lost` is given the reason, once."""

        def serve(readable: bool) -> None:
            try:
                messages = self._exchange(readable)
            except Unreachable as error:
                self.abort()
                on_lost(str(error))
                return
            self._watch_for_writing()
            keep_alive.at_next_multiple(_LOOK_EVERY_S * 1000)
            for message in messages:
                on_message(message)

        keep_alive = Timer(loop, partial(serve, False))
        self._attached = _Attachment(loop, self._socket.fileno(), keep_alive, serve)
        loop.add_reader(self._attached.descriptor, serve, True)
        keep_alive.after(0)

    def detach(self) -> None:
        if attached := self._attached:
            self._stop_watching()
            attached.keep_alive.cancel()
        self._attached = None

    def receive(self, timeout: float = _LOOK_EVERY_S) -> list[MQTTMessage]:
        """Wait for the broker, and keep the connection alive. Raises Unreachable."""
        link = self._socket
        try:
            readable, _, _ = select.select([link], [link] if self._client.want_write() else [], [], timeout)
        except (OSError, ValueError):  # paho has closed the socket
            raise Unreachable(self._loss()) from None
        return self._exchange(bool(readable))

    def close(self) -> None:
        """Say goodbye, so that the broker sends no will.

        paho closes its socket at once. With an answer still on its way that resets the connection, and
        the broker may never read the goodbye. So a copy stays open until the broker has hung up.
        """
        self.detach()
        link = self._socket
        with contextlib.suppress(OSError), socket.fromfd(link.fileno(), link.family, link.type) as copy:
            copy.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _LINGER_AS_USUAL)
            self._client.disconnect()
            give_up = now_s() + _HANGS_UP_WITHIN_S
            while (left := give_up - now_s()) > 0 and select.select([copy], [], [], left)[0]:
                if not copy.recv(_READ_AT_ONCE):
                    break

    def abort(self) -> None:
        self.detach()
        with contextlib.suppress(OSError):
            self._socket.close()

    def _exchange(self, readable: bool) -> list[MQTTMessage]:
        """Read and write what the socket allows, without waiting. Raises Unreachable."""
        client, link, now = self._client, self._socket, now_s()
        owed = self._unacknowledged or self._when_caught_up or self._answer is None
        overdue = owed and now - self._owed_since > PATIENCE_S
        try:
            # If we were frozen ourselves, the answer may be waiting, and a `release` behind it.
            if readable or (overdue and select.select([link], [], [], 0)[0]):
                self._owed_since, overdue = now, False
                client.loop_read()
                while isinstance(link, ssl.SSLSocket) and client.socket() and link.pending():
                    client.loop_read()  # TLS has read ahead, so the socket will not show it
            if client.want_write():
                client.loop_write()
            client.loop_misc()
            if sys.platform == "linux" and client.socket():
                # Otherwise a broker that waits for TCP's acknowledgement would wait 40 ms.
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        except (OSError, ValueError, struct.error):  # the socket is closed, or the bytes are not MQTT
            raise Unreachable(self._loss()) from None
        received, self._received = self._received, []
        if client.socket() is None and not received:
            raise Unreachable(self._loss())
        if overdue:
            raise Unreachable(self._silence())
        return received

    def _watch_for_writing(self) -> None:
        """Only while the socket's buffer is full, which is rare."""
        wanted = self._client.want_write() and self._client.socket() is not None
        if (attached := self._attached) and wanted != self._watches_writing:
            self._watches_writing = wanted
            if wanted:
                attached.loop.add_writer(attached.descriptor, attached.serve, False)
            else:
                attached.loop.remove_writer(attached.descriptor)

    def _stop_watching(self, *_: object) -> None:
        """paho calls this just before it closes the socket. The next `serve` then reports the loss."""
        if (attached := self._attached) and self._socket.fileno() >= 0:
            attached.loop.remove_writer(attached.descriptor)
            attached.loop.remove_reader(attached.descriptor)
            attached.keep_alive.after(0)
            self._watches_writing = False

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
        self._socket, self._owed_since = link, now_s()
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
        if topics := self._only_retained.pop(mid, None):
            client.unsubscribe(topics)

    def _on_unsubscribe(self, _client: Client, _data: Any, mid: int, _answers: Any, _properties: Any) -> None:
        if job := self._when_caught_up.pop(mid, None):
            job()

    def _on_acknowledged(self, mid: int) -> None:
        self._unacknowledged.pop(mid, None)
        if self.when_idle and not self._unacknowledged:
            job, self.when_idle = self.when_idle, None
            job()
