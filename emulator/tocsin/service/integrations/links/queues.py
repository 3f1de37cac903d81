"""Getting a link's cues out: soon or never, in order, at most once, and with nobody waiting."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from queue import Empty, Full, Queue

from tocsin.service.integrations.links.endpoints import Failed, Unanswered, Unsent
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.service.runtime.referee import Referee
from tocsin_bridge.timers import BackOff

Errand = Callable[[Callable[[], bool]], object]
"""Sends one message. It is given a way to ask whether that is now too late."""

MOST_WAITING = 100
_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.25, 1.0
_PROBE_EVERY_S = 2.0
_OVERRUN = "its endpoint cannot keep up, and messages were dropped"


class Courier:
    """A thread for one link's HTTP and OSC, so that a dead endpoint holds up no other link."""

    def __init__(self, referee: Referee, source: str, probe: Callable[[], object] | None) -> None:
        """`probe` connects and sends nothing, or raises Unsent. It finds an endpoint that has come back."""
        self._referee, self._source, self._probe = referee, source, probe
        self._errands: Queue[tuple[int, Errand] | None] = Queue(MOST_WAITING)
        self._unreachable = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=source, daemon=True)
        self._thread.start()

    def send(self, born_ms: int, errand: Errand) -> None:
        try:
            self._errands.put_nowait((born_ms, errand))
        except Full:
            self._show(_OVERRUN)

    def close(self, by_ms: int) -> None:
        """What still waits gets one more try, while there is time."""
        self._closing.set()
        with contextlib.suppress(Full):
            self._errands.put_nowait(None)
        self._thread.join(max(0, by_ms - now_ms()) / 1000)

    def _run(self) -> None:
        while waiting := self._next():
            self._deliver(*waiting)

    def _next(self) -> tuple[int, Errand] | None:
        while self._unreachable and self._probe:
            with contextlib.suppress(Empty):
                return self._errands.get(timeout=_PROBE_EVERY_S)
            with contextlib.suppress(Unsent):
                self._probe()
                self._unreachable = False
                self._show(None)
        return self._errands.get()

    def _deliver(self, born_ms: int, errand: Errand) -> None:
        def is_late() -> bool:
            return now_ms() - born_ms > LATE_AFTER_MS

        if is_late() and self._source not in self._referee.engine.state.troubles:
            self._show(_OVERRUN)
        back_off = BackOff(self._closing, _FIRST_RETRY_S, _SLOWEST_RETRY_S)
        while not is_late():
            self._unreachable = False
            try:
                errand(is_late)
            except Unsent as failure:
                self._unreachable = True
                self._show(str(failure))
                if not self._closing.is_set():
                    back_off.pause()
                    continue
            except Unanswered as failure:
                self._show(f"{failure}; it may have acted, so the request is not sent again")
            except Failed as failure:
                self._show(str(failure))
            else:
                self._show(None)
            return

    def _show(self, reason: str | None) -> None:
        self._referee.report_fault(self._source, reason)


class Post:
    """Every link's MQTT cues. They outlast a blink of the broker, but are never sent late or twice."""

    def __init__(self, referee: Referee, connection: Connection) -> None:
        self._outbox = referee.outbox
        self._waiting: deque[tuple[int, str, str]] = deque(maxlen=10 * MOST_WAITING)
        connection.on_up.append(self._flush)

    def send(self, born_ms: int, topic: str, payload: str) -> None:
        self._waiting.append((born_ms, topic, payload))
        self._flush()

    def _flush(self) -> None:
        while self._waiting:
            born_ms, topic, payload = self._waiting[0]
            if now_ms() - born_ms <= LATE_AFTER_MS and not self._outbox.send(topic, payload):
                return
            self._waiting.popleft()
