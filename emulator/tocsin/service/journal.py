"""The journal on disk: one append-only file per game, bounded, and synced away from the loop."""

import contextlib
import logging
import os
import re
import sys
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue

import msgspec

from tocsin.engine.records import BadRecord, Position, Step, read_record
from tocsin.service.errors import CannotRun

log = logging.getLogger(__name__)

LARGEST_FILE = 32 * 2**20
LARGEST_TOTAL = 512 * 2**20
CONTINUED = "-continued"
_RECORDS_A_READ = 200
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)


def journals_in(state: Path) -> dict[int, Path]:
    """A state folder's journals by number, oldest first. Wall time in the name is only a label."""
    try:
        files = [Path(entry) for entry in os.scandir(state / "games") if entry.is_file()]
    except OSError:
        return {}
    numbered = ((re.fullmatch(r"(\d+)-.*\.jsonl", path.name), path) for path in files)
    return dict(sorted((int(number[1]), path) for number, path in numbered if number))


def claim(state: Path) -> int | None:
    """Lock a state folder for as long as the descriptor is open. None if the disk does not allow it."""
    try:
        state.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = os.open(state / "lock", os.O_RDONLY | os.O_CREAT, 0o600)
    except (FileExistsError, NotADirectoryError):
        raise CannotRun(f"{state} is not a folder: give --state a folder.") from None
    except OSError:
        return None
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(lock)
        raise CannotRun(
            f"another Tocsin is using the state folder {state}: stop it, or give this one its own --state."
        ) from None
    return lock


class Journal:
    """Never raises for a bad disk: it calls `failed` with the reason, and is not `working` until reopened."""

    def __init__(self, state: Path, failed: Callable[[str], object]) -> None:
        self._state, self._failed = state, failed
        self._file: int | None = None
        self._to_sync: SimpleQueue[tuple[int, bool] | None] = SimpleQueue()
        self._syncer = threading.Thread(target=self._keep_synced, name="journal", daemon=True)
        self._syncer.start()
        self.path: Path | None = None
        self.synced = True
        """False from a sync that fails until one that works."""
        self._number, self.size = max(journals_in(state), default=0), 0

    @property
    def working(self) -> bool:
        return self._file is not None

    @property
    def end(self) -> Position:
        return Position(self._number, self.size)

    def go_on_in(self, path: Path, end: Position) -> None:
        """Append to a game's file from the next `open`."""
        self.path, (self._number, self.size) = path, end

    def turn(self, *, continued: bool = False) -> None:
        """Use a new file from the next `open`: for a new game, or one that has outgrown its file."""
        self._let_go()
        self._number, self.size = max([self._number, *journals_in(self._state)]) + 1, 0
        label = f"{datetime.now(UTC):%Y%m%d-%H%M}{CONTINUED * continued}"
        self.path = self._state / "games" / f"{self._number:06}-{label}.jsonl"

    def open(self) -> None:
        assert self.path is not None
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._file = os.open(self.path, _APPEND, 0o600)
            self.size = os.fstat(self._file).st_size
            self._to_sync.put((os.dup(self._file), True))
        except OSError as error:
            self._fail(error)

    def append(self, lines: bytes) -> None:
        if self._file is None:
            return
        try:
            rest = lines
            while rest:
                rest = rest[os.write(self._file, rest) :]
        except OSError as error:
            with contextlib.suppress(OSError):
                os.ftruncate(self._file, self.size)  # half a line would spoil the next one
            self._fail(error)
        else:
            self.size += len(lines)

    def sync_soon(self) -> None:
        if self._file is not None and self._to_sync.empty():
            self._to_sync.put((os.dup(self._file), False))

    def events_from(
        self, start: Position, end: Position
    ) -> tuple[list[tuple[Position, str, bytes]], Position]:
        """The next few events whose records begin between two positions, and where to go on from."""
        number, path = next(
            ((number, path) for number, path in journals_in(self._state).items() if number >= start.file),
            (end.file + 1, self._state),
        )
        here = Position(number, start.offset if number == start.file else 0)
        events: list[tuple[Position, str, bytes]] = []
        with contextlib.suppress(OSError), path.open("rb") as file:
            file.seek(here.offset)
            for count, text in enumerate(file):
                if here >= end or count == _RECORDS_A_READ:
                    return events, here
                with contextlib.suppress(BadRecord):
                    if not text.endswith(b'"events":[]}\n') and isinstance(step := read_record(text), Step):
                        events += [(here, event["type"], msgspec.json.encode(event)) for event in step.events]
                here = Position(number, here.offset + len(text))
        return events, Position(number + 1, 0)

    def close(self) -> None:
        self._let_go()
        self._to_sync.put(None)
        self._syncer.join(timeout=5)

    def _let_go(self) -> None:
        if self._file is not None:
            self._to_sync.put((self._file, False))
            self._file = None

    def _fail(self, error: OSError) -> None:
        self._let_go()
        self._failed(self._reason(error))

    def _reason(self, error: OSError) -> str:
        return f"cannot write to {self._state} ({error.strerror}); play goes on unrecorded"

    def _keep_synced(self) -> None:
        """Takes descriptors of its own, so that the loop can move on to another file meanwhile."""
        while job := self._to_sync.get():
            file, is_new = job
            try:
                os.fsync(file)
                if is_new:
                    self._sync_folder()
                    with contextlib.suppress(OSError):  # the next new file tries again
                        self._prune()
                self.synced = True
            except OSError as error:
                self.synced = False
                self._failed(self._reason(error))
            finally:
                os.close(file)

    def _sync_folder(self) -> None:
        if sys.platform != "win32":
            folder = os.open(self._state / "games", os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _prune(self) -> None:
        """Overflow goes first, oldest first: a pin that floats for a week must not push out real games."""
        older = list(journals_in(self._state).values())[:-1]
        excess = sum(path.stat().st_size for path in older) + LARGEST_FILE - LARGEST_TOTAL
        for path in sorted(older, key=lambda path: not path.stem.endswith(CONTINUED)):
            if excess <= 0:
                break
            excess -= path.stat().st_size
            path.unlink()
            log.info("deleted %s, to keep the journals under %d MiB", path.name, LARGEST_TOTAL // 2**20)
