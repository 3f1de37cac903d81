"""The service's one clock. Everything that waits or stamps asks it, so a test can replace it with `use`."""

import sys
import time
from datetime import UTC, datetime

from tocsin.engine.events import iso_time


class Clock:
    def monotonic_ns(self) -> int:
        """For every duration, because a Pi's time of day jumps when it finds the network."""
        return time.monotonic_ns()

    def uptime_ns(self) -> int:
        """The same, but it goes on while the machine is suspended."""
        if sys.platform == "linux":
            return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        if sys.platform == "darwin":
            return time.clock_gettime_ns(time.CLOCK_MONOTONIC)
        return time.monotonic_ns()

    def time_of_day(self) -> datetime:
        return datetime.now(UTC)


_clock = Clock()


def use(clock: Clock) -> None:
    global _clock  # noqa: PLW0603
    _clock = clock


def now_ms() -> int:
    return _clock.monotonic_ns() // 1_000_000


def now_s() -> float:
    return _clock.monotonic_ns() / 1e9


def uptime_ms() -> int:
    return _clock.uptime_ns() // 1_000_000


def wall_time() -> str:
    """The time of day as events carry it. It is only a label, because a Pi has no clock battery."""
    return iso_time(_clock.time_of_day())
