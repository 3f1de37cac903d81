"""The outbox holds everything that the referee publishes, until the broker has acknowledged it.

It makes two promises: every event arrives at least once, and retained state is never out of date.

While all is well, an event goes straight to the socket. But only `WINDOW` messages may be unacknowledged
at once. While that window is full, or the broker is away, three kinds of message wait, and they are later
sent in this order:

1. Fresh events, on `event/`.
2. Retained topics. Only the newest value of each is kept.
3. Events that have become over 5 s old, on `late/`, so that no prop fires for them.

When too many events wait, the oldest are dropped from memory. The outbox notes which part of the journal
holds them, and reads them back when their turn comes. After a restart it does the same for every event
that the last run did not see acknowledged.
"""

from collections import deque
from functools import partial

from msgspec import Struct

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
"""For the messages of `send`, which cannot wait for room in the window."""


class PendingEvent(Struct, frozen=True):
    """An event that the broker has not acknowledged yet."""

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
        self._unread: tuple[Position, Position] | None = None
        """The part of the journal whose events must still be sent, and are not in memory."""
        connection.on_up.append(self.resend_state)
        connection.on_down.append(self._requeue_in_flight)

    @property
    def connected(self) -> bool:
        return self._connection.session is not None

    def post(self, events: list[PendingEvent]) -> None:
        self._fresh.extend(events)
        session = self._connection.session
        while session and self._fresh and session.in_flight < WINDOW:
            self._send_if_fresh(session, self._fresh.popleft())
        if self._fresh or self._late:
            self.flush_soon()
        while len(self._fresh) + len(self._late) > MOST_IN_MEMORY:
            oldest = (self._late or self._fresh).popleft().position
            self.owe(oldest, Position(oldest.file, oldest.offset + 1))

    def owe(self, start: Position, end: Position) -> None:
        """Send the events of the records that begin in this part of the journal."""
        if start < end:
            self._unread = (
                (min(start, self._unread[0]), max(end, self._unread[1])) if self._unread else (start, end)
            )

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
        """Flush after whatever waits for the loop, such as the other verdicts of a burst."""
        if not self._flush_due:
            self._flush_due = True
            self._loop.call(self.flush)

    def flush(self) -> None:
        self._flush_due = False
        if (session := self._connection.session) is None:
            return
        while self._fresh or self._unsent or self._late or self._unread:
            if session.in_flight >= WINDOW:
                session.when_idle = partial(self._loop.call, self.flush)
                return
            if self._fresh:
                self._send_if_fresh(session, self._fresh.popleft())
            elif self._unsent:
                topic = next(iter(self._unsent))
                session.publish(topic, self._unsent.pop(topic), retain=True)
            elif self._late:
                event = self._late.popleft()
                session.publish(f"{self._prefix}/late/{event.type}", event.payload, token=event)
            else:
                self._read_back()
                self.flush_soon()
                return

    def delivered(self) -> Position:
        """The broker has every event before this position."""
        owed = [event.position for event in (*self._fresh, *self._late, *self._in_flight())]
        return min([*owed, self._unread[0] if self._unread else self._journal.end, self._journal.end])

    def _send_if_fresh(self, session: Session, event: PendingEvent) -> None:
        if event.born_ms is None or now_ms() - event.born_ms > LATE_AFTER_MS:
            self._late.append(event)
            return
        if event.type == "alarm" and not session.in_flight:
            # A frozen Mosquitto that thaws passes on the first message that waited in its socket
            # before it sees that we have hung up. That one must not be an alarm.
            session.publish(f"{self._prefix}/ping", b"")
        session.publish(f"{self._prefix}/event/{event.type}", event.payload, token=event)

    def _read_back(self) -> None:
        assert self._unread is not None
        start, end = self._unread
        events, reached = self._journal.events_from(start, end)
        self._late.extend(PendingEvent(kind, payload, None, position) for position, kind, payload in events)
        self._unread = (reached, end) if reached < end else None

    def _in_flight(self) -> list[PendingEvent]:
        session = self._connection.session
        tokens = session.unacknowledged() if session else []
        return [token for token in tokens if isinstance(token, PendingEvent)]

    def _requeue_in_flight(self, _reason: str) -> None:
        self._fresh.extendleft(reversed(self._in_flight()))
        self._connection.session = None
