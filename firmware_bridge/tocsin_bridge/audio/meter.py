"""From samples to power in a few frequency bands, with DC and rumble removed."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Each row is a frame and each column is a channel. Full scale is 1."""

BLOCK_S = 0.01
"""Two blocks must fit in 25 ms, as a sound server may delay by one. Shorter blocks cost more wake-ups."""

MAX_BLOCKS = 10
"""This many blocks can be measured in one call."""

RUMBLE_HZ = 100
BANDS_HZ = (0, 400, 1200, 3500)
"""The bands' lower edges. A voice or a footstep stands out in its own band long before it does overall."""

WINDOW_BLOCKS = 6
"""Energy is summed over this many blocks, as a raindrop peaks like a clap but has far less energy."""

SILENCE = 1e-12


def decibels(power: float) -> float:
    return 10 * math.log10(power + SILENCE)


def power_of(level_db: float) -> float:
    return math.pow(10, level_db / 10)


def block_frames(rate: int) -> int:
    """About BLOCK_S of sound, in a length that the FFT is quick at."""
    return max(1, round(rate * BLOCK_S / 32)) * 32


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


class Meter:
    """The power in each band over the last few blocks. The bands add up to the mean square of the sound."""

    def __init__(self, rate: int) -> None:
        self.frames = block_frames(rate)
        self.block_s = self.frames / rate
        self._filter = RumbleFilter(rate, self.frames * MAX_BLOCKS)
        self._window: deque[list[float]] = deque(maxlen=WINDOW_BLOCKS)
        band = np.searchsorted(BANDS_HZ, np.fft.rfftfreq(self.frames, 1 / rate), side="right") - 1
        weights = np.eye(len(BANDS_HZ))[band] * 2 / self.frames**2 / WINDOW_BLOCKS
        weights[[0, -1]] /= 2  # every other bin also stands for its mirror image
        self._weights = weights.repeat(2, axis=0)  # a row each for the real and imaginary parts

    def restart(self) -> None:
        self._filter.restart()
        self._window.clear()

    def measure(self, blocks: list[Samples]) -> list[list[float]]:
        """The powers as each block ends."""
        channels = self._filter(np.concatenate(blocks).T.astype(np.float64, order="C"))
        spectra = np.fft.rfft(channels.reshape(-1, self.frames))
        parts = np.ascontiguousarray(spectra).view(np.float64)
        bands = np.square(parts).dot(self._weights).reshape(len(channels), len(blocks), -1).tolist()
        measured: list[list[float]] = []
        for each_channel in zip(*bands, strict=True):
            # Use the loudest channel, not the mean: an I2S microphone fills only one of two.
            self._window.append(max(each_channel, key=sum))
            measured.append(list(map(sum, zip(*self._window, strict=True))))
        return measured
