"""What happened to the machine while the daemon was away: a reboot, a long stop, or neither."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tocsin.service.runtime.clock import uptime_ms, wall_time

LONG_STOP_MS = 120_000


def boot_id() -> str | None:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return None


class LastSeen(NamedTuple):
    """The latest moment at which the journal shows the daemon running."""

    boot: str | None
    time: str
    uptime_ms: int | None

    def was_before_a_reboot(self) -> bool:
        return self.boot is None or self.boot != boot_id()

    def was_long_ago(self) -> bool:
        """Either clock may say so, even by going backwards: when in doubt, the game is paused."""
        try:
            away = datetime.fromisoformat(wall_time()) - datetime.fromisoformat(self.time)
        except (ValueError, TypeError):
            return True
        by_uptime = 0 if self.uptime_ms is None else uptime_ms() - self.uptime_ms
        return max(abs(away.total_seconds()) * 1000, abs(by_uptime)) > LONG_STOP_MS
