"""What the two radars share: their serial line, their health, and the smoothing of their readings."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Generic

from tocsin_bridge.port import Port
from tocsin_bridge.serial.frames import Frame, FrameParser
from tocsin_bridge.serial.line import SerialLine
from tocsin_bridge.timers import WarmUp

BAUD = 256_000
SILENCE_S = 2.0
FARTHEST_MM = 20_000
"""The frames have no checksum, so one that claims more than this is taken for noise."""

STEP_MM = 250
"""Distances are rounded down to this. It divides a metre, so rounding changes no range penalty."""
HYSTERESIS_MM = 125
"""How far a target must move out of its step before the distance changes."""
HOLD_FRAMES = 10
"""A quieter or farther reading must last this many frames, which is about a second."""


class Track:
    """Passes on a louder or nearer reading at once, and a quieter or farther one when it has lasted.

    A radar's distance wanders from frame to frame, and each change would be journalled and published.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._level = 0
        self._distance_mm = 0
        self._weaker_frames = 0

    def update(self, level: int, distance_mm: int) -> None:
        if level > self._level or (level == self._level and distance_mm < self._distance_mm - HYSTERESIS_MM):
            self._report(level, distance_mm)
        elif level == self._level and distance_mm < self._distance_mm + STEP_MM + HYSTERESIS_MM:
            self._weaker_frames = 0
        else:
            self._weaker_frames += 1
            if self._weaker_frames == HOLD_FRAMES:
                self._report(level, distance_mm)

    def clear(self) -> None:
        self._report(0, 0)

    def _report(self, level: int, distance_mm: int) -> None:
        self._weaker_frames = 0
        self._level = level
        self._distance_mm = distance_mm - distance_mm % STEP_MM
        self._port.level(level, self._distance_mm if level else None)


@dataclass(eq=False)
class Radar(ABC, Generic[Frame]):
    """A radar on a serial line. It is warming until its first frame arrives."""

    port: Port
    _: KW_ONLY
    path: str
    baud: int = BAUD
    loud: int | None = None
    range_mm: int | None = None
    warm_up_ms: int = 0

    def __post_init__(self) -> None:
        self._parser = self._new_parser()
        self._range_mm = FARTHEST_MM if self.range_mm is None else self.range_mm
        self._track = Track(self.port)
        self._warm_up = WarmUp(self.port, self.warm_up_ms)
        self._receiving = False
        advice = (
            f"check that the radar has 5 V, that its TX goes to RX, that it is an {type(self).__name__}, "
            f"and that it is set to {self.baud} baud"
        )
        self._line = SerialLine(self.path, self.baud, self, silence_s=SILENCE_S, advice=advice)

    def start(self) -> None:
        self.port.warming()
        self._line.start()

    def close(self) -> None:
        self._line.close()
        self._warm_up.cancel()

    def opened(self) -> None:
        self._parser.unread = b""

    def receive(self, data: bytes) -> bool:
        frames = self._parser.feed(data)
        for frame in frames:
            self._handle_frame(frame)
        return bool(frames)

    def lost(self, reason: str) -> None:
        self._reset()
        self.port.fault(reason)

    @staticmethod
    @abstractmethod
    def _new_parser() -> FrameParser[Frame]: ...

    @abstractmethod
    def _handle_frame(self, frame: Frame) -> None: ...

    def _level_of(self, strength: int) -> int:
        return 2 if self.loud is not None and strength >= self.loud else 1

    def _report_targets(self, targets: list[tuple[int, int]]) -> None:
        """Of the (level, distance) pairs in range, report the loudest, and of those the nearest."""
        if not self._receiving:
            self._receiving = True
            self._warm_up.begin()
        in_range = [(level, distance_mm) for level, distance_mm in targets if distance_mm <= self._range_mm]
        self._track.update(*min(in_range, key=lambda target: (-target[0], target[1]), default=(0, 0)))

    def _reset(self) -> None:
        self._receiving = False
        self._warm_up.cancel()
        self._track.clear()
        self.port.targets([])
