"""Finding where the last game was: its last snapshot, and the few steps written after it."""

import contextlib
import logging
import mmap
import os
from dataclasses import dataclass
from pathlib import Path

from tocsin.engine import Engine
from tocsin.engine.records import (
    SNAPSHOT_LINE,
    DamagedRecord,
    Delivered,
    NewerFormat,
    Position,
    Snapshot,
    Start,
    Step,
    read_record,
)
from tocsin.service.errors import CannotRun
from tocsin.service.journal import journals_in
from tocsin.venue import BadFile, Venue

log = logging.getLogger(__name__)


@dataclass
class _Game:
    engine: Engine
    boot: str | None
    delivered: Position


@dataclass
class Recovered(_Game):
    end: Position
    path: Path | None
    """The journal to go on in. None if it is damaged."""


def boot_id() -> str | None:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return None


def recover(state: Path, venue: Venue) -> Recovered | None:
    """The last game, under today's venue file. The time it takes does not grow with the game."""
    for number, path in reversed(journals_in(state).items()):
        try:
            found, whole, damage = _read(path, venue)
        except NewerFormat as error:
            raise CannotRun(f"cannot read {path}: {error}. Upgrade, or give another --state.") from None
        except OSError as error:
            log.warning("cannot read %s: %s", path, error.strerror)
            return None
        with contextlib.suppress(OSError):  # a read-only disk is reported when the journal opens
            if damage:
                log.warning("%s is damaged (%s); it is kept as %s.damaged", path, damage, path.name)
                _set_aside(path, whole)
            elif path.stat().st_size > whole:
                os.truncate(path, whole)
        if found:
            return Recovered(**vars(found), end=Position(number, whole), path=None if damage else path)
        if damage:
            break  # an older game is not the one that was being played
    return None


def _set_aside(path: Path, whole: int) -> None:
    """Keep the file as it is under another name, and its sound part for the events still owed from it."""
    aside = path.rename(path.with_name(f"{path.name}.damaged"))
    if whole:
        with aside.open("rb") as file:
            path.write_bytes(file.read(whole))


def _read(path: Path, venue: Venue) -> tuple[_Game | None, int, str | None]:
    """The game if there is one, the length of the sound part of the file, and any damage past it."""
    if path.stat().st_size == 0:
        return None, 0, None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        whole = before = data.rfind(b"\n") + 1  # a power cut may have torn the last line
        first, damage = data.readline(), None
        with contextlib.suppress(DamagedRecord):
            read_record(first)  # for its NewerFormat: a later format's other records would look like damage
        while (before := data.rfind(SNAPSHOT_LINE, 0, before)) >= 0:
            try:
                found = _restore(data, before + 1, venue)
            except (DamagedRecord, ValueError) as error:
                damage = str(error).splitlines()[0]
                continue
            whole, later_damage = _catch_up(found, data, whole)
            if found.engine.venue is not venue:
                found.engine = Engine.restore(venue, found.engine.snapshot())
            return found, whole, later_damage or damage
        # With no snapshot, it is either a file that a power cut stopped at birth, or no journal at all.
        newborn = len(first) >= whole and b'{"kind":"start"'.startswith(first[:15].strip(b"\0"))
        return None, 0, None if newborn else damage or "it has no snapshot"


def _restore(data: mmap.mmap, offset: int, venue: Venue) -> _Game:
    """Leaves `data` at the line after the snapshot."""
    data.seek(offset)
    snapshot, after = read_record(data.readline()), data.tell()
    if not isinstance(snapshot, Snapshot):
        raise DamagedRecord("its snapshot is not one")
    data.seek(snapshot.start)
    if not isinstance(start := read_record(data.readline()), Start):
        raise DamagedRecord("its snapshot has no start")
    data.seek(after)
    played = venue
    if (start.venue, start.outputs) != (venue.source, venue.output_rules):
        with contextlib.suppress(BadFile):  # a later release may refuse what an earlier one took
            played = start.read_venue()
    return _Game(Engine.restore(played, snapshot.state), start.boot, snapshot.delivered)


def _catch_up(found: _Game, data: mmap.mmap, whole: int) -> tuple[int, str | None]:
    while (offset := data.tell()) < whole:
        try:
            match read_record(data.readline()):
                case Step() as step:
                    found.engine.handle(step.at, step.message(found.engine.venue))
                case Delivered(upto):
                    found.delivered = upto
        except DamagedRecord as error:
            return offset, f"at byte {offset}, {error}"
    return whole, None
