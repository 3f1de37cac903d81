"""How well a microphone with no thresholds hears people under a soundtrack, told nothing or given its files.

    python tests/benchmarks/bench_hearing.py FOLDER [--held-out]

FOLDER is the usr/share of Debian's packages, installed or unpacked; `--packages` lists them. Change the
listener only by its results on the tuning set. The method is in docs/microphones.md.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from hearing_corpus import HELD_OUT, PACKAGES, TUNING
from hearing_scenes import RATE, scene, without_rumble

from support.devices.hearing import hear

COLUMNS = ["+10 dB", "false", "given: 0 dB", "-5 dB", "false", "found in s", "fixed: +10 dB"]


def share_heard(trips, spans):
    return 100 * np.mean([any(start <= trip <= end + 0.12 for trip in trips) for start, end, _ in spans])


def share_over_fixed_threshold(room):
    """The threshold is set with hindsight, just over the loudest 100 ms of the empty room."""

    def powers(sound):
        energy = np.cumsum(np.square(without_rumble(sound)))
        return energy[RATE // 10 :] - energy[: -RATE // 10]

    limit, heard = powers(room.background).max(), powers(room.with_events(10))
    spans = [slice(round((start - 0.1) * RATE), round(end * RATE)) for start, end, _ in room.spans]
    return 100 * np.mean([heard[span].max() > limit for span in spans])


def score(folder, events, played, listed):
    room = scene(folder, played, events)
    told_nothing, given = partial(hear, rate=RATE), partial(hear, rate=RATE, soundtrack=listed)
    empty = given(room.background)
    return [
        share_heard(told_nothing(room.with_events(10)).trips, room.spans),
        len(told_nothing(room.background).trips),
        *(share_heard(given(room.with_events(db)).trips, room.spans) for db in (0, -5)),
        len(empty.trips),
        min(empty.known, default=np.inf),
        share_over_fixed_threshold(room),
    ]


def print_row(name, values):
    print(f"{name[:28]:28}" + "".join(f"{value:14.1f}" for value in values), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("/usr/share"))
    parser.add_argument("--held-out", action="store_true", help="score the set that sets no constant")
    parser.add_argument("--packages", action="version", version=" ".join(PACKAGES), help="list the packages")
    options = parser.parse_args()
    corpus = HELD_OUT if options.held_out else TUNING
    music, ambiences = ([options.folder / name for name in each] for each in (corpus.music, corpus.ambiences))
    if missing := [path for path in music + ambiences if not path.exists()]:
        parser.error(f"there is no {missing[0]}")

    # A looped file is listed with two others, which never play.
    files = music + ambiences
    threes = {path: [path, files[index - 7], files[index - 14]] for index, path in enumerate(files)}
    groups = {
        "music": [([path], threes[path]) for path in music],
        "ambiences": [([path], threes[path]) for path in ambiences],
        "playlists": [(threes[path], threes[path]) for path in files[::4]],
    }
    print(f"{'heard in %; trips in 10 min':28}" + "".join(f"{column:>14}" for column in COLUMNS))
    everything = []
    with ProcessPoolExecutor() as pool:
        for group, scenes in groups.items():
            rows = []
            results = pool.map(partial(score, options.folder, corpus.events), *zip(*scenes, strict=True))
            for (played, _), row in zip(scenes, results, strict=True):
                print_row(f"  {played[0].name}", row)
                rows.append(row)
            print_row(f"{len(rows)} {group}", np.mean(rows, axis=0))
            everything += rows
    print_row(f"all {len(everything)}", np.mean(everything, axis=0))


if __name__ == "__main__":
    main()
