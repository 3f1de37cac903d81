"""What a microphone hears of a loudspeaker, learned as it plays.

Only power is predicted, never the wave itself, so it is enough to be in step within a frame. In each band the
echo is a weighted sum of a few shapes: the direct sound, tails that die away at different rates, and a
little of all the other bands, since small speakers distort. The weights start far too high. So a speaker that
is not known yet makes the microphone deaf for a moment, and cannot trip it.

A weight is multiplied by how much louder the room was than predicted, averaged over the frames for which that
weight was responsible. This is the usual update for a non-negative fit with relative (Itakura-Saito) error.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tocsin_bridge.audio.listening.matching import SMOOTHING
from tocsin_bridge.audio.meter import BANDS, Powers

TAIL = 40
"""The frames for which a sound is still heard after it was played."""
AHEAD = 1
"""A sound may be heard this many frames early, since the place is known only to a frame."""
_DECAYS = (1.5, 4, 12)
"""In frames. They stand for rooms with about 0.4, 1.1 and 3.3 s of reverberation."""
EARLY_SHAPES = 3
"""These follow the sound closely enough to show its volume."""
_FIRST_WEIGHTS = 1e4 * np.array([0.4, 0.4, 0.17, 0.03, 1e-5])

MEMORY = 100
"""The frames of evidence after which a weight moves no more slowly."""
FEWEST_FRAMES = 5
"""Fewer may be only the edge of a sound, which is a frame early or late, so they count for little."""
ENOUGH_HEARD = 20
LARGEST_RATIO = 4
"""One loud frame, which may be a person, must not outweigh many others."""
LEAST_OF_NEIGHBOUR = 0.3
LEAST_SHARE = 1e-3
"""No shape's weight falls further under its band's largest, or it could never come back."""


@cache
def _spreading(count: int) -> NDArray[np.float64]:
    """Matrices that make each shape of `count` frames, from those frames with TAIL before and AHEAD after."""
    lags = np.arange(TAIL - SMOOTHING)
    shapes = [lags == 0, *(np.exp(-lags / decay) for decay in _DECAYS)]
    blur = np.convolve([0.25, 0.5, 0.25], np.ones(SMOOTHING) / SMOOTHING)
    matrices = np.zeros((len(shapes), count, TAIL + count + AHEAD))
    for matrix, shape in zip(matrices, shapes, strict=True):
        taps = np.convolve(shape / shape.sum(), blur)[::-1]
        for frame, row in enumerate(matrix):
            row[: TAIL + frame + AHEAD + 1][-len(taps) :] = taps
    return matrices


class Echo:
    def __init__(self) -> None:
        self._weights = _FIRST_WEIGHTS[:, None, None] * np.ones(BANDS)
        self._evidence = np.zeros((len(_FIRST_WEIGHTS), BANDS))

    @property
    def is_known(self) -> bool:
        return bool(self._evidence.max() > ENOUGH_HEARD)

    @property
    def caution(self) -> Powers:
        """A factor for each band's prediction, which is well over 1 until that band has been heard enough."""
        factors: Powers = 1 + np.square(ENOUGH_HEARD / (2 + self._evidence.sum(axis=0)))
        return factors

    def parts(self, played: Powers) -> Powers:
        """The predicted power of each shape. `played` has TAIL more frames before, and AHEAD after."""
        shapes = _spreading(len(played) - TAIL - AHEAD) @ played
        spill = np.broadcast_to(shapes[1].mean(axis=1, keepdims=True), shapes[:1].shape)
        parts: Powers = np.concatenate([shapes, spill]) * self._weights
        return parts

    def turn(self, gain: float) -> None:
        """Follow the volume knob."""
        self._weights *= gain

    def learn(self, shares: Powers, ratios: Powers) -> None:
        """`shares` is each shape's share of all that was predicted, and `ratios` is heard over predicted."""
        ratios = ratios.clip(max=LARGEST_RATIO)
        evidence, explained = shares.sum(axis=1), (shares * ratios).sum(axis=1)
        wanted = (explained + 1e-3) / (evidence + 1e-3)
        # A prediction that is far too high is no evidence, so the first steps are taken in full.
        self._evidence = np.minimum(MEMORY, self._evidence + evidence * (wanted > 1 / LARGEST_RATIO))
        rates = evidence / (np.maximum(self._evidence, evidence) + 0.2)
        rates *= np.minimum(1, evidence.sum(axis=0) / FEWEST_FRAMES) ** 2
        self._weights *= (wanted**rates)[:, None]
        np.maximum(self._weights[:-1], self._weights[:-1].max(axis=0) * LEAST_SHARE, out=self._weights[:-1])
        # A note that the room happens to swallow says little about the next note in its band.
        bands = self._weights[:-1].sum(axis=(0, 1))
        beside = np.maximum(np.append(bands[1:], 0), np.append(0, bands[:-1]))
        self._weights[:-1] *= np.maximum(1, beside * LEAST_OF_NEIGHBOUR / bands)
