"""The process that plays all the sounds of one speaker.

It reads `play NUMBER` and `stop NUMBER`. Beside the lines of every sound process, it writes `speaker NAME`,
`sound NUMBER` for each sound that is its own and in order, and `sound NUMBER REASON` for one that fails.
"""

import contextlib
import faulthandler
import re
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from tocsin_bridge.audio.files import SoundFile
from tocsin_bridge.audio.mixer import BLOCK_S, Mixer
from tocsin_bridge.audio.process import find_device, follow_daemon, portaudio, report, serve
from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.port import DeviceError

BUFFER_S = 0.08

SILENT_BLOCKS = round(2 * BUFFER_S / BLOCK_S)
"""Silence follows the last sound, because ALSA's plug-ins drop what is still buffered as a stream stops."""

WRITE_TIMEOUT_S = 5
"""A write to a speaker that has gone may never return. Ending the process makes that a fault."""

ALSA_CARDS = Path("/proc/asound")
_CARD_NUMBER = re.compile(r" \(hw:(\d+),(\d+)\)$")


def lasting_name(device: Any) -> str:
    """A device's name without its card's number, which may change when it is plugged in again."""
    return _CARD_NUMBER.sub(r" (device \2)", device["name"])


def _card_id(device: Any) -> str | None:
    """The name of the ALSA card that has this device's number now, if it has a number."""
    if match := _CARD_NUMBER.search(device["name"]):
        with contextlib.suppress(OSError):
            return (ALSA_CARDS / f"card{match[1]}" / "id").read_text()
    return None


def _open(device: Any, rate: int | None = None) -> Any:
    sounddevice = portaudio()
    settings = {"device": device["index"], "channels": min(2, device["max_output_channels"])}
    if rate:
        with contextlib.suppress(sounddevice.PortAudioError):  # a bare sound card takes only a few rates
            return sounddevice.OutputStream(rate, latency=BUFFER_S, **settings)
    return sounddevice.OutputStream(latency=BUFFER_S, **settings)


def _opens(device: Any) -> bool:
    try:
        _open(device).close()
    except portaudio().PortAudioError:
        return False
    return True


def _blocks(device: Any, other: Any) -> bool:
    """Whether `other` is busy just while `device` is open. Then they are two names for one card."""
    with contextlib.closing(_open(device)):
        if _opens(other):
            return False
    return _opens(other)


def _report_sound(number: int, problem: str | None) -> None:
    report("sound", " ".join(f"{number} {problem or ''}".split()))


class Player:
    """It plays through the device of the first sound, and takes every other sound that names the same one."""

    def __init__(self, offered: dict[int, Sound]) -> None:
        self._offered = offered
        self._wanted = next(iter(offered.values())).device
        self._commands: SimpleQueue[str] = SimpleQueue()
        self._sounds: dict[int, Sound] = {}
        self._rate = 0
        self.device = find_device(self._wanted, "output")
        self._card_id = _card_id(self.device)

    def run(self) -> None:
        _open(self.device).close()
        problems = self._take_sounds()
        follow_daemon(self._commands.put)
        report("ok")
        report("speaker", lasting_name(self.device))
        for number, problem in problems.items():
            _report_sound(number, problem)
        report("open")
        while True:
            commands = self._read_commands(self._commands.get())
            if any(commands.values()):
                self._play(commands)

    def _take_sounds(self) -> dict[int, str | None]:
        """Returns the number of each sound that is for this speaker, and what is wrong with it."""
        problems: dict[int, str | None] = {}
        for wanted in dict.fromkeys(sound.device for sound in self._offered.values()):
            sounds = {number: sound for number, sound in self._offered.items() if sound.device == wanted}
            try:
                if self._is_named_by(wanted):
                    problems |= {number: self._take(number, sound) for number, sound in sounds.items()}
            except DeviceError as error:
                problems |= dict.fromkeys(sounds, str(error))
        return problems

    def _take(self, number: int, sound: Sound) -> str | None:
        self._sounds[number] = sound
        try:
            self._rate = max(self._rate, SoundFile(Path(sound.path)).rate)
        except DeviceError as error:
            return str(error)
        return None

    def _is_named_by(self, wanted: str | None) -> bool:
        other = find_device(wanted, "output")
        if other["index"] == self.device["index"]:
            return True
        if not _blocks(self.device, other):
            return False
        if wanted is None:
            return True
        # They may be two sockets of one card, so neither can stand for the other.
        raise DeviceError(
            f'"{other["name"]}" and "{self.device["name"]}" cannot play at the same time. '
            f'Give all their sounds one `device`, such as "{self._wanted}".'
        )

    def _read_commands(self, *lines: str) -> dict[int, bool]:
        """The latest command for each sound, from `lines` and from all that are waiting."""
        waiting = [self._commands.get() for _ in range(self._commands.qsize())]
        return {int(number): word == "play" for word, number in map(str.split, [*lines, *waiting])}

    def _play(self, commands: dict[int, bool]) -> None:
        """The stream is open only until all is silent: it costs CPU, and keeps the device from others."""
        if _card_id(self.device) != self._card_id:
            raise DeviceError(f'"{self.device["name"]}" was unplugged. Check its cable.')
        faulthandler.dump_traceback_later(WRITE_TIMEOUT_S, exit=True)
        stream = _open(self.device, self._rate)
        mixer = Mixer(self._sounds, round(stream.samplerate), stream.channels, _report_sound)
        stream.start()
        silent_blocks = 0
        while silent_blocks <= SILENT_BLOCKS or commands:
            stream.write(mixer.next_block(commands))
            faulthandler.dump_traceback_later(WRITE_TIMEOUT_S, exit=True)
            silent_blocks = 0 if mixer.is_playing or commands else silent_blocks + 1
            commands = self._read_commands()
        stream.stop()
        stream.close()
        faulthandler.cancel_dump_traceback_later()


def play(sounds: list[tuple[int, list[Any]]], name: str | None) -> None:
    """After a fault, `name` is the speaker that was in use. No other may take its place."""
    player = Player({number: Sound(*fields) for number, fields in sounds})
    if name not in (None, lasting_name(player.device)):
        raise DeviceError(
            f'"{name}" is missing or busy. Check its cable, and close any program that uses it.'
        )
    try:
        player.run()
    except portaudio().PortAudioError as error:
        raise DeviceError(
            f'Cannot play through "{player.device["name"]}" ({error.args[0]}). '
            "Check its cable, and close any program that uses it."
        ) from error


if __name__ == "__main__":
    serve(play)
