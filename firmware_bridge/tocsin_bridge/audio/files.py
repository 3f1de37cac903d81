"""Reading sound files, a little at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tocsin_bridge.audio.meter import Samples
from tocsin_bridge.port import DeviceError

RATES = range(4_000, 384_001)
MAX_CHANNELS = 32


class SoundFile:
    """A file that is known to hold sound. Anything wrong with it raises DeviceError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            self.rate: int = file.samplerate
            self.channels: int = file.channels
            self.seconds: float = file.frames / self.rate
        if not self.seconds:
            raise DeviceError(f"{path} holds no sound. Record or export it again.")
        if self.rate not in RATES or self.channels > MAX_CHANNELS:
            raise DeviceError(
                f"{path} has {self.channels} channels at {self.rate} Hz. "
                f"Save it with at most {MAX_CHANNELS}, at {RATES[0]} to {RATES[-1]} Hz."
            )

    def chunks(self, frames: int) -> Iterator[Samples]:
        """The whole file from its start. Only the last chunk may be short."""
        with self._open() as file:
            # soundfile would seek after each read, and an MP3 clicks at every seek.
            file.seekable = lambda: False
            try:
                if not len(chunk := file.read(frames, dtype="float32", always_2d=True)):
                    raise DeviceError(f"{self._path} is damaged (it holds no sound). Export it again.")
                while len(chunk):
                    yield np.nan_to_num(chunk, posinf=0, neginf=0)
                    chunk = file.read(frames, dtype="float32", always_2d=True)
            except RuntimeError as error:
                raise DeviceError(f"{self._path} is damaged ({error}). Export it again.") from error

    def _open(self) -> Any:
        try:
            import soundfile
        except OSError as error:
            raise DeviceError("Sound files need libsndfile: sudo apt install libsndfile1") from error
        try:
            self._path.open("rb").close()  # libsndfile says only "System error"
            return soundfile.SoundFile(self._path)
        except OSError as error:
            raise DeviceError(f"Cannot read {self._path}: {error.strerror}. Check the path.") from error
        except (RuntimeError, TypeError) as error:
            raise DeviceError(f"{self._path} is not a sound file. Use WAV, FLAC, Ogg or MP3.") from error
