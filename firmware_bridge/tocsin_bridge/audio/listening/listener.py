"""Turns sound into levels, for live microphones, sound files, `listen` and calibration alike.

    samples ─► Meter ─► KnownSounds ─► Background ─► thresholds ─► level, loudness
               frames   what is left   what stands out

A microphone with a soundtrack has two backgrounds. One learns what is left of the room without the
soundtrack, and is used while the place in it is known. The other learns the room with it, to fall back on.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocsin_bridge.audio.listening.background import HOLD_S, Background
from tocsin_bridge.audio.listening.ceilings import levels_of
from tocsin_bridge.audio.listening.finder import STEP
from tocsin_bridge.audio.listening.known_sounds import KnownSounds, Left
from tocsin_bridge.audio.listening.matching import SMOOTHING, smoothed
from tocsin_bridge.audio.listening.tracks import Track
from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, SILENCE, Meter, Powers, Samples, decibels, frames_in
from tocsin_bridge.audio.sound import Sound

LOUD_OVER_SOFT_DB = 15
LOUD_OVER_ROOM_DB = 22
"""Where loud begins when the venue does not say."""

METER_RANGE_DB, NEAR_DB = 10, 1.5
"""The players' meter begins to move this far under `soft`, or this far from standing out."""

REST_MEMORY_S = 10
"""What is left under a soundtrack has no loud passages to remember, and an error must soon be forgotten."""

MASKED_DB = 30
"""A frame in which only known sounds can be heard reads this much quieter than it is."""

MUTED_S = 2
"""No working microphone gives digital silence for this long: it has a hiss of its own."""


class Moment(NamedTuple):
    """What a microphone made of one frame."""

    seconds: float
    """From the first sample to the frame's end."""
    level: int
    dbfs: float
    """Of what is left without the known sounds."""
    whole_dbfs: float
    over_soft: float
    """Decibels over the threshold of level 1, or under it if negative."""
    loudness: int
    """From 0 to 100. Level 1 begins at 50, and level 2 at 100."""


class Listener:
    def __init__(
        self,
        rate: int,
        *,
        soft: float | None = None,
        loud: float | None = None,
        soundtrack: Sequence[Track] = (),
        own_sounds: Mapping[int, tuple[Sound, Track]] | None = None,
    ) -> None:
        self.soft = soft
        self._loud = soft + LOUD_OVER_SOFT_DB if loud is None and soft is not None else loud
        self._rate, self._meter = rate, Meter(rate)
        self._known = KnownSounds(soundtrack, own_sounds or {}) if soundtrack or own_sounds else None
        self.soundtrack = self._known.soundtrack if self._known else None
        self.needs_learning = soft is None or self.soundtrack is not None
        """Whether it hears nothing in its first few seconds."""
        self._room, self._rest = Background(), Background(REST_MEMORY_S)
        self._last = np.zeros((SMOOTHING - 1, BANDS + 1))
        self._frames = self._soft_until = self._loud_until = self._silent_frames = 0

    @property
    def is_muted(self) -> bool:
        return self._silent_frames >= frames_in(MUTED_S)

    @property
    def is_learning(self) -> bool:
        return self.needs_learning and not self._room.is_learned

    @property
    def knows_soundtrack(self) -> bool:
        """Whether it hears through the soundtrack now, and does not fall back."""
        return self._known is not None and self._known.hears_through_soundtrack and self._rest.is_learned

    def learn_in_advance(self, samples: Samples) -> None:
        """Take the usual second of some sound as the room's usual peak."""
        if frames := Meter(self._rate).measure(samples):
            self._room.assume(smoothed(frames.bands))

    def restart(self) -> None:
        """Call this after a gap in the sound."""
        self._meter.restart()

    def switch(self, number: int, on: bool, seconds_ago: float = 0) -> None:
        """One of Tocsin's own sounds was told to play from its start, or to stop."""
        if self._known:
            self._known.switch(number, on, frames_in(seconds_ago))

    def receive(self, *pieces: Samples) -> Iterator[Moment]:
        """Samples may come in pieces of any length. Read each call's moments before the next call."""
        if (frames := self._meter.measure(np.concatenate(pieces))) is None:
            return
        rows = np.concatenate([self._last, np.column_stack(frames)])
        self._last, powers = rows[len(frames.bands) :], smoothed(rows)
        done = 0
        while done < len(powers):
            part = slice(done, done + STEP - self._frames % STEP)
            yield from self._hear(frames.bands[part], powers[part, :BANDS], powers[part, BANDS])
            done = part.stop

    def _hear(self, raw: Powers, powers: Powers, totals: NDArray[np.float64]) -> Iterator[Moment]:
        is_playing = self._known is not None and self._known.is_playing
        over_rooms, left = self._stand_out(raw, powers)
        shares = (left.bands.sum(axis=1) + SILENCE) / (powers.sum(axis=1) + SILENCE)
        loud = self._room.usual_peak + LOUD_OVER_ROOM_DB if self._loud is None else self._loud
        for total, share, over_room, is_over in zip(totals, shares, over_rooms, left.is_over, strict=True):
            whole_dbfs = decibels(total)
            # Where a known sound plays, only what stands out from it is measured against a threshold.
            is_masked = over_room <= 0 if self.soundtrack else is_playing and not is_over
            dbfs = whole_dbfs - MASKED_DB if is_masked else decibels(total * share)
            over_soft, span = (
                (over_room, NEAR_DB) if self.soft is None else (dbfs - self.soft, METER_RANGE_DB)
            )
            over_loud = -math.inf if is_masked or self.is_learning else dbfs - loud
            if is_masked:
                over_soft = min(over_soft, over_room * span / NEAR_DB if self.soundtrack else -span)
            self._frames += 1
            self._silent_frames = self._silent_frames + 1 if total < SILENCE else 0
            level = self._hold(over_soft > 0, over_loud > 0)
            loudness = _loudness(over_soft, over_loud, span)
            yield Moment(self._frames / FRAME_RATE, level, dbfs, whole_dbfs, over_soft, loudness)

    def _stand_out(self, raw: Powers, powers: Powers) -> tuple[list[float], Left]:
        """By how many decibels each frame stands out, and what is left of it without the known sounds."""
        heard, known = levels_of(powers), self._known
        whole = Left(powers, np.ones(len(powers), bool))
        knows, is_trusted = self.knows_soundtrack, known is not None and known.hears_through_soundtrack
        without_own, without_any = known.remove(raw, powers) if known else (whole, whole)
        if not self.needs_learning:
            return [0.0] * len(powers), without_own
        over_room = self._room.judge(without_own.bands, without_any.is_over, heard)
        over_rest = self._rest.judge(*without_any, heard) if is_trusted else over_room
        return (over_rest, without_any) if knows else (over_room, without_own)

    def _hold(self, is_soft: bool, is_loud: bool) -> int:
        now = self._frames
        if is_soft:
            self._soft_until = now + frames_in(HOLD_S)
        if is_loud:
            self._loud_until = now + frames_in(HOLD_S)
        return 2 if now < self._loud_until else 1 if now < self._soft_until else 0


def _loudness(over_soft: float, over_loud: float, span: float) -> int:
    """`span` is how far under the threshold of level 1 it begins to move."""
    if over_loud > 0:
        return 100
    if over_soft > 0:
        return int(50 + 50 * over_soft / (over_soft - over_loud))
    return int(50 * max(0, 1 + over_soft / span))
