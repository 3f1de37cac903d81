"""A source of bytes that is kept open: a serial port, or the output of a sound process.

The loop waits on the source and handles its bytes. Any error, or a long silence, closes the source.
It is then opened again, with a longer pause after each failure. Opening and closing can block, so they
run in order on one thread. Where the loop cannot wait on the source, that thread also does the reading.
"""

import asyncio
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tocsin_bridge.timers import Timer

T = TypeVar("T")

LOOP_CAN_WAIT = sys.platform != "win32"
"""On Windows the loop can wait only on sockets, and not on serial ports or pipes."""


class Stream(ABC):
    def __init__(self, first_retry_s: float, slowest_retry_s: float) -> None:
        self._loop = asyncio.get_event_loop()
        self._thread = ThreadPoolExecutor(1, "stream")
        self._source: Any = None
        self._closed = False
        self._silence = Timer(lambda: self._fail(TimeoutError()))
        self._retry = Timer(lambda: self._in_thread(self._open, self._start_reading))
        self._retry_s = first_retry_s
        self._slowest_retry_s = slowest_retry_s

    def close(self) -> None:
        self._closed = True
        self._retry.cancel()
        self._stop_reading()
        self._thread.shutdown()
        self._release()

    @abstractmethod
    def _open(self) -> Any:
        """Return the source, which has a `fileno`. This may block."""

    @abstractmethod
    def _release(self) -> None:
        """Close the source if it is open. This may block."""

    @abstractmethod
    def _read(self) -> bytes:
        """Return the bytes that have arrived, or raise an error if the source has ended."""

    @abstractmethod
    def _receive(self, data: bytes) -> None: ...

    @abstractmethod
    def _report_failure(self, error: Exception) -> None:
        """A silence is given as a TimeoutError."""

    def _in_thread(self, job: Callable[[], T], then: Callable[[T], None]) -> None:
        running = self._thread.submit(job)
        running.add_done_callback(lambda done: self._loop.call_soon_threadsafe(self._try, done.result, then))

    def _try(self, get: Callable[[], T], then: Callable[[T], None]) -> None:
        try:
            if not self._closed:
                then(get())
        except Exception as error:  # it is one device's fault, and must not end the game
            self._fail(error)

    def _start_reading(self, source: Any) -> None:
        self._source = source
        if LOOP_CAN_WAIT:
            self._loop.add_reader(source, self._try, self._read, self._receive)
        else:
            self._in_thread(self._read, self._receive_from_thread)

    def _receive_from_thread(self, data: bytes) -> None:
        if self._source is not None:
            self._receive(data)
            self._in_thread(self._read, self._receive_from_thread)

    def _stop_reading(self) -> None:
        self._silence.cancel()
        if LOOP_CAN_WAIT and self._source is not None:
            self._loop.remove_reader(self._source)
        self._source = None

    def _fail(self, error: Exception) -> None:
        self._stop_reading()
        self._report_failure(error)
        self._thread.submit(self._release)
        self._retry.set(self._retry_s)
        self._retry_s = min(2 * self._retry_s, self._slowest_retry_s)
