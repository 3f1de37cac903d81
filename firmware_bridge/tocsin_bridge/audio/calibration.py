"""Thresholds from three takes (short recordings): the empty room, someone sneaking and someone walking."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.listener import METER_S, Listener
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
    def from_file(cls, path: Path) -> "Take":
        file = SoundFile(path)
        meters: list[float] = []
        listener = Listener(file.rate, soft=0, loud=0, level=lambda _: None, meter=meters.append)
        for block in file.blocks(listener.frames):
            listener.receive(block)
        listener.flush()
        if not meters:
            raise DeviceError(f"{path} is too short to measure. Record about ten seconds.")
        return cls.of(meters)


def threshold(quieter: Take, louder: Take) -> float | None:
    """A level that one take never reaches and the other often does, if there is one."""
    if louder.usual - quieter.loudest < LEAST_GAP_DB:
        return None
    return round(max((quieter.loudest + louder.usual) / 2, louder.usual - DEEPEST_DB), 1)
