"""Recognising a stretch of sound by how its bands rise and fall.

A loudspeaker, a room and the volume knob make each band louder or softer, but hardly change the moments at
which it rises and falls. So two stretches of sound are compared by those changes alone.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tocsin_bridge.audio.meter import SILENCE, Powers

Changes = NDArray[np.float32]
"""Like Powers, in decibels."""

SMOOTHING = 3
"""Power is averaged over this many frames, as a raindrop peaks like a clap but has far less energy."""

LARGEST_CHANGE_DB = 3
"""A room's echo makes a sound die away slowly, so the size of a large change means little."""

BEAT_SHARE = 0.75


def smoothed(powers: Powers, frames: int = SMOOTHING) -> Powers:
    """The mean of each run of frames. The result is shorter by `frames - 1`."""
    count = len(powers) - frames + 1
    return sum((powers[first : first + count] for first in range(1, frames)), powers[:count]) / frames


def limited(differences: NDArray[np.floating]) -> Changes:
    result: Changes = differences.clip(-LARGEST_CHANGE_DB, LARGEST_CHANGE_DB).astype(np.float32, copy=False)
    return result


def changes(powers: Powers, apart: int = SMOOTHING) -> Changes:
    """How each band differs from `apart` frames before. The result is shorter by `apart`."""
    levels = 10 * np.log10(powers + SILENCE, dtype=np.float32)
    return limited(levels[apart:] - levels[:-apart])


def without_beat(whole: Changes) -> Changes:
    """Most of what all bands have in common is left out. That is the beat, which many tracks share."""
    result: Changes = whole - BEAT_SHARE * whole.mean(axis=-1, keepdims=True)
    return result


def likeness(part: Changes, whole: Changes) -> NDArray[np.float32]:
    """How like `part` each stretch of `whole` is: 1 if they are the same, and about 0 by chance."""
    stretches = sliding_window_view(whole.ravel(), part.size)[:: part.shape[1]]
    sizes = np.convolve(np.square(whole).sum(axis=1), np.ones(len(part), np.float32), "valid")
    products = np.einsum("ij,j->i", stretches, part.ravel())
    result: NDArray[np.float32] = products / np.sqrt(sizes * np.square(part).sum() + 1e-6)
    return result
