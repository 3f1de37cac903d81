"""A loudspeaker, a room and a microphone, imitated."""

import numpy as np
from scipy import signal


def response(rate, reverb_s, direct_db, rng):
    """A room's answer to a click: the direct sound, then noise that dies away, faster at high pitch."""
    t = np.arange(round(1.3 * reverb_s * rate)) / rate
    noise = rng.standard_normal(len(t))
    low = signal.sosfilt(signal.butter(2, min(2000, rate / 4), fs=rate, output="sos"), noise)
    tail = low * 10 ** (-3 * t / reverb_s) + (noise - low) * 10 ** (-3 * t / (0.7 * reverb_s))
    tail *= t > 0.003
    tail /= np.linalg.norm(tail)
    tail[0] = 10 ** (direct_db / 20)
    return tail / np.linalg.norm(tail)


def in_room(sound, rate, rng, reverb_s=0.45, direct_db=0):
    return signal.oaconvolve(sound, response(rate, reverb_s, direct_db, rng))


def through_speaker(sound, rate, rng):
    """It has no deep bass, and one peak of its own."""
    bass = signal.butter(2, rng.uniform(60, 200), "highpass", fs=rate, output="sos")
    sound = signal.sosfilt(bass, sound)
    return sound + signal.lfilter(*signal.iirpeak(rng.uniform(500, 3000), 2, fs=rate), sound)


def drifted(sound, parts_per_million):
    """As a player whose clock is fast or slow gives it."""
    finer = signal.resample_poly(sound, 4, 1)
    return np.interp(np.arange(0, len(finer), 4 + 4e-6 * parts_per_million), np.arange(len(finer)), finer)
