"""How loud a room's own sound gets in each band, and when that is forgotten."""

from collections import deque

import numpy as np

from tocsin_bridge.audio.meter import BANDS, Levels, Powers, power_of

MEMORY_S = 350
"""Ceilings sink this slowly towards lower peaks, since a soundtrack's loud passages come again."""
LARGEST_GAP_DB = 12
"""They sink no faster in a silence."""

SLOPE_DB = 6
"""For each band of distance."""
_APART = abs(np.arange(BANDS) - np.arange(BANDS)[:, None]).astype(np.float32)

SIREN_DB = 15
SIREN_S = 120
"""A lasting sound that was SIREN_DB over the ceiling, and is cut off within SIREN_S, is forgotten at once."""
FADING_S = 2
"""One that takes longer than this to die away is no siren. It may be thunder, and come again."""

STOPPED_S = 30
STEADY_DB = 4
"""Anything is forgotten once the room has been steady, and well under its ceiling, for STOPPED_S."""

QUIETEST = power_of(-86) / BANDS
"""About a good microphone's own hiss. Without it, anything would stand out from digital silence."""


def levels_of(powers: Powers) -> Levels:
    bands = np.maximum(powers, QUIETEST)
    with_whole = np.concatenate([bands, bands.sum(axis=-1, keepdims=True)], axis=-1)
    levels: Levels = 10 * np.log10(with_whole, dtype=np.float32)
    return levels


class Ceilings:
    def __init__(self) -> None:
        self.levels = self._before_siren = levels_of(np.zeros(BANDS))
        self.widened = self.levels
        """A tune moves, so a band's ceiling also raises those of the bands beside it."""
        self._recent: deque[Levels] = deque(maxlen=STOPPED_S)
        self._siren_s = self._fading_s = 0

    def add(self, peaks: Levels, share: float = 1) -> None:
        """Learn one second's peaks. A ceiling rises by `share` of the way to a higher one."""
        change = np.maximum(peaks - self.levels, -LARGEST_GAP_DB)
        self.levels = self.levels + change * np.where(change > 0, share, 1 / MEMORY_S).astype(np.float32)
        self._recent.append(peaks)
        wholes = [each[BANDS] for each in self._recent]
        if self._siren_s:
            self._follow_siren(peaks[BANDS])
        elif max(wholes) < min(*wholes, self.levels[BANDS] - 2 * STEADY_DB) + STEADY_DB:
            self.levels = np.max(self._recent, axis=0)
        self.widened = np.append((self.levels[:BANDS] - SLOPE_DB * _APART).max(axis=1), self.levels[BANDS])

    def add_lasting(self, peaks: Levels) -> None:
        """Learn a sound that stood out at first."""
        if not self._siren_s and peaks[BANDS] > self.levels[BANDS] + SIREN_DB:
            self._before_siren, self._siren_s = self.levels, SIREN_S
        self.add(peaks)

    def _follow_siren(self, peak: float) -> None:
        self._fading_s = self._fading_s + 1 if peak < self.levels[BANDS] - SIREN_DB / 2 else 0
        self._siren_s = 0 if self._fading_s > FADING_S else self._siren_s - 1
        if self._siren_s and peak < self._before_siren[BANDS] + STEADY_DB:
            self.levels, self._siren_s = self._before_siren, 0
