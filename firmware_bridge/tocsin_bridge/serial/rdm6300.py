"""The RDM6300: a reader of 125 kHz badges and tags."""

import asyncio
import functools
import operator
import re

from tocsin_bridge.port import Port
from tocsin_bridge.serial.frames import FrameParser
from tocsin_bridge.serial.line import SerialLine

BAUD = 9600
GONE_S = 1.0
"""The reader repeats a tag every 65 ms while it is near. After this long it has been taken away."""

_FRAME = re.compile(rb"\x02([0-9A-Fa-f]{12})\x03")
_LONGEST = 14


def frames() -> FrameParser[str]:
    """Tags, as ten hex digits in upper case."""
    return FrameParser(_FRAME, _LONGEST, _decode)


def _decode(match: re.Match[bytes]) -> str | None:
    digits = match[1].decode().upper()
    # The last byte is the XOR of the other five.
    return digits[:10] if functools.reduce(operator.xor, bytes.fromhex(digits)) == 0 else None


class RDM6300:
    """Reports a tag once each time that it is held to the reader.

    The reader sends nothing between tags, so silence is not a fault.
    """

    def __init__(self, port: Port, *, path: str, baud: int = BAUD) -> None:
        self._port = port
        self._parser = frames()
        self._tag = ""
        self._seen_at = 0.0
        self._line = SerialLine(path, baud, self)

    def start(self) -> None:
        self._port.warming()
        self._line.start()

    def close(self) -> None:
        self._line.close()

    def opened(self) -> None:
        self._port.ok()

    def receive(self, data: bytes) -> bool:
        tags = self._parser.feed(data)
        now = asyncio.get_event_loop().time()
        for tag in tags:
            if tag != self._tag or now - self._seen_at > GONE_S:
                self._port.badge(tag)
            self._tag, self._seen_at = tag, now
        return bool(tags)

    def lost(self, reason: str) -> None:
        self._port.fault(reason)
