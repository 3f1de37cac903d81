"""Made-up sounds at known levels."""

import numpy as np
import soundfile

RATE = 48_000


def at(sound, dbfs):
    """`sound`, scaled so that its RMS is `dbfs`."""
    return sound * 10 ** (dbfs / 20) / np.sqrt(np.mean(sound**2))


def times(seconds, rate=RATE):
    return np.arange(round(seconds * rate)) / rate


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate))


def tone(seconds, dbfs, hz=1000, rate=RATE):
    return at(np.sin(2 * np.pi * hz * times(seconds, rate)), dbfs)


def hiss(seconds, dbfs, rate=RATE, seed=0):
    return at(np.random.default_rng(seed).standard_normal(round(seconds * rate)), dbfs)


def clap(dbfs, rate=RATE, ring_s=0.06):
    """A burst that starts at `dbfs` and dies away."""
    return hiss(0.4, dbfs, rate, seed=1) * np.exp(-times(0.4, rate) / ring_s)


def talk(seconds, dbfs, rate=RATE):
    """A buzz in syllables, with a breath after each phrase."""
    t = times(seconds, rate)
    voice = sum(np.sin(2 * np.pi * 140 * n * t) / n for n in range(1, 16))
    return at(voice * (1.2 + np.sin(2 * np.pi * 4 * t)) * (t % 2.7 < 2.3), dbfs)


def tune(seconds, dbfs, rate=RATE, seed=0):
    """Two plucked notes a second, picked at random from two octaves."""
    rng, t, sound = np.random.default_rng(seed), times(2, rate), silence(seconds, rate)
    for second in np.arange(0, seconds, 0.5):
        hz = 220 * 2 ** (rng.choice([0, 3, 5, 7, 10, 12, 15, 17, 19, 24]) / 12)
        note = sum(np.sin(2 * np.pi * hz * n * t) / n**1.5 for n in range(1, 8) if hz * n < rate / 2)
        part = sound[round(second * rate) :][: len(t)]
        part += (note * np.exp(-2.5 * t) * np.minimum(200 * t, 1) * rng.uniform(0.6, 1))[: len(part)]
    return at(sound, dbfs)


def mix(background, event, *at_seconds, rate=RATE):
    mixed = background.copy()
    for second in at_seconds:
        part = mixed[round(second * rate) :][: len(event)]
        part += event[: len(part)]
    return mixed


def write(path, sound, rate=RATE, subtype=None):
    soundfile.write(path, sound, rate, subtype)
    return path
