"""Finding where the last game was: its last snapshot, and the few steps written after it.

`recover` changes nothing on the disk, so a start that fails later cannot hide a loss from the next one.
"""

import contextlib
import mmap
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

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
from tocsin.service.journal.archive import is_continued, mapped_file, number_games
from tocsin.service.journal.downtime import LastSeen
from tocsin.service.journal.files import journals_in
from tocsin.venue import BadFile, Venue

_TIMERS_TRIED = 100


class Damage(NamedTuple):
    path: Path
    valid_size: int | None
    """The length of the sound part of the file. None if it cannot be opened, and so is left alone."""
    reason: str

    def __str__(self) -> str:
        if self.valid_size is None:
            return f"{self.path.name} cannot be read ({self.reason})"
        return f"{self.path.name} is damaged ({self.reason}); it is kept as {self.path.name}.damaged"

    def set_aside(self) -> None:
        """Keep the file as it is under another name, and leave its sound part to the game."""
        aside = self.path.with_name(f"{self.path.name}.damaged")
        with contextlib.suppress(OSError):  # then it stays as it is, and whoever reads it finds the damage
            if self.valid_size:
                shutil.copy(self.path, aside)
                os.truncate(self.path, self.valid_size)
            elif self.valid_size == 0:
                self.path.rename(aside)


@dataclass
class LastGame:
    engine: Engine
    start: Start
    """The one that its last records belong to."""
    delivered: Position
    seen: LastSeen
    path: Path
    end: Position
    """Of the sound part of its file."""
    number: int = 0
    pause: Interruption | None = None
    """What a start had decided, if the daemon died before it could pause the game."""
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
    """The last game that can be read, under today's venue file. The time taken does not grow with it."""
    files, found = journals_in(state), Recovered()
    for number, path in reversed(files.items()):
        try:
            game, damage = _read(number, path, venue)
        except NewerFormat as error:
            raise CannotRun(f"cannot read {path}: {error}. Upgrade, or give another --state.") from None
        except OSError as error:
            found.damage.append(Damage(path, None, str(error.strerror)))
            break
        if damage:
            found.damage.append(Damage(path, game.end.offset if game else 0, damage))
        if game:
            game.number = game.start.game or next(
                each for each, file, _ in number_games(files.items()) if file == number
            )
            found.game = game
            break
        found.next_game_lost |= not is_continued(path)
    return found


def _read(number: int, path: Path, venue: Venue) -> tuple[LastGame | None, str | None]:
    """The game if the file has one, and any damage."""
    if not path.stat().st_size:
        return None, "it is empty"
    with mapped_file(path) as data:
        valid_size = before = data.rfind(b"\n") + 1  # a power cut may have torn the last line
        damage = None
        with contextlib.suppress(DamagedRecord):
            read_record(data.readline())  # for its NewerFormat: later records would look like damage
        while (before := data.rfind(SNAPSHOT_LINE, 0, min(before, valid_size))) >= 0:
            try:
                game = _restore(data, before + 1, venue, path, Position(number, valid_size))
            except DamagedRecord as error:
                valid_size, damage = before + 1, f"at byte {before + 1}, {error}"
                continue
            damage = _replay_steps(game, data) or damage
            game.torn = len(data) > valid_size
            if game.engine.venue is not venue:
                game.engine = Engine.restore(venue, game.engine.snapshot())
            return game, damage
        return None, damage or "it has no snapshot"


def _restore(data: mmap.mmap, offset: int, venue: Venue, path: Path, end: Position) -> LastGame:
    """Raises DamagedRecord. Leaves `data` at the line after the snapshot."""
    data.seek(offset)
    snapshot, after = read_record(data.readline()), data.tell()
    if not isinstance(snapshot, Snapshot) or not 0 <= snapshot.start < offset:
        raise DamagedRecord("its snapshot makes no sense")
    data.seek(snapshot.start)
    if not isinstance(start := read_record(data.readline()), Start):
        raise DamagedRecord("its snapshot has no start")
    if start.format > 1 and snapshot.checksum is None:
        raise DamagedRecord("its snapshot has no checksum")
    pause = start.pause if data.tell() == offset else None
    seen = _last_seen(data, start, snapshot.start, end.offset)
    data.seek(after)
    played = venue
    if (start.venue, start.outputs) != (venue.source, venue.output_rules):
        with contextlib.suppress(BadFile):  # a later release may refuse what an earlier one took
            played = start.read_venue()
    try:
        if snapshot.checksum is None:
            _validate_snapshot(played, snapshot.state)
        engine = Engine.restore(played, snapshot.state)
    except Exception as error:  # whatever it is, it would come again at every start
        raise DamagedRecord(f"its snapshot makes no sense: {error!r}") from None
    return LastGame(engine, start, snapshot.delivered, seen, path, end, pause=pause)


def _validate_snapshot(venue: Venue, snapshot: dict[str, Any]) -> None:
    """With no checksum, the test of a snapshot is whether a copy of its game can be played on."""
    if unknown := snapshot.keys() - STORED_KEYS:
        raise KeyError(*unknown)
    engine = Engine.restore(venue, snapshot)
    engine.handle(engine.state.now_ms, Started("trial"))
    engine.state.paused = False
    for _ in range(_TIMERS_TRIED):
        if (deadline := engine.deadline()) is not None:
            engine.handle(deadline, Tick())


def _replay_steps(game: LastGame, data: mmap.mmap) -> str | None:
    """Play the steps after the snapshot. If it meets damage, it moves the game's end and says what it is."""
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
        except Exception as error:  # a damaged step can upset the engine in any way
            game.end = Position(game.end.file, offset)
            return f"at byte {offset}, {error}"
        game.stopped = False
    return None


def _last_seen(data: mmap.mmap, start: Start, since: int, until: int) -> LastSeen:
    """From the run's last `delivered` record, or else from its `start`."""
    data.seek(data.rfind(DELIVERED_LINE, since, until) + 1)
    with contextlib.suppress(DamagedRecord):
        if isinstance(last := read_record(data.readline()), Delivered) and last.time:
            return LastSeen(start.boot, last.time, last.uptime_ms)
    return LastSeen(start.boot, start.time, start.uptime_ms)
