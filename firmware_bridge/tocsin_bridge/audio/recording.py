"""A sound file in place of a microphone."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.listener import HOLD_S, Listener
from tocsin_bridge.audio.meter import decibels
from tocsin_bridge.port import DeviceError, Port


class Recording:
    """Plays a file to the listener once, in real time. Decoding can block, so it has a thread."""

    def __init__(self, port: Port, *, path: Path, soft: float | None, loud: float | None) -> None:
        self._port = port
        self._path = path
        self._soft = soft
        self._loud = loud
        self._due = 0.0
        self._loop = asyncio.get_event_loop()
        self._closed = False
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        file = SoundFile(self._path)
        listener = Listener(
            file.rate,
            soft=self._soft,
            loud=self._loud,
            level=partial(self._when_due, self._port.level),
            meter=partial(self._when_due, self._port.meter),
            cautious=False,  # most files are shorter than the cautious period
        )
        # Learn the room from the file's first seconds in advance, so that they can be measured too.
        silence = repeat(np.zeros((listener.frames, file.channels), np.float32))
        for block in islice(chain(file.blocks(listener.frames), silence), listener.learning_blocks):
            listener.learn(block)
        listener.restart()
        self._port.level(0)
        self._thread = threading.Thread(target=self._play, args=(file, listener), name="wav", daemon=True)
        self._loop.call_soon(self._thread.start)

    def close(self) -> None:
        self._closed = True
        self._wake.set()
        if self._thread and self._thread.is_alive():
            self._thread.join()

    def _play(self, file: SoundFile, listener: Listener) -> None:
        self._due = self._loop.time()
        try:
            for block in file.blocks(listener.frames):
                if self._closed:
                    return
                self._due += listener.frames / file.rate
                listener.receive(block)
        except DeviceError as error:
            self._port.fault(str(error))
            return
        listener.flush()
        self._due += HOLD_S
        self._when_due(self._port.level, 0)
        self._when_due(self._port.meter, decibels(0))

    def _when_due(self, report: Callable[[Any], None], value: float) -> None:
        """The file is read ahead of the clock and only reports wait, which saves waking for each block."""
        self._wake.clear()
        if not self._closed:
            self._loop.call_soon_threadsafe(self._loop.call_at, self._due, self._wake.set)
            self._wake.wait()
        if not self._closed:
            report(value)
