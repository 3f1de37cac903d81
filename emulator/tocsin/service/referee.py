"""The referee: the engine in real time. Each message is judged, journalled, published and then told."""

import logging
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from time import time_ns
from typing import NamedTuple

import msgspec

from tocsin import __version__
from tocsin.engine import Engine
from tocsin.engine.events import Event, News, is_reset, iso_time
from tocsin.engine.messages import Message, Reading, Started, Tick, Trouble, Unreadable
from tocsin.engine.records import FORMAT, Delivered, Position, Snapshot, Start, line, step_line
from tocsin.service import journal
from tocsin.service.connection import Connection
from tocsin.service.journal import Journal
from tocsin.service.loop import Lane, Loop, Sequel, Wakeup, now_ms
from tocsin.service.outbox import LATE_AFTER_MS, Letter, Outbox
from tocsin.service.recovery import boot_id, recover
from tocsin.venue import Venue
from tocsin.venue.commands import Reset

log = logging.getLogger(__name__)

SYNC_AFTER_MS = 1000
RETRY_DISK_AFTER_MS = 5000
MOST_COMMANDS_WAITING = 1000
_LEAST_BETWEEN_SNAPSHOTS = 64 * 1024
_TICK = Tick()


class Bulletin(NamedTuple):
    """The news from one message."""

    news: list[News]
    time: str
    """The wall time that its events carry: see `Event.spelt`."""
    born_ms: int

    @property
    def late(self) -> bool:
        return now_ms() - self.born_ms > LATE_AFTER_MS

    @property
    def is_reset(self) -> bool:
        return any(map(is_reset, self.news))


Listener = Callable[[Bulletin], object]
"""Runs on the loop after the news is published, so it must never wait."""


def wall_time() -> str:
    minute, ms = divmod(time_ns() // 1_000_000, 60_000)
    return f"{_up_to_the_minute(minute)}{ms // 1000:02}.{ms % 1000:03}Z"


@lru_cache(maxsize=1)
def _up_to_the_minute(minute: int) -> str:
    """Formatting a whole date for each verdict took a tenth of the time to publish it."""
    return iso_time(datetime.fromtimestamp(60 * minute, UTC))[:-7]


class Referee:
    """Only lanes, `submit` and `trouble` are for other threads."""

    def __init__(
        self, loop: Loop, connection: Connection, venue: Venue, state: Path, seed: int | None, *, fresh: bool
    ) -> None:
        """Goes on with the last game in `state`, unless told to start a `fresh` one."""
        self.loop, self.venue = loop, venue
        self._listeners: dict[str, Listener] = {}
        self._deadline: int | None = None
        self._timer = Wakeup(loop, lambda: self.submit(_TICK))  # behind any reading that came before it
        self._upkeep = Wakeup(loop, self._keep_up)
        self._start_at = self._snapshot_due = 0
        self._delivered: Position | None = None

        found = recover(state, venue)
        self.journal = Journal(state, lambda reason: self.trouble("journal", reason))
        self.outbox = Outbox(loop, connection, self.journal, f"tocsin/{venue.name}")
        resumed = None if fresh else found
        self.engine = (
            resumed.engine if resumed else Engine(venue, secrets.randbits(63) if seed is None else seed)
        )
        self._offset = self.engine.state.now_ms - now_ms()  # time stands still while the daemon is down
        self._rebooted = resumed is not None and (resumed.boot is None or resumed.boot != boot_id())
        if resumed and resumed.path:
            self.journal.go_on_in(resumed.path, resumed.end)
        else:
            self.journal.turn()
        if found:
            self.outbox.owe(found.delivered, found.end)

    def begin(self) -> None:
        """The loop's first job. Nothing is written before it, so a failed start cannot hide a reboot."""
        self.journal.open()
        self._write_start()
        self.handle(now_ms(), Started(secrets.token_hex(8), self._rebooted))

    def listen(self, name: str, listener: Listener) -> None:
        self._listeners = {**self._listeners, name: listener}  # a listener may add another

    def submit(self, message: Message) -> None:
        """For the daemon's own rare messages. Whatever the outside world can repeat takes a lane."""
        self.loop.call(self.handle, now_ms(), message)

    def trouble(self, source: str, reason: str | None) -> None:
        """Show a part of the daemon as faulty or, with no reason, as working. Repeating it does nothing."""
        self.loop.call(self._note, source, reason)

    def reading_lane(self) -> Lane[Reading]:
        return Lane(self.loop, self.handle, hurry=self._hurry)

    def command_lane(self) -> Lane[Message]:
        def dropped(count: int) -> None:
            self.submit(Unreadable(f"{count} commands were dropped: the limit is 500 a second"))

        return Lane(self.loop, self.handle, hold=MOST_COMMANDS_WAITING, dropped=dropped)

    def catch_up(self) -> None:
        """Bring the engine's clock to the present, to read what falls with time."""
        self.handle(now_ms(), _TICK)

    def handle(self, stamp_ms: int, message: Message) -> list[News]:
        at = stamp_ms + self._offset
        while self._deadline is not None and self._deadline <= at:
            self._step(self._deadline, _TICK)  # on its own, so that its events have their true age
        return self._step(at, message)

    def close(self, *, crashed: bool) -> None:
        """A crash may have left the game half changed, and then the last snapshot is the sounder."""
        if not crashed:
            self._write_snapshot()
        self.journal.close()

    def _hurry(self, stamp_ms: int, reading: Reading) -> Sequel | None:
        """Publish from the driver's own thread, and leave the rest to the loop."""
        at = stamp_ms + self._offset
        if self._deadline is not None and self._deadline <= at:
            return None
        return partial(self._follow_up, self._publish(at, reading), reading)

    def _step(self, at: int, message: Message) -> list[News]:
        ends_a_game = type(message) is Reset and self.engine.state.played
        bulletin = self._publish(at, message)
        if ends_a_game:
            self._turn_journal(continued=False)
        self._follow_up(bulletin, message)
        return bulletin.news

    def _publish(self, at: int, message: Message) -> Bulletin:
        engine, position = self.engine, self.journal.end
        news = engine.handle(at, message)
        born_ms, time = at - self._offset, wall_time()
        letters = [
            Letter(item.type, msgspec.json.encode(item.spelt(time)), born_ms, position)
            for item in news
            if isinstance(item, Event)
        ]
        if news or message is not _TICK:  # `_keep_up` sends a Tick of its own to have it written
            payloads = [letter.payload for letter in letters]
            self.journal.append(step_line(engine.state.now_ms, message, payloads))
            self.outbox.post(letters)
        return Bulletin(news, time, born_ms)

    def _follow_up(self, bulletin: Bulletin, message: Message) -> None:
        if bulletin.news or message is not _TICK:
            self._upkeep.within(SYNC_AFTER_MS)
        if (deadline := self.engine.deadline()) != self._deadline:
            self._deadline = deadline
            self._timer.at(None if deadline is None else deadline - self._offset)
        self._tell(bulletin)
        self.engine.rehearse()

    def _tell(self, bulletin: Bulletin) -> None:
        for name, listener in self._listeners.items() if bulletin.news else ():
            try:
                listener(bulletin)
            except Exception as error:  # the game matters more than any one of its audience
                if name not in self.engine.state.troubles:
                    log.exception("%s failed", name)
                self.trouble(name, f"it failed with {type(error).__name__}")

    def _note(self, source: str, reason: str | None) -> None:
        if self.engine.state.troubles.get(source) != reason:
            self.handle(now_ms(), Trouble(source, reason))

    def _keep_up(self) -> None:
        """About once a second while anything happens, and never when idle."""
        if not self.journal.working:
            self.journal.open()
            self._write_start()
            if not self.journal.working:
                self._upkeep.after(RETRY_DISK_AFTER_MS)
                return
        if self.journal.synced:
            self.trouble("journal", None)
        else:
            self._upkeep.within(RETRY_DISK_AFTER_MS)
        state = self.engine.state
        if state.game_timers and not state.paused:
            self.submit(Tick())  # journalled, so that a crash gives a countdown back at most this second
        if self.journal.size > journal.LARGEST_FILE:
            self._turn_journal(continued=True)
        elif self.journal.size > self._snapshot_due:
            self._write_snapshot()
        self._write_delivered()
        self.journal.sync_soon()

    def _turn_journal(self, *, continued: bool) -> None:
        self.journal.turn(continued=continued)
        self.journal.open()
        self._write_start()

    def _write_start(self) -> None:
        self._start_at = self.journal.size
        self._write_snapshot(
            line(Start(FORMAT, __version__, wall_time(), boot_id(), dict(self.venue.source)))
        )

    def _write_snapshot(self, start: bytes = b"") -> None:
        snapshot = line(Snapshot(self._start_at, self.outbox.delivered(), self.engine.snapshot()))
        self.journal.append(start + snapshot)
        self._snapshot_due = self.journal.size + max(_LEAST_BETWEEN_SNAPSHOTS, 4 * len(snapshot))

    def _write_delivered(self) -> None:
        delivered = self.outbox.delivered()
        everything = delivered == self.journal.end
        if delivered != self._delivered:
            self.journal.append(line(Delivered(delivered)))
            self._delivered = self.journal.end if everything else delivered
        if not everything and self.outbox.connected:  # coming up is a step, which brings us back here
            self._upkeep.within(SYNC_AFTER_MS)
