"""Keeping in step with one track while it plays, though its player's clock and the microphone's differ."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tocsin_bridge.audio.listening.matching import (
    SMOOTHING,
    Changes,
    changes,
    likeness,
    smoothed,
    without_beat,
)
from tocsin_bridge.audio.listening.tracks import Track
from tocsin_bridge.audio.meter import SILENCE, Powers, frames_in, power_of

COMPARED = frames_in(2)
"""So many of the latest frames are compared with the track."""

IN_STEP, OUT_OF_STEP = 0.2, 0.12
"""The likeness at which a track is recognised, and at which it no longer is."""
BETTER, FAR_BETTER = 1.01, 1.5
"""The place moves only for a clearly better fit, so that it does not flicker between two frames."""
DRIFT = 1
"""How many frames the place may move in one step, once it is known."""
QUIET = power_of(-20)
"""A passage this far under the track's usual peaks may be too quiet to recognise, so the place is kept."""
CLICK, CLICK_SHARE = 4, power_of(-25)
"""A sound that is cut off makes a click in every band, within this many frames."""
DEPTH = power_of(-45)
"""What is this far under a track's loudest band is taken to be lost in the room's own noise."""


class Playing:
    """Times are counted in the microphone's frames."""

    def __init__(self, track: Track, start: int, slack: int) -> None:
        """The track's beginning is heard at `start`, give or take `slack`."""
        self.track, self.start, self._slack = track, start, slack
        self.likeness = 0.0
        self.is_in_step = False
        self.begins, self.ends = -math.inf, math.inf
        """The frames of the looped track between which it sounds."""
        self.is_cut_off = False
        self.gain = 1.0

    def powers(self, first: int, count: int) -> Powers:
        """While it is not in step, each frame is the loudest that it may be."""
        if self.is_in_step:
            return self._exact(first, count)
        wide = self._exact(first - self._slack, count + 2 * self._slack)
        result: Powers = sliding_window_view(wide, count, axis=0).max(axis=0).T
        return result

    def follow(self, now: int, heard: Changes, *, by_beat: bool = False, reach: int | None = None) -> None:
        """`heard` is the COMPARED frames before `now`. The beat can place a cue, but not a bar of music.

        `reach` is how far to look, if further than usual.
        """
        usual_reach = DRIFT if self.is_in_step else self._slack
        reach = reach or usual_reach
        earlier = COMPARED + reach + 2 * SMOOTHING - 1
        powers = self._exact(now - earlier, earlier + reach)
        if (peak := powers.max()) <= SILENCE:
            return
        expected = changes(smoothed(powers + peak * DEPTH))
        # Only the frames in which the track may sound are compared, or a short cue would never be in step.
        sounds = np.convolve(abs(expected).sum(axis=1) > 1, np.ones(2 * reach + 1), "valid") > 0
        heard = heard * sounds[:, None]
        own_heard, own_expected = (heard, expected) if by_beat else map(without_beat, (heard, expected))
        # Once the place is known, it is the beat that shows a drift of one frame.
        fits = likeness(heard, expected) if reach == DRIFT else likeness(own_heard, own_expected)
        distances = abs(np.arange(-reach, reach + 1))
        handicaps = np.where(distances > usual_reach, FAR_BETTER, np.where(distances, BETTER, 1))
        best = int((fits / handicaps).argmax())
        self.likeness = likeness(own_heard, own_expected[best : best + COMPARED]).item()

        if self.is_in_step and self.likeness < IN_STEP and peak < self.track.usual_peak * self.gain * QUIET:
            return
        if self.is_in_step:
            self.is_in_step = self.likeness > OUT_OF_STEP
        # Until the whole slack has passed, a sound that seems to be the track may be somebody else's.
        elif now - self.start - self.begins > self._slack:
            enough = IN_STEP * (FAR_BETTER if distances[best] > usual_reach else 1)
            self.is_in_step = self.likeness > enough * math.sqrt(COMPARED / max(1, sounds.sum()))
        if self.is_in_step:
            self.start -= best - reach

    def _exact(self, first: int, count: int) -> Powers:
        first -= self.start
        powers = self.track.powers(first, count) * self.gain
        if first < self.begins or first + count > self.ends - CLICK:
            frames = np.arange(first, first + count)
            powers[(frames < self.begins) | (frames >= self.ends)] = 0
            if self.is_cut_off:
                powers[abs(frames - self.ends) <= CLICK] += self.track.usual_peak * self.gain * CLICK_SHARE
        return powers
