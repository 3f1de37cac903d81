"""The process that listens to one microphone.

It reads `play NUMBER TIME` and `stop NUMBER TIME` for Tocsin's own sounds, with the monotonic clock's time.
"""

import contextlib
import importlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from tocsin_bridge.audio.process import find_device, follow_daemon, portaudio, report, serve
from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.port import DeviceError

if TYPE_CHECKING:
    from tocsin_bridge.audio.listening.listener import Listener, Moment

MUTED = "The microphone gives pure silence. Unmute it, turn off noise suppression, or check its wires."

BUFFER_BLOCKS = 3
"""This is the largest buffer with which ALSA still delivers each block as soon as it is full."""

SETTLING_BLOCKS = 25
"""Microphones pop as they power up."""


class _Pipe:
    level = staticmethod(partial(report, "level"))
    meter = staticmethod(partial(report, "meter"))
    loudness = staticmethod(partial(report, "loudness"))

    def note(self, text: str | None) -> None:
        report("note", text or "")


def capture(
    device: str | None,
    soft: float | None,
    loud: float | None,
    soundtrack: list[str],
    sounds: list[tuple[int, list[Any]]],
    playing: list[str],
) -> None:
    found = find_device(device, "input")
    # These imports are late so that looking for an unplugged microphone does not load numpy each time.
    from tocsin_bridge.audio.files import SoundFile
    from tocsin_bridge.audio.listening.listener import Listener
    from tocsin_bridge.audio.listening.tracks import load_track
    from tocsin_bridge.audio.meter import block_length

    def new_listener() -> Listener:
        own = {}
        for number, fields in sounds:
            with contextlib.suppress(DeviceError):  # it will not play either, and its speaker says why
                own[number] = Sound(*fields), load_track(Path(fields[0]))
        tracks = [load_track(Path(path)) for path in soundtrack]
        return Listener(rate, soft=soft, loud=loud, soundtrack=tracks, own_sounds=own)

    importlib.import_module("numpy.ma")  # quantiles would load it later, which `follow_daemon` forbids
    for path in soundtrack:
        SoundFile(Path(path))
    sounddevice = portaudio()
    rate = round(found["default_samplerate"])
    frames = block_length(rate)
    try:
        # Asked for mono, ALSA would mix an I2S microphone's dead channel in and halve its level.
        channels = min(2, found["max_input_channels"])
        latency_s = BUFFER_BLOCKS * frames / rate
        stream = sounddevice.InputStream(rate, frames, found["index"], channels, "float32", latency_s)
        stream.start()
        stream.read(frames)
    except sounddevice.PortAudioError as error:
        raise DeviceError(
            f'Cannot open the microphone "{found["name"]}" ({error.args[0]}). Close any program that uses it.'
        ) from error

    microphone = _Microphone(partial(stream.read, frames), playing)
    follow_daemon(microphone.commands.put)
    report("warming")
    report("open")
    with contextlib.suppress(sounddevice.PortAudioError):  # the daemon sees the process end, and reports it
        microphone.run(new_listener)


class _Microphone:
    def __init__(self, read: Callable[[], tuple[Any, bool]], playing: list[str]) -> None:
        from tocsin_bridge.audio.gathering import Gatherer

        self._read, self._gatherer = read, Gatherer()
        self.commands: SimpleQueue[str] = SimpleQueue()
        self._latest = {command.split()[1]: command for command in playing}
        """The last command for each sound, which a new listener needs too."""

    def run(self, new_listener: Callable[[], "Listener"]) -> None:
        from tocsin_bridge.audio.reports import Reporter

        listener = self._warm_up(new_listener)
        while True:
            for command in self._latest.values():
                self._switch(listener, command)
            while listener.is_learning and not listener.is_muted:
                self._hear(listener, lambda _: report("warming"))
            if not listener.is_muted:
                report("ok")
            reporter = Reporter(listener, _Pipe())
            while not listener.is_muted:
                self._hear(listener, reporter.add)
            report("fault", MUTED)
            while listener.is_muted:
                self._hear(listener, reporter.add)
            # It has learned silence, so any sound would trip it. With only thresholds, the next listens at
            # once: behind a noise gate, the sound that ended the silence counts.
            listener = self._warm_up(new_listener) if listener.needs_learning else new_listener()

    def _warm_up(self, new_listener: Callable[[], "Listener"]) -> "Listener":
        """A soundtrack takes a while to load, and a microphone that says nothing counts as dead."""
        with ThreadPoolExecutor(1) as thread:
            loading = thread.submit(new_listener)
            while True:
                for _ in range(SETTLING_BLOCKS):
                    self._read()
                report("warming")
                if loading.done():
                    return loading.result()

    def _hear(self, listener: "Listener", on_moment: Callable[["Moment"], None]) -> None:
        """A command also ends the gathering, since its time is counted back from the latest frame."""
        block, overflowed = self._read()
        while not (overflowed or self._gatherer.add(block) or not self.commands.empty()):
            block, overflowed = self._read()
        commands = [self.commands.get() for _ in range(self.commands.qsize())]
        if blocks := self._gatherer.take():
            for moment in listener.receive(*blocks):
                on_moment(moment)
        if overflowed:
            listener.restart()
            self._gatherer.add(block)
        for command in commands:
            self._switch(listener, command)

    def _switch(self, listener: "Listener", command: str) -> None:
        word, number, sent = command.split()
        self._latest[number] = command
        listener.switch(int(number), word == "play", time.monotonic() - float(sent))


if __name__ == "__main__":
    serve(capture)
