"""Finding the place in a soundtrack at which the room's sound is.

Every tenth of a second of every track is a place, and has a score: how well the last few seconds in the room
fit the seconds that lead up to it. At each step the scores move along with the music, fade a little, and
gain the fit of the newest sound. So the work is small and even, and no search ever holds up a verdict.
"""

from collections.abc import Sequence

import numpy as np

from tocsin_bridge.audio.listening.matching import Changes, changes, smoothed, without_beat
from tocsin_bridge.audio.listening.tracks import Track
from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, Powers

STEP = 10
"""The frames between two steps."""
SPACING = 5
"""The frames between two places."""
MEMORY_S = 4
FOUND = 0.27
"""Chance alone hardly ever gives this score."""
AS_GOOD = 0.85
"""Music repeats itself. A place with this share of the best score may be the true one."""

_FADE = 1 - STEP / FRAME_RATE / MEMORY_S
_PLACES_AT_ONCE = 600


def _directions(steps: Changes) -> Changes:
    own = without_beat(steps)
    result: Changes = own / (np.linalg.norm(own, axis=-1, keepdims=True) + 1e-3)
    return result


class Finder:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks = tracks
        counts = np.array([max(2, round(track.length / SPACING)) for track in tracks])
        self._firsts = np.cumsum(counts) - counts
        self._table = np.empty((counts.sum(), BANDS), np.float32)
        self._sources = np.empty(counts.sum(), np.int32)
        """For each place, the one that was a step earlier. A track's end leads to its own start."""
        for track, first, count in zip(tracks, self._firsts, counts, strict=True):
            self._sources[first : first + count] = first + (np.arange(count) - STEP // SPACING) % count
            for place in range(0, count, _PLACES_AT_ONCE):
                places = min(_PLACES_AT_ONCE, count - place)
                powers = smoothed(track.powers(place * SPACING - 2 * STEP, places * SPACING + 2 * STEP), STEP)
                self._table[first + place :][:places] = _directions(changes(powers, STEP)[::SPACING][:places])
        self._scores = np.zeros(counts.sum(), np.float32)
        self._last_two = np.zeros((2, BANDS))
        self.best = 0.0

    def step(self, frames: Powers) -> None:
        self._last_two = np.stack([self._last_two[1], frames.mean(axis=0)])
        newest = _directions(changes(self._last_two, 1)[0])
        self._scores = _FADE * self._scores.take(self._sources) + self._table @ ((1 - _FADE) * newest)
        self.best = float(self._scores.max())

    def score_at(self, track: Track, frame: int) -> float:
        place = self._firsts[self._tracks.index(track)] + round(frame % track.length / SPACING)
        return float(self._scores[max(0, place - 1) : place + 2].max())

    def places(self, most: int) -> list[tuple[Track, int]]:
        """The likeliest places, best first. Each is a track and the frame that is about to be heard."""
        likely = np.flatnonzero(self._scores >= max(FOUND, self.best) * AS_GOOD)
        chosen: list[int] = []
        for place in likely[np.argsort(-self._scores[likely])][: 3 * most].tolist():
            if all(abs(place - other) > 2 for other in chosen):
                chosen.append(place)
        numbers = np.searchsorted(self._firsts, chosen[:most], side="right") - 1
        return [
            (self._tracks[number], int(place - self._firsts[number]) * SPACING)
            for place, number in zip(chosen, numbers, strict=False)
        ]
