"""Turns blocks of sound into levels, for microphones, sound files and calibration alike."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tocsin_bridge.audio.meter import MAX_BLOCKS, SILENCE, WINDOW_BLOCKS, Meter, Samples, decibels, power_of
from tocsin_bridge.audio.room import LEARNING_S, Room

HOLD_S = 0.4
"""A level is held this long, so that a sentence or a slammed door is one sound."""

METER_S = 0.1

LOUD_OVER_SOFT_DB = 15
"""Where loud begins when the venue does not say."""

SETTLING_S = 0.25
"""Microphones pop as they power up."""

MUTED_S = 2
"""No working microphone gives digital silence for this long: it has a hiss of its own."""

JUMP = 2.0
"""A block with this much more energy than usual may be the start of a sound."""

SLICES = 10
"""A second is cut into this many slices, so that each bin of a spectrum is about 10 Hz wide."""

BINS = slice(15, 300)

MUSIC_SCORE = 0.33
"""Speech scores under 0.3, even with an echo, and a usual second of music about 0.5."""


def holds_notes(second: Sequence[Samples]) -> bool:
    """Music and voices are alike in level, but a note holds its pitch and a voice slides.

    So this tests whether the fine shape of the spectrum is much the same a fifth of a second later.
    """
    sound = np.concatenate(second)
    channel = sound[:, sound.var(axis=0).argmax()]
    slices = channel[: len(channel) // SLICES * SLICES].reshape(SLICES, -1)
    spectra = abs(np.fft.rfft(slices * np.hanning(slices.shape[1])))[:, BINS]
    shapes = np.diff(np.sqrt(spectra))
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + SILENCE
    return bool((shapes[2:] * shapes[:-2]).sum(axis=1).mean() > MUSIC_SCORE)


class OnsetDetector:
    """A cheap guess at whether a sound has just begun."""

    def __init__(self) -> None:
        self._last: Samples | None = None
        self._usual = 0.0
        self._alert_blocks = 0

    def may_be_onset(self, block: Samples) -> bool:
        change = block - (block if self._last is None else self._last)  # this removes any DC offset
        self._last = block
        energy = float(np.vdot(change, change))
        self._alert_blocks = WINDOW_BLOCKS if energy > JUMP * self._usual else self._alert_blocks - 1
        self._usual += (energy - self._usual) / 8
        return self._alert_blocks > 0


class Listener:
    """Calls `level` on each change, and `meter` with the peak dBFS of each tenth of a second.

    Measuring one block costs nearly as much as measuring several, so they are gathered unless a sound
    seems to be starting. The levels are the same either way, so a wrong guess costs only time.
    """

    def __init__(
        self,
        rate: int,
        *,
        soft: float | None,
        loud: float | None,
        level: Callable[[int], None],
        meter: Callable[[float], None],
        cautious: bool = True,
    ) -> None:
        self._meter = Meter(rate)
        self.frames = self._meter.frames
        self._report_level = level
        self._report_meter = meter
        self._last_second: deque[Samples] = deque(maxlen=self._blocks_in(1) if soft is None else 0)
        has_notes = partial(holds_notes, self._last_second)
        self._room = (
            Room(self._meter.block_s, holds_notes=has_notes, cautious=cautious) if soft is None else None
        )
        self._soft = power_of(soft or 0)
        self._loud = None if loud is None else power_of(loud)
        self.settling_blocks = self._blocks_in(SETTLING_S)
        self.learning_blocks = LEARNING_S * self._blocks_in(1) if self._room else 0
        self._blocks = self._soft_until = self._loud_until = self._level = 0
        self._silent_blocks = 0
        self._peak = 0.0
        self._onsets = OnsetDetector()
        self._gathered: list[Samples] = []

    @property
    def is_muted(self) -> bool:
        return self._silent_blocks >= self._blocks_in(MUTED_S)

    def restart(self) -> None:
        """Call this after a gap in the sound, or the jump between two blocks would count as a click."""
        self.flush()
        self._meter.restart()

    def learn(self, block: Samples) -> None:
        """Learn the room's background, and report nothing."""
        self._last_second.append(block)
        (powers,) = self._meter.measure([block])
        self._count_silence(sum(powers))
        if self._room:
            self._room.learn(powers)

    def receive(self, block: Samples) -> None:
        self._last_second.append(block)
        self._gathered.append(block)
        if self._onsets.may_be_onset(block) or len(self._gathered) == MAX_BLOCKS:
            self.flush()

    def flush(self) -> None:
        """Measure the blocks that are still waiting."""
        if self._gathered:
            for powers in self._meter.measure(self._gathered):
                self._update_level(powers)
            self._gathered.clear()

    def _update_level(self, powers: list[float]) -> None:
        total = sum(powers)
        self._count_silence(total)
        if self._room:
            soft = self._room.overall
            stands_out = self._room.stands_out(powers)
            self._room.learn(powers)
        else:
            soft = self._soft
            stands_out = total > soft

        now = self._blocks = self._blocks + 1
        if stands_out:
            self._soft_until = now + self._blocks_in(HOLD_S)
        if total > (self._loud or soft * power_of(LOUD_OVER_SOFT_DB)):
            self._loud_until = now + self._blocks_in(HOLD_S)
        level = 2 if now < self._loud_until else 1 if now < self._soft_until else 0
        if level != self._level:
            self._level = level
            self._report_level(level)

        self._peak = max(self._peak, total)
        if now % self._blocks_in(METER_S) == 0:
            self._report_meter(round(decibels(self._peak), 1))
            self._peak = 0.0

    def _count_silence(self, total: float) -> None:
        self._silent_blocks = self._silent_blocks + 1 if total < SILENCE else 0

    def _blocks_in(self, seconds: float) -> int:
        return round(seconds / self._meter.block_s)
