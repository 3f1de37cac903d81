"""Measuring one frame costs nearly as much as measuring five, so live sound is gathered while it is even.

The levels are the same either way. A sound that begins without a jump in loudness is only reported later.
"""

import numpy as np

from tocsin_bridge.audio.meter import Samples

MOST_BLOCKS = 10
JUMP = 1.7
"""A block with this much more energy than the last few may be the start of a sound."""
ALERT_BLOCKS = 8
"""So many blocks are then passed on at once, which is enough for a verdict."""


class Gatherer:
    def __init__(self) -> None:
        self._blocks: list[Samples] = []
        self._usual = 0.0
        self._alert_blocks = 0

    def add(self, block: Samples) -> bool:
        """Returns whether it is time to `take` the blocks."""
        change = block[1:] - block[:-1]  # this removes any DC offset, and most of a soundtrack's bass
        energy = float(np.vdot(change, change))
        self._alert_blocks = ALERT_BLOCKS if energy > JUMP * self._usual else self._alert_blocks - 1
        self._usual = max(energy, self._usual + (energy - self._usual) / 8)
        self._blocks.append(block)
        return self._alert_blocks > 0 or len(self._blocks) >= MOST_BLOCKS

    def take(self) -> list[Samples]:
        blocks, self._blocks = self._blocks, []
        return blocks
