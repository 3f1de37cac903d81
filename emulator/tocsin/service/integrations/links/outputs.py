"""Links that follow a state. They are outputs: the engine says what each should be, and this sends it.

A cue is sent soon or never. An output's value is different: only the latest matters, and it must
arrive. So it is never dropped, and is tried until it is taken.
"""

import threading
from collections import deque
from typing import Protocol

from tocsin.service.integrations.links.endpoints import Failed, Unanswered
from tocsin.service.integrations.links.outgoing import Tray
from tocsin.service.integrations.links.queues import Errand
from tocsin.service.integrations.links.transports import Note, Sender, UrlSender
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.outbox import MOST_IN_FLIGHT
from tocsin.service.mqtt.session import Session
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee

FIRST_RETRY_S, SLOWEST_RETRY_S = 0.25, 2.0
_FULL_WINDOW_RETRY_MS = 100


class Carrier(Protocol):
    def set(self, note: Note, *, on: bool, at_once: bool) -> None:
        """Bring the device to this value. `at_once` skips any earlier one that still waits."""


class LinkOutput:
    """The transport of a link that has an `otherwise`."""

    def __init__(self, name: str, sender: Sender, carrier: Carrier, tray: Tray) -> None:
        self._name, self._sender, self._carrier, self._tray = name, sender, carrier, tray
        self._on = False

    def switch(self, on: bool) -> None:
        sender, state = self._sender, self._sender.referee.engine.state
        self._on, at_once = on, state.released or state.mode != "running"
        payload = sender.wire.payload if on else sender.wire.otherwise
        self._tray.write(sender, payload, lambda note: self._carrier.set(note, on=on, at_once=at_once))

    def settle(self) -> None:
        pass

    def restate(self) -> None:
        self.switch(self._sender.referee.engine.outputs.records[self._name].on)

    def close(self) -> None:
        if self._on:
            self.switch(False)


class LinkCue:
    """The transport of a link with `active` and no `otherwise`: a cue each time that its input trips."""

    def __init__(self, sender: Sender, tray: Tray) -> None:
        self._sender, self._tray = sender, tray

    def switch(self, on: bool) -> None:
        if on:
            self._tray.tell(self._sender, self._sender.wire.payload)

    def settle(self) -> None:
        pass

    def restate(self) -> None:
        pass


class RetainedCarrier:
    """The outbox keeps a retained topic at its value through every outage."""

    def __init__(self, referee: Referee) -> None:
        self._outbox = referee.outbox

    def set(self, note: Note, *, on: bool, at_once: bool) -> None:
        self._outbox.retain(*note)
        self._outbox.flush()


class MqttCarrier:
    """On each connection it says off again, and says on again only if the broker may have missed it."""

    def __init__(self, referee: Referee, connection: Connection) -> None:
        self._connection = connection
        self._latest: Note | None = None
        self._on = False
        self._sent_in: Session | None = None
        self._retry = Timer(referee.loop, self._publish)
        connection.on_up.append(self._came_up)

    def set(self, note: Note, *, on: bool, at_once: bool) -> None:
        self._latest, self._on, self._sent_in = note, on, None
        self._publish()

    def _came_up(self) -> None:
        if not self._on or self._sent_in is None or self in self._sent_in.unacknowledged():
            self._publish()

    def _publish(self) -> None:
        self._retry.cancel()
        if self._latest is None or (session := self._connection.session) is None:
            return
        if session.in_flight >= MOST_IN_FLIGHT:
            self._retry.after(_FULL_WINDOW_RETRY_MS)
        else:
            session.publish(*self._latest, token=self)
            self._sent_in = session


class UrlCarrier:
    """A thread for one link's HTTP or OSC.

    It holds the latest value and the one before it, so that a short pulse shows as both of its edges.
    That earlier one gets a single try, and only while it is fresh.
    """

    def __init__(self, sender: UrlSender) -> None:
        self._sender = sender
        self._changed = threading.Condition()
        self._waiting: deque[tuple[int, Errand]] = deque(maxlen=2)
        self._closing = False
        self._thread = threading.Thread(target=self._run, name=sender.source, daemon=True)
        self._thread.start()

    def set(self, note: Note, *, on: bool, at_once: bool) -> None:
        with self._changed:
            if at_once:
                self._waiting.clear()
            self._waiting.append((now_ms(), self._sender.errand(note)))
            self._changed.notify()

    def close(self, by_ms: int) -> None:
        """The latest value gets one more try, while there is time."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(max(0, by_ms - now_ms()) / 1000)

    def _run(self) -> None:
        errand: Errand | None = None
        again_in_s: float | None = None
        retry_s, doubt_until = FIRST_RETRY_S, 0
        while errand := self._next(errand, again_in_s):
            try:
                errand(lambda: False)
            except Failed as failure:
                self._show(str(failure))
                again_in_s, retry_s = retry_s, min(2 * retry_s, SLOWEST_RETRY_S)
                if isinstance(failure, Unanswered):
                    doubt_until = now_ms() + LATE_AFTER_MS
            else:
                self._show(None)
                # A slow device may still act on a request that we gave up, and so undo this one.
                doubt_ms = doubt_until - now_ms()
                again_in_s, retry_s = doubt_ms / 1000 if doubt_ms > 0 else None, FIRST_RETRY_S
            if self._closing:
                again_in_s = None

    def _next(self, last: Errand | None, again_in_s: float | None) -> Errand | None:
        """Wait for a new value, or until it is time to send the `last` again. None ends the thread."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closing, again_in_s)
            if len(self._waiting) > 1 and (self._closing or now_ms() - self._waiting[0][0] > LATE_AFTER_MS):
                self._waiting.popleft()
            if self._waiting:
                return self._waiting.popleft()[1]
            return None if again_in_s is None else last

    def _show(self, reason: str | None) -> None:
        self._sender.referee.report_fault(self._sender.source, reason)
