"""All that a microphone made of a recording, for `tocsin listen`."""

from array import array
from typing import NamedTuple

import numpy as np

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.listening.listener import Listener
from tocsin_bridge.audio.meter import FRAME_RATE
from tocsin_bridge.audio.recording import moments


class Trip(NamedTuple):
    """A time for which the level was above 0, and its peaks."""

    seconds: float
    lasts_s: float
    level: int
    dbfs: float
    whole_dbfs: float
    over_soft: float
    through_soundtrack: bool


class Hearing:
    """Its arrays have a value for each frame."""

    def __init__(self, file: SoundFile, listener: Listener) -> None:
        self.has_soundtrack, self.has_soft = listener.soundtrack is not None, listener.soft is not None
        self.places: list[tuple[float, tuple[str, float] | None]] = []
        """When the place in the soundtrack was found or lost, with the track and the seconds into it."""
        self.learning_s = 0.0
        rows, knew = array("f"), False
        for moment in moments(file, listener):
            knows = listener.knows_soundtrack
            if listener.soundtrack and knows != knew:
                self.places.append((moment.seconds, listener.soundtrack.place if knows else None))
            if listener.is_learning:
                self.learning_s = moment.seconds
            rows.extend(
                (moment.level, moment.dbfs, moment.whole_dbfs, moment.over_soft, moment.loudness, knows)
            )
            knew = knows
        self.levels, self.dbfs, self.whole_dbfs, self.over_soft, self.loudness, self.known = (
            np.array(rows).reshape(-1, 6).T
        )
        self.seconds = len(self.levels) / FRAME_RATE
        self.known_share = float(self.known.sum()) / max(1, len(self.known))

    def changes(self) -> list[tuple[float, int]]:
        frames = np.flatnonzero(np.diff(self.levels, prepend=0)).tolist()
        return [((frame + 1) / FRAME_RATE, int(self.levels[frame])) for frame in frames]

    def trips(self) -> list[Trip]:
        edges = np.flatnonzero(np.diff(self.levels > 0, prepend=False, append=False)).reshape(-1, 2).tolist()
        return [
            Trip(
                seconds=(first + 1) / FRAME_RATE,
                lasts_s=(end - first) / FRAME_RATE,
                level=int(self.levels[first:end].max()),
                dbfs=float(self.dbfs[first:end].max()),
                whole_dbfs=float(self.whole_dbfs[first:end].max()),
                over_soft=float(self.over_soft[first:end].max()),
                through_soundtrack=bool(self.known[first]),
            )
            for first, end in edges
        ]
