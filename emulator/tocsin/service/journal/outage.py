"""Marker files that tell the next start that play went unrecorded, when the journal cannot say so.

A marker is an empty file, which even a full disk accepts. If the state folder is read-only, the marker goes
to a folder in memory. That folder is lost in a reboot, but a reboot pauses the game anyway.
"""

import os
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

Marker = Literal["unrecorded", "unrecorded-reset"]
_MARKERS: tuple[Marker, ...] = ("unrecorded", "unrecorded-reset")
_IN_MEMORY = Path("/dev/shm")
"""Unlike a service's own /tmp and /run, it lasts when the service stops."""


class OutageMarkers:
    def __init__(self, state: Path) -> None:
        self._places = {marker: [state / marker] for marker in _MARKERS}
        if sys.platform == "linux":
            name = sha256(bytes(state.resolve())).hexdigest()[:32]
            for marker, places in self._places.items():
                places.append(_IN_MEMORY / f"tocsin-{name}-{marker}")
        self.markers = {marker for marker, places in self._places.items() if any(map(_is_ours, places))}

    def add(self, marker: Marker) -> None:
        if marker not in self.markers:
            self.markers.add(marker)
            for path in self._places[marker]:
                with suppress(OSError):
                    path.touch(0o600, exist_ok=False)
                    return

    def clear(self) -> None:
        while self.markers:
            for path in self._places[self.markers.pop()]:
                with suppress(OSError):
                    path.unlink()


def _is_ours(path: Path) -> bool:
    """Check the owner, because other users can also write to the folder in memory."""
    try:
        owner = path.lstat().st_uid
    except OSError:
        return False
    return sys.platform == "win32" or owner == os.geteuid()
