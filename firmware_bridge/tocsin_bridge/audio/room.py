"""Learns the background sound of a room during the game, so that people can be told from it.

Each frequency band has a floor and a ceiling. The ceiling is the peak of an ordinary second, with its
ticks and raindrops. Sound well over the ceiling stands out, and is not learned however long it lasts,
unless it is unlike people. People pause, so the band falls back to its floor, and their sounds are uneven.
A fan or a soundtrack raises the floor itself, a clock ticks every second, and music holds its notes.

A tune moves from band to band. So while one plays, a sound must stand out from all the bands together.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from operator import gt
from statistics import median_high, median_low

from tocsin_bridge.audio.meter import BANDS_HZ, power_of

LEARNING_S = 3
RECENT_S = 10
TICKING_S = 30
MEMORY_S = 60

MUSIC_S = 2
UNBROKEN_S = 3
"""Music holds notes for MUSIC_S and has no pause for UNBROKEN_S. People who chant stop to breathe."""

CAUTION_S = 20
"""A tune can stay in one band for a while, so for this long no band is trusted to stand out alone."""

TEMPORARY_S = 120
"""A new background that ends this soon was a siren or a hint, so the old one is restored at once."""

MARGIN = power_of(7)
"""How far over the ceiling a sound stands out."""

LIFT = power_of(4)
"""How far over its old floor a band must stay to count as lifted."""

STEADY = power_of(12)
"""The most that a steady sound's peaks are over its dips. Talk swings much further."""

WANDER = power_of(4)
"""Rain or a fan holds a band's level this closely from one second to the next. A tune does not."""

QUIETEST = power_of(-86)
"""About a good microphone's own hiss. Without it, anything would stand out from digital silence."""


@dataclass
class Background:
    floor: float
    peaks: deque[float]
    medians: deque[float]
    """The peak and the median of each of the latest ordinary seconds."""

    @property
    def ceiling(self) -> float:
        return median_low(self.peaks)


class Band:
    def __init__(self) -> None:
        self._background = self._previous = Background(0.0, deque(), deque())
        self._dips: deque[float] = deque(maxlen=RECENT_S)
        self._peaks: deque[float] = deque(maxlen=RECENT_S)
        self._medians: deque[float] = deque(maxlen=RECENT_S)
        self.lifted_s = self._ticking_s = self._temporary_s = 0

    @property
    def ceiling(self) -> float:
        # When a lasting background stops, the recent peaks show it long before the learned ones do.
        return min(self._background.ceiling, max(self._peaks))

    @property
    def wanders(self) -> bool:
        """Whether the level varies like a tune's. Only dips count, as people can only add sound."""
        return median_high(self._background.medians) > min(self._background.medians) * WANDER

    def learn(self, second: tuple[float, ...], threshold: float, disturbed: bool) -> None:
        """Learn the powers of one second's blocks. `disturbed` says whether any band stood out in it."""
        dip, median, peak = (max(pick(second), QUIETEST) for pick in (min, median_low, max))
        self._dips.append(dip)
        self._medians.append(median)
        self._peaks.append(peak)
        stood_out, floor = peak > threshold, self._background.floor
        self.lifted_s = self.lifted_s + 1 if dip > floor * LIFT else 0
        self._ticking_s = self._ticking_s + 1 if stood_out and median < floor * MARGIN else 0
        self._temporary_s = max(0, self._temporary_s - 1)

        if len(self._peaks) <= LEARNING_S:
            self._adopt_recent()
        elif self._has_new_background():
            self.relearn(RECENT_S)
        elif self._temporary_s and peak < self._previous.ceiling * LIFT:
            self._background, self._temporary_s = self._previous, 0
        elif not disturbed:
            self._background.peaks.append(peak)
            self._background.medians.append(median)
        self._background.floor = min(self._background.floor, median_low(self._dips))

    def relearn(self, seconds: int) -> None:
        """Treat the last few seconds as the room's ordinary sound."""
        if not self._temporary_s:
            self._previous, self._temporary_s = self._background, TEMPORARY_S
        for recent in (self._dips, self._medians, self._peaks):
            while len(recent) > seconds:
                recent.popleft()
        self._adopt_recent()

    def _has_new_background(self) -> bool:
        steady = median_low(self._peaks) < median_low(self._dips) * STEADY
        return self.lifted_s >= (RECENT_S if steady else MEMORY_S) or self._ticking_s >= TICKING_S

    def _adopt_recent(self) -> None:
        self._background = Background(
            median_low(self._dips), deque(self._peaks, MEMORY_S), deque(self._medians, MEMORY_S)
        )
        self.lifted_s = self._ticking_s = 0


class Room:
    def __init__(self, block_s: float, *, holds_notes: Callable[[], bool], cautious: bool) -> None:
        """`holds_notes` tests the last second. It is called only if that was loud and had no pause."""
        self._holds_notes = holds_notes
        self._had_notes: deque[bool] = deque(maxlen=2 * MUSIC_S)
        self._opening_s = 0
        """The seconds left in which new music may still grow louder."""
        self._caution_s = CAUTION_S if cautious else 0
        self._bands = [Band() for _ in BANDS_HZ]
        self._blocks_per_second = round(1 / block_s)
        self._second: list[list[float]] = []
        self._thresholds = [math.inf] * len(BANDS_HZ)
        self.overall = math.inf
        """The power at which the whole sound stands out."""

    def stands_out(self, powers: list[float]) -> bool:
        return sum(powers) > self.overall or (self._caution_s <= 0 and any(map(gt, powers, self._thresholds)))

    def learn(self, powers: list[float]) -> None:
        self._second.append(powers)
        if len(self._second) < self._blocks_per_second:
            return
        seconds = list(zip(*self._second, strict=True))
        self._second.clear()
        disturbed = any(map(gt, map(max, seconds), self._thresholds))
        for band, second, threshold in zip(self._bands, seconds, self._thresholds, strict=True):
            band.learn(second, threshold, disturbed)
        self._learn_music(disturbed)
        self._thresholds = [band.ceiling * MARGIN for band in self._bands]
        self.overall = sum(self._thresholds)
        self._caution_s -= 1
        if any(band.wanders for band in self._bands):
            self._thresholds = [self.overall] * len(BANDS_HZ)

    def _learn_music(self, disturbed: bool) -> None:
        """Learn new music. Under a known tune any sound seems to hold notes, so then nothing is learned."""
        self._opening_s -= 1
        is_new = self._opening_s > 0 or not any(band.wanders for band in self._bands)
        unbroken_s = max(band.lifted_s for band in self._bands) if disturbed else 0
        self._had_notes.append(is_new and unbroken_s > 0 and self._holds_notes())
        if sum(self._had_notes) >= MUSIC_S and unbroken_s >= UNBROKEN_S:
            self._had_notes.clear()
            self._opening_s = self._caution_s = CAUTION_S
            for band in self._bands:
                band.relearn(MUSIC_S)
