"""Sirens, lamps and relays."""

import threading
from typing import Any, Protocol

from tocsin_bridge.gpio.pins import Board

PWM_HZ = 200
"""Too quick for the eye, and slow enough for lgpio, which times it in software."""


class Output(Protocol):
    """Something that the game switches. Building one touches no hardware."""

    def start(self) -> None:
        """Take the hardware, switched off. Raises DeviceError if it never could."""

    def set(self, value: float) -> None:
        """From 0, off, to 1, fully on. An output that cannot dim is on at any value over 0."""

    def close(self) -> None:
        """Switch off and let go. Safe to call twice, or without `start`."""


class PinOutput:
    """An output on one of the board's own pins."""

    def __init__(self, board: Board, *, pin: int, active_low: bool = False, pwm: bool = False) -> None:
        self._board = board
        self._number = pin
        self._active_low = active_low
        self._pwm = pwm
        self._lock = threading.Lock()
        self._pin: Any = None

    def start(self) -> None:
        self._pin = self._board.output(self._number, high=self._active_low)

    def set(self, value: float) -> None:
        with self._lock:
            if self._pin is not None:
                self._drive(value)

    def close(self) -> None:
        with self._lock:
            if self._pin is not None:
                self._drive(0)
                self._pin = None

    def _drive(self, value: float) -> None:
        # PWM runs only between off and on: it begins with the line low, which would flash an
        # active-low lamp that should be dark, and it keeps a thread busy.
        if self._pwm and 0 < value < 1:
            if self._pin.frequency is None:
                self._pin.frequency = PWM_HZ
            self._pin.state = 1 - value if self._active_low else value
        else:
            if self._pin.frequency is not None:
                self._pin.frequency = None
            self._pin.state = (value > 0) != self._active_low
