"""Noticing that the process did not run for a while, so that what waited for it counts as old.

A message in a socket, a byte in a serial port and a line in a pipe carry no time. We stamp them as we
read them, and after a freeze (a stopped process, a hung loop, a suspended laptop) that stamp is wrong.
So the loop notes once a second that it is awake. When the last note is too far back, there was a freeze,
and everything that is read is old until the backlog has been drained.
"""

import logging
from collections.abc import Callable

from tocsin.service.runtime.clock import now_ms, uptime_ms
from tocsin.service.runtime.loop import Loop, Timer

log = logging.getLogger(__name__)

LATE_AFTER_MS = 5000
NOTE_EVERY_MS = 1000
DRAIN_MS = 500
"""This is long enough to read everything that waited on this machine."""


class Freezes:
    """Only `is_old` is for other threads."""

    def __init__(self, loop: Loop) -> None:
        self.on_thaw: list[Callable[[int], object]] = []
        """Each is given the last time at which the process is known to have been awake."""
        self.thawed_ms = 0
        """When the latest freeze ended."""
        self.drained_ms = 0
        """When the backlog of the latest freeze had been read."""
        self._awake: int | None = None
        self._awake_ms = 0
        self._draining = False
        self._backlogs: set[object] = set()
        self._next_note = Timer(loop, self._note)
        self._drained = Timer(loop, self._end_drain)
        self._next_note.after(0)

    def is_old(self, stamp_ms: int) -> bool:
        """Whether something that was read at this time may be over 5 s old by now."""
        return (
            self._is_overdue()
            or self._draining
            or stamp_ms < self.drained_ms
            or now_ms() - stamp_ms > LATE_AFTER_MS
        )

    def check(self) -> None:
        """Run `on_thaw` now if there was a freeze. Call it before acting on what was known earlier."""
        if self._is_overdue():
            self._note()

    def expect_backlog(self, source: object) -> None:
        """Call this in `on_thaw` if a backlog is on another machine. All is old until `end_backlog`."""
        self._backlogs.add(source)

    def end_backlog(self, source: object) -> None:
        if source in self._backlogs:
            self._backlogs.remove(source)
            self._drained.after(DRAIN_MS)

    def _is_overdue(self) -> bool:
        return self._awake is not None and uptime_ms() - self._awake > LATE_AFTER_MS

    def _note(self) -> None:
        now, since_ms = uptime_ms(), self._awake_ms
        gap_ms = 0 if self._awake is None else now - self._awake
        if gap_ms > LATE_AFTER_MS:
            self._draining = True  # Set this first, or another thread could take old data for new.
        self._awake, self._awake_ms = now, now_ms()
        self._next_note.at_next_multiple(NOTE_EVERY_MS)
        if gap_ms > LATE_AFTER_MS:
            log.warning("Tocsin was frozen for about %d s. What arrived in that time is old.", gap_ms // 1000)
            self.thawed_ms = now_ms()
            self._drained.after(DRAIN_MS)
            for job in self.on_thaw:
                job(since_ms)

    def _end_drain(self) -> None:
        if not self._backlogs:
            self.drained_ms = now_ms()
            self._draining = False
