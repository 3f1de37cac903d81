"""From samples to frames: the power in each frequency band, 50 times a second, with no DC or rumble."""

import math
from typing import NamedTuple

import numpy as np
from numpy.fft import rfft  # np.fft would load only when first used: see `follow_daemon`
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Each row is a moment and each column is a channel. Full scale is 1."""

Powers = NDArray[np.float64]
"""Mean squares. The last axis is the band, and the one before it, if there is one, is the frame."""

Levels = NDArray[np.float32]
"""Like Powers, in decibels, and with the whole sound as one more band."""

BLOCK_S = 0.01
"""A microphone is read in blocks this long. A sound server may delay the sound by one."""

FRAME_RATE = 50
"""One frame and one block of delay fit in the 40 ms that a verdict may take."""

BANDS = 24
BAND_EDGES_HZ = np.geomspace(60 + 300, 7600 + 300, BANDS + 1) - 300
"""From 60 Hz to 7.6 kHz. The offset keeps the lowest bands as wide as a frame can resolve."""

RUMBLE_HZ = 100
LONGEST_PIECE_S = 0.1
"""The rumble filter's numbers would overflow on a much longer piece."""

SILENCE = 1e-12


def decibels(power: float) -> float:
    return 10 * math.log10(power + SILENCE)


def power_of(level_db: float) -> float:
    return math.pow(10, level_db / 10)


def frames_in(seconds: float) -> int:
    return round(seconds * FRAME_RATE)


def block_length(rate: int) -> int:
    return round(rate * BLOCK_S)


class RumbleFilter:
    """A fourth-order Butterworth high-pass that takes up to `frames` at a time.

    It is written here because numpy has no such filter, and scipy would add 136 MiB to the install.
    In partial fractions the filter is one recursion, s[n] = pole * s[n-1] + x[n], for each pair of
    poles. Dividing by pole**n turns that into a running sum, which numpy does with no Python loop.
    """

    def __init__(self, rate: int, frames: int) -> None:
        analog = math.tan(math.pi * RUMBLE_HZ / rate) * np.exp(1j * np.pi * np.array([5, 7, 9, 11]) / 8)
        poles = (1 + analog) / (1 - analog)
        gain = np.prod((1 + poles) / 2).real
        residues = [gain * (1 - 1 / p) ** 4 / np.prod(1 - poles[poles != p] / p) for p in poles[:2]]
        self._direct = gain / np.prod(poles).real
        self._poles = poles[:2].reshape(2, 1, 1)
        powers = self._poles ** np.arange(1, frames + 1)
        self._unwind = 1 / powers
        self._rewind = 2 * np.reshape(residues, (2, 1, 1)) * powers
        self._state: NDArray[np.complex128] | None = None

    def restart(self) -> None:
        self._state = None

    def __call__(self, channels: NDArray[np.float64]) -> NDArray[np.float64]:
        """Filter the next frames, given and returned with a row for each channel."""
        if self._state is None:
            # Start as if the first sample had always been there, so that a DC offset is not a sound.
            self._state = channels[:, :1] / (1 - self._poles)
        count = channels.shape[1]
        sums = channels * self._unwind[..., :count]
        sums[..., :1] += self._state
        sums.cumsum(axis=2, out=sums)
        self._state = sums[..., -1:] / self._unwind[..., count - 1 : count]
        sums *= self._rewind[..., :count]
        filtered: NDArray[np.float64] = self._direct * channels
        for pair in sums.real:
            filtered += pair
        return filtered


class Frames(NamedTuple):
    bands: Powers
    totals: NDArray[np.float64]
    """The mean square of each frame's own samples, at all frequencies."""


class Meter:
    """Takes samples in pieces of any length, and gives the frames that they complete.

    A frame's spectrum covers its own time and that of the frame before. The window rises slowly and falls
    quickly, so that a sound counts almost as soon as it begins.
    """

    def __init__(self, rate: int) -> None:
        self._rate, self._step = rate, rate // FRAME_RATE
        self._piece = round(rate * LONGEST_PIECE_S)
        self._filter = RumbleFilter(rate, self._piece)
        length, fall = 2 * self._step, self._step // 2
        self._window = np.hstack(
            [np.hanning(2 * (length - fall))[: length - fall], np.hanning(2 * fall)[fall:]]
        )
        # Each bin of the spectrum is shared among the bands that it overlaps.
        bins = np.arange(length // 2 + 1)[:, None]
        overlap = np.diff(np.clip(BAND_EDGES_HZ * length / rate - bins, -0.5, 0.5))
        self._weights = overlap * 2 / length / np.square(self._window).sum()
        self._waiting: list[Samples] = []
        self._filtered: NDArray[np.float64] | None = None
        self._samples = self._frames = 0

    def restart(self) -> None:
        """Call this after a gap in the sound, or the jump between two samples would count as a click."""
        self._filter.restart()

    def measure(self, samples: Samples) -> Frames | None:
        self._waiting.append(samples)
        self._samples += len(samples)
        first, self._frames = self._frames, self._samples * FRAME_RATE // self._rate
        if first == self._frames:
            return None
        sound = self._filter_waiting()
        ends = np.arange(first + 1, self._frames + 1) * self._rate // FRAME_RATE - self._samples
        length = len(self._window)
        windows = sliding_window_view(sound, length, axis=1)[:, ends - 1]
        bands = np.square(abs(rfft(windows * self._window))) @ self._weights
        totals = np.square(windows[..., self._step :]).mean(axis=2)
        # The loudest channel sets the level, not the mean: an I2S microphone fills only one of two.
        loudest = totals.max(axis=0)
        share = (loudest + SILENCE) / (totals.sum(axis=0) + SILENCE)
        return Frames(bands.sum(axis=0) * share[:, None], loudest)

    def _filter_waiting(self) -> NDArray[np.float64]:
        """The new sound, filtered, after as much of the old as its first frame needs."""
        new = np.concatenate(self._waiting).T.astype(np.float64, order="C")
        self._waiting.clear()
        kept = 3 * self._step + 1
        old = np.zeros((len(new), kept)) if self._filtered is None else self._filtered[:, -kept:]
        pieces = (self._filter(new[:, at : at + self._piece]) for at in range(0, new.shape[1], self._piece))
        self._filtered = np.concatenate([old, *pieces], axis=1)
        return self._filtered
