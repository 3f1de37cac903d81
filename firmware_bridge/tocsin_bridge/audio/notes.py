"""Separates music from voices. Their levels are alike, but a note holds its pitch and a voice slides."""

from collections.abc import Sequence

import numpy as np

from tocsin_bridge.audio.meter import SILENCE, Samples

SLICES = 10
"""A second is cut into this many slices, so that each bin of a spectrum is about 10 Hz wide."""

BINS = slice(15, 300)

MUSIC_SCORE = 0.33
"""Speech scores under 0.3, even with an echo, and a usual second of music about 0.5."""


def holds_notes(second: Sequence[Samples]) -> bool:
    """Whether the fine shape of the spectrum is much the same a fifth of a second later."""
    sound = np.concatenate(second)
    channel = sound[:, sound.var(axis=0).argmax()]
    slices = channel[: len(channel) // SLICES * SLICES].reshape(SLICES, -1)
    spectra = abs(np.fft.rfft(slices * np.hanning(slices.shape[1])))[:, BINS]
    shapes = np.diff(np.sqrt(spectra))
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + SILENCE
    return bool((shapes[2:] * shapes[:-2]).sum(axis=1).mean() > MUSIC_SCORE)
