"""The lines that the host and the bridge's sketch exchange. docs/bridge-protocol.md describes them."""

import re
from binascii import crc_hqx
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from tocsin_bridge.serial.frames import FrameParser

VERSION = 1
BAUD = 115_200
EDGES_WRAP = 1 << 16

_LINE = re.compile(rb"\$([A-Z](?: [0-9]{1,10}){1,4})\*([0-9A-F]{4})")
_LONGEST = 51


class Mode(StrEnum):
    INPUT = "input"
    PULLUP = "pullup"
    ANALOG = "analog"
    OUTPUT = "output"
    DIMMER = "dimmer"


@dataclass(frozen=True, slots=True)
class Heartbeat:
    version: int
    slots: int = 0
    hears_host: bool = False


@dataclass(frozen=True, slots=True)
class Digital:
    slot: int
    high: bool
    edges: int
    last_edge_ms: int


@dataclass(frozen=True, slots=True)
class Analog:
    slot: int
    lowest: int
    highest: int


@dataclass(frozen=True, slots=True)
class Refused:
    slot: int


Report = Heartbeat | Digital | Analog | Refused


def frames() -> FrameParser[Report]:
    return FrameParser(_LINE, _LONGEST, _decode)


def _decode(match: re.Match[bytes]) -> Report | None:
    if _checksum(match[1]) != match[2]:
        return None
    kind, *words = match[1].split()
    match kind, [int(word) for word in words]:
        case b"D", [slot, high, edges, last_edge_ms]:
            return Digital(slot, bool(high), edges, last_edge_ms)
        case b"A", [slot, lowest, highest]:
            return Analog(slot, lowest, highest)
        case b"H", [version, *_] if version != VERSION:
            return Heartbeat(version)
        case b"H", [version, slots, hears_host]:
            return Heartbeat(version, slots, bool(hears_host))
        case b"E", [slot]:
            return Refused(slot)
    return None


def line(text: str) -> bytes:
    body = text.encode()
    return b"$%b*%b\n" % (body, _checksum(body))


def clear() -> bytes:
    return line("C")


def set_up(slot: int, mode: Mode, pin: int, inverted: bool) -> bytes:
    return line(f"S {slot} {mode} {pin} {inverted:d}")


def outputs(duties: Iterable[int]) -> bytes:
    return line(f"O {bytes(duties).hex().upper()}".rstrip())


def _checksum(body: bytes) -> bytes:
    return b"%04X" % crc_hqx(body, 0xFFFF)
