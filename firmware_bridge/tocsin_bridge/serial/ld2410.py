"""Hi-Link's LD2410: a radar that sees even a still person, and tells how far away."""

import re
import struct
from typing import NamedTuple

from tocsin_bridge.port import Port
from tocsin_bridge.serial.frames import Frames
from tocsin_bridge.serial.radar import BAUD, FARTHEST_MM, Radar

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


def frames() -> Frames[Presence]:
    return Frames(_FRAME, _LONGEST, _decode)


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


class LD2410(Radar[Presence]):
    """Level 1 for anyone in range, and 2 for movement whose energy reaches `loud`.

    With `still` false a person who keeps still is not reported, as befits a motion sensor.
    """

    def __init__(
        self,
        port: Port,
        *,
        path: str,
        baud: int = BAUD,
        still: bool = True,
        loud: int | None = None,
        range_mm: int | None = None,
        warm_up_ms: int = 0,
    ) -> None:
        super().__init__(port, frames(), path=path, baud=baud, range_mm=range_mm, warm_up_ms=warm_up_ms)
        self._still = still
        self._loud = loud

    def _take(self, frame: Presence) -> None:
        if frame.calibrating:
            self._distrust()
            self._port.warming()
            return
        self._port.meter(frame.moving.energy if frame.moving else 0)
        targets = []
        if frame.moving:
            loud = self._loud is not None and frame.moving.energy >= self._loud
            targets.append((2 if loud else 1, frame.moving.distance_mm))
        if frame.still and self._still:
            targets.append((1, frame.still.distance_mm))
        self._see(targets)
        if not frame.moving and not frame.still:
            # The radar has already waited some seconds before it calls the room empty.
            self._track.clear()
