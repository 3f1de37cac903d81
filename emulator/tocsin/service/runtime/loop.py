"""The event loop that owns the game, and a timer that can be set again.

It is asyncio's loop, with plain callbacks and no tasks. It waits on the broker's socket, serial ports
and pipes, so a reading reaches its verdict on one thread. Other threads hand it work through `call`.
"""

import asyncio
import threading
from collections.abc import Callable
from typing import Any

from tocsin.service.runtime.clock import now_ms, now_s


class Loop(asyncio.SelectorEventLoop):
    """It becomes this thread's event loop, which is where drivers find it."""

    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.get_ident()
        asyncio.set_event_loop(self)

    def time(self) -> float:
        return now_s()

    def call(self, job: Callable[..., object], *arguments: Any) -> None:
        """Run a job after those that already wait. Any thread may call this."""
        if threading.get_ident() == self._thread:
            self.call_soon(job, *arguments)
        else:
            self.call_soon_threadsafe(job, *arguments)

    def stop_soon(self) -> None:
        """Any thread may call this, and so may a signal handler."""
        self.call_soon_threadsafe(self.stop)

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """asyncio would log an error and go on. But the game may be half changed, so the daemon must end."""
        raise context.get("exception") or RuntimeError(context["message"])


class Timer:
    """A job that the loop runs once at a set time. Setting it again moves it."""

    def __init__(self, loop: Loop, job: Callable[[], object]) -> None:
        self._loop, self._job = loop, job
        self._handle: asyncio.TimerHandle | None = None

    def at(self, due_ms: int | None) -> None:
        if self._handle:
            self._handle.cancel()
        # A little after, so that rounding never runs the job while `now_ms` is still before its time.
        self._handle = None if due_ms is None else self._loop.call_at((due_ms + 0.01) / 1000, self._run)

    def after(self, delay_ms: int) -> None:
        self.at(now_ms() + delay_ms)

    def within(self, delay_ms: int) -> None:
        """Like `after`, but it leaves a time that is already set alone."""
        if self._handle is None:
            self.after(delay_ms)

    def at_next_multiple(self, period_ms: int) -> None:
        """Like `within`, for regular work. All such work then falls due together, and wakes the loop once."""
        if self._handle is None:
            self.at((now_ms() // period_ms + 1) * period_ms)

    def cancel(self) -> None:
        self.at(None)

    def _run(self) -> None:
        self._handle = None
        self._job()
