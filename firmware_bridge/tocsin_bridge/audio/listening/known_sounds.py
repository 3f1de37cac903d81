"""Taking known sounds out of what a microphone hears: a soundtrack, and the sounds that Tocsin plays.

Five times a second comes a step. Each source finds its place, its echo is learned from the recent past, and
the power that it will bring in the next frames is predicted. Between steps, a frame is only compared with
that prediction. If it is over, somebody made a sound, and the difference is left. If not, only the room's
own noise is left.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocsin_bridge.audio.listening.ceilings import QUIETEST
from tocsin_bridge.audio.listening.echo import AHEAD, LARGEST_RATIO, TAIL, Echo
from tocsin_bridge.audio.listening.finder import STEP
from tocsin_bridge.audio.listening.knob import AUDIBLE, turn_of, turned_up
from tocsin_bridge.audio.listening.matching import SMOOTHING, changes
from tocsin_bridge.audio.listening.misfit import PEOPLE_WEIGHT, Misfit, allowances, weights
from tocsin_bridge.audio.listening.own_sounds import SLACK, OwnSounds
from tocsin_bridge.audio.listening.playing import COMPARED
from tocsin_bridge.audio.listening.soundtrack import Soundtrack
from tocsin_bridge.audio.listening.tracks import Track
from tocsin_bridge.audio.meter import BANDS, SILENCE, Powers, frames_in, power_of
from tocsin_bridge.audio.sound import Sound

Source = Soundtrack | OwnSounds

LAG = 2 * SLACK
"""Frames are learned from when they are this old. By then a new sound's place is known."""

MASKED = 30
"""A band that is no more than this many times the prediction may hold nothing else."""
STOPPED, SLOW_TURN = power_of(-20), power_of(-0.5)
"""A source that is suddenly so much softer has more likely stopped, so it is turned down only slowly."""
MISSING, MISSING_SHARE = power_of(-7), 0.25
"""People only add sound. If this share of what was predicted is this much too soft, the place is in doubt."""
DOUBT, TRIAL = frames_in(2), frames_in(0.8)
"""It is so for DOUBT. A doubted or new place is trusted once it has explained all sound for TRIAL."""

OVER_LOUDEST = power_of(5)
"""A sound whose place is not known is taken to be this much louder than anything that was heard."""

NOISE_RATE, NOISE_FALL, QUIETEST_RISE = 0.2, 0.985, 1.005
"""At each step."""
OVER_QUIETEST = power_of(7)
"""Plain noise stays within this of the quietest step."""


class Left(NamedTuple):
    """What is left of some frames."""

    bands: Powers
    is_over: NDArray[np.bool_]
    """Whether each holds more than the known sounds and the room's noise."""


class KnownSounds:
    def __init__(self, soundtrack: Sequence[Track], own: Mapping[int, tuple[Sound, Track]]) -> None:
        self.soundtrack = Soundtrack(soundtrack) if soundtrack else None
        self._speakers = [
            OwnSounds({number: each for number, each in own.items() if each[0].device == device})
            for device in {sound.device for sound, _ in own.values()}
        ]
        self._echoes = {source: Echo() for source in (self.soundtrack, *self._speakers) if source}
        self._misfit = Misfit()
        self._noise = np.ones(BANDS)
        """The room's own, as it is fitted. Under a steady soundtrack it cannot be known, and errs low."""
        self._quietest = np.ones(BANDS)
        """The noise is no louder than this."""
        self._past = np.full((COMPARED + SMOOTHING, BANDS), QUIETEST)
        self._was_over = np.zeros(len(self._past), bool)
        self._since_step: list[tuple[Powers, Powers, Powers, NDArray[np.bool_]]] = []
        self._now = self._doubted_until = 0
        self._own = self._all = self._allowances = self._least = np.zeros((STEP, BANDS))
        """For the present step. `_least` is the soundtrack alone, with no caution or late echo."""

    @property
    def is_playing(self) -> bool:
        """Whether any sound of Tocsin's own is."""
        return any(speaker.is_playing for speaker in self._speakers)

    @property
    def hears_through_soundtrack(self) -> bool:
        return self.soundtrack is not None and self.soundtrack.is_in_step and self._now >= self._doubted_until

    def switch(self, number: int, on: bool, frames_ago: int) -> None:
        for speaker in self._speakers:
            if number in speaker.sounds:
                speaker.switch(number, on, self._now - frames_ago)
        self._predict(self._now - self._now % STEP)

    def remove(self, raw: Powers, powers: Powers) -> tuple[Left, Left]:
        """What is left without Tocsin's own sounds, and without any. The frames must not cross a step.

        `powers` is `raw`, smoothed.
        """
        now = slice(self._now % STEP, self._now % STEP + len(powers))
        without_any, errors = self._left(powers, self._all[now], self._allowances[now])
        without_own = (
            self._left(powers, self._own[now], self._allowances[now])[0] if self.soundtrack else without_any
        )
        self._now += len(powers)
        self._since_step.append((raw, powers, errors, without_any.is_over))
        if self._now % STEP == 0:
            self._step()
        return without_own, without_any

    def _left(self, powers: Powers, expected: Powers, allowed: Powers) -> tuple[Left, Powers]:
        """Also returns the errors of the prediction, in decibels."""
        if not expected.any():
            return Left(powers, (powers / self._quietest).max(axis=1) > OVER_QUIETEST), expected
        expected = turned_up(expected, self._noise, powers)
        errors = 10 * np.log10((powers + SILENCE) / np.maximum(expected + self._noise, self._quietest))
        over = self._misfit.is_over(errors - allowed)
        difference = powers - expected * np.where(over, 1, MASKED)[:, None]
        return Left(np.maximum(difference, np.minimum(powers, self._noise)), over), errors

    def _step(self) -> None:
        raw, powers, errors, over = map(np.concatenate, zip(*self._since_step, strict=True))
        self._since_step.clear()
        self._past = np.concatenate([self._past[STEP:], powers])
        self._was_over = np.concatenate([self._was_over[STEP:], over])
        if self.soundtrack:
            self._check_place(self.soundtrack, powers, over)
        sources = [source for source in self._echoes if source.is_playing]
        if sources and all(source.is_in_step for source in sources):
            self._misfit.learn(errors, over)
        heard = changes(self._past)
        heard[: max(0, COMPARED + 2 * SMOOTHING - self._now)] = 0  # the start of listening is no sound
        for source in self._echoes:
            source.follow(self._now, raw, heard)
        parts = self._predict(self._now)
        if self._now >= LAG + 2 * STEP:
            self._learn(parts)

    def _check_place(self, soundtrack: Soundtrack, powers: Powers, over: NDArray[np.bool_]) -> None:
        audible = self._least > AUDIBLE * self._noise
        missing = np.count_nonzero(audible & (powers < self._least * MISSING))
        if not soundtrack.is_in_step or (self._now <= self._doubted_until and over.any()):
            self._doubted_until = max(self._doubted_until, self._now + TRIAL)
        elif missing > MISSING_SHARE * max(int(audible.sum()), 4 * STEP):
            self._doubted_until = self._now + DOUBT

    def _predict(self, first: int) -> dict[Source, Powers]:
        """Predict the step that begins at `first`. Returns the parts of the step that ended LAG before it."""
        parts = {
            source: echo.parts(source.powers(first - LAG - STEP - TAIL, TAIL + LAG + 2 * STEP + 1 + AHEAD))
            for source, echo in self._echoes.items()
            if source.is_playing
        }
        own = every = np.zeros((2 * STEP, BANDS))
        for source, part in parts.items():
            whole = part[:, -2 * STEP - 1 :].sum(axis=0)
            # A sharp sound may come a frame early.
            coming = np.maximum(whole[:-1], whole[1:]) * self._echoes[source].caution
            if source is self.soundtrack:
                direct = part[0] + part[1]
                self._least = np.minimum(direct[-STEP - 1 : -1], direct[-STEP - 2 : -2])
            else:
                own = own + coming
            every = every + coming
        self._all, self._own = every[STEP:], own[STEP:]
        if parts:
            with_noise = np.maximum(every + self._noise, self._quietest)
            self._allowances = allowances(with_noise, STEP)
        return {source: part[:, :STEP] for source, part in parts.items()}

    def _learn(self, parts: dict[Source, Powers]) -> None:
        then = slice(-LAG - STEP, -LAG)
        heard = np.maximum(self._past[then], QUIETEST)
        self._quietest = np.minimum(self._quietest * QUIETEST_RISE, heard.mean(axis=0))
        is_lost = self.soundtrack is not None and not self.soundtrack.is_in_step
        if is_lost or self._now == LAG + 2 * STEP:
            self._noise = np.minimum(self._noise, self._quietest / 4)
        if is_lost and not self.is_playing:
            return

        predicted = sum((part.sum(axis=0) for part in parts.values()), self._noise)
        ratios, trust = heard / predicted, weights(self._was_over[then])[:, None] / predicted
        for source, part in parts.items():
            if isinstance(source, OwnSounds) and source.was_cut_off:
                continue
            if source.is_in_step:
                turn = turn_of(part, predicted, heard)
                if self._was_over[then].any():  # it is more likely a person than the knob
                    turn = min(turn, 1 / SLOW_TURN)
                self._learn_echo(source, part * trust, ratios, turn)
            elif source is not self.soundtrack:
                # Its frames are the loudest that they may be, so they are compared with the loudest heard.
                loudest = np.maximum(self._past[-2 * LAG - STEP :].max(axis=0), QUIETEST)
                self._echoes[source].learn(part * trust, loudest * OVER_LOUDEST / predicted)
        noise = self._noise * trust
        wanted = ((noise * ratios.clip(max=LARGEST_RATIO)).sum(axis=0) + 1) / (noise.sum(axis=0) + 1)
        self._noise = np.maximum(self._noise * wanted**NOISE_RATE * NOISE_FALL, QUIETEST)

    def _learn_echo(self, source: Source, shares: Powers, ratios: Powers, turn: float) -> None:
        echo = self._echoes[source]
        if turn < STOPPED and echo.is_known:
            echo.turn(SLOW_TURN)
            return
        in_doubt = source is self.soundtrack and not self.hears_through_soundtrack
        echo.turn(turn)
        echo.learn(shares * (PEOPLE_WEIGHT if in_doubt else 1), ratios / turn)
