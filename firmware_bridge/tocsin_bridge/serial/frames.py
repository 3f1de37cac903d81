"""Finding a device's frames in a stream of bytes that may be split anywhere, and may hold noise."""

import re
from collections.abc import Callable
from typing import Generic, TypeVar

Frame = TypeVar("Frame")


class Frames(Generic[Frame]):
    """`pattern` finds a candidate of at most `longest` bytes, and `decode` gives None for a bad one."""

    def __init__(
        self, pattern: re.Pattern[bytes], longest: int, decode: Callable[[re.Match[bytes]], Frame | None]
    ) -> None:
        self._pattern = pattern
        self._longest = longest
        self._decode = decode
        self.unread = b""

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that `data` completes. Less than one frame's worth of bytes is kept."""
        stream = self.unread + data
        frames = []
        position = 0
        while match := self._pattern.search(stream, position):
            frame = self._decode(match)
            if frame is None:
                # A frame that was cut short may have swallowed the start of a good one.
                position = match.start() + 1
            else:
                frames.append(frame)
                position = match.end()
        self.unread = stream[max(position, len(stream) - self._longest + 1) :]
        return frames
