"""What fires an outgoing wire: an event, a state that begins or ends, or the clock."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial

from tocsin.engine.events import Event
from tocsin.engine.moments import moments_of
from tocsin.service.connection import Connection
from tocsin.service.links.facts import Glance
from tocsin.service.links.senders import Sender
from tocsin.service.loop import Wakeup, now_ms
from tocsin.service.referee import Bulletin, Referee
from tocsin.service.wall_time import wall_time

GIVE_WAY_MS = 5


class Tray:
    """Work for links, done in order a moment later.

    A verdict that has just been published still needs this machine's cores to get through the broker.
    """

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._jobs: deque[Callable[[], object]] = deque()
        self._soon = Wakeup(referee.loop, self.empty)

    def put(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)
        self._soon.within(GIVE_WAY_MS)

    def tell(self, sender: Sender, payload: object, born_ms: int | None) -> None:
        """Send how things stand now."""
        glance = Glance(self._referee, wall_time())
        self.put(lambda: sender.send(born_ms, sender.write(payload, glance)))

    def empty(self) -> None:
        while self._jobs:
            try:
                self._jobs.popleft()()
            except Exception as error:  # the game matters more than a link; the error's text may hold a URL
                self._referee.trouble("links", f"a link failed with {type(error).__name__}")


class Follower:
    """A wire that says how things stand.

    Unless the broker retains it, its payload may cost the players something. So it is sent only as
    its state begins, never because Tocsin or the broker came back.
    """

    def __init__(self, sender: Sender, connection: Connection, tray: Tray) -> None:
        self._sender, self._wire, self._tray = sender, sender.wire, tray
        self._held = self._holds()
        _when_ready(sender, connection, self._greet)

    def hear(self, bulletin: Bulletin, is_reset: bool) -> None:
        held, self._held = self._held, self._holds()
        changed = held != self._held or (is_reset and self._wire.otherwise is not None)
        if changed and not (self._held and bulletin.late and not self._wire.retain):
            self._tell(bulletin.born_ms)

    def let_go(self) -> None:
        if self._held:
            self._held = False
            self._tell(now_ms())

    def _greet(self) -> None:
        if self._wire.retain or not self._held:
            self._tell(now_ms())

    def _tell(self, born_ms: int) -> None:
        if self._held:
            self._tray.tell(self._sender, self._wire.payload, born_ms)
        elif self._wire.otherwise is not None:  # it may turn a siren off, so it is never too late
            self._tray.tell(self._sender, self._wire.otherwise, None)

    def _holds(self) -> bool:
        engine, wire = self._sender.referee.engine, self._wire
        if wire.input:
            return engine.state.mode == "running" and engine.inputs.stimulus(wire.input)[0] > 0
        zones = engine.zones.records
        return any(zones[name].state in wire.when for name in ([wire.zone] if wire.zone else zones))


class Heartbeat:
    def __init__(self, sender: Sender, every_ms: int, connection: Connection, tray: Tray) -> None:
        self._sender, self._every_ms, self._connection, self._tray = sender, every_ms, connection, tray
        self._next = Wakeup(sender.referee.loop, self._beat)
        _when_ready(sender, connection, self._beat)

    def _beat(self) -> None:
        sender = self._sender
        if sender.wire.topic and self._connection.session is None:
            return  # until the broker is back
        self._next.after(self._every_ms)
        sender.referee.catch_up()
        self._tray.tell(sender, sender.wire.payload, now_ms())


class Switchboard:
    """Hears the news for every outgoing wire."""

    def __init__(self, referee: Referee, connection: Connection, senders: list[Sender]) -> None:
        self._referee, self._tray = referee, Tray(referee)
        self._sources = {sender.source for sender in senders}
        self._followers: list[Follower] = []
        self._waiting_for: defaultdict[str, list[Sender]] = defaultdict(list)
        for sender in senders:
            if sender.wire.every:
                Heartbeat(sender, sender.wire.every, connection, self._tray)
            if sender.wire.follows:
                self._followers.append(Follower(sender, connection, self._tray))
                continue
            for moment in sender.wire.when:
                self._waiting_for[moment].append(sender)
        referee.listen("links", self._hear)

    def close(self) -> None:
        """A wire that follows a state is an output like any other, and must not be left on."""
        for follower in self._followers:
            follower.let_go()
        self._tray.empty()

    def _hear(self, bulletin: Bulletin) -> None:
        if is_reset := bulletin.is_reset:
            # Only the next alarm could show that an endpoint is mended, and `ready` would refuse until then.
            for source in self._sources & self._referee.engine.state.troubles.keys():
                self._referee.trouble(source, None)
        for follower in self._followers:
            follower.hear(bulletin, is_reset)
        wanted = [
            (event, moment)
            for event in bulletin.news
            if isinstance(event, Event)
            for moment in moments_of(event)
            if moment in self._waiting_for
        ]
        if wanted and not bulletin.late:
            self._tray.put(
                partial(self._fire, wanted, Glance(self._referee, bulletin.time), bulletin.born_ms)
            )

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


def _when_ready(sender: Sender, connection: Connection, job: Callable[[], object]) -> None:
    """On every connection to the broker, or once at the start for a wire that needs none."""
    if sender.wire.topic:
        connection.on_up.append(job)
    else:
        sender.referee.loop.call(job)
