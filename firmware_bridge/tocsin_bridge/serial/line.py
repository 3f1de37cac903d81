"""A serial port that is kept open: the thread, the back-off and the faults of every serial device."""

import contextlib
import errno
import threading
import time
from typing import Protocol

import serial

from tocsin_bridge.port import DeviceError
from tocsin_bridge.timers import BackOff

FIRST_RETRY_S = 0.1
SLOWEST_RETRY_S = 2.0
_GONE = "is unplugged, or is no serial port"


class Talker(Protocol):
    """A device's side of the conversation. It does no I/O, and only the line's thread calls it."""

    def opened(self) -> None:
        """The port was opened, for the first time or again."""

    def hear(self, data: bytes) -> bool:
        """Take some bytes, and say whether they show that the device works. May raise DeviceError."""

    def say(self) -> bytes:
        """What is waiting to be sent, if anything."""

    def lost(self, reason: str) -> None:
        """The device does not work. An outage is told once for each cause."""


class SerialLine:
    """`silence_s` without a sign of life is a fault, and `advice` says what to check then."""

    def __init__(
        self, path: str, baud: int, talker: Talker, *, silence_s: float | None = None, advice: str = ""
    ) -> None:
        self._path = path
        self._baud = baud
        self._talker = talker
        self._silence_s = silence_s
        self._advice = advice
        self._thread = threading.Thread(target=self._run, name=f"serial {path}", daemon=True)
        self._closing = threading.Event()
        self._lock = threading.Lock()
        self._serial: serial.Serial | None = None
        self._told: set[str] = set()
        self._back_off = BackOff(self._closing, FIRST_RETRY_S, SLOWEST_RETRY_S)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Have the talker asked what it has to say. The caller never waits on the port."""
        with self._lock:
            if self._serial is not None:
                self._serial.cancel_read()

    def close(self) -> None:
        self._closing.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join(timeout=2)

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._converse()
            except Exception as error:  # whatever went wrong, the game master must hear of it
                if (problem := _explain(error)) not in self._told:
                    self._told.add(problem)
                    hint = f" ({_ports_present()})" if problem == _GONE else ""
                    self._talker.lost(f"{self._path} {problem}{hint}")
                self._back_off.pause()

    def _converse(self) -> None:
        # Reads time out only to notice silence. Windows can miss a `wake`, so there is always a limit.
        timeout = self._silence_s / 4 if self._silence_s else 60
        line = serial.Serial(self._path, self._baud, timeout=timeout, write_timeout=1, exclusive=True)
        try:
            with self._lock:
                self._serial = line
            self._talker.opened()
            if self._silence_s is None:
                self._recovered()
            self._listen(line)
        finally:
            with self._lock:
                self._serial = None
            with contextlib.suppress(OSError):
                line.close()

    def _listen(self, line: serial.Serial) -> None:
        heard_at = time.monotonic()
        while not self._closing.is_set():
            data = line.read(1)
            if waiting := line.in_waiting:
                data += line.read(waiting)
            if data and self._talker.hear(data):
                heard_at = time.monotonic()
                self._recovered()
            elif self._silence_s and time.monotonic() - heard_at > self._silence_s:
                raise DeviceError(f"is silent: {self._advice}")
            if words := self._talker.say():
                line.write(words)
        if last_words := self._talker.say():
            line.write(last_words)

    def _recovered(self) -> None:
        self._told.clear()
        self._back_off.reset()


def _explain(error: Exception) -> str:
    match error:
        case DeviceError():
            return str(error)
        case OSError(errno=errno.EACCES):
            return "may not be opened by this user: run `sudo adduser $USER dialout` and log in again"
        case OSError(errno=errno.EAGAIN | errno.EBUSY):
            return "is in use by another program"
    # pyserial lets termios.error through, which is no OSError and does not exist on Windows.
    if isinstance(error, OSError) or type(error).__module__ == "termios":
        return _GONE
    return f"could not be read: {error!r}"


def _ports_present() -> str:
    from serial.tools.list_ports import comports

    try:
        names = sorted(port.device for port in comports())
    except (OSError, TypeError, ValueError):  # a port that vanishes while it is being described
        return "check its cable"
    return f"this machine has {', '.join(names[:8]) or 'none'}"
