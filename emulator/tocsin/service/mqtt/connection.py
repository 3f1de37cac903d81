"""A connection to the broker that is made again whenever it breaks, with its subscriptions.

Connecting blocks, so each attempt has a thread. When it succeeds, the session goes to the event loop,
and every handler and callback runs there.
"""

import contextlib
import logging
import secrets
import threading
from collections.abc import Callable
from functools import partial

from paho.mqtt.client import MQTTMessage
from paho.mqtt.matcher import MQTTMatcher

from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Session, Unreachable, Will
from tocsin.service.runtime.clock import now_s
from tocsin.service.runtime.freezes import Freezes
from tocsin.service.runtime.loop import Loop, Timer

log = logging.getLogger(__name__)

Handler = Callable[[str, bytes, bool], object]
"""It takes a topic, a payload and whether the message was retained."""

_FIRST_RETRY_MS, _SLOWEST_RETRY_MS = 50, 1000
_GOODBYE_WITHIN_S = 1.0


class Connection:
    """Subscribe and add callbacks first, and then `start` it."""

    def __init__(self, loop: Loop, login: Login, will: Will | None = None) -> None:
        self._loop, self._login, self._will = loop, login, will
        self._client_id = f"tocsin-{secrets.token_hex(8)}"  # two boards with one id would evict each other
        self._handlers: dict[str, list[Handler]] = {}
        self._matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._only_retained: list[str] = []
        self._closed = False
        self._retry = Timer(loop, self.start)
        self._retry_ms = _FIRST_RETRY_MS
        self.session: Session | None = None
        self.tried = threading.Event()
        """Set when the first attempt to connect has ended, in whatever way."""
        self.on_open: list[Callable[[Session], object]] = []
        """These alone run on the connecting thread, before anything else uses a session. They may wait."""
        self.on_up: list[Callable[[], object]] = []
        self.on_down: list[Callable[[str], object]] = []
        """They are given the reason, while `session` is still the one that was lost, if there was one."""

    def subscribe(self, topic: str, handler: Handler) -> None:
        self._matcher[topic] = self._handlers.setdefault(topic, [])
        self._handlers[topic].append(handler)

    def read_retained(self, topic: str, handler: Handler) -> None:
        """Like `subscribe`, but only for what is retained, on each connection."""
        self.subscribe(topic, handler)
        self._only_retained.append(topic)

    def drain_after(self, freezes: Freezes) -> None:
        """After a freeze, what the broker sends is old until it has answered something new."""

        def thaw(_since_ms: int) -> None:
            if self.session:
                freezes.expect_backlog(self)
                self.session.when_caught_up(partial(freezes.end_backlog, self))

        freezes.on_thaw.append(thaw)
        self.on_down.append(lambda _: freezes.end_backlog(self))

    def start(self) -> None:
        threading.Thread(target=self._connect, name="mqtt", daemon=True).start()

    def abandon(self) -> None:
        """Never connect again, and publish nothing at `close`. Any thread may call this."""
        self._closed = True

    def close(self) -> None:
        """The broker sends no will after a clean goodbye, so this publishes the will's message itself."""
        was_abandoned, self._closed = self._closed, True
        if (session := self.session) is None or was_abandoned:
            return
        session.detach()
        if self._will:
            session.publish(self._will.topic, self._will.payload, retain=True)
        give_up = now_s() + _GOODBYE_WITHIN_S
        with contextlib.suppress(Unreachable):
            while session.in_flight and (left := give_up - now_s()) > 0:
                session.receive(left)
        if session.in_flight:
            session.abort()
        else:
            session.close()

    def _connect(self) -> None:
        session = None
        try:
            session = Session(self._login, self._client_id, self._will)
            for job in self.on_open:
                job(session)
            if self._closed:
                session.close()
            else:
                self._loop.call(self._came_up, session)
        except Unreachable as error:
            if session:
                session.abort()
            self._loop.call(self._went_down, str(error))
        finally:
            self.tried.set()

    def _came_up(self, session: Session) -> None:
        self.session, self._retry_ms = session, _FIRST_RETRY_MS
        session.subscribe(topic for topic in self._handlers if topic not in self._only_retained)
        session.read_retained(self._only_retained)
        session.attach(self._loop, self._dispatch, self._went_down)
        for callback in self.on_up:
            callback()

    def _went_down(self, reason: str) -> None:
        for callback in self.on_down:
            callback(reason)
        self.session = None
        if not self._closed:
            self._retry.after(self._retry_ms)
            self._retry_ms = min(2 * self._retry_ms, _SLOWEST_RETRY_MS)

    def _dispatch(self, message: MQTTMessage) -> None:
        try:
            for handlers in self._matcher.iter_match(topic := message.topic):  # type: ignore[no-untyped-call]
                for handler in handlers:
                    handler(topic, message.payload, message.retain)
        except Exception:  # one bad message must not end the game
            log.exception("could not handle an MQTT message")
