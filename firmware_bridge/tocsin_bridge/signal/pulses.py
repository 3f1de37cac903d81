"""Modules such as the SW-420 and KY-038, which give bursts of pulses and may rest at either level."""

import asyncio
import itertools
import time
from collections import deque

from tocsin_bridge.gpio.pins import MAX_EDGES, Board, EdgeQueue, EdgeWatcher, Pull
from tocsin_bridge.port import Port
from tocsin_bridge.timers import Timer


class Burst:
    """Level 1 from `soft` edges within a window, and 2 from `loud`. A level lasts at least a window."""

    def __init__(self, port: Port, *, soft: int = 2, loud: int | None = None, window_ms: int = 500) -> None:
        self._port = port
        self._soft = soft
        self._loud = MAX_EDGES + 1 if loud is None else loud
        self._window = window_ms / 1000
        self._edges: deque[float] = deque(maxlen=MAX_EDGES)
        self._level = 0
        self._timer = Timer(self._expire)

    def count(self, seconds: float, edges: int) -> None:
        """Add edges that came at this time of the loop's clock."""
        self._edges.extend(itertools.repeat(seconds, min(edges, MAX_EDGES)))
        level = self._measure(seconds)
        if level >= self._level:
            self._hold(level)

    def reset(self) -> None:
        self._edges.clear()
        self._level = 0
        self._timer.cancel()

    def _expire(self) -> None:
        self._hold(self._measure(asyncio.get_event_loop().time()))

    def _measure(self, now: float) -> int:
        while self._edges and now - self._edges[0] >= self._window:
            self._edges.popleft()
        edges = len(self._edges)
        self._port.meter(edges)
        return 2 if edges >= self._loud else 1 if edges >= self._soft else 0

    def _hold(self, level: int) -> None:
        self._level = level
        self._port.level(level)
        if self._edges:
            self._timer.set(self._window)


class PulseInput:
    """A module that gives bursts, on one of the board's own pins."""

    def __init__(self, board: Board, port: Port, burst: Burst, *, pin: int, pull: Pull = "down") -> None:
        self._burst = burst
        self._watcher = EdgeWatcher(board, port, pin, pull, self._edge)
        self._loop = asyncio.get_event_loop()
        self._queue = EdgeQueue(lambda seconds, _: burst.count(seconds, 1), on_overflow=lambda: None)
        self._started = False

    def start(self) -> None:
        self._watcher.start(mock_high=False)

    def close(self) -> None:
        self._watcher.close()
        self._burst.reset()

    def _edge(self, seconds: float, high: bool) -> None:
        if self._started:  # the first call gives the pin's state at the start, and is not an edge
            self._queue.put(self._loop.time() - (time.monotonic() - seconds), high)
        self._started = True
