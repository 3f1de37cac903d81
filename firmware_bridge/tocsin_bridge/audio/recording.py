"""A sound file in place of a microphone."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.listening.background import HOLD_S, LEARNING_S
from tocsin_bridge.audio.listening.listener import Listener, Moment
from tocsin_bridge.audio.listening.tracks import load_track
from tocsin_bridge.audio.meter import decibels
from tocsin_bridge.audio.reports import Reporter
from tocsin_bridge.port import DeviceError, Port


def listener_for(
    file: SoundFile, soft: float | None, loud: float | None, soundtrack: Sequence[Path]
) -> Listener:
    return Listener(file.rate, soft=soft, loud=loud, soundtrack=[load_track(path) for path in soundtrack])


def moments(file: SoundFile, listener: Listener) -> Iterator[Moment]:
    for chunk in file.chunks(file.rate):
        yield from listener.receive(chunk)


class Recording:
    """Plays a file to the listener once, in real time. Decoding can block, so it has a thread."""

    def __init__(
        self,
        port: Port,
        *,
        path: Path,
        soft: float | None,
        loud: float | None,
        soundtrack: Sequence[Path] = (),
    ) -> None:
        self._port = port
        self._path = path
        self._listener_for = partial(listener_for, soft=soft, loud=loud, soundtrack=soundtrack)
        self._due = 0.0
        self._loop = asyncio.get_event_loop()
        self._closed = False
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        file = SoundFile(self._path)
        listener = self._listener_for(file)
        if listener.is_learning and not listener.soundtrack:
            # Learn the room from the file's first seconds in advance, so that they can be measured too.
            first = next(file.chunks(file.rate * LEARNING_S))
            listener.learn_in_advance(np.pad(first, ((0, file.rate * LEARNING_S - len(first)), (0, 0))))
        self._port.level(0)
        self._thread = threading.Thread(target=self._play, args=(file, listener), name="wav", daemon=True)
        self._loop.call_soon(self._thread.start)

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        if self._thread and self._thread.is_alive():
            self._thread.join()

    def _play(self, file: SoundFile, listener: Listener) -> None:
        port, began = self._port, self._loop.time()
        reports = (port.level, port.meter, port.loudness, port.note)
        when_due = SimpleNamespace(**{report.__name__: partial(self._when_due, report) for report in reports})
        reporter = Reporter(listener, when_due)
        try:
            for moment in moments(file, listener):
                if self._closed:
                    return
                self._due = began + moment.seconds
                reporter.add(moment)
        except DeviceError as error:
            port.fault(str(error))
            return
        self._due = began + file.seconds + HOLD_S
        when_due.level(0)
        when_due.meter(decibels(0))
        when_due.loudness(0)
        when_due.note(None)

    def _when_due(self, report: Callable[[Any], None], value: object) -> None:
        """The file is read ahead of the clock and only reports wait, which saves waking for each frame."""
        self._wake.clear()
        if not self._closed:
            self._loop.call_soon_threadsafe(self._loop.call_at, self._due, self._wake.set)
            self._wake.wait()
        if not self._closed:
            report(value)
