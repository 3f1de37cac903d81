"""Judging whether a frame is over what was predicted, by more than the prediction is usually wrong.

A room makes some notes louder than others. So the prediction errs most in a band that holds one note, and
most of all as the note changes. An allowance is made for both. What remains of each band's error is counted
in its own usual size, its spread.
"""

import numpy as np
from numpy.typing import NDArray

from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, Powers

LEAST_SPREAD_DB = 2.5
FIRST_SPREAD_DB = 3.7
LARGEST_ERROR_DB = 8
"""A larger one may be a person, and must not make the spread grow faster."""
MEMORY = 20 * FRAME_RATE
CARRIED = 0.5
"""A note that is too loud stays so. This share of a band's latest error is expected to go on."""

UPWARDS = 2.3
"""From the mean square of the upward errors to a spread. It is fitted, as are the constants below."""

OVER_LOWEST, OVER_MEAN, CHANGING = 0.39, 0.16, 0.25
"""The allowance is these shares of how far a band is over the lowest and the mean of its neighbours, and of
how far it differs from its own recent level."""
LOW_BANDS_DB = 1.6 * np.exp(-np.arange(BANDS) / 4)
"""The lowest bands always stand over the ones below them, which are filtered, so they get this much less."""

UNUSUAL = 0.74
MOST_FROM_A_BAND = 3.3
ENOUGH = 3.3
"""A frame is over if its bands' errors, in spreads beyond UNUSUAL, add up to this."""

PEOPLE_WEIGHT = 0.15
"""How much is learned from a frame that is over. It is most likely a person."""


def weights(over: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.where(over, PEOPLE_WEIGHT, 1)


def allowances(predicted: Powers, recent: int) -> Powers:
    """In decibels, for all but the first `recent` frames."""
    with_earlier = 10 * np.log10(predicted)
    levels, sums = with_earlier[recent:], with_earlier.cumsum(axis=0) - with_earlier
    wide = levels.take(np.arange(-2, BANDS + 2), axis=1, mode="clip")
    beside = np.array([wide[:, first : first + BANDS] for first in (0, 1, 3, 4)])
    allowed: Powers = (
        OVER_LOWEST * (levels - beside.min(axis=0)).clip(0, 15)
        + OVER_MEAN * (levels - beside.mean(axis=0)).clip(0, 10)
        + CHANGING * abs(levels - (sums[recent:] - sums[:-recent]) / recent).clip(0, 10)
    )
    return allowed - LOW_BANDS_DB


class Misfit:
    def __init__(self) -> None:
        self._variance = np.full(BANDS, FIRST_SPREAD_DB**2)
        self._frames = FRAME_RATE
        self._limits = self._spreads = np.zeros(BANDS)
        self.learn(np.zeros((1, BANDS)), np.ones(1, bool))  # this sets them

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
