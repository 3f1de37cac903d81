"""How well a microphone with no thresholds tells events from a room, beside a fixed RMS threshold.

    python tests/benchmarks/bench_hearing.py FOLDER

FOLDER holds mono WAV files at one rate: backgrounds named room_*.wav, and events under any other
name. The method is in docs/microphones.md.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import soundfile

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.devices.hearing import hear
from support.devices.sounds import mix

TUNED_ON = ("rain", "clap", "door", "speech")
TRIALS = 20
EVENT_S = 3
WINDOWS_S = (0.01, 0.03, 0.1, 0.3)
GAINS = (1, 0.1)
"""The level that the fixed threshold was set at, and everything 10 dB quieter."""


def looped(clip, seconds, rate, rng):
    """From a random point, with each join cross-faded so that it makes no click."""
    fade = np.linspace(0, np.pi / 2, rate // 50)
    loop = clip[: -len(fade)].copy()
    loop[: len(fade)] = loop[: len(fade)] * np.sin(fade) + clip[-len(fade) :] * np.cos(fade)
    return np.resize(np.roll(loop, rng.integers(len(loop))), round(seconds * rate))


def peak_power(sound, frames):
    """The mean square of the loudest stretch of that length."""
    energy = np.cumsum(np.concatenate([[0], sound**2]))
    return (energy[frames:] - energy[:-frames]).max() / frames


def over(room, event, db, rate):
    """`event`, with its loudest tenth of a second `db` over the room's RMS."""
    return event * np.sqrt(10 ** (db / 10) * np.mean(room**2) / peak_power(event, rate // 10))


def trials(room, clip, db, rate, rng):
    """How many events the listener heard, and how many each fixed threshold did, at each gain."""
    windows = [round(seconds * rate) for seconds in WINDOWS_S]
    # With hindsight: just over the loudest that this very background ever gets.
    limits = np.array([peak_power(np.tile(room, 2), frames) for frames in windows]) * 1.01
    followed, fixed = 0, np.zeros((len(GAINS), len(windows)))
    for _ in range(TRIALS):
        start = rng.integers(len(clip) - EVENT_S * rate) if len(clip) > EVENT_S * rate else 0
        event = over(room, clip[start:][: EVENT_S * rate], db, rate)
        onset, length = rng.uniform(20, 28), len(event) / rate
        sound = mix(looped(room, onset + length + 0.3, rate, rng), event, onset, rate=rate)
        followed += any(onset <= time <= onset + length + 0.1 for time in hear(sound, rate=rate).trips)
        peaks = [peak_power(sound[round((onset - 0.3) * rate) :], frames) for frames in windows]
        fixed += np.outer(GAINS, peaks) > limits
    return followed, fixed


def false_trips(room, rate, rng):
    """In ten minutes, as ten fresh starts: a room is hardest to judge when it is newly learned."""
    return sum(len(hear(looped(room, 63, rate, rng), rate=rate).trips) for _ in range(10))


def still_heard(room, speech, rate, rng):
    """The share of the fifth minute of unbroken talk that is still at a level."""
    talk = np.resize(over(room, speech, 10, rate), 300 * rate)
    heard = hear(mix(looped(room, 310, rate, rng), talk, 10, rate=rate), rate=rate)
    return np.mean([heard.level_at(second) > 0 for second in np.arange(250, 310, 0.1)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db", type=float, default=10, help="how far events are over the background")
    options = parser.parse_args()
    files = {path.stem: soundfile.read(path) for path in sorted(options.folder.glob("*.wav"))}
    rates = {rate for _, rate in files.values()}
    rooms = {name: clip for name, (clip, _) in files.items() if name.startswith("room_")}
    events = {name: clip for name, (clip, _) in files.items() if name not in rooms}
    if len(rates) != 1 or not rooms or not events:
        parser.error("the folder needs room_*.wav and other WAV files, all at one rate")
    rate, rng = rates.pop(), np.random.default_rng(0)

    for room_name, room in rooms.items():
        results = {name: trials(room, clip, options.db, rate, rng) for name, clip in events.items()}
        best = np.argmax(sum(fixed.sum(axis=0) for _, fixed in results.values()))
        print(f"{room_name}: {false_trips(room, rate, rng)} false trips in 10 minutes (target: under 1)")
        print(f"  the best fixed threshold has a window of {WINDOWS_S[best]} s")
        print(f"  heard at {options.db:+g} dB (target 95%)   following  fixed  fixed, 10 dB quieter")
        for name, (followed, fixed) in results.items():
            tuned = all(any(word in clip for word in TUNED_ON) for clip in (name, room_name))
            shares = (
                f"{followed / TRIALS:10.0%} {fixed[0, best] / TRIALS:6.0%} {fixed[1, best] / TRIALS:6.0%}"
            )
            print(f"  {name:30}{shares}  {'tuned on' if tuned else 'held out'}")
            if "speech" in name:
                share = still_heard(room, events[name], rate, rng)
                print(f"  {'  fifth minute, repeated':30}{share:10.0%}")


if __name__ == "__main__":
    main()
