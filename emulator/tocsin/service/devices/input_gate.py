"""Keeping an input's old readings out of the game, on the referee and on a node."""

import logging
from collections.abc import Callable

from tocsin.engine.messages import Health, HealthReport, Reading
from tocsin.service.devices.ports import Badge, InputPort
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.freezes import Freezes
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.venue.inputs.base import Input

log = logging.getLogger(__name__)

Notice = Reading | HealthReport | Badge

_LOOK_EVERY_MS = 50


class InputGate:
    """It closes at a freeze. Once the backlog has been read, it passes on only the input's latest state."""

    def __init__(
        self, loop: Loop, freezes: Freezes, name: str, table: Input, deliver: Callable[[int, Notice], object]
    ) -> None:
        self._freezes, self._deliver, self._name = freezes, deliver, name
        self._fades_within_ms = table.fades_within_ms
        self._reading, self._condition = Reading(name, 0), HealthReport(name, Health.OK)
        self._closed = self._owes_reading = self._owes_condition = False
        self._look = Timer(loop, self._open_if_drained)
        freezes.on_thaw.append(self._thaw)
        self.port = InputPort(name, RateLimiter(loop, self.take).put, RateLimiter(loop, self.take).put)

    def take(self, stamp_ms: int, notice: Notice) -> None:
        self._freezes.check()
        old = self._freezes.is_old(stamp_ms)
        if isinstance(notice, Badge):
            if old:
                log.warning("%s: a tag that was shown during a freeze is ignored. Show it again.", self._name)
            else:
                self._deliver(stamp_ms, notice)
            return
        if old:
            self._close()
        if isinstance(notice, Reading):
            self._reading, self._owes_reading = notice, self._closed
        else:
            self._condition, self._owes_condition = notice, self._closed
        if not self._closed:
            self._deliver(stamp_ms, notice)

    def _thaw(self, since_ms: int) -> None:
        """Report an active input as warming, so that its old level causes no checks during the freeze."""
        if not self._closed and self._reading.level and self._condition.health is Health.OK:
            self._close()
            self._owes_condition = True
            self._deliver(since_ms, HealthReport(self._name, Health.WARMING))

    def _close(self) -> None:
        self._closed = True
        self._look.after(_LOOK_EVERY_MS)

    def _open_if_drained(self) -> None:
        now = now_ms()
        may_fade = self._reading.level and now < self._freezes.drained_ms + self._fades_within_ms
        if self._freezes.is_old(now) or may_fade:
            self._close()
            return
        owed: list[Notice] = [self._reading] if self._owes_reading else []
        if self._owes_condition:  # In this order, the level never counts under an outdated health.
            owed.insert(len(owed) if self._condition.health is Health.OK else 0, self._condition)
        self._closed = self._owes_reading = self._owes_condition = False
        for notice in owed:
            self._deliver(now, notice)
