"""Ten minutes of an imitated room, with a soundtrack and with people."""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from support.devices.acoustics import drifted, in_room, through_speaker

RATE = 16_000
SCENE_S = 600
EVENTS_S = 300
"""People come only in the first half, when the microphone knows the least."""
QUIET_S = 20
"""The microphone has this long to settle before the first event."""
EVENT_S = 1.5
BACKGROUND_RMS = 0.01
HISS_DB = -35


class Scene(NamedTuple):
    background: np.ndarray
    events: np.ndarray
    """Each one's loudest 100 ms is as loud as the background's RMS."""
    spans: list[tuple[float, float, str]]
    """Each event's start, end and kind."""

    def with_events(self, db):
        return self.background[: len(self.events)] + self.events * 10 ** (db / 20)


def read(path):
    """Two channels at RATE."""
    sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return signal.resample_poly(sound[:, [0, -1]], RATE, rate)


@cache
def clips(folder, patterns):
    """The first EVENT_S of each file, from where its sound begins."""
    found = []
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        sound = read(path).mean(axis=1)
        sound = sound[np.argmax(abs(sound) > 0.02 * abs(sound).max()) :][: round(EVENT_S * RATE)]
        found.append(sound * np.minimum(1, np.arange(len(sound))[::-1] / (0.02 * RATE)))
    return found


def without_rumble(sound):
    """Levels are compared as Tocsin's dBFS are. Some games' steps are mostly under 100 Hz."""
    return signal.sosfilt(signal.butter(4, 100, "highpass", fs=RATE, output="sos"), sound)


def looped(path, rng):
    sound = read(path)
    return np.resize(np.roll(sound, rng.integers(len(sound)), axis=0), ((SCENE_S + 1) * RATE, 2))


def playlist(paths, rng):
    """The end of the first file, then whole files at random, with gaps. The volume knob moves twice."""
    parts = [read(paths[0])[-round(rng.uniform(40, 80) * RATE) :]]
    while sum(map(len, parts)) < (SCENE_S + 1) * RATE:
        parts += [np.zeros((round(rng.choice([0, 0.3, 2]) * RATE), 2)), read(rng.choice(paths))]
    sound = np.concatenate(parts)[: (SCENE_S + 1) * RATE]
    up, down = rng.permutation([rng.uniform(100, 150), rng.uniform(200, 250)])
    t, turn_s = np.arange(len(sound)) / RATE, rng.choice([0.01, 0.5, 2])
    knob_db = 6 * (np.clip((t - up) / turn_s, 0, 1) - np.clip((t - down) / turn_s, 0, 1))
    return sound * 10 ** (knob_db[:, None] / 20)


def scene(folder, paths, events):
    """One file is looped from a random point. Several make a playlist."""
    rng = np.random.default_rng(zlib.crc32(" ".join(path.name for path in paths).encode()))
    played = looped(paths[0], rng) if len(paths) == 1 else playlist(paths, rng)
    reverb_s, direct_db = rng.uniform(0.25, 0.9), rng.uniform(-6, 6)
    speakers = played.T if rng.random() < 0.5 else [played.mean(axis=1)]
    sound = sum(in_room(each, RATE, rng, reverb_s, direct_db) for each in speakers)
    sound = drifted(through_speaker(sound, RATE, rng), rng.uniform(-150, 150))[RATE // 2 :][: SCENE_S * RATE]
    sound = sound / without_rumble(sound).std() + rng.standard_normal(len(sound)) * 10 ** (HISS_DB / 20)

    people, spans, start = np.zeros(EVENTS_S * RATE), [], QUIET_S + rng.uniform(0, 5)
    while start < EVENTS_S - 5:
        kind = list(events)[len(spans) % len(events)]
        choices = clips(folder, tuple(events[kind]))
        clip = choices[rng.integers(len(choices))]
        heard = in_room(clip, RATE, rng, reverb_s, rng.uniform(-6, 6))
        loudest = signal.oaconvolve(without_rumble(heard) ** 2, np.full(RATE // 10, 10 / RATE)).max()
        people[round(start * RATE) :][: len(heard)] += heard / np.sqrt(loudest)
        spans.append((start, start + len(clip) / RATE, kind))
        start += rng.uniform(6, 12)
    return Scene(np.float32(sound * BACKGROUND_RMS), np.float32(people * BACKGROUND_RMS), spans)
