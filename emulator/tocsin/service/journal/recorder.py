"""Recording a game: what goes into the journal, and when.

At the daemon's start, the recorder resumes the game that recovery found or, if that game is over, writes its
`end` and begins a new file. Each run and each file opens with a header: a `start` record and a snapshot.
Every step is then appended before it is published. Slower work runs from a timer, at most once a second:
syncing, snapshots, recording the time, and moving on from a full file.

Play goes on when the disk fails. The recorder then leaves markers for the next start, and keeps in memory the
last state of each game that ends. When the disk works again, those games are written first. A game that has
lost any part has `gap` set in its next `start` record, so that it is never counted as a pass.
"""

import logging
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from tocsin import __version__
from tocsin.engine import Engine
from tocsin.engine.clock import TimerKind
from tocsin.engine.messages import Interruption, Message, Started, Tick
from tocsin.engine.storage.records import FORMAT, Delivered, End, Snapshot, Start, line, step_line
from tocsin.service.journal import files as journal
from tocsin.service.journal.downtime import boot_id
from tocsin.service.journal.files import Journal, journals_in
from tocsin.service.journal.outage import OutageMarkers
from tocsin.service.journal.pruning import Pruner, is_too_long
from tocsin.service.journal.recovery import LastGame, recover
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.outbox import Outbox
from tocsin.service.runtime.clock import uptime_ms, wall_time
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.venue import Venue
from tocsin.venue.commands import Reset
from tocsin.venue.game.zones import ZoneState

log = logging.getLogger(__name__)

SYNC_AFTER_MS = 1000
RETRY_DISK_AFTER_MS = 5000
TICK_EVERY_MS = 3000
"""How often the time is written, with no sync, in a game that has no countdown."""
SLOW_TICK_EVERY_MS = 30_000
"""The same in a pause, or after `IDLE_AFTER_MS` with no activity. It must be far below `LONG_STOP_MS`."""
IDLE_AFTER_MS = 3_600_000
_LEAST_BYTES_BETWEEN_SNAPSHOTS = 64 * 1024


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
        report_fault: Callable[[str | None], object],
        request_tick: Callable[[], object],
    ) -> None:
        """Recover the last game in `state`, unless `fresh` asks for a new one.

        `report_fault` shows or clears the journal's fault, and any thread may call it. `request_tick` asks
        the referee for a step that holds only the time.
        """
        self._venue, self._state, self._fresh = venue, state, fresh
        self._report_fault, self._request_tick = report_fault, request_tick
        self._maintenance, self._next_tick = Timer(loop, self._maintain), Timer(loop, request_tick)
        self._start_offset = self._snapshot_due_size = self._active_ms = 0
        self._started = self._gap = self._sync_due = self._after_reset = False
        self._unwritten_step = b""
        self._unwritten_state: dict[str, Any] | None = None
        """The game after its latest step, if the disk has missed part of it."""

        self._recovered, self._outage = recover(state, venue), OutageMarkers(state)
        files, last = journals_in(state), self._recovered.game
        self.journal = Journal(state, files, report_fault, Pruner(files).prune)
        self.outbox = Outbox(loop, connection, self.journal, f"tocsin/{venue.name}")
        if last and not fresh:
            self.engine = last.engine
        else:
            self.engine = Engine(venue, secrets.randbits(63) if seed is None else seed)
        if last:
            self.journal.resume_file(last.path, last.end, last.number)
            self.outbox.owe(last.delivered, last.end)

    def begin(self) -> Started:
        """Return the run's first message. Nothing is written earlier, so a failed start hides no reboot."""
        self._started = True
        last, damage = self._recovered.game, self._recovered.damage
        for each in damage:
            log.warning("%s", each)
            self._report_fault(str(each))
        lost = bool(damage or (last and (last.torn or self._outage.markers)))
        if lost:
            log.warning("the record of the last game is not whole")
        if last is None or not self._resume_or_end(last, lost=lost):
            self.journal.start_next_file()
            self._gap = lost and not self._fresh
        pause = self._pause_reason(last, lost=lost)
        self._open(pause)
        if last and not (self.journal.working or last.stopped or self._fresh):
            pause = "lost_record"  # the last run may have played on after this disk failed
        return Started(secrets.token_hex(8), pause=pause)

    def write_step(self, message: Message, events: list[bytes]) -> None:
        """Append a step. Its verdict is waiting to be published, so all else is left to `after_step`."""
        now_ms = self.engine.state.now_ms
        step = step_line(now_ms, message, events)
        self.journal.append(step)
        self._after_reset = isinstance(message, Reset)
        self._unwritten_step = b"" if self.journal.working else step
        if self._unwritten_step:
            self._outage.add("unrecorded")
        if events or not isinstance(message, Tick):
            self._active_ms, self._sync_due = now_ms, True

    def after_step(self, *, ended_a_game: bool) -> None:
        """Call this after a step has been written and published."""
        if ended_a_game or (self._after_reset and self._gap):  # what was lost may have been a game
            self._end_game("reset")
            self.journal.start_next_file()
            self._open()
            if not self.journal.working:
                self._outage.add("unrecorded")
                self._outage.add("unrecorded-reset")
        elif not self.journal.working and self.engine.state.begun:
            self._unwritten_state = self.engine.snapshot()
        self._maintenance.at_next_multiple(SYNC_AFTER_MS)

    def close(self, *, crashed: bool) -> None:
        """Write a last snapshot, except after a crash, which may have left the game half changed."""
        if self._started and not crashed:
            if not self.journal.working:
                self._open()
            self._write_delivered()
            self.journal.append(self._snapshot(self.engine.snapshot()))
        self.journal.close()

    def _resume_or_end(self, last: LastGame, *, lost: bool) -> bool:
        """Resume the last game and return true or, if it is over, write its end and return false."""
        damaged = any(each.path == last.path for each in self._recovered.damage)
        self._gap = last.start.gap or damaged or (not last.was_reset and (lost or _was_cut_off(last)))
        reset_unrecorded = self._recovered.next_game_lost or "unrecorded-reset" in self._outage.markers
        if not (self._fresh or last.has_end or last.was_reset or reset_unrecorded):
            if damaged:
                self.journal.start_next_file(continued=True)
            return True
        if not last.has_end:
            if damaged or self._gap != last.start.gap:
                self._unwritten_state = last.engine.snapshot()
            else:
                self.journal.open(b"")
            self._end_game("new_game" if self._fresh and not last.was_reset else "reset")
        if not last.was_reset:
            last.engine.handle(last.engine.state.now_ms, Reset(command="reset"))
        return False

    def _pause_reason(self, last: LastGame | None, *, lost: bool) -> Interruption | None:
        if lost and not self._fresh:
            return "lost_record"
        if last is None or self._fresh:
            return None
        state = self.engine.state
        if last.pause or not (state.begun or state.paused):
            return last.pause
        if last.seen.was_before_a_reboot():
            return "reboot"
        return "long_stop" if last.seen.was_long_ago() else None

    def _end_game(self, by: Literal["reset", "new_game"]) -> None:
        """Write the game's `end`. If the disk refuses it, prepare a file to write when the disk works."""
        self.journal.append(end := line(End(wall_time(), by)))
        if not self.journal.working:
            if (state := self._unwritten_state) is not None:
                self._gap = True
            else:  # at most the reset is missing, so the file holds the game as it ended
                last = recover(self._state, self._venue).game
                state = (last.engine if last else self.engine).snapshot()
            if self.journal.size:
                self.journal.start_next_file(continued=True)
            self.journal.write_later(self._header(state) + self._unwritten_step + end)
        self._gap, self._unwritten_state = False, None

    def _maintain(self) -> None:
        """This runs about once a second while anything happens, and never while the room waits."""
        if not self.journal.working:
            self._open()
            if not self.journal.working:
                self._maintenance.after(RETRY_DISK_AFTER_MS)
                return
        if self.journal.synced:
            self._report_fault(None)
        else:
            self._maintenance.within(RETRY_DISK_AFTER_MS)
        self._record_time()
        if self.journal.size > journal.LARGEST_FILE:
            self.journal.start_next_file(continued=True)
            self._open()
        elif self.journal.size > self._snapshot_due_size:
            self.journal.append(self._snapshot(self.engine.snapshot()))
        self._write_delivered()
        if self._sync_due or not self.journal.synced:
            self._sync_due = False
            self.journal.sync_soon()

    def _record_time(self) -> None:
        """Record the time, so that after a kill the clocks lose little and no long stop is suspected."""
        state = self.engine.state
        self._next_tick.cancel()
        counts_down = any(not key.startswith(f"{TimerKind.STUCK}/") for key in state.real_timers)
        if counts_down or (state.game_timers and not state.paused):
            self._sync_due = True
            self._request_tick()
        elif state.begun or (state.paused and any(output.on for output in state.outputs.values())):
            idle = state.paused or state.now_ms - self._active_ms > IDLE_AFTER_MS
            self._next_tick.at_next_multiple(SLOW_TICK_EVERY_MS if idle else TICK_EVERY_MS)

    def _open(self, pause: Interruption | None = None) -> None:
        self._gap |= self._unwritten_state is not None or is_too_long(
            self.journal.game, self.journal.end.file
        )
        self.journal.open(self._header(self.engine.snapshot(), pause))
        if self.journal.working:
            self._unwritten_state = None
            self._outage.clear()
            while self._recovered.damage:
                self._recovered.damage.pop().set_aside()

    def _header(self, state: dict[str, Any], pause: Interruption | None = None) -> bytes:
        self._start_offset = self.journal.size
        start = Start(
            FORMAT,
            __version__,
            wall_time(),
            boot_id(),
            dict(self._venue.source),
            dict(self._venue.output_rules),
            game=self.journal.game,
            gap=self._gap,
            uptime_ms=uptime_ms(),
            pause=pause,
        )
        return line(start) + self._snapshot(state)

    def _snapshot(self, state: dict[str, Any]) -> bytes:
        snapshot = line(Snapshot(self._start_offset, self.outbox.delivered(), state))
        self._snapshot_due_size = self.journal.size + max(_LEAST_BYTES_BETWEEN_SNAPSHOTS, 4 * len(snapshot))
        return snapshot

    def _write_delivered(self) -> None:
        delivered = self.outbox.delivered()
        # reconnecting is a step, and it starts the timer
        if delivered != self.journal.end and self.outbox.connected:
            self._maintenance.within(SYNC_AFTER_MS)
        self.journal.append(line(Delivered(delivered, wall_time(), uptime_ms())))


def _was_cut_off(last: LastGame) -> bool:
    """Whether the machine went down during play, which loses the last second and any markers in memory."""
    if last.stopped or last.start.game is None or not last.seen.was_before_a_reboot():
        return False
    return last.engine.state.begun and last.engine.zones.worst() is not ZoneState.DISARMED
