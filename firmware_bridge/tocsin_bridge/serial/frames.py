"""Finding a device's frames in a stream of bytes that may be split anywhere, and may hold noise."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Frame = TypeVar("Frame")


@dataclass
class FrameParser(Generic[Frame]):
    """`pattern` finds a candidate of at most `longest` bytes, and `decode` gives None for a bad one."""

    pattern: re.Pattern[bytes]
    longest: int
    decode: Callable[[re.Match[bytes]], Frame | None]
    unread: bytes = b""

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that `data` completes. Less than one frame's worth of bytes is kept."""
        stream = self.unread + data
        frames = []
        position = 0
        while match := self.pattern.search(stream, position):
            frame = self.decode(match)
            if frame is None:
                # A frame that was cut short may contain the start of a good one.
                position = match.start() + 1
            else:
                frames.append(frame)
                position = match.end()
        self.unread = stream[max(position, len(stream) - self.longest + 1) :]
        return frames
