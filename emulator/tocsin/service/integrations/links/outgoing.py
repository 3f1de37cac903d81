"""What fires a link's cue: an event, or the clock."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

from tocsin.engine.events import Event
from tocsin.engine.when import when_words
from tocsin.service.integrations.links.template_context import Glance
from tocsin.service.integrations.links.transports import Note, Sender
from tocsin.service.mqtt.connection import Connection
from tocsin.service.runtime.clock import now_ms, wall_time
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import Referee, StepResult

GIVE_WAY_MS = 5


class Tray:
    """Work for links, done in order a moment later.

    A verdict that has just been published still needs this machine's cores to get through the broker.
    """

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._jobs: deque[Callable[[], object]] = deque()
        self._soon = Timer(referee.loop, self.empty)

    def put(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)
        self._soon.within(GIVE_WAY_MS)

    def write(self, sender: Sender, payload: object, then: Callable[[Note], object]) -> None:
        """Fill a payload in with how things stand now."""
        glance = Glance(self._referee, wall_time())
        self.put(lambda: then(sender.write(payload, glance)))

    def tell(self, sender: Sender, payload: object) -> None:
        """Send that as a cue."""
        self.write(sender, payload, partial(sender.send, now_ms()))

    def empty(self) -> None:
        while self._jobs:
            try:
                self._jobs.popleft()()
            except Exception as error:  # the game matters more than a link; the error's text may hold a URL
                self._referee.report_fault("links", f"a link failed with {type(error).__name__}")


class Heartbeat:
    def __init__(self, sender: Sender, every_ms: int, connection: Connection, tray: Tray) -> None:
        self._sender, self._every_ms, self._connection, self._tray = sender, every_ms, connection, tray
        self._next = Timer(sender.referee.loop, self._beat)
        (connection.on_up if sender.wire.topic else sender.referee.on_start).append(self._beat)

    def _beat(self) -> None:
        sender = self._sender
        if sender.wire.topic and self._connection.session is None:
            return  # until the broker is back
        self._next.after(self._every_ms)
        sender.referee.catch_up()
        self._tray.tell(sender, sender.wire.payload)


class Switchboard:
    """Hears the news for every wire that sends cues."""

    def __init__(self, referee: Referee, connection: Connection, tray: Tray) -> None:
        self._referee, self._connection, self._tray = referee, connection, tray
        self._waiting_for: defaultdict[str, list[Sender]] = defaultdict(list)
        referee.listen("links", self._hear)

    def add(self, sender: Sender) -> None:
        if sender.wire.every:
            Heartbeat(sender, sender.wire.every, self._connection, self._tray)
        for moment in sender.wire.when:
            self._waiting_for[moment].append(sender)

    def _hear(self, result: StepResult) -> None:
        wanted = [
            (event, moment)
            for event in result.updates
            if isinstance(event, Event)
            for moment in when_words(event)
            if moment in self._waiting_for
        ]
        if wanted and not result.late:
            self._tray.put(partial(self._fire, wanted, Glance(self._referee, result.time), result.born_ms))

    def _fire(self, wanted: list[tuple[Event, str]], glance: Glance, born_ms: int) -> None:
        """One cause can raise several zones. Where their messages are the same, that is one penalty."""
        sent: set[tuple[Sender, str]] = set()
        for event, moment in wanted:
            for sender in self._waiting_for[moment]:
                if sender.wants(event):
                    note = sender.write(sender.wire.payload, glance, event)
                    if (mark := (sender, repr(note))) not in sent:
                        sent.add(mark)
                        sender.send(born_ms, note)
