"""Following the sounds that Tocsin itself plays through one speaker."""

import math
from collections.abc import Mapping

import numpy as np

from tocsin_bridge.audio.listening.echo import TAIL
from tocsin_bridge.audio.listening.matching import Changes
from tocsin_bridge.audio.listening.playing import COMPARED, Playing
from tocsin_bridge.audio.listening.tracks import Track
from tocsin_bridge.audio.meter import BANDS, FRAME_RATE, Powers, frames_in
from tocsin_bridge.audio.sound import DUCKED_GAIN, Sound

DELAY, SLACK = frames_in(0.22), frames_in(0.3)
"""A sound reaches the microphone DELAY after its command, give or take SLACK."""
HELD_UP = frames_in(3)
"""Once a second, a loop is looked for this far away. A busy board may have held up its speaker."""


class OwnSounds:
    def __init__(self, sounds: Mapping[int, tuple[Sound, Track]]) -> None:
        self.sounds = sounds
        self._playing: list[tuple[int, Playing, int]] = []
        """Each with its sound's number and the frame of its command. It stays until its echo has died."""

    @property
    def is_playing(self) -> bool:
        return bool(self._playing)

    @property
    def is_in_step(self) -> bool:
        return all(playing.is_in_step for _, playing, _ in self._playing)

    @property
    def was_cut_off(self) -> bool:
        """Whether a sound has just been. Its click is only a guess, so nothing should be learned from it."""
        return any(playing.is_cut_off for _, playing, _ in self._playing)

    def switch(self, number: int, on: bool, frame: int) -> None:
        for other, playing, began in self._playing:
            if other == number and frame - began < playing.ends:
                playing.ends, playing.is_cut_off = frame - began + 1, True
        if on:
            sound, track = self.sounds[number]
            playing = Playing(track if sound.loop else track.once(), frame + DELAY, SLACK)
            playing.begins, playing.ends = 0, math.inf if sound.loop else playing.track.length
            self._playing.append((number, playing, frame))

    def follow(self, now: int, _frames: Powers, heard: Changes) -> None:
        self._playing = [
            each for each in self._playing if now - each[1].start < each[1].ends + COMPARED + TAIL
        ]
        ducked = any(
            self.sounds[number][0].urgent and now - playing.start < playing.ends
            for number, playing, _ in self._playing
        )
        for number, playing, _ in self._playing:
            sound = self.sounds[number][0]
            playing.gain = (sound.volume * (DUCKED_GAIN if ducked and not sound.urgent else 1)) ** 2
            if sound.loop and now - max(0, playing.start) < FRAME_RATE:
                continue  # one note is much like another
            looks_far = sound.loop and now % FRAME_RATE == 0 and now - playing.start > COMPARED
            playing.follow(now, heard, by_beat=not sound.loop, reach=HELD_UP if looks_far else None)

    def powers(self, first: int, count: int) -> Powers:
        return sum(
            (playing.powers(first, count) for _, playing, _ in self._playing), np.zeros((count, BANDS))
        )
