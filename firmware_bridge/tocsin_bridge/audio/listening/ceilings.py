"""How loud a room's own sound gets in each band, and when that is forgotten.

A single peak may have been a person who was missed. If it were kept, the next person would be missed too. So
it counts only for a few seconds, unless the room was as loud a few seconds before.
"""

from collections import deque

import numpy as np

from tocsin_bridge.audio.meter import BANDS, Levels, Powers, power_of

LARGEST_GAP_DB = 12
"""Lasting ceilings sink towards lower peaks, and no faster in a silence than over this gap."""
PASSING_FALL_DB = 1
"""A single peak is forgotten by this much each second."""
EARLIER = slice(-6, -3)
CONFIRMED_DB = 2.4
"""A peak lasts as far as it is this much under one of the EARLIER seconds."""

SLOPE_DB = 9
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
    def __init__(self, memory_s: float) -> None:
        self._memory_s = memory_s
        self._lasting = self._passing = self._before_siren = self.levels = levels_of(np.zeros(BANDS))
        self._recent: deque[Levels] = deque(maxlen=STOPPED_S)
        self._siren_s = self._fading_s = 0

    def add(self, peaks: Levels, trust: float) -> None:
        """Learn one second's peaks. `trust`, from 0 to 1, is how surely they are the room's own."""
        self._recent.append(peaks)
        lasting = self._lasting - (self._lasting - peaks).clip(0, LARGEST_GAP_DB) / self._memory_s
        if earlier := list(self._recent)[EARLIER]:
            lasting = np.maximum(lasting, np.minimum(peaks, np.max(earlier, axis=0) - CONFIRMED_DB))
        self._lasting = lasting + trust * (peaks - lasting).clip(min=0)
        self._passing = np.maximum(self._passing - PASSING_FALL_DB, peaks)

        wholes = [each[BANDS] for each in self._recent]
        if self._siren_s:
            self._follow_siren(peaks[BANDS])
        elif max(wholes) < min(*wholes, self._lasting[BANDS] - 2 * STEADY_DB) + STEADY_DB:
            self._lasting = np.max(self._recent, axis=0)
        self._widen()

    def skip(self) -> None:
        """A second has passed from which nothing can be learned."""
        self._passing = self._passing - PASSING_FALL_DB
        self._widen()

    def add_lasting(self, peaks: Levels) -> None:
        """Learn a sound that stood out at first."""
        if not self._siren_s and peaks[BANDS] > self._lasting[BANDS] + SIREN_DB:
            self._before_siren, self._siren_s = self._lasting, SIREN_S
        self.add(peaks, 1)

    def _widen(self) -> None:
        """A tune moves, so a band's ceiling also raises those of the bands beside it."""
        levels = np.maximum(self._lasting, self._passing)
        self.levels = np.append((levels[:BANDS] - SLOPE_DB * _APART).max(axis=1), levels[BANDS])

    def _follow_siren(self, peak: float) -> None:
        self._fading_s = self._fading_s + 1 if peak < self._lasting[BANDS] - SIREN_DB / 2 else 0
        self._siren_s = 0 if self._fading_s > FADING_S else self._siren_s - 1
        if self._siren_s and peak < self._before_siren[BANDS] + STEADY_DB:
            self._lasting = self._passing = self._before_siren
            self._siren_s = 0
