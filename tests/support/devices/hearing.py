"""The measuring path run over an array, faster than real time."""

from dataclasses import dataclass, field

import numpy as np

from support.devices.ports import RecordingPort
from support.devices.sounds import RATE
from tocsin_bridge.audio.listening.listener import Listener
from tocsin_bridge.audio.listening.tracks import load_track
from tocsin_bridge.audio.reports import Reporter


@dataclass
class Heard:
    port: RecordingPort = field(default_factory=RecordingPort)
    changes: list = field(default_factory=list)
    known: list = field(default_factory=list)
    """The times at which it knew its place in the soundtrack."""

    @property
    def meters(self):
        return self.port.meters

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


def hear(sound, *, rate=RATE, soft=None, loud=None, soundtrack=(), own=(), switches=(), piece=None):
    """As a live microphone would. A switch is a time, the number of an `own` sound, and on or off."""
    listener = Listener(
        rate,
        soft=soft,
        loud=loud,
        soundtrack=[load_track(path) for path in soundtrack],
        own_sounds={number: (each, load_track(each.path)) for number, each in enumerate(own)},
    )
    heard, level = Heard(), 0
    reporter = Reporter(listener, heard.port)
    samples = sound.astype(np.float32).reshape(len(sound), -1)
    switching = {round(second * rate): switch for second, *switch in switches}
    cuts = sorted({*range(0, len(samples), piece or rate), *switching})
    for first, end in zip(cuts, [*cuts[1:], None], strict=True):
        if first in switching:
            listener.switch(*switching[first])
        for moment in listener.receive(samples[first:end]):
            reporter.add(moment)
            if moment.level != level:
                level = moment.level
                heard.changes.append((moment.seconds, level))
            if listener.knows_soundtrack:
                heard.known.append(moment.seconds)
    return heard
