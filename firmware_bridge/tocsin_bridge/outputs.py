"""Sirens, lamps and relays."""

from typing import Any, Protocol

from tocsin_bridge.gpio.pins import Board
from tocsin_bridge.port import Driver

PWM_HZ = 200
"""This is too fast to see as flicker, and slow enough to be timed in software."""


class Output(Driver, Protocol):
    """Something that the game switches. Both `start` and `close` switch it off."""

    def set(self, value: float) -> None:
        """Set it from 0 (off) to 1 (fully on). An output that cannot dim is on at any value over 0."""


class PinOutput:
    """An output on one of the board's own pins."""

    def __init__(self, board: Board, *, pin: int, active_low: bool = False, pwm: bool = False) -> None:
        self._board = board
        self._number = pin
        self._active_low = active_low
        self._pwm = pwm
        self._pin: Any = None

    def start(self) -> None:
        self._pin = self._board.output(self._number, high=self._active_low)

    def set(self, value: float) -> None:
        if self._pin is None:
            return
        # PWM runs only between off and on, because it keeps a thread busy.
        if self._pwm and 0 < value < 1:
            if self._pin.frequency is None:
                self._pin.frequency = PWM_HZ
            self._pin.state = 1 - value if self._active_low else value
        else:
            if self._pin.frequency is not None:
                self._pin.frequency = None
            self._pin.state = (value > 0) != self._active_low

    def close(self) -> None:
        self.set(0)
        self._pin = None
