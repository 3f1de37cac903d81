"""Hi-Link's LD2410: a radar that sees even a still person, and measures the distance."""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

from tocsin_bridge.serial.frames import FrameParser
from tocsin_bridge.serial.radar import FARTHEST_MM, Radar

# An engineering frame (type 1) starts as a basic one (type 2) does, and adds each gate's energy.
_FRAME = re.compile(rb"\xF4\xF3\xF2\xF1(.)\x00([\x01\x02]\xAA.{9,45}?\x55\x00)\xF8\xF7\xF6\xF5", re.DOTALL)
_LONGEST = 59
_FIELDS = struct.Struct("<2xBHBHB")
_MOVING, _STILL = 1, 2
_CALIBRATING = range(4, 7)


class Echo(NamedTuple):
    distance_mm: int
    energy: int
    """From 0 to 100."""


class Presence(NamedTuple):
    moving: Echo | None = None
    still: Echo | None = None
    calibrating: bool = False


def frames() -> FrameParser[Presence]:
    return FrameParser(_FRAME, _LONGEST, _decode)


def _decode(match: re.Match[bytes]) -> Presence | None:
    length, body = match[1][0], match[2]
    state, moving_cm, moving_energy, still_cm, still_energy = _FIELDS.unpack_from(body)
    if length != len(body) or state >= _CALIBRATING.stop:
        return None
    if state in _CALIBRATING:
        return Presence(calibrating=True)
    # The radar leaves a distance set for a target that has gone, so only the state is trusted.
    moving = Echo(10 * moving_cm, moving_energy) if state & _MOVING else None
    still = Echo(10 * still_cm, still_energy) if state & _STILL else None
    for echo in moving, still:
        if echo and (echo.distance_mm > FARTHEST_MM or echo.energy > 100):
            return None
    return Presence(moving, still)


@dataclass(eq=False, kw_only=True)
class LD2410(Radar[Presence]):
    """Level 1 for anyone in range, and 2 for movement whose energy reaches `loud`.

    With `still` false a person who keeps still is not reported, as with a motion sensor.
    """

    still: bool = True
    _new_parser = staticmethod(frames)

    def _handle_frame(self, frame: Presence) -> None:
        if frame.calibrating:
            self._reset()
            self.port.warming()
            return
        self.port.meter(frame.moving.energy if frame.moving else 0)
        targets = []
        if frame.moving:
            targets.append((self._level_of(frame.moving.energy), frame.moving.distance_mm))
        if frame.still and self.still:
            targets.append((1, frame.still.distance_mm))
        self._report_targets(targets)
        if not frame.moving and not frame.still:
            # The radar has already waited some seconds before it calls the room empty.
            self._track.clear()
