"""Recognising a loud moment of a looped soundtrack when it comes round again.

People repeat themselves too, so the sound itself proves nothing. But only a recording is led up to by
exactly the same background each time.
"""

from collections import deque

import numpy as np

from tocsin_bridge.audio.matching import Changes, changes, likeness
from tocsin_bridge.audio.meter import BANDS, Levels, Powers, frames_in

LEAD_IN = frames_in(2)
SLACK = 6
"""A sound may begin to stand out this many frames earlier or later than it did before."""
SAME = 0.75
SAME_DB = 3
"""A repeat is no more than this over the sound that it repeats, in any band."""
MOST_REMEMBERED = 50

_UNKNOWN = np.full(BANDS, np.nan)


class Repeats:
    def __init__(self) -> None:
        self._past = deque([_UNKNOWN] * (LEAD_IN + SLACK), maxlen=LEAD_IN + SLACK)
        self._sounds: deque[tuple[Changes, Levels]] = deque(maxlen=MOST_REMEMBERED)
        self._repeated: list[Levels] = []
        self._frames_left = 0
        """A repeat is expected to go on for a second."""

    def add(self, powers: Powers | None) -> None:
        """A frame in which something stood out is None, or a walker's steps would lead to each other."""
        self._past.append(_UNKNOWN if powers is None else powers)
        self._frames_left -= 1

    def is_repeat(self, peaks: Levels) -> bool:
        """Whether the sound that begins now is one. If not, its `peaks` are kept, and may still rise."""
        lead_in = np.nan_to_num(changes(np.array(self._past)))
        if self._frames_left <= 0:
            inner = lead_in[SLACK:-SLACK]
            self._repeated = [each for before, each in self._sounds if likeness(inner, before).max() > SAME]
            self._frames_left = frames_in(1) if self._repeated else 0
        if any((peaks - earlier).max() < SAME_DB for earlier in self._repeated):
            return True
        self._sounds.append((lead_in, peaks))
        return False
