"""Keeping one busy source, such as a pin that floats, from delaying the others."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Loop, Timer

T = TypeVar("T")

BURST = 50
WINDOW_MS = 100


class RateLimiter(Generic[T]):
    """One source's way into the loop. Any thread may `put`; `deliver` gets each item with its time.

    It passes 50 items in 100 ms, and only as fast as the loop takes them. Beyond that it holds the
    newest `hold` items and drops older ones. So a flood ends on its true last value, in bounded memory.
    """

    def __init__(
        self,
        loop: Loop,
        deliver: Callable[[int, T], object],
        *,
        hold: int = BURST,
        dropped: Callable[[int], object] | None = None,
    ) -> None:
        self._loop, self._deliver, self._on_dropped = loop, deliver, dropped
        self._lock = threading.Lock()
        self._credit, self._window_began, self._dropped = BURST, 0, 0
        self._held: deque[tuple[int, T]] = deque(maxlen=hold)
        self._next_window = Timer(loop, self._begin_window)

    def put(self, item: T, age_ms: int = 0) -> None:
        with self._lock:
            stamp_ms = now_ms() - age_ms
            if self._credit:
                self._pass(stamp_ms, item)
            else:
                self._dropped += len(self._held) == self._held.maxlen
                self._held.append((stamp_ms, item))

    def _pass(self, stamp_ms: int, item: T) -> None:
        self._credit -= 1
        self._loop.call(self._deliver, stamp_ms, item)
        if not self._credit:
            self._loop.call(self._next_window.at, self._window_began + WINDOW_MS)

    def _begin_window(self) -> None:
        with self._lock:
            self._credit, self._window_began = BURST, now_ms()
            dropped, self._dropped = self._dropped, 0
            while self._held and self._credit:
                self._pass(*self._held.popleft())
        if dropped and self._on_dropped:
            self._on_dropped(dropped)
