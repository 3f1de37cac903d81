"""Everything that the referee publishes: events at least once, and retained state that is never stale.

Fresh events go first, then retained state, then late events. Only so much is in flight at once;
while that window is full or the broker is away, a topic's newest value replaces its older ones,
and events that overflow memory are read back from the journal.
"""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tocsin.engine.storage.records import Position
from tocsin.service.journal.files import Journal
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.session import Session
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.service.runtime.loop import Loop

WINDOW = 200
MOST_IN_MEMORY = 2000
MOST_IN_FLIGHT = 5000


class PendingEvent(NamedTuple):
    """An event on its way."""

    type: str
    payload: bytes
    born_ms: int | None
    """None if it is of unknown age."""
    position: Position
    """Of its record in the journal."""


class Outbox:
    def __init__(self, loop: Loop, connection: Connection, journal: Journal, prefix: str) -> None:
        self._connection, self._journal, self._prefix = connection, journal, prefix
        self._loop, self._flush_due = loop, False
        self._fresh: deque[PendingEvent] = deque()
        self._late: deque[PendingEvent] = deque()
        self._retained: dict[str, str] = {}
        self._unsent: dict[str, str] = {}
        self._gap: tuple[Position, Position] | None = None
        """The stretch of the journal whose events are owed and not in memory."""
        connection.on_up.append(self.resend_state)
        connection.on_down.append(self._take_back)

    @property
    def connected(self) -> bool:
        return self._connection.session is not None

    def post(self, letters: list[PendingEvent]) -> None:
        self._fresh.extend(letters)
        session = self._connection.session
        while session and self._fresh and session.in_flight < WINDOW:
            self._send_if_fresh(session, self._fresh.popleft())
        if self._fresh or self._late:
            self.flush_soon()
        while len(self._fresh) + len(self._late) > MOST_IN_MEMORY:
            oldest = (self._late or self._fresh).popleft().position
            self.owe(oldest, Position(oldest.file, oldest.offset + 1))

    def owe(self, start: Position, end: Position) -> None:
        """Send the events of the records that begin in this stretch of the journal."""
        if start < end:
            self._gap = (min(start, self._gap[0]), max(end, self._gap[1])) if self._gap else (start, end)

    def retain(self, topic: str, value: str) -> None:
        """Keep a whole topic at this value, through every reconnection. Empty clears it. Then `flush`."""
        if self._unsent.get(topic, value) != value:
            self.flush()  # a short pulse shows as both of its edges whenever there is room
        if not value:
            self._retained.pop(topic, None)
        elif self._retained.get(topic) == value:
            return
        else:
            self._retained[topic] = value
        self._unsent[topic] = value

    def retains(self, topic: str) -> bool:
        return topic in self._retained

    def resend_state(self) -> None:
        self._unsent = self._retained | self._unsent
        self.flush()

    def send(self, topic: str, payload: bytes | str) -> bool:
        """Publish now or never, for a message that must not arrive late."""
        session = self._connection.session
        if session is None or session.in_flight >= MOST_IN_FLIGHT:
            return False
        session.publish(topic, payload)
        return True

    def flush_soon(self) -> None:
        """After whatever waits for the loop, such as the other verdicts of a burst."""
        if not self._flush_due:
            self._flush_due = True
            self._loop.call(self.flush)

    def flush(self) -> None:
        self._flush_due = False
        if (session := self._connection.session) is None:
            return
        while self._fresh or self._unsent or self._late or self._gap:
            if session.in_flight >= WINDOW:
                session.when_idle(partial(self._loop.call, self.flush))
                return
            if self._fresh:
                self._send_if_fresh(session, self._fresh.popleft())
            elif self._unsent:
                topic = next(iter(self._unsent))
                session.publish(topic, self._unsent.pop(topic), retain=True)
            elif self._late:
                letter = self._late.popleft()
                session.publish(f"{self._prefix}/late/{letter.type}", letter.payload, token=letter)
            else:
                self._read_back()
                self.flush_soon()
                return

    def delivered(self) -> Position:
        """The broker has every event before this position."""
        owed = [letter.position for letter in (*self._fresh, *self._late, *self._in_flight())]
        return min([*owed, self._gap[0] if self._gap else self._journal.end, self._journal.end])

    def _send_if_fresh(self, session: Session, letter: PendingEvent) -> None:
        if letter.born_ms is None or now_ms() - letter.born_ms > LATE_AFTER_MS:
            self._late.append(letter)
            return
        if letter.type == "alarm" and not session.in_flight:
            # A frozen Mosquitto that thaws passes on the first message that waited in its socket
            # before it sees that we have hung up. That one must not be an alarm.
            session.publish(f"{self._prefix}/ping", b"")
        session.publish(f"{self._prefix}/event/{letter.type}", letter.payload, token=letter)

    def _read_back(self) -> None:
        assert self._gap is not None
        start, end = self._gap
        events, reached = self._journal.events_from(start, end)
        self._late.extend(PendingEvent(kind, payload, None, position) for position, kind, payload in events)
        self._gap = (reached, end) if reached < end else None

    def _in_flight(self) -> Iterator[PendingEvent]:
        session = self._connection.session
        return (
            token
            for token in (session.unacknowledged() if session else ())
            if isinstance(token, PendingEvent)
        )

    def _take_back(self, _reason: str) -> None:
        self._fresh.extendleft(reversed(list(self._in_flight())))
        self._connection.session = None
