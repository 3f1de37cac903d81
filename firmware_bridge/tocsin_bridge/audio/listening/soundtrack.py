"""Following a soundtrack that other software plays: in any order, from any point, looped.

Music repeats itself, so several places may fit equally well. All of them are followed until they cease to
fit, and the loudest is expected. At the end of a track any other may begin, after a gap of any length. So
until the place is found again, the loudest of all the openings is expected too.
"""

import math
from collections.abc import Sequence

import numpy as np

from tocsin_bridge.audio.listening.finder import FOUND, SPACING, STEP, Finder
from tocsin_bridge.audio.listening.matching import Changes
from tocsin_bridge.audio.listening.playing import COMPARED, IN_STEP, Playing
from tocsin_bridge.audio.listening.tracks import Track
from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, Powers, frames_in

MOST_PLACES = 6
CLEARLY_BETTER = 1.5
"""How much better another place must score before the present one is given up."""
LOOPS = 2
"""A track that has looped this often is expected to do so again."""
SETTLING = frames_in(1.2)
"""It takes this long to tell a track that loops from one that has given way to another."""
OPENING = frames_in(30)
"""For this long after a track has ended, the openings are expected."""


class Soundtrack:
    def __init__(self, tracks: Sequence[Track]) -> None:
        self._finder = Finder(tracks)
        self._places: list[Playing] = []
        self._opening = np.zeros((OPENING, BANDS))
        for track in tracks:
            np.maximum(self._opening, np.maximum.accumulate(track.powers(0, OPENING)), out=self._opening)
        self._lost_at: int | None = None
        """When a track ended or ceased to fit, until a place is certain again."""
        self._last_place: Playing | None = None
        self._loops = 0
        """How many times in a row the present track has been heard to loop with no gap."""
        self._now = self._found_at = 0

    @property
    def is_in_step(self) -> bool:
        return bool(self._places) and self._lost_at is None

    @property
    def is_between_tracks(self) -> bool:
        return self._lost_at is not None and self._now - self._lost_at < OPENING

    @property
    def is_playing(self) -> bool:
        """Whether anything is expected of it."""
        return bool(self._places) or self.is_between_tracks

    @property
    def place(self) -> tuple[str, float] | None:
        """The track's name, and the seconds into it."""
        if not self._places:
            return None
        best = self._places[0]
        return best.track.name, (self._now - best.start) % best.track.length / FRAME_RATE

    def follow(self, now: int, frames: Powers, heard: Changes) -> None:
        was_in_step, self._now = self.is_in_step, now
        finder = self._finder
        finder.step(frames)
        self._keep_those_that_fit(heard)
        own_score = max((finder.score_at(each.track, now - each.start) for each in self._places), default=0)
        if finder.best > max(FOUND, own_score * CLEARLY_BETTER):
            self._places = [
                Playing(track, now - frame, SPACING) for track, frame in finder.places(MOST_PLACES)
            ]
            self._keep_those_that_fit(heard)
            self._found_at = now

        ends_soon = any((each.start - now) % each.track.length < 2 * STEP for each in self._places)
        ends_soon &= self._loops < LOOPS
        if was_in_step and (ends_soon or not self._places or self._found_at == now):
            self._lost_at, self._last_place = now, self._places[0] if self._places else None
        has_settled = now - self._found_at > SETTLING // 2 and own_score > FOUND and self._places
        if has_settled and self._lost_at is not None and now - self._lost_at > SETTLING:
            self._loops = self._loops + 1 if self._last_place in self._places else 0
            self._lost_at = None

    def powers(self, first: int, count: int) -> Powers:
        expected = [each.powers(first, count) for each in self._places]
        if self._lost_at is not None and self.is_between_tracks:
            # The loss may have been noticed late.
            frames = np.arange(first, first + count) - self._lost_at + COMPARED
            expected.append(self._opening.take(frames, axis=0, mode="clip"))
        loudest: Powers = np.max(expected, axis=0) if expected else np.zeros((count, BANDS))
        return loudest

    def _keep_those_that_fit(self, heard: Changes) -> None:
        for each in self._places:
            each.follow(self._now, heard)
        best = max((each.likeness for each in self._places), default=0)
        best = best if best > IN_STEP else -math.inf
        fitting = [
            each for each in self._places if each.is_in_step and each.likeness * CLEARLY_BETTER >= best
        ]
        self._places = sorted(fitting, key=lambda each: -each.likeness)
