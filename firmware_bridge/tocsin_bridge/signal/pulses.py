"""Modules such as the SW-420 and KY-038, which give bursts of pulses and may rest at either level."""

import itertools
import threading
import time
from collections import deque

from tocsin_bridge.gpio.pins import Board, EdgeWatcher, Pull
from tocsin_bridge.port import Port
from tocsin_bridge.timers import Countdown

MOST_EDGES = 1000
"""A window counts no further than this, so a floating pin grows nothing."""


class Burst:
    """Level 1 from `soft` edges within a window, and 2 from `loud`. A level lasts at least a window."""

    def __init__(self, port: Port, *, soft: int = 2, loud: int | None = None, window_ms: int = 500) -> None:
        self._port = port
        self._soft = soft
        self._loud = MOST_EDGES + 1 if loud is None else loud
        self._window = window_ms / 1000
        self._lock = threading.Lock()
        self._edges: deque[float] = deque(maxlen=MOST_EDGES)
        self._level = 0
        self._countdown = Countdown(self._subside)

    def count(self, edges: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._edges.extend(itertools.repeat(now, min(edges, MOST_EDGES)))
            level = self._measure(now)
            if level >= self._level:
                self._hold(level)

    def forget(self) -> None:
        with self._lock:
            self._edges.clear()
            self._level = 0
            self._countdown.cancel()

    def _subside(self) -> None:
        with self._lock:
            self._hold(self._measure(time.monotonic()))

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
            self._countdown.set(self._window)


class PulseInput:
    """A module that gives bursts, on one of the board's own pins."""

    def __init__(self, board: Board, port: Port, burst: Burst, *, pin: int, pull: Pull = "down") -> None:
        self._burst = burst
        self._wire = EdgeWatcher(board, port, pin, pull, self._edge)
        self._resting = True

    def start(self) -> None:
        self._wire.start(mock_high=False)

    def close(self) -> None:
        self._wire.close()
        self._burst.forget()

    def _edge(self, _seconds: float, _high: bool) -> None:
        # The first call only tells where the pin rests.
        if not self._resting:
            self._burst.count(1)
        self._resting = False
