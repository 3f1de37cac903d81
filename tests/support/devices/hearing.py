"""The measuring path run over an array, faster than real time."""

from dataclasses import dataclass, field

import numpy as np

from support.devices.sounds import RATE
from tocsin_bridge.audio.listener import Listener


@dataclass
class Heard:
    changes: list = field(default_factory=list)
    meters: list = field(default_factory=list)

    @property
    def levels(self):
        return [level for _, level in self.changes]

    @property
    def trips(self):
        """When the level left 0, in seconds."""
        return [
            time for (time, _), before in zip(self.changes, [0, *self.levels], strict=False) if not before
        ]

    def level_at(self, second):
        return next((level for time, level in reversed(self.changes) if time <= second), 0)


def hear(sound, *, rate=RATE, soft=None, loud=None):
    """As a live microphone would: with no `soft`, the first seconds are only learned from."""
    heard, now = Heard(), 0.0
    listener = Listener(
        rate, soft=soft, loud=loud, level=lambda n: heard.changes.append((now, n)), meter=heard.meters.append
    )
    count = len(sound) // listener.frames
    blocks = sound[: count * listener.frames].astype(np.float32).reshape(count, listener.frames, -1)
    for index, block in enumerate(blocks):
        now = (index + 1) * listener.frames / rate
        (listener.learn if index < listener.learning_blocks else listener.receive)(block)
    listener.flush()
    return heard
