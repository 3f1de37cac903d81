"""Following the volume knob. It raises every band alike, and a person leaves some of them as they were."""

import numpy as np

from tocsin_bridge.audio.listening.echo import EARLY_SHAPES
from tocsin_bridge.audio.meter import Powers, power_of

AUDIBLE = 3
"""A source shows its volume in the bands where it is this many times the rest,"""
DEPTH = power_of(-30)
"""and no further than this under its strongest band."""
FEWEST_BANDS = 4
LARGEST_TURN = power_of(12)
"""The most that the volume may be turned up at once."""


def turned_up(expected: Powers, noise: Powers, heard: Powers) -> Powers:
    """The prediction for each frame, raised as far as the knob may just have been."""
    audible = expected > AUDIBLE * noise
    ratios = np.sort(np.where(audible, heard / (expected + noise), np.inf))
    turn = ratios[np.arange(len(ratios)), audible.sum(axis=1) // 4]
    turned: Powers = expected * np.where(turn < np.inf, turn, 1).clip(1, LARGEST_TURN)[:, None]
    return turned


def turn_of(parts: Powers, predicted: Powers, heard: Powers) -> float:
    """How far the source of these `parts` has been turned, if nearly all its bands agree that it has."""
    early = parts[:EARLY_SHAPES].sum(axis=0)
    is_audible = np.maximum(early, heard) > AUDIBLE * (predicted - early)
    ratios = np.sort((heard / predicted)[is_audible & (early > parts.sum(axis=0).max() * DEPTH)])
    if len(ratios) < FEWEST_BANDS * len(heard):
        return 1
    low, middle, high = ratios[[len(ratios) // 6, len(ratios) // 2, -len(ratios) // 6]]
    return float(middle) if low > 1 or high < 1 else 1
