"""Telling the next start that play went unrecorded, when the journal itself cannot say so.

Each mark is an empty file, which even a full disk takes. If the state folder is read-only, the mark goes
to a folder in memory. That is lost in a reboot, but a reboot pauses the game anyway.
"""

import os
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

Mark = Literal["unrecorded", "unrecorded-reset"]
_MARKS: tuple[Mark, ...] = ("unrecorded", "unrecorded-reset")
_IN_MEMORY = Path("/dev/shm")
"""Unlike a service's own /tmp and /run, it lasts when the service stops."""


class OutageMarks:
    def __init__(self, state: Path) -> None:
        self._places = {mark: [state / mark] for mark in _MARKS}
        if sys.platform == "linux":
            name = sha256(bytes(state.resolve())).hexdigest()[:32]
            for mark, places in self._places.items():
                places.append(_IN_MEMORY / f"tocsin-{name}-{mark}")
        self.marks = {mark for mark, places in self._places.items() if any(map(_is_ours, places))}

    def add(self, mark: Mark) -> None:
        if mark not in self.marks:
            self.marks.add(mark)
            for path in self._places[mark]:
                with suppress(OSError):
                    path.touch(0o600, exist_ok=False)
                    return

    def clear(self) -> None:
        while self.marks:
            for path in self._places[self.marks.pop()]:
                with suppress(OSError):
                    path.unlink()


def _is_ours(path: Path) -> bool:
    """Other users can write in the folder in memory."""
    try:
        owner = path.lstat().st_uid
    except OSError:
        return False
    return sys.platform == "win32" or owner == os.geteuid()
