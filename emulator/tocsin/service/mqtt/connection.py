"""A link to the broker that is made again for ever, with its subscriptions."""

import logging
import secrets
import threading
from collections.abc import Callable
from functools import partial

from paho.mqtt.matcher import MQTTMatcher

from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.session import Session, Unreachable, Will
from tocsin.service.runtime.freezes import Freezes
from tocsin.service.runtime.loop import Loop
from tocsin_bridge.timers import BackOff

log = logging.getLogger(__name__)

Handler = Callable[[str, bytes, bool], object]
"""Takes a topic, a payload and whether it was retained. It runs on the network thread: only enqueue."""

_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.05, 1.0
_FAREWELL_S = 1.0


class Connection:
    """Subscribe and add callbacks first, then `start`. Callbacks and `session` belong to the loop."""

    def __init__(self, loop: Loop, login: Login, will: Will | None = None) -> None:
        self._loop, self._login, self._will = loop, login, will
        self._client_id = f"tocsin-{secrets.token_hex(8)}"  # two boards must never evict each other
        self._handlers: dict[str, list[Handler]] = {}
        self._surveyed: list[str] = []
        self._closing = threading.Event()
        self.session: Session | None = None
        self._opened: Session | None = None
        """The network thread's session, which the loop may not have been given yet."""
        self.tried = threading.Event()
        """Set when the first attempt to connect has ended, in whatever way."""
        self.on_open: list[Callable[[Session], object]] = []
        """Run on the network thread with each new session, before anything else uses it. They may wait."""
        self.on_up: list[Callable[[], object]] = []
        self.on_down: list[Callable[[str], object]] = []
        """Given the reason, while `session` is still the one that was lost, if there was one."""

    def subscribe(self, topic: str, handler: Handler) -> None:
        self._handlers.setdefault(topic, []).append(handler)

    def survey(self, topic: str, handler: Handler) -> None:
        """Like `subscribe`, but only for what is retained, on each connection."""
        self.subscribe(topic, handler)
        self._surveyed.append(topic)

    def drain_after(self, freezes: Freezes) -> None:
        """After a freeze, what the broker sends is old until it has answered something new."""

        def thaw(_since_ms: int) -> None:
            if session := self.session:
                freezes.expect_backlog(self)
                session.when_caught_up(partial(self._loop.call, freezes.end_backlog, self))

        freezes.on_thaw.append(thaw)
        self.on_down.append(lambda _: freezes.end_backlog(self))

    def start(self) -> None:
        threading.Thread(target=self._keep_up, name="mqtt", daemon=True).start()

    def close(self) -> None:
        """A clean goodbye sends no will, so publish its message ourselves."""
        if (session := self.session) is None or self._closing.is_set():
            self.leave()
            return
        self._closing.set()
        if self._will:
            session.publish(self._will.topic, self._will.payload, retain=True)
        session.when_idle((delivered := threading.Event()).set)
        (session.close if delivered.wait(_FAREWELL_S) else session.abort)()

    def leave(self) -> None:
        """From any thread: hang up for good, and leave no will and no message."""
        self._closing.set()
        if session := self._opened:
            session.close()
        self.tried.set()

    def _keep_up(self) -> None:
        matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        for topic, handlers in self._handlers.items():
            matcher[topic] = handlers
        back_off = BackOff(self._closing, _FIRST_RETRY_S, _SLOWEST_RETRY_S)
        while not self._closing.is_set():
            try:
                session = self._opened = Session(self._login, self._client_id, self._will)
                back_off.reset()
                self._serve(session, matcher)
            except Unreachable as error:
                self._loop.call(self._went_down, str(error))
                self.tried.set()
            back_off.pause()

    def _serve(self, session: Session, matcher: MQTTMatcher) -> None:
        try:
            for job in self.on_open:
                job(session)
            if self._closing.is_set():
                return
            session.subscribe(topic for topic in self._handlers if topic not in self._surveyed)
            session.survey(self._surveyed)
            self._loop.call(self._came_up, session)
            self.tried.set()
            while True:
                for message in session.receive():
                    try:
                        for handlers in matcher.iter_match(topic := message.topic):  # type: ignore[no-untyped-call]
                            for handler in handlers:
                                handler(topic, message.payload, message.retain)
                    except Exception:  # one bad message must not end the link
                        log.exception("could not handle an MQTT message")
        finally:
            session.abort()

    def _came_up(self, session: Session) -> None:
        self.session = session
        for callback in self.on_up:
            callback()

    def _went_down(self, reason: str) -> None:
        for callback in self.on_down:
            callback(reason)
        self.session = None
