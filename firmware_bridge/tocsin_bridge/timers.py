"""Timers for drivers. They run on the event loop of the thread that builds them."""

import asyncio
from collections.abc import Callable

from tocsin_bridge.port import Port


class Timer:
    """Calls `action` once, after a delay. Setting it again replaces the delay."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action
        self._loop = asyncio.get_event_loop()
        self._handle: asyncio.TimerHandle | None = None

    def set(self, seconds: float) -> None:
        self.cancel()
        self._handle = self._loop.call_later(seconds, self._action)

    def set_watchdog(self, seconds: float) -> None:
        """Wait in two halves. After a freeze, the second gives the loop time to read what has arrived."""
        self.cancel()
        self._handle = self._loop.call_later(seconds / 2, self.set, seconds / 2)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()


class WarmUp:
    """Reports an input as warming, then as ok."""

    def __init__(self, port: Port, duration_ms: int) -> None:
        self._port = port
        self._duration_ms = duration_ms
        self._timer = Timer(self._finish)
        self.warming = False

    def begin(self) -> None:
        if self._duration_ms:
            self.warming = True
            self._port.warming()
            self._timer.set(self._duration_ms / 1000)
        else:
            self._finish()

    def cancel(self) -> None:
        """Call this before reporting a fault, or the end of the warm-up would clear the fault."""
        self.warming = False
        self._timer.cancel()

    def _finish(self) -> None:
        self.warming = False
        self._port.ok()
