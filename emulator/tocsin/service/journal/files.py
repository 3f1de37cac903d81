"""The journal's numbered, append-only files. A separate thread syncs and prunes them."""

import contextlib
import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import msgspec

from tocsin.engine.storage.records import BadRecord, Position, Step, read_record
from tocsin.service.errors import CannotRun

LARGEST_FILE = 32 * 2**20
LARGEST_TOTAL = 512 * 2**20
CONTINUED = "-continued"
MOST_FILES_WAITING = 100
_RECORDS_A_READ = 200
_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)


def journals_in(state: Path) -> dict[int, Path]:
    """A state folder's journals by number, oldest first. Wall time in the name is only a label."""
    try:
        files = [Path(entry) for entry in os.scandir(state / "games") if entry.is_file()]
    except OSError:
        return {}
    numbered = ((re.fullmatch(r"(\d+)-.*\.jsonl", path.name), path) for path in files)
    return dict(sorted((int(number[1]), path) for number, path in numbered if number))


def try_lock(state: Path) -> int | None:
    """Lock a state folder until the returned descriptor is closed. Gives None if the disk is unwritable."""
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


class JournalFile(NamedTuple):
    number: int
    path: Path
    game: int


class Journal:
    """The journal files of one state folder.

    A disk error is never raised. It goes to `report_fault`, and `working` is then false until `open`
    succeeds.
    """

    def __init__(
        self,
        state: Path,
        files: dict[int, Path],
        report_fault: Callable[[str], object],
        on_opened: Callable[[JournalFile], object],
    ) -> None:
        """New files are added to `files`. The sync thread calls `on_opened` when each is on the disk."""
        self._state, self._files = state, files
        self._report_fault, self._on_opened = report_fault, on_opened
        self._file: int | None = None
        self._waiting: deque[tuple[JournalFile, bytes]] = deque()
        self._to_sync: SimpleQueue[tuple[JournalFile, bool] | None] = SimpleQueue()
        self._syncer = threading.Thread(target=self._sync_files, name="journal", daemon=True)
        self._syncer.start()
        self.path: Path | None = None
        self.synced = True
        """False from a sync that fails until one that works."""
        self._number = self._highest = max(files, default=0)
        self.game = self.size = 0

    @property
    def working(self) -> bool:
        return self._file is not None

    @property
    def end(self) -> Position:
        return Position(self._number, self.size)

    def resume_file(self, path: Path, end: Position, game: int) -> None:
        """Make the next `open` append to this file, after cutting off whatever is past `end`."""
        self.path, self.game = path, game
        self._number, self.size = end.file, end.offset

    def start_next_file(self, *, continued: bool = False) -> None:
        """Make the next `open` use a new file: for a new game, or for a `continued` one."""
        self._close_file()
        self._number = self._highest = self._highest + 1
        self.size = 0
        if not continued:
            self.game = self._number
        label = f"{datetime.now(UTC):%Y%m%d-%H%M}{CONTINUED if continued else ''}"
        self.path = self._state / "games" / f"{self._number:06}-{label}.jsonl"

    def open(self, lines: bytes) -> None:
        """Write any files that waited for the disk, and then append these lines to the current file."""
        current = self._current()
        try:
            while self._waiting:
                self._create(*self._waiting[0])
                self._to_sync.put((self._waiting.popleft()[0], True))
            if not self.size:
                self._create(current, lines)
                self.size, lines = len(lines), b""
            self._file = os.open(current.path, _APPEND)
            if os.fstat(self._file).st_size > self.size:
                os.ftruncate(self._file, self.size)
        except OSError as error:
            if isinstance(error, FileNotFoundError):
                self.size = 0  # somebody deleted the file, so the next try makes it again
            self._fail(error)
        self.append(lines)
        if self.working:
            self._to_sync.put((current, True))

    def write_later(self, lines: bytes) -> None:
        """Keep the lines of the current, new file until `open` succeeds. Then call `start_next_file`."""
        if len(self._waiting) < MOST_FILES_WAITING:
            self._waiting.append((self._current(), lines))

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
        if self.working and self._to_sync.qsize() < MOST_FILES_WAITING:
            self._to_sync.put((self._current(), False))

    def events_from(
        self, start: Position, end: Position
    ) -> tuple[list[tuple[Position, str, bytes]], Position]:
        """Return the next few events recorded between two positions, and the position to continue from."""
        number = next((each for each in range(start.file, end.file) if each in self._files), end.file)
        path = self._files.get(number, self._state)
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
        self._close_file()
        self._to_sync.put(None)
        self._syncer.join(timeout=5)

    def _current(self) -> JournalFile:
        assert self.path is not None
        return JournalFile(self._number, self.path, self.game)

    def _create(self, file: JournalFile, lines: bytes) -> None:
        """Give a file its name only after its first lines are written, so an empty file means a loss."""
        file.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft = self._state / "games" / "new.tmp"
        try:
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as written:
                written.write(lines)
            draft.replace(file.path)
        finally:
            draft.unlink(missing_ok=True)
        self._files[file.number] = file.path

    def _close_file(self) -> None:
        if (descriptor := self._file) is not None:
            self._file = None
            with contextlib.suppress(OSError):  # the sync reports it
                os.close(descriptor)
            self._to_sync.put((self._current(), False))

    def _fail(self, error: OSError) -> None:
        self._close_file()
        self._report_fault(self._reason(error))

    def _reason(self, error: OSError) -> str:
        return f"cannot write to {self._state} ({error.strerror}); play goes on unrecorded"

    def _sync_files(self) -> None:
        """The sync thread. It takes paths, so that open descriptors do not pile up behind a slow disk."""
        while job := self._to_sync.get():
            file, is_new = job
            try:
                _sync(file.path, _APPEND)
                if is_new and sys.platform != "win32":
                    _sync(file.path.parent, os.O_RDONLY)
            except OSError as error:
                self.synced = False
                self._report_fault(self._reason(error))
            else:
                self.synced = True
            if is_new:
                self._on_opened(file)


def _sync(path: Path, flags: int) -> None:
    with contextlib.suppress(FileNotFoundError):  # it has been pruned
        descriptor = os.open(path, flags)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
