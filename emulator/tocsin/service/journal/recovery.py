"""Recovering the last game from its journal, when the daemon starts.

Recovery searches the newest file backwards for the last snapshot, restores an engine from it, and replays the
few steps that follow. So the time that it takes does not grow with the game. The steps are replayed under the
venue that they were recorded with, and then the state is moved to today's venue.

A step that cannot be read ends the valid part of the file. If a snapshot cannot be read, the one before it is
tried, and then the file before. `recover` only reports such damage and changes nothing on the disk, so a
start that fails later cannot hide a loss from the next start. The recorder decides what to do with it.
"""

import contextlib
import mmap
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, assert_never

from tocsin.engine import Engine
from tocsin.engine.messages import Interruption, Started, Tick
from tocsin.engine.storage.migrations import STORED_KEYS
from tocsin.engine.storage.records import (
    DELIVERED_LINE,
    SNAPSHOT_LINE,
    DamagedRecord,
    Delivered,
    End,
    NewerFormat,
    Position,
    Snapshot,
    Start,
    Step,
    read_record,
)
from tocsin.service.errors import CannotRun
from tocsin.service.journal.archive import is_continued, number_games
from tocsin.service.journal.downtime import LastSeen
from tocsin.service.journal.files import journals_in
from tocsin.simulation.debrief.journal_reader import mapped_file, record_at
from tocsin.venue import BadFile, Venue

_TIMERS_TRIED = 100


class Damage(NamedTuple):
    path: Path
    valid_size: int | None
    """The size of the undamaged part. None if the file cannot be opened, and then it is left alone."""
    reason: str

    def __str__(self) -> str:
        if self.valid_size is None:
            return f"{self.path.name} cannot be read ({self.reason})"
        return f"{self.path.name} is damaged ({self.reason}); it is kept as {self.path.name}.damaged"

    def set_aside(self) -> None:
        """Keep a copy of the damaged file, and cut the journal down to its undamaged part."""
        copy = self.path.with_name(f"{self.path.name}.damaged")
        with contextlib.suppress(OSError):  # then it stays as it is, and whoever reads it finds the damage
            if self.valid_size:
                shutil.copy(self.path, copy)
                os.truncate(self.path, self.valid_size)
            elif self.valid_size == 0:
                self.path.rename(copy)


@dataclass
class LastGame:
    engine: Engine
    start: Start
    """The `start` record that its last records belong to."""
    delivered: Position
    seen: LastSeen
    path: Path
    end: Position
    """The end of the undamaged part of its file."""
    number: int = 0
    pause: Interruption | None = None
    """Why the last start meant to pause the game, if the daemon died before it could do so."""
    stopped: bool = True
    """Whether it ends with a snapshot, as it does after a clean stop."""
    torn: bool = False
    """Whether its last line is cut short."""
    was_reset: bool = False
    """Whether its last step is the reset that ends it, so that `engine` holds the next game."""
    has_end: bool = False


@dataclass
class Recovered:
    game: LastGame | None = None
    damage: list[Damage] = field(default_factory=list)
    next_game_lost: bool = False
    """Whether a later game than `game` left only a file that cannot be read."""


def recover(state: Path, venue: Venue) -> Recovered:
    """Return the last game that can be read, and any damage that was found on the way to it."""
    files, found = journals_in(state), Recovered()
    for number, path in reversed(files.items()):
        try:
            game, damage = _recover_from_file(number, path, venue)
        except NewerFormat as error:
            raise CannotRun(f"cannot read {path}: {error}. Upgrade, or give another --state.") from None
        except OSError as error:
            found.damage.append(Damage(path, None, str(error.strerror)))
            break
        if damage:
            found.damage.append(Damage(path, game.end.offset if game else 0, damage))
        if game:
            numbers = (game_number for game_number, file, _ in number_games(files.items()) if file == number)
            game.number = game.start.game or next(numbers)
            found.game = game
            break
        found.next_game_lost |= not is_continued(path)
    return found


def _recover_from_file(number: int, path: Path, venue: Venue) -> tuple[LastGame | None, str | None]:
    """Return the game, if the file has one, and a description of any damage."""
    if not path.stat().st_size:
        return None, "it is empty"
    with mapped_file(path) as data:
        valid_size = data.rfind(b"\n") + 1  # a power cut may have torn the last line
        damage = None
        with contextlib.suppress(DamagedRecord):
            record_at(data, 0, Start)  # this raises NewerFormat before newer records are taken for damage
        while snapshot_at := data.rfind(SNAPSHOT_LINE, 0, valid_size) + 1:
            try:
                game = _restore(data, snapshot_at, venue, path, Position(number, valid_size))
            except DamagedRecord as error:
                valid_size, damage = snapshot_at, f"at byte {snapshot_at}, {error}"
                continue
            damage = _replay_steps(game, data) or damage
            game.torn = len(data) > valid_size
            if game.engine.venue is not venue:
                game.engine = Engine.restore(venue, game.engine.snapshot())
            return game, damage
        return None, damage or "it has no snapshot"


def _restore(data: mmap.mmap, offset: int, venue: Venue, path: Path, end: Position) -> LastGame:
    """Raises DamagedRecord. Leaves `data` at the line after the snapshot."""
    snapshot = record_at(data, offset, Snapshot)
    after_snapshot = data.tell()
    if snapshot is None or not 0 <= snapshot.start < offset:
        raise DamagedRecord("its snapshot makes no sense")
    if (start := record_at(data, snapshot.start, Start)) is None:
        raise DamagedRecord("its snapshot has no start")
    if start.format > 1 and snapshot.checksum is None:
        raise DamagedRecord("its snapshot has no checksum")
    pause = start.pause if data.tell() == offset else None  # only the first snapshot comes before the pause
    seen = _last_seen(data, start, snapshot.start, end.offset)
    data.seek(after_snapshot)
    recorded_venue = venue
    if (start.venue, start.outputs) != (venue.source, venue.output_rules):
        with contextlib.suppress(BadFile):  # a later release may refuse a venue that was once valid
            recorded_venue = start.read_venue()
    try:
        if snapshot.checksum is None:
            _validate_snapshot(recorded_venue, snapshot.state)
        engine = Engine.restore(recorded_venue, snapshot.state)
    except Exception as error:  # any error here would stop every later start too
        raise DamagedRecord(f"its snapshot makes no sense: {error!r}") from None
    return LastGame(engine, start, snapshot.delivered, seen, path, end, pause=pause)


def _validate_snapshot(venue: Venue, snapshot: dict[str, Any]) -> None:
    """Test a snapshot that has no checksum by playing on in a copy of its game. Raises if that fails."""
    if unknown := snapshot.keys() - STORED_KEYS:
        raise KeyError(*unknown)
    engine = Engine.restore(venue, snapshot)
    engine.handle(engine.state.now_ms, Started("trial"))
    engine.state.paused = False
    for _ in range(_TIMERS_TRIED):
        if (deadline := engine.deadline()) is not None:
            engine.handle(deadline, Tick())


def _replay_steps(game: LastGame, data: mmap.mmap) -> str | None:
    """Replay the steps after the snapshot. At a damaged one, end the game there and describe the damage."""
    engine = game.engine
    while (offset := data.tell()) < game.end.offset:
        try:
            match read_record(data.readline()):
                case Step() as step:
                    message = step.message(engine.venue)
                    game.was_reset = step.is_reset and (engine.state.begun or game.start.gap)
                    game.pause = None
                    engine.handle(step.at, message)
                case Delivered(upto):
                    game.delivered = upto
                case End():
                    game.has_end = True
                case Start() | Snapshot():
                    pass
                case other:
                    assert_never(other)
        except Exception as error:  # a damaged step can make the engine raise anything
            game.end = Position(game.end.file, offset)
            return f"at byte {offset}, {error}"
        game.stopped = False
    return None


def _last_seen(data: mmap.mmap, start: Start, since: int, until: int) -> LastSeen:
    """Take the time from the run's last `delivered` record or, if it has none, from its `start`."""
    with contextlib.suppress(DamagedRecord):
        last = record_at(data, data.rfind(DELIVERED_LINE, since, until) + 1, Delivered)
        if last and last.time:
            return LastSeen(start.boot, last.time, last.uptime_ms)
    return LastSeen(start.boot, start.time, start.uptime_ms)
