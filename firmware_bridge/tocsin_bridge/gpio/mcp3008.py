"""Microchip's MCP3008: eight analog inputs on the SPI bus, for a board that has none."""

import asyncio
from typing import Any

from tocsin_bridge.gpio.pins import Board
from tocsin_bridge.port import DeviceError, Port
from tocsin_bridge.signal.baseline import Baseline
from tocsin_bridge.timers import Timer

RETRY_S = 0.5
_NULL_BIT = 0b100


class AnalogInput:
    """One channel of the chip on CE0 or CE1. The loop polls it, which is a transfer of only three bytes."""

    def __init__(
        self, board: Board, port: Port, baseline: Baseline, *, channel: int, chip: int = 0, rate_hz: int = 50
    ) -> None:
        self._board = board
        self._port = port
        self._baseline = baseline
        self._request = [1, (0b1000 | channel) << 4, 0]
        self._chip = chip
        self._period_s = 1 / rate_hz
        self._spi: Any = None
        self._faulty = False
        self._timer = Timer(self._sample)

    def start(self) -> None:
        factory = self._board.factory
        try:
            self._spi = factory.spi(port=0, device=self._chip, shared=True)
        except OSError as error:
            raise DeviceError(
                f"cannot open the MCP3008's SPI bus ({error.strerror}): turn it on with "
                "`sudo raspi-config nonint do_spi 0`, and run `sudo adduser $USER spi`"
            ) from error
        self._timer.set(0)

    def close(self) -> None:
        self._timer.cancel()
        if self._spi is not None:
            self._spi.close()
            self._spi = None
        self._baseline.reset()

    def _sample(self) -> None:
        try:
            value = self._read()
            self._baseline.sample(asyncio.get_event_loop().time(), value, value)
            self._faulty = False
        except Exception as error:  # whatever went wrong, the game master must see it as a fault
            if not self._faulty:
                self._baseline.reset()
                self._port.fault(f"the MCP3008 on CE{self._chip} cannot be read: {error}")
            self._faulty = True
        self._timer.set(RETRY_S if self._faulty else self._period_s)

    def _read(self) -> int:
        _, high, low = self._spi.transfer(self._request)
        # The chip sends a 0 before its ten bits. With a pull-up on DOUT, a missing chip sends a 1.
        if high & _NULL_BIT:
            raise DeviceError("it does not answer; check its power and wiring")
        return int((high & 0b11) << 8 | low)
