"""Recognising a moment of a looped soundtrack that stood out before, when it comes round again.

People repeat themselves too, so a sound alone proves nothing. But only a recording is led up to by exactly
the same background each time, and then begins in exactly the same way.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from tocsin_bridge.audio.listening.matching import SMOOTHING, Changes, likeness, limited
from tocsin_bridge.audio.meter import BANDS, Levels, frames_in

LEAD_IN = frames_in(2)
SLACK = 6
"""A sound may begin to stand out this many frames earlier or later than it did before."""
KEPT = frames_in(1)
"""So much of a sound is remembered."""
SAME = 0.75
SAME_DB = 2.5
MOST_REMEMBERED = 50


class _Sound(NamedTuple):
    lead_in: Changes
    frames: list[Levels]
    """From SLACK frames before it stood out."""

    def begins_like(self, levels: Levels) -> bool:
        """Frames never fall on quite the same moments twice, so anything between two of them will do."""
        first = np.array(self.frames[: 2 * SLACK + 1])
        low, high = np.minimum(first[:-1], first[1:]), np.maximum(first[:-1], first[1:])
        return bool(abs(levels - levels.clip(low, high)).max(axis=1).min() < SAME_DB)


class Repeats:
    def __init__(self) -> None:
        self._past: deque[tuple[Levels, bool]] = deque(maxlen=LEAD_IN + SLACK)
        self._sounds: deque[_Sound] = deque(maxlen=MOST_REMEMBERED)
        self._expected: Levels | None = None
        """The peaks of a repeat that has begun."""
        self._frames_left = 0

    def add(self, levels: Levels, stands_out: bool) -> None:
        self._past.append((levels, stands_out))
        self._frames_left -= 1
        if self._sounds and len(self._sounds[-1].frames) < SLACK + KEPT:
            self._sounds[-1].frames.append(levels)

    def is_repeat(self, levels: Levels) -> bool:
        """Whether a sound that begins with this frame is one. If not, it is remembered."""
        if self._expected is not None and self._frames_left > 0 and (levels - self._expected).max() < SAME_DB:
            return True
        if len(self._past) < LEAD_IN + SLACK:
            return False
        # Frames that stood out are left out, or a walker's steps would lead up to each other.
        past = np.array(
            [np.full(BANDS, np.nan) if stood_out else each[:BANDS] for each, stood_out in self._past]
        )
        lead_in = np.nan_to_num(limited(past[SMOOTHING:] - past[:-SMOOTHING]))
        for sound in self._sounds:
            if likeness(lead_in[SLACK:-SLACK], sound.lead_in).max() > SAME and sound.begins_like(levels):
                self._expected, self._frames_left = np.max(sound.frames, axis=0), KEPT
                return True
        self._sounds.append(_Sound(lead_in, [each for each, _ in list(self._past)[-SLACK:]]))
        return False
