"""From the edges of a two-state signal to a level, wherever the wire is attached."""

from tocsin_bridge.port import Port
from tocsin_bridge.timers import Timer


class Contact:
    """Applies an input's polarity, and drops pulses shorter than `min_pulse_ms`."""

    def __init__(self, port: Port, *, active_low: bool, level: int, min_pulse_ms: int) -> None:
        self._port = port
        self._active_low = active_low
        self._level = level
        self._min_pulse = min_pulse_ms / 1000
        self._pending_since: float | None = None
        self._active = False
        self._timer = Timer(self._confirm)

    def is_high(self, active: bool) -> bool:
        """The state of the wire that stands for `active`."""
        return active != self._active_low

    def edge(self, seconds: float, high: bool, age_ms: int = 0) -> None:
        """Handle a change of the wire. `seconds` may come from any clock, as only differences matter."""
        active = high != self._active_low
        if not self._min_pulse:
            self._port.level(self._level if active else 0, age_ms=age_ms)
            return
        if active and not self._active:
            self._pending_since = seconds
            self._timer.set(self._min_pulse)
        elif not active:
            # The edges' own times decide, so a busy processor loses no pulse that was long enough.
            if self._pending_since is not None and seconds - self._pending_since >= self._min_pulse:
                self._confirm()
            self.reset()
            self._port.level(0)
        self._active = active

    def reset(self) -> None:
        """Drop a pulse in progress."""
        self._active = False
        self._pending_since = None
        self._timer.cancel()

    def _confirm(self) -> None:
        self._pending_since = None
        self._port.level(self._level)
