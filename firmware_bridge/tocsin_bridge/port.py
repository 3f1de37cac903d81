"""What every driver has in common: the port that it reports to, and its life cycle.

A driver finds its thread's asyncio loop when it is built. It is started and closed on that thread while
the loop is not running. In between it works in the loop's callbacks, which must never block.
"""

from collections.abc import Sequence
from typing import Protocol


class DeviceError(Exception):
    """A device cannot be used at all. The message says what to do about it."""


class Port(Protocol):
    """Where a driver reports on one input.

    Any thread may call any method; none blocks or raises. A port passes on only changes, so a
    driver may repeat itself. An input starts healthy and still.
    """

    def level(self, level: int, distance_mm: int | None = None, age_ms: int = 0) -> None:
        """The input is still (0), soft (1) or loud (2), at a distance if the device measures one.

        `age_ms` is how long ago it became so, if the driver knows.
        """

    def badge(self, tag: str) -> None:
        """A tag was held to a reader."""

    def ok(self) -> None:
        """The input's readings can be trusted."""

    def warming(self) -> None:
        """The input works, but its readings mean nothing yet."""

    def fault(self, reason: str) -> None:
        """The input does not work. Its level counts as 0 until the driver reports another."""

    def meter(self, value: float) -> None:
        """The latest raw measure, such as dBFS. For display only: the game never sees it."""

    def loudness(self, percent: int) -> None:
        """How loud the room is, from 0 to 100: level 1 starts at 50, and level 2 at 100. For display only.

        It rests at 0 in an empty room. A fault clears it.
        """

    def note(self, text: str | None) -> None:
        """One line for the game master, when the input works less well than it could. For display only.

        None clears it, and so does a fault.
        """

    def targets(self, positions_mm: Sequence[tuple[int, int]]) -> None:
        """Where a tracking radar sees people, x across and y ahead of it. For display only."""


class Driver(Protocol):
    """Building one touches no hardware."""

    def start(self) -> None:
        """Claim the hardware, and report an input's level. Raises DeviceError if retrying cannot help."""

    def close(self) -> None:
        """Release the hardware and end any thread. Safe to call twice, or without `start`."""
