"""What happened to the machine while the daemon was away: a reboot, a long stop, or neither."""

import sys
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tocsin.service.runtime.wall_time import wall_time

LONG_STOP_MS = 120_000


def boot_id() -> str | None:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return None


def uptime_ms() -> int:
    """On Linux it counts the time for which a laptop was suspended, too."""
    if sys.platform == "linux":
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1_000_000
    return time.monotonic_ns() // 1_000_000


class LastSeen(NamedTuple):
    """The latest moment at which the journal shows the daemon running."""

    boot: str | None
    time: str
    uptime_ms: int | None

    def was_before_a_reboot(self) -> bool:
        return self.boot is None or self.boot != boot_id()

    def was_long_ago(self) -> bool:
        """By either clock, and in either direction: when in doubt, the game is paused."""
        try:
            away = datetime.fromisoformat(wall_time()) - datetime.fromisoformat(self.time)
        except (ValueError, TypeError):
            return True
        by_uptime = 0 if self.uptime_ms is None else uptime_ms() - self.uptime_ms
        return max(abs(away.total_seconds()) * 1000, abs(by_uptime)) > LONG_STOP_MS
