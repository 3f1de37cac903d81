"""Hi-Link's LD2450: a radar that tracks where up to three people are."""

import math
import re
import struct
from dataclasses import dataclass

from tocsin_bridge.serial.frames import FrameParser
from tocsin_bridge.serial.radar import FARTHEST_MM, Radar

_FRAME = re.compile(rb"\xAA\xFF\x03\x00(.{24})\x55\xCC", re.DOTALL)
_LONGEST = 30
_TARGET = struct.Struct("<HHH2x")


@dataclass(frozen=True, slots=True)
class Target:
    x_mm: int
    y_mm: int
    speed_cm_s: int
    """It is measured along the line to the radar."""

    @property
    def distance_mm(self) -> int:
        return math.isqrt(self.x_mm**2 + self.y_mm**2)


def frames() -> FrameParser[list[Target]]:
    return FrameParser(_FRAME, _LONGEST, _decode)


def _decode(match: re.Match[bytes]) -> list[Target] | None:
    slots = [Target(*map(_signed, words)) for words in _TARGET.iter_unpack(match[1])]
    targets = [target for target in slots if target.x_mm or target.y_mm]
    return targets if all(target.distance_mm <= FARTHEST_MM for target in targets) else None


def _signed(word: int) -> int:
    """This is not two's complement: a set top bit means positive."""
    return word - 0x8000 if word & 0x8000 else -word


class LD2450(Radar[list[Target]]):
    """Level 1 for anyone in range, and 2 for someone whose speed in cm/s reaches `loud`."""

    _new_parser = staticmethod(frames)

    def _handle_frame(self, frame: list[Target]) -> None:
        self._report_targets([(self._level_of(abs(each.speed_cm_s)), each.distance_mm) for each in frame])
        self.port.targets([(target.x_mm, target.y_mm) for target in frame])
        self.port.meter(max((abs(target.speed_cm_s) for target in frame), default=0))
