"""What one pin of a bridge can be: a contact, a source of pulses, an analog input or an output."""

import asyncio
import math
from collections.abc import Callable
from typing import Literal

from tocsin_bridge.arduino.protocol import EDGES_WRAP, Analog, Digital, Mode
from tocsin_bridge.port import Port
from tocsin_bridge.signal.baseline import Baseline
from tocsin_bridge.signal.contact import Contact
from tocsin_bridge.signal.pulses import Burst
from tocsin_bridge.timers import WarmUp

BridgePull = Literal["up", "none"]
"""An AVR has no pull-down resistors."""


class Slot:
    """A pin in use."""

    def __init__(self, fault: Callable[[str], None], mode: Mode, pin: int, inverted: bool = False) -> None:
        self.fault = fault
        self.mode = mode
        self.pin = pin
        self.inverted = inverted

    def handle(self, report: Digital | Analog) -> None:
        """Handle the board's report on this pin."""

    def reset(self) -> None:
        """The reports have stopped."""


class InputSlot(Slot):
    def __init__(self, port: Port, mode: Mode, pin: int) -> None:
        super().__init__(port.fault, mode, pin)
        self.port = port


class _DigitalSlot(InputSlot):
    def __init__(self, port: Port, pin: int, pull: BridgePull, warm_up_ms: int) -> None:
        super().__init__(port, Mode.PULLUP if pull == "up" else Mode.INPUT, pin)
        self._warm_up = WarmUp(port, warm_up_ms)
        self._edges: int | None = None

    def reset(self) -> None:
        self._warm_up.cancel()
        self._edges = None

    def _new_edges(self, report: Digital) -> int:
        """The board sends a running count, so a damaged line loses no edge."""
        before, self._edges = self._edges, report.edges
        if before is None:
            # The sensor draws its power from the board, so it has just started too.
            self._warm_up.begin()
            return 0
        return (report.edges - before) % EDGES_WRAP


class ContactSlot(_DigitalSlot):
    def __init__(
        self, port: Port, contact: Contact, *, pin: int, pull: BridgePull = "none", warm_up_ms: int = 0
    ) -> None:
        super().__init__(port, pin, pull, warm_up_ms)
        self._contact = contact

    def handle(self, report: Digital | Analog) -> None:
        if isinstance(report, Digital):
            seconds = report.last_edge_ms / 1000
            if self._new_edges(report) > 1:
                # A whole pulse came and went between two reports.
                self._contact.edge(seconds, not report.high)
            self._contact.edge(seconds, report.high)

    def reset(self) -> None:
        super().reset()
        self._contact.reset()


class PulseSlot(_DigitalSlot):
    def __init__(self, port: Port, burst: Burst, *, pin: int, pull: BridgePull = "none") -> None:
        super().__init__(port, pin, pull, warm_up_ms=0)
        self._burst = burst

    def handle(self, report: Digital | Analog) -> None:
        if isinstance(report, Digital) and (edges := self._new_edges(report)):
            self._burst.count(asyncio.get_event_loop().time(), edges)

    def reset(self) -> None:
        super().reset()
        self._burst.reset()


class AnalogSlot(InputSlot):
    def __init__(self, port: Port, baseline: Baseline, *, channel: int) -> None:
        super().__init__(port, Mode.ANALOG, channel)
        self._baseline = baseline

    def handle(self, report: Digital | Analog) -> None:
        if isinstance(report, Analog):
            self._baseline.sample(asyncio.get_event_loop().time(), report.lowest, report.highest)

    def reset(self) -> None:
        self._baseline.reset()


class OutputSlot(Slot):
    """An `Output`. The bridge starts the hardware, and calls `changed` to have a new value sent."""

    def __init__(
        self,
        on_fault: Callable[[str | None], None],
        changed: Callable[[], None],
        *,
        pin: int,
        active_low: bool = False,
        pwm: bool = False,
    ) -> None:
        super().__init__(on_fault, Mode.DIMMER if pwm else Mode.OUTPUT, pin, active_low)
        self.on_fault = on_fault
        self._changed = changed
        self._open = False
        self.duty = 0

    def start(self) -> None:
        self._open = True

    def set(self, value: float) -> None:
        if self._open:
            self.duty = math.ceil(255 * min(max(value, 0), 1))
            self._changed()

    def close(self) -> None:
        self.set(0)
        self._open = False
