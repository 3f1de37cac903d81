"""The serial port of a device, and what to tell the user when it fails."""

import contextlib
import errno
import os
from typing import Protocol

import serial
from serial.tools.list_ports import comports

from tocsin_bridge.port import DeviceError
from tocsin_bridge.stream import LOOP_CAN_WAIT, Stream

FIRST_RETRY_S = 0.1
SLOWEST_RETRY_S = 2.0
_UNPLUGGED = "is unplugged, or is no serial port"


class LineHandler(Protocol):
    """The part of a driver that knows its device's protocol."""

    def opened(self) -> None:
        """The port was opened, for the first time or again."""

    def receive(self, data: bytes) -> bool:
        """Handle some bytes, and return whether they show that the device works. May raise DeviceError."""

    def lost(self, reason: str) -> None:
        """The device does not work. In one outage, each cause is reported once."""


class SerialLine(Stream):
    """It is a fault if the device shows no sign of working for `silence_s`. `advice` says what to check."""

    def __init__(
        self, path: str, baud: int, handler: LineHandler, *, silence_s: float | None = None, advice: str = ""
    ) -> None:
        super().__init__(FIRST_RETRY_S, SLOWEST_RETRY_S)
        self._handler = handler
        self._silence_s = silence_s
        self._advice = advice
        timeout = 0 if LOOP_CAN_WAIT else 0.25
        self._serial = serial.Serial(None, baud, timeout=timeout, write_timeout=0, exclusive=True)
        self._serial.port = self._path = path
        self._reported: set[str] = set()

    def start(self) -> None:
        self._retry.set(0)

    def write(self, data: bytes) -> None:
        """What a full or broken port does not take is dropped, so the protocol must repeat itself."""
        if self._source is not None:
            with contextlib.suppress(OSError):
                if LOOP_CAN_WAIT:  # pyserial would keep trying while the port is full
                    os.write(self._serial.fileno(), data)
                else:
                    self._serial.write(data)

    def _open(self) -> serial.Serial:
        self._serial.open()
        return self._serial

    def _release(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()

    def _start_reading(self, source: serial.Serial) -> None:
        super()._start_reading(source)
        self._handler.opened()
        if self._silence_s:
            self._silence.set_watchdog(self._silence_s)
        else:
            self._mark_working()

    def _read(self) -> bytes:
        return self._serial.read(self._serial.in_waiting or 1)

    def _receive(self, data: bytes) -> None:
        if self._handler.receive(data):
            self._mark_working()

    def _mark_working(self) -> None:
        self._reported.clear()
        self._retry_s = FIRST_RETRY_S
        if self._silence_s:
            self._silence.set_watchdog(self._silence_s)

    def _report_failure(self, error: Exception) -> None:
        problem = f"is silent: {self._advice}" if isinstance(error, TimeoutError) else _explain(error)
        if problem in self._reported:
            return
        self._reported.add(problem)
        reason = f"{self._path} {problem}"
        if problem == _UNPLUGGED:
            self._in_thread(_ports_present, lambda ports: self._handler.lost(f"{reason} ({ports})"))
        else:
            self._handler.lost(reason)


def _explain(error: Exception) -> str:
    match error:
        case DeviceError():
            return str(error)
        case OSError(errno=errno.EACCES):
            return "may not be opened by this user: run `sudo adduser $USER dialout` and log in again"
        case OSError(errno=errno.EAGAIN | errno.EBUSY):
            return "is in use by another program"
    # pyserial lets termios.error through, which is not an OSError and does not exist on Windows.
    if isinstance(error, OSError) or type(error).__module__ == "termios":
        return _UNPLUGGED
    return f"could not be read: {error!r}"


def _ports_present() -> str:
    try:
        names = sorted(port.device for port in comports())
    except (OSError, TypeError, ValueError):  # a port that vanishes while it is being described
        return "check its cable"
    return f"this machine has {', '.join(names[:8]) or 'none'}"
