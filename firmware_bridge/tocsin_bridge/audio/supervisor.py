"""Starts a sound process, reads what it reports, and restarts it when it fails.

PortAudio lists devices only as it starts, and starting it again ends every stream in the process.
It can also hang or abort when a device is pulled out. So each microphone and speaker has a process
of its own: one can be killed and restarted while the others keep working.

The process gets its settings as a JSON argument, and writes lines of a word and a value:
`open`, `warming`, `ok`, `level 1`, `meter -41.5`, `loudness 60`, `note TEXT`, `fault REASON` and,
as it ends, `fatal REASON`.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from abc import abstractmethod
from collections.abc import Mapping
from typing import IO

from tocsin_bridge.audio.process import OPENING_S
from tocsin_bridge.port import DeviceError
from tocsin_bridge.stream import LOOP_CAN_WAIT, Stream

FIRST_RETRY_S = 0.5
SLOWEST_RETRY_S = 8.0


class Supervisor(Stream):
    """Keeps `module` running. A process that is silent for `silence_s` counts as dead."""

    def __init__(
        self, module: str, settings: Mapping[str, object], *, noun: str, silence_s: float | None = None
    ) -> None:
        super().__init__(FIRST_RETRY_S, SLOWEST_RETRY_S)
        self._command = [sys.executable, "-P", "-m", module]
        self._settings = dict(settings)
        self._noun = noun
        self._silence_s = silence_s
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""
        self._is_open = False
        self._healthy = True
        self._reason = (
            f"PortAudio hung or crashed as it opened the {noun}. Check the system's sound settings."
        )

    def start(self) -> None:
        """Wait until the device is open. The loop is not running yet, so this reads the pipe itself."""
        output = self._open()
        deadline = threading.Timer(OPENING_S, self._kill)
        deadline.start()
        try:
            while not self._is_open:
                self._receive(self._read())
        except EOFError:
            raise DeviceError(self._reason) from None
        finally:
            deadline.cancel()
        self._start_reading(output)

    @abstractmethod
    def _on_health(self, fault: str | None) -> None:
        """This gets the reason once for each outage, and None whenever the device becomes ready."""

    def _on_line(self, words: list[str]) -> None:
        """This gets every other line of the process, except during an outage."""

    def _send(self, command: str) -> None:
        """The command is lost if the process is down, which is already a fault."""
        if self._source and self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                if not self._process.stdin.write(f"{command}\n".encode()):
                    self._kill()  # the pipe is full, and a process that missed `stop` must not play on

    def _open(self) -> IO[bytes] | None:
        self._is_open, self._unread = False, b""
        try:
            self._process = subprocess.Popen(
                [*self._command, json.dumps(self._settings)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # ALSA writes a warning there for every device that it lacks
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        except OSError as error:
            raise DeviceError(f"Cannot start the {self._noun}'s process: {error}") from error
        if LOOP_CAN_WAIT and self._process.stdin:
            os.set_blocking(self._process.stdin.fileno(), False)
        return self._process.stdout

    def _start_reading(self, source: IO[bytes] | None) -> None:
        super()._start_reading(source)
        if not self._is_open:
            self._silence.set_watchdog(OPENING_S)

    def _read(self) -> bytes:
        if self._process and self._process.stdout and (data := self._process.stdout.read(4096)):
            return data
        raise EOFError

    def _receive(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            match line.decode(errors="replace").rstrip().split(" ", 1):
                case ["ok"]:
                    self._healthy = True
                    self._retry_s = FIRST_RETRY_S
                    self._on_health(None)
                case ["open"]:
                    self._is_open = True
                    self._reason = f"The {self._noun} has stopped. Check its cable."
                    self._silence.cancel()
                case ["fault", reason]:
                    self._report_fault(reason)
                case ["fatal", reason]:
                    self._reason = reason
                case words if self._healthy:
                    self._on_line(words)
        if self._is_open and self._silence_s:
            self._silence.set_watchdog(self._silence_s)

    def _report_fault(self, reason: str) -> None:
        if self._healthy:
            self._healthy = False
            self._on_health(reason)

    def _report_failure(self, error: Exception) -> None:
        self._report_fault(self._reason)

    def _stop_reading(self) -> None:
        super()._stop_reading()
        self._kill()  # this also ends a read that is waiting on the thread

    def _kill(self) -> None:
        if self._process:
            self._process.kill()

    def _release(self) -> None:
        if self._process:
            with self._process:  # this closes the pipes, and waits for the process
                self._process.kill()
