"""A gpiozero pin factory on libgpiod, whose lines the event loop waits on.

The kernel notes each edge with its time, and wakes the loop through the line's descriptor. So nothing polls,
and an edge crosses no thread. gpiozero's own lgpio back end polls every 0.5 ms, and holds each edge back.
A pin claims its line only when it is given a direction, and with its level in the same step.
"""

import asyncio
import os
import struct
import threading
from typing import Any

import gpiod
from gpiod.line import Bias, Direction, Edge, Value
from gpiozero.pins.local import LocalPiFactory, LocalPiPin

from tocsin_bridge.gpio.header import CONSUMER

_BIASES = {"up": Bias.PULL_UP, "down": Bias.PULL_DOWN, "floating": Bias.DISABLED}
_EDGES_KEPT = 1024
"""The most that the kernel keeps for a line. Beyond that it drops the oldest."""
_EDGE = struct.Struct("=QI36x")
"""The kernel's `gpio_v2_line_event`, of which we need the time in nanoseconds and the kind of edge."""
_RISING = 1
_SPI_HZ = 500_000


class LineFactory(LocalPiFactory):  # type: ignore[misc]
    def __init__(self, chip_path: str) -> None:
        super().__init__()
        self.chip_path = chip_path
        self.pin_class = LinePin

    def spi(self, *, port: int, device: int, shared: bool) -> Any:
        """The kernel's SPI device, which any number may share. gpiozero's own needs a compiler to install."""
        from periphery import SPI

        return SPI(f"/dev/spidev{port}.{device}", mode=0, max_speed=_SPI_HZ)


class LinePin(LocalPiPin):  # type: ignore[misc]
    """It has the parts of gpiozero's pin that our drivers use."""

    _line: gpiod.LineRequest

    def __init__(self, factory: LineFactory, info: Any) -> None:
        super().__init__(factory, info)
        self._is_claimed = False
        self._pwm: _SoftwarePwm | None = None
        self._loop = asyncio.get_event_loop()

    def input_with_pull(self, pull: str) -> None:
        self._claim(gpiod.LineSettings(Direction.INPUT, edge_detection=Edge.BOTH, bias=_BIASES[pull]))

    def output_with_state(self, state: bool) -> None:
        self._claim(gpiod.LineSettings(Direction.OUTPUT, output_value=Value(int(state))))

    def close(self) -> None:
        """An output is not made an input. A Pi keeps driving a released line, so it stays off."""
        self.when_changed = self.frequency = None
        if self._is_claimed:
            self._line.release()
            self._is_claimed = False

    def _claim(self, settings: gpiod.LineSettings) -> None:
        self.close()
        self._line = gpiod.request_lines(
            self.factory.chip_path, {self._number: settings}, CONSUMER, event_buffer_size=_EDGES_KEPT
        )
        self._is_claimed = True

    def _get_state(self) -> float:
        return self._pwm.duty if self._pwm else self._line.get_value(self._number) is Value.ACTIVE

    def _set_state(self, value: float) -> None:
        if self._pwm:
            self._pwm.duty = value
        else:
            self._line.set_value(self._number, Value(int(value)))

    def _get_frequency(self) -> float | None:
        return self._pwm.frequency if self._pwm else None

    def _set_frequency(self, value: float | None) -> None:
        if self._pwm:
            self._pwm.stop()
            self._pwm = None
        if value:
            self._pwm = _SoftwarePwm(self._line, self._number, value, duty=self._get_state())

    def _enable_event_detect(self) -> None:
        self._loop.add_reader(self._line.fd, self._read_edges)

    def _disable_event_detect(self) -> None:
        self._loop.remove_reader(self._line.fd)

    def _read_edges(self) -> None:
        """gpiod's own reader makes an object of each edge, which takes a tenth of a verdict's time."""
        for nanoseconds, kind in _EDGE.iter_unpack(os.read(self._line.fd, 64 * _EDGE.size)):
            self._call_when_changed(nanoseconds / 1e9, kind == _RISING)


class _SoftwarePwm:
    """Dims any pin. It has a thread, because the loop's timers are only as fine as a millisecond."""

    def __init__(self, line: gpiod.LineRequest, number: int, frequency: float, duty: float) -> None:
        self._line, self._number = line, number
        self.frequency, self.duty = frequency, duty
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="dimmer", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopped.is_set():
            for value, share in ((Value.ACTIVE, self.duty), (Value.INACTIVE, 1 - self.duty)):
                if share and not self._stopped.is_set():
                    self._line.set_value(self._number, value)
                    self._stopped.wait(share / self.frequency)
