"""Keeping a game's record: what goes into the journal, when, and how a start takes it up again."""

import secrets
from collections.abc import Callable
from pathlib import Path

from tocsin import __version__
from tocsin.engine import Engine
from tocsin.engine.messages import Message, Started
from tocsin.engine.records import FORMAT, Delivered, Position, Snapshot, Start, line, step_line
from tocsin.service import journal
from tocsin.service.connection import Connection
from tocsin.service.journal import Journal
from tocsin.service.loop import Loop, Wakeup
from tocsin.service.outbox import Outbox
from tocsin.service.recovery import boot_id, recover
from tocsin.service.wall_time import wall_time
from tocsin.venue import Venue

SYNC_AFTER_MS = 1000
RETRY_DISK_AFTER_MS = 5000
_LEAST_BETWEEN_SNAPSHOTS = 64 * 1024


class Recorder:
    def __init__(
        self,
        loop: Loop,
        connection: Connection,
        venue: Venue,
        state: Path,
        seed: int | None,
        *,
        fresh: bool,
        trouble: Callable[[str | None], object],
        tick: Callable[[], object],
    ) -> None:
        """Takes up the last game in `state`, unless told to start a `fresh` one.

        `trouble` shows the journal's fault, from any thread. `tick` asks for a step with only the time in it.
        """
        self._venue, self._trouble, self._tick = venue, trouble, tick
        self._upkeep = Wakeup(loop, self._keep_up)
        self._start_at = self._snapshot_due = 0
        self._delivered: Position | None = None

        found = recover(state, venue)
        self.journal = Journal(state, trouble)
        self.outbox = Outbox(loop, connection, self.journal, f"tocsin/{venue.name}")
        resumed = None if fresh else found
        self.engine = (
            resumed.engine if resumed else Engine(venue, secrets.randbits(63) if seed is None else seed)
        )
        self._rebooted = resumed is not None and (resumed.boot is None or resumed.boot != boot_id())
        if resumed and resumed.path:
            self.journal.go_on_in(resumed.path, resumed.end)
        else:
            self.journal.turn()
        if found:
            self.outbox.owe(found.delivered, found.end)

    def begin(self) -> Started:
        """The run's first message. Nothing is written before it, so a failed start cannot hide a reboot."""
        self.journal.open()
        self._write_start()
        return Started(
            secrets.token_hex(8), pause="reboot" if self._rebooted and self.engine.state.begun else None
        )

    def write_step(self, message: Message, events: list[bytes]) -> None:
        """On the way to a verdict, and perhaps on a driver's thread: it sets no wakeup."""
        self.journal.append(step_line(self.engine.state.now_ms, message, events))

    def after_step(self, *, ended_a_game: bool) -> None:
        """Once a written step has been published."""
        if ended_a_game:
            self._turn_journal(continued=False)
        self._upkeep.within(SYNC_AFTER_MS)

    def close(self, *, crashed: bool) -> None:
        """A crash may have left the game half changed, and then the last snapshot is the sounder."""
        if not crashed:
            self._write_snapshot()
        self.journal.close()

    def _keep_up(self) -> None:
        """About once a second while anything happens, and never when idle."""
        if not self.journal.working:
            self.journal.open()
            self._write_start()
            if not self.journal.working:
                self._upkeep.after(RETRY_DISK_AFTER_MS)
                return
        if self.journal.synced:
            self._trouble(None)
        else:
            self._upkeep.within(RETRY_DISK_AFTER_MS)
        state = self.engine.state
        if state.game_timers and not state.paused:
            self._tick()  # journalled, so that a crash gives a countdown back at most this second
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
        self._start_at, venue = self.journal.size, self._venue
        self._write_snapshot(
            line(
                Start(
                    FORMAT, __version__, wall_time(), boot_id(), dict(venue.source), dict(venue.output_rules)
                )
            )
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
