"""Learns the usual sound of a room during the game, so that people can be told from it.

Each band, and the whole sound, has a ceiling: about the loudest that it has been in the last few minutes.
How far a frame stands out is a weighted mean of three figures, less a margin:

    strongest   how far its three strongest bands are over their ceilings
    whole       how far the whole sound is over its ceiling: one cymbal or bird hardly changes that
    jump        how much louder it is than a tenth of a second ago, beyond what is usual in this room:
                music swells, and people are sudden

A second in which something stood out is not learned, so people stay audible for as long as they go on. But
a sound is learned after all if it lasts and is even, as a fan or a loud passage is and steps and words are
not, or if it is a repeat. The constants were fitted on the tuning set of tests/benchmarks/bench_hearing.py.
"""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from tocsin_bridge.audio.listening.ceilings import Ceilings, levels_of
from tocsin_bridge.audio.listening.repeats import Repeats
from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, Levels, Powers, frames_in

LEARNING_S = 3
HOLD_S = 0.4
"""A level is held this long, so that a sentence or a slammed door is one sound."""

MEMORY_S = 1000
"""Ceilings sink this slowly towards lower peaks, since a soundtrack's loud passages come again."""

STRONGEST, WHOLE, JUMP = 0.7, 0.18, 0.12
STRONGEST_BANDS = 3
JUST_BEFORE = 5
"""A jump is measured from the peak of this many frames, which ended as many frames ago."""
LARGEST_JUMP_DB = 12
USUAL_JUMP_SHARE = 0.7
JUMP_MEMORY_S = 30

MARGIN_DB = 1.85
EARLY_MARGIN_DB = 23
"""Little has been heard at first. So this is added, divided by the square root of the seconds so far."""
LONG_TIME_S = 600
TRUSTED_S = 6
"""The first seconds are taken to be the room's own."""
CLEAR_DB, CLEAR_TRUST = 6, 0.4
"""A later second is trusted in part if it was this far from standing out, and otherwise not at all."""

EVEN_DB, EVEN_S = 7, 2
"""A sound is learned if it stays within EVEN_DB of its peak for EVEN_S,"""
UNBROKEN_S = 10
"""or if it stays over the ceiling for this long,"""
TICKING_S = 15
"""or if it comes briefly in every second for this long, as a clock or a dripping tap does."""


class Background:
    def __init__(self, memory_s: float = MEMORY_S) -> None:
        self._ceilings, self._repeats = Ceilings(memory_s), Repeats()
        self._wholes: deque[float] = deque(maxlen=2 * JUST_BEFORE)
        self._usual_jump = 0.0
        self._frames = self._held_until = self._seconds = 0
        self._even_s = self._unbroken_s = self._ticking_s = 0
        self._second: list[Levels] = []
        self._most_excess = self._largest_jump = -math.inf
        self._had_repeat = False
        """In the present second."""
        self._standing_out: deque[Levels] = deque(maxlen=UNBROKEN_S)
        """The peaks of the latest seconds in a row in which something stood out."""

    @property
    def is_learned(self) -> bool:
        return self._seconds >= LEARNING_S

    @property
    def usual_peak(self) -> float:
        """Of the whole sound, in dBFS."""
        return float(self._ceilings.levels[BANDS])

    def assume(self, powers: Powers) -> None:
        """Begin as if the usual second of these frames had been heard for a long time."""
        seconds = np.array_split(levels_of(powers), round(len(powers) / FRAME_RATE))
        usual = np.median([second.max(axis=0) for second in seconds], axis=0).astype(np.float32)
        self._ceilings.add(usual, 1)
        self._wholes.extend([float(usual[BANDS])] * 2 * JUST_BEFORE)
        self._seconds = LONG_TIME_S

    def judge(self, powers: Powers, allowed: NDArray[np.bool_], heard: Levels) -> list[float]:
        """By how many decibels each frame stands out. They must not cross the end of a whole second.

        A frame that is not `allowed` to stand out is known to be nobody's, and is only learned. `heard` is
        the same frames with any known sounds still in them, by which a repeat is recognised.
        """
        levels = levels_of(powers)
        over = levels - self._ceilings.levels
        strongest = np.sort(over[:, :BANDS])[:, -STRONGEST_BANDS:].sum(axis=1) / STRONGEST_BANDS
        margin = MARGIN_DB + EARLY_MARGIN_DB / math.sqrt(self._seconds) if self.is_learned else math.inf
        steady_parts = np.where(allowed, STRONGEST * strongest + WHOLE * over[:, BANDS] - margin, -math.inf)
        excesses = [self._judge(*frame) for frame in zip(heard, levels, steady_parts.tolist(), strict=True)]
        self._most_excess = max(self._most_excess, *excesses)
        self._second.append(levels)
        if self._frames % FRAME_RATE == 0:
            self._learn(np.concatenate(self._second))
            self._second, self._had_repeat = [], False
            self._most_excess = self._largest_jump = -math.inf
        return excesses

    def _judge(self, heard: Levels, levels: Levels, steady_part: float) -> float:
        whole = float(levels[BANDS])
        before = max(list(self._wholes)[:JUST_BEFORE]) if len(self._wholes) > JUST_BEFORE else whole
        jump = min(whole - before, LARGEST_JUMP_DB)
        self._largest_jump = max(self._largest_jump, jump)
        excess = steady_part + JUMP * (jump - USUAL_JUMP_SHARE * self._usual_jump)
        if excess > 0 and self._frames >= self._held_until and self._repeats.is_repeat(heard):
            excess, self._had_repeat = -math.inf, True
        if excess > 0:
            self._held_until = self._frames + frames_in(HOLD_S)
        is_held = self._frames < self._held_until
        self._wholes.append(min(whole, before) if is_held else whole)
        self._repeats.add(heard, is_held)
        self._frames += 1
        return excess

    def _learn(self, second: Levels) -> None:
        peaks, stood_out = second.max(axis=0), self._held_until > max(0, self._frames - FRAME_RATE)
        wholes = np.sort(second[:, BANDS])
        self._even_s = self._even_s + 1 if stood_out and wholes[-1] - wholes[0] < EVEN_DB else 0
        self._unbroken_s = self._unbroken_s + 1 if stood_out and wholes[0] > self.usual_peak else 0
        is_brief = wholes[len(wholes) // 2] < self.usual_peak
        self._ticking_s = self._ticking_s + 1 if stood_out and is_brief else 0
        self._seconds += 1
        self._standing_out.append(peaks)
        if not stood_out:
            self._standing_out.clear()
            trust = CLEAR_TRUST if self._most_excess < -CLEAR_DB else 0
            is_nobody = self._had_repeat or self._most_excess == -math.inf or self._seconds <= TRUSTED_S
            self._ceilings.add(peaks, 1 if is_nobody else trust)
        elif self._even_s >= EVEN_S or self._unbroken_s >= UNBROKEN_S or self._ticking_s >= TICKING_S:
            # The loudest of those seconds may have held a person too.
            self._ceilings.add_lasting(np.quantile(self._standing_out, 0.7, axis=0).astype(np.float32))
        else:
            self._ceilings.skip()
            return
        self._usual_jump += (self._largest_jump - self._usual_jump) / min(self._seconds, JUMP_MEMORY_S)
