"""Mixing sound files into one stream, with no clicks and no clipping. Nothing here touches a device."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.meter import Samples
from tocsin_bridge.audio.sound import DUCKED_GAIN, Sound
from tocsin_bridge.port import DeviceError

BLOCK_S = 0.02
FADE_S = 0.005
"""A change of level that takes this long makes no click."""

MAX_SAMPLE = 2.0
"""A damaged file can hold huge values. To keep those from clipping, the limiter would silence the siren."""

RECOVERY_S = 1.0
"""A gain that was turned down comes back slowly, so that it does not jump in the gaps of a siren."""


def resampled(chunks: Iterable[Samples], step: float) -> Iterator[Samples]:
    """Linear interpolation at every `step` frames, with no gap between chunks."""
    position, carried = 0.0, None
    for chunk in chunks:
        frames = chunk if carried is None else np.concatenate([carried, chunk])
        last = len(frames) - 1
        times = np.arange(position, last, step)
        columns = [np.interp(times, np.arange(len(frames)), channel) for channel in frames.T]
        yield np.column_stack(columns).astype(np.float32)
        position += len(times) * step - last
        carried = frames[-1:]


def _ramp(start: float, end: float, over: int, frames: int) -> Samples:
    """A column of `frames` gains, which moves from `start` to `end` in the first `over` and stays there."""
    return np.interp(np.arange(frames), [0, over], [start, end]).astype(np.float32)[:, None]


def _next_gain(gain: float, wanted: float) -> float:
    """A gain falls within one block, and rises slowly."""
    return min(wanted, gain + BLOCK_S / RECOVERY_S)


def _one_pass(file: SoundFile, channels: int, *, loop: bool) -> Iterator[Samples]:
    """The file once, with the speaker's number of channels."""
    frames = round(file.rate * BLOCK_S)
    # To open a tiny file again for each repeat would take longer than to play it.
    repeats = math.ceil(BLOCK_S / file.seconds) if loop else 1
    for raw in file.chunks(frames):
        chunk = raw.clip(-MAX_SAMPLE, MAX_SAMPLE)
        fits = chunk.shape[1] == channels
        fitted = chunk if fits else chunk.mean(axis=1, keepdims=True).repeat(channels, axis=1)
        yield np.tile(fitted, (repeats, 1))


def _played(file: SoundFile, channels: int, *, loop: bool) -> Iterator[Samples]:
    """The file once or for ever. A jump in the wave, at a loop's seam or at the end, is spread over a fade.

    A loop that was cut to fit has no jump, so it has no dip in its level either.
    """
    fade = round(file.rate * FADE_S)
    last_two = np.zeros((2, channels), np.float32)
    repeating = False
    while loop or not repeating:
        for number, chunk in enumerate(_one_pass(file, channels, loop=loop)):
            if repeating and number == 0:
                expected = 2 * last_two[1] - last_two[0]
                chunk[:] += (expected - chunk[0]) * _ramp(1, 0, fade, len(chunk))
            last_two = np.concatenate([last_two, chunk[-2:]])[-2:]
            yield chunk
        repeating = True
    yield last_two[1] * _ramp(1, 0, fade, fade + 1)


def with_fades(file: SoundFile) -> Iterator[Samples]:
    """The file in long chunks, beginning and ending as a speaker plays it."""
    fade = round(file.rate * FADE_S)
    for number, chunk in enumerate(file.chunks(file.rate)):
        yield chunk if number else chunk * _ramp(0, 1, fade, len(chunk))
    yield chunk[-1] * _ramp(1, 0, fade, fade + 1)


class _Voice:
    """One playing of a sound."""

    def __init__(self, sound: Sound, rate: int, channels: int) -> None:
        file = SoundFile(Path(sound.path))
        self._chunks = resampled(_played(file, channels, loop=sound.loop), file.rate / rate)
        self._unread = np.zeros((0, channels), np.float32)
        self._fade = round(rate * FADE_S)
        self._gain = 0.0
        self.sound = sound
        self.ended = False

    def add_to(self, block: Samples, gain: float) -> None:
        while len(self._unread) < len(block) and not self.ended:
            if (chunk := next(self._chunks, None)) is None:
                self.ended = True
            else:
                self._unread = np.concatenate([self._unread, chunk])
        part, self._unread = self._unread[: len(block)], self._unread[len(block) :]
        block[: len(part)] += part * _ramp(self._gain, gain, self._fade, len(part))
        self._gain = gain


class _Limiter:
    """Turns the mix down just before it would clip. To see that coming, it delays the mix by one fade."""

    def __init__(self, rate: int, channels: int) -> None:
        self._delayed = np.zeros((round(rate * FADE_S), channels), np.float32)
        self._gain = 1.0

    def limited(self, block: Samples) -> Samples:
        frames = np.concatenate([self._delayed, block])
        gain = _next_gain(self._gain, 1 / max(1.0, float(np.abs(frames).max())))
        gains = _ramp(self._gain, gain, len(self._delayed), len(block))
        self._gain, self._delayed = gain, frames[len(block) :]
        return frames[: len(block)] * gains


class Mixer:
    """A sound whose file fails is dropped, and the others play on.

    `on_problem` gets a sound's number with the reason, or with None when its file opens.
    """

    def __init__(
        self,
        sounds: Mapping[int, Sound],
        rate: int,
        channels: int,
        on_problem: Callable[[int, str | None], None],
    ) -> None:
        self._sounds, self._rate, self._channels, self._on_problem = sounds, rate, channels, on_problem
        self._voices: dict[int, _Voice] = {}
        self._limiter = _Limiter(rate, channels)
        self._others_gain = 1.0

    @property
    def is_playing(self) -> bool:
        return bool(self._voices)

    def next_block(self, commands: Mapping[int, bool]) -> Samples:
        """In `commands`, True plays the sound with that number from its start, and False stops it."""
        block = np.zeros((round(self._rate * BLOCK_S), self._channels), np.float32)
        for number, play in commands.items():
            if number in self._voices:
                self._mix(number, block, 0)
                self._voices.pop(number, None)
            if play:
                self._begin(number)
        urgent = any(voice.sound.urgent and voice.sound.volume for voice in self._voices.values())
        self._others_gain = _next_gain(self._others_gain, DUCKED_GAIN if urgent else 1)
        for number, voice in list(self._voices.items()):
            self._mix(number, block, voice.sound.volume * (1 if voice.sound.urgent else self._others_gain))
        return self._limiter.limited(block)

    def _begin(self, number: int) -> None:
        try:
            self._voices[number] = _Voice(self._sounds[number], self._rate, self._channels)
        except DeviceError as error:
            self._on_problem(number, str(error))
        else:
            self._on_problem(number, None)

    def _mix(self, number: int, block: Samples, gain: float) -> None:
        voice = self._voices[number]
        try:
            voice.add_to(block, gain)
        except DeviceError as error:
            voice.ended = True
            self._on_problem(number, str(error))
        if voice.ended:
            del self._voices[number]
