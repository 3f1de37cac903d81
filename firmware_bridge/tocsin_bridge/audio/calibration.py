"""Thresholds from three takes (short recordings): the empty room, someone sneaking and someone walking."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.meter import frames_in
from tocsin_bridge.audio.recording import listener_for, moments
from tocsin_bridge.audio.sound import METER_S
from tocsin_bridge.port import DeviceError

LEAST_GAP_DB = 3
"""Takes that are closer than this would swap places from one group of players to the next."""

DEEPEST_DB = 10
"""A threshold is never further under the sound that it is for, however silent the room."""


@dataclass(frozen=True)
class Take:
    """In dBFS: the loudest moment, and the peak that the louder quarter of the seconds reach."""

    loudest: float
    usual: float

    @classmethod
    def of(cls, meters: Sequence[float]) -> "Take":
        per_second = round(1 / METER_S)
        peaks = sorted(max(meters[start : start + per_second]) for start in range(0, len(meters), per_second))
        return cls(loudest=peaks[-1], usual=peaks[(len(peaks) - 1) * 3 // 4])

    @classmethod
    def from_file(cls, path: Path, soundtrack: Sequence[Path] = ()) -> "Take":
        """With a soundtrack, only the part counts in which its place is known."""
        file = SoundFile(path)
        listener = listener_for(file, 0, None, soundtrack)
        heard = [each.dbfs for each in moments(file, listener) if listener.knows_soundtrack or not soundtrack]
        count = frames_in(METER_S)
        if len(heard) < count and soundtrack:
            raise DeviceError(f"The soundtrack was not found in {path}. Record at least 20 s while it plays.")
        if len(heard) < count:
            raise DeviceError(f"{path} is too short to measure. Record about ten seconds.")
        return cls.of([round(max(heard[first : first + count]), 1) for first in range(0, len(heard), count)])


def threshold(quieter: Take, louder: Take) -> float | None:
    """A level that one take never reaches and the other often does, if there is one."""
    if louder.usual - quieter.loudest < LEAST_GAP_DB:
        return None
    return round(max((quieter.loudest + louder.usual) / 2, louder.usual - DEEPEST_DB), 1)
