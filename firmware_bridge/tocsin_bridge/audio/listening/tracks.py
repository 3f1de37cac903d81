"""Sound files as a microphone knows them: the level of each band in each frame, and no audio."""

import contextlib
import copy
import hashlib
import os
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.meter import FRAME_RATE, SILENCE, Meter, Powers
from tocsin_bridge.audio.mixer import with_fades

CACHE_VERSION = 1
"""Raise it whenever frames or bands change."""

_FRAMES_AFTER = 2
_STEP_DB = 0.5
_POWERS = SILENCE * 10 ** (np.arange(256) * _STEP_DB / 10)
"""A level is kept in one byte, so an hour takes 4 MiB."""


class Track:
    def __init__(self, name: str, levels: NDArray[np.uint8], seconds: float) -> None:
        self.name, self._levels = name, levels
        self.length = max(1.0, seconds * FRAME_RATE)
        """In frames. It keeps its fraction, or a short loop would soon be out of step."""
        self.usual_peak = float(_POWERS[int(np.quantile(levels.max(axis=1), 0.9))])

    def once(self) -> "Track":
        """With its last frames, which a loop leaves out."""
        whole = copy.copy(self)
        whole.length = len(self._levels)
        return whole

    def powers(self, first: int, count: int) -> Powers:
        """Frames of the track, as if it were looped for ever."""
        frames = (np.arange(first, first + count) % self.length).astype(int)
        powers: Powers = _POWERS.take(self._levels.take(frames, axis=0, mode="clip"))
        return powers


def load_track(path: Path) -> Track:
    """A file is analysed once, and again when it changes. Raises DeviceError if it cannot be read."""
    file = SoundFile(path)
    status = path.stat()
    key = hashlib.blake2b(os.fsencode(path.resolve()), digest_size=16).hexdigest()
    folder = user_cache_path("tocsin", appauthor=False) / "sounds"
    cached = folder / f"{key}-{CACHE_VERSION}-{status.st_size}-{status.st_mtime_ns}.npy"
    try:
        levels = np.load(cached)
    except (OSError, ValueError, EOFError):
        levels = _analyse(file)
        with contextlib.suppress(OSError):  # with no cache, the next start is only slower
            folder.mkdir(parents=True, exist_ok=True)
            for old in folder.glob(f"{key}-*"):
                old.unlink()
            with tempfile.NamedTemporaryFile(dir=folder, prefix=f"{key}-", delete=False) as unfinished:
                np.save(unfinished, levels)
            Path(unfinished.name).replace(cached)
    # A file's header may give a length that is slightly wrong, as an MP3's often does.
    seconds = (len(levels) - _FRAMES_AFTER) / FRAME_RATE
    return Track(path.name, levels, file.seconds if abs(file.seconds - seconds) < 1 / FRAME_RATE else seconds)


def _analyse(file: SoundFile) -> NDArray[np.uint8]:
    """One speaker loses what differs between left and right, and two do not. So half of its power counts."""
    middle, side, parts = Meter(file.rate), Meter(file.rate), []
    after = np.zeros((_FRAMES_AFTER * file.rate // FRAME_RATE + 1, file.channels), np.float32)
    for chunk in chain(with_fades(file), [after]):
        mono = chunk.mean(axis=1, keepdims=True)
        both, differing = middle.measure(mono), side.measure(chunk[:, :1] - mono)
        if both and differing:
            steps = 10 * np.log10((both.bands + differing.bands / 2) / SILENCE + 1) / _STEP_DB
            parts.append(steps.round().clip(0, 255).astype(np.uint8))
    return np.concatenate(parts)
