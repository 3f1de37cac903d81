"""The process that plays one sound file on command."""

import faulthandler
from collections.abc import Iterable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.meter import Samples
from tocsin_bridge.audio.process import find_device, portaudio, report, serve
from tocsin_bridge.port import DeviceError

CHUNK_S = 0.02
BUFFER_S = 0.08

WRITE_TIMEOUT_S = 5
"""A write to a speaker that has gone may never return. Ending the process makes that a fault."""


def resampled(chunks: Iterable[Samples], step: float) -> Iterator[Samples]:
    """Linear interpolation at every `step` frames, with no gap between chunks."""
    position, carried = 0.0, None
    for chunk in chunks:
        frames = chunk if carried is None else np.concatenate([carried, chunk])
        last = len(frames) - 1
        times = np.arange(position, last, step)
        columns = [np.interp(times, np.arange(len(frames)), channel) for channel in frames.T]
        yield np.column_stack(columns).astype(np.float32)
        position += len(times) * step - last
        carried = frames[-1:]


class Player:
    def __init__(self) -> None:
        self.commands: SimpleQueue[str] = SimpleQueue()

    def run(self, path: str, device: str | None, loop: bool) -> None:
        file = SoundFile(Path(path))
        found = find_device(device, "output")
        sounddevice = portaudio()
        try:
            self._open(file, found).close()
            while not self.commands.empty():  # these came while there was no speaker
                self.commands.get()
            report("ok")
            report("open")
            while True:
                if self.commands.get() == "play" and self.commands.empty():
                    # Open only while playing: an idle stream costs CPU and keeps the device from others.
                    faulthandler.dump_traceback_later(WRITE_TIMEOUT_S, exit=True)
                    stream = self._open(file, found)
                    self._play(file, stream, loop)
                    stream.close()
                    faulthandler.cancel_dump_traceback_later()
        except sounddevice.PortAudioError as error:
            raise DeviceError(
                f'Cannot play through "{found["name"]}" ({error.args[0]}). '
                "Check its cable, and close any program that uses it."
            ) from error

    def _open(self, file: SoundFile, found: Any) -> Any:
        sounddevice = portaudio()
        settings = {"device": found["index"], "channels": min(2, found["max_output_channels"])}
        try:
            return sounddevice.OutputStream(file.rate, latency=BUFFER_S, **settings)
        except sounddevice.PortAudioError:  # a bare sound card takes only a few rates
            return sounddevice.OutputStream(latency=BUFFER_S, **settings)

    def _play(self, file: SoundFile, stream: Any, loop: bool) -> None:
        """Play until the file ends or another command comes."""
        stream.start()
        while True:
            for chunk in resampled(file.chunks(round(file.rate * CHUNK_S)), file.rate / stream.samplerate):
                if not self.commands.empty():
                    stream.abort()
                    return
                fitted = chunk
                if file.channels != stream.channels:
                    fitted = chunk.mean(axis=1, keepdims=True).repeat(stream.channels, axis=1)
                stream.write(fitted)
                faulthandler.dump_traceback_later(WRITE_TIMEOUT_S, exit=True)
            if not loop:
                # ALSA's plug-ins drop what is still buffered when a stream stops.
                stream.write(np.zeros((round(stream.samplerate * 2 * BUFFER_S), stream.channels), np.float32))
                stream.stop()
                return


if __name__ == "__main__":
    player = Player()
    serve(player.run, player.commands.put)
