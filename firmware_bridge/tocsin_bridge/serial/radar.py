"""What the two radars share: their line, their health, and a steady reading from a restless one."""

from abc import ABC, abstractmethod
from typing import Generic

from tocsin_bridge.port import Port
from tocsin_bridge.serial.frames import Frame, Frames
from tocsin_bridge.serial.line import SerialLine
from tocsin_bridge.timers import WarmUp

BAUD = 256_000
SILENCE_S = 2.0
FARTHEST_MM = 20_000
"""The frames have no checksum, so one that claims more than this is taken for noise."""

STEP_MM = 250
"""Distances are rounded down to this. It divides a metre, so rounding moves no range penalty."""
SLACK_MM = 125
"""How far a target must stray out of its step before the distance changes."""
PATIENCE = 10
"""Frames, which is about a second, that a quieter or farther reading must last."""


class Track:
    """Passes on a louder or nearer reading at once, and a quieter or farther one when it has lasted.

    A radar's distance wanders from frame to frame, and each change would be journalled and published.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._level = 0
        self._distance_mm = 0
        self._milder_frames = 0

    def see(self, level: int, distance_mm: int) -> None:
        if level > self._level or (level == self._level and distance_mm < self._distance_mm - SLACK_MM):
            self._report(level, distance_mm)
        elif level == self._level and distance_mm < self._distance_mm + STEP_MM + SLACK_MM:
            self._milder_frames = 0
        else:
            self._milder_frames += 1
            if self._milder_frames == PATIENCE:
                self._report(level, distance_mm)

    def clear(self) -> None:
        self._report(0, 0)

    def _report(self, level: int, distance_mm: int) -> None:
        self._milder_frames = 0
        self._level = level
        self._distance_mm = distance_mm - distance_mm % STEP_MM
        self._port.level(level, self._distance_mm if level else None)


class Radar(ABC, Generic[Frame]):
    """A radar on a serial line. It is warming until it is heard."""

    def __init__(
        self,
        port: Port,
        frames: Frames[Frame],
        *,
        path: str,
        baud: int,
        range_mm: int | None,
        warm_up_ms: int,
    ) -> None:
        self._port = port
        self._frames = frames
        self._range_mm = FARTHEST_MM if range_mm is None else range_mm
        self._track = Track(port)
        self._warm_up = WarmUp(port, warm_up_ms)
        self._trusted = False
        advice = (
            f"check that the radar has 5 V, that its TX goes to RX, that it is an {type(self).__name__}, "
            f"and that it is set to {baud} baud"
        )
        self._line = SerialLine(path, baud, self, silence_s=SILENCE_S, advice=advice)

    def start(self) -> None:
        self._port.warming()
        self._line.start()

    def close(self) -> None:
        self._line.close()
        self._warm_up.cancel()

    def opened(self) -> None:
        self._frames.unread = b""

    def hear(self, data: bytes) -> bool:
        frames = self._frames.feed(data)
        for frame in frames:
            self._take(frame)
        return bool(frames)

    def say(self) -> bytes:
        return b""

    def lost(self, reason: str) -> None:
        self._distrust()
        self._port.fault(reason)

    @abstractmethod
    def _take(self, frame: Frame) -> None: ...

    def _see(self, targets: list[tuple[int, int]]) -> None:
        """Report the loudest, then nearest, of some (level, distance) that is in range."""
        if not self._trusted:
            self._trusted = True
            self._warm_up.begin()
        best_level = nearest_mm = 0
        for level, distance_mm in targets:
            if distance_mm <= self._range_mm and (level, -distance_mm) > (best_level, -nearest_mm):
                best_level, nearest_mm = level, distance_mm
        self._track.see(best_level, nearest_mm)

    def _distrust(self) -> None:
        self._trusted = False
        self._warm_up.cancel()
        self._track.clear()
        self._port.targets([])
