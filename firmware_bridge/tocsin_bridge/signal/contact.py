"""From the edges of a two-state signal to a level, wherever the wire is attached."""

import threading

from tocsin_bridge.port import Port
from tocsin_bridge.timers import Countdown


class Contact:
    """Applies an input's polarity, and drops pulses shorter than `min_pulse_ms`."""

    def __init__(self, port: Port, *, active_low: bool, level: int, min_pulse_ms: int) -> None:
        self._port = port
        self._active_low = active_low
        self._level = level
        self._min_pulse = min_pulse_ms / 1000
        self._lock = threading.Lock()
        self._unproven_since: float | None = None
        self._active = False
        self._countdown = Countdown(self._prove)

    def is_high(self, active: bool) -> bool:
        """The state of the wire that stands for `active`."""
        return active != self._active_low

    def edge(self, seconds: float, high: bool) -> None:
        """The wire changed. Only the differences between `seconds` matter."""
        active = high != self._active_low
        if not self._min_pulse:
            self._port.level(self._level if active else 0)
            return
        with self._lock:
            if active and not self._active:
                self._unproven_since = seconds
                self._countdown.set(self._min_pulse)
            elif not active:
                # The edges' own times decide, so a busy processor loses no pulse that was long enough.
                if self._unproven_since is not None and seconds - self._unproven_since >= self._min_pulse:
                    self._port.level(self._level)
                self._unproven_since = None
                self._port.level(0)
            self._active = active

    def forget(self) -> None:
        """Drop a pulse in progress: the wire is no longer watched."""
        with self._lock:
            self._active = False
            self._unproven_since = None
            self._countdown.cancel()

    def _prove(self) -> None:
        with self._lock:
            if self._unproven_since is not None:
                self._unproven_since = None
                self._port.level(self._level)
