"""Judging whether a frame is over what was predicted, by more than the prediction is usually wrong.

A room makes some notes louder than others. So the prediction errs most in a band that holds one note, and
most of all as the note begins. An allowance is made for both. What remains of each band's error is counted
in its own usual size, its spread.
"""

import numpy as np
from numpy.typing import NDArray

from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, Powers

LEAST_SPREAD_DB = 1.9
FIRST_SPREAD_DB = 3.5
LARGEST_ERROR_DB = 8
"""A larger one may be a person, and must not make the spread grow faster."""
MEMORY = 20 * FRAME_RATE
CARRIED = 0.3
"""A note that is too loud stays so. This share of a band's latest error is expected to go on."""

UPWARDS = 1.25
"""About half of the errors are upwards."""

NOTE_SHARE, LARGEST_NOTE_DB = 0.3, 15
RISE_SHARE, LARGEST_RISE_DB = 0.135, 10
"""The allowance is these shares of how far a band differs from its neighbours, and has just risen."""

UNUSUAL = 1.67
MOST_FROM_A_BAND = 2.4
ENOUGH = 1.35
"""A frame is over if its bands' errors, in spreads beyond UNUSUAL, add up to this."""

PEOPLE_WEIGHT = 0.15
"""How much is learned from a frame that is over. It is most likely a person."""


def weights(over: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.where(over, PEOPLE_WEIGHT, 1)


def allowances(earlier: Powers, predicted: Powers) -> Powers:
    """In decibels. `earlier` is the prediction for as many frames, a fifth of a second before."""
    levels = 10 * np.log10(predicted)
    wide = np.hstack([levels[:, :1]] * 2 + [levels] + [levels[:, -1:]] * 2)
    beside = [wide[:, first : first + BANDS] for first in range(5)]
    note = np.maximum(levels - np.minimum.reduce(beside), np.maximum(beside[1], beside[3]) - levels)
    rise = levels - 10 * np.log10(earlier)
    allowed: Powers = NOTE_SHARE * note.clip(0, LARGEST_NOTE_DB) + RISE_SHARE * rise.clip(0, LARGEST_RISE_DB)
    return allowed


class Misfit:
    def __init__(self) -> None:
        self._variance = np.full(BANDS, FIRST_SPREAD_DB**2)
        self._frames = FRAME_RATE
        self._limits = self._spreads = np.zeros(BANDS)
        self.learn(np.zeros((1, BANDS)), np.ones(1, bool))

    def is_over(self, errors: Powers) -> NDArray[np.bool_]:
        """`errors` are in decibels."""
        beyond = ((errors - self._limits) / self._spreads).clip(0, MOST_FROM_A_BAND)
        over: NDArray[np.bool_] = beyond.sum(axis=1) > ENOUGH
        return over

    def learn(self, errors: Powers, over: NDArray[np.bool_]) -> None:
        """Only errors upwards count, since only they can be taken for a person."""
        upwards = errors.clip(0, LARGEST_ERROR_DB)
        self._frames = min(MEMORY, self._frames + len(errors))
        self._variance += weights(over) @ (UPWARDS * np.square(upwards) - self._variance) / self._frames
        self._spreads = np.sqrt(self._variance + LEAST_SPREAD_DB**2)
        self._limits = UNUSUAL * self._spreads + CARRIED * upwards.mean(axis=0)
