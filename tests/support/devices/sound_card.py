"""Sound cards for PortAudio that need no hardware.

Each is a private PulseAudio server with a null sink, behind two ALSA devices: `<name>_mic` hears
whatever is played to `<name>_speaker`, in real time, over the faintest hiss. Ending the server unplugs both.
"""

import contextlib
import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.waiting import program, wait_for


class SoundCard:
    def __init__(self, folder, name):
        self.microphone = f"{name}_mic"
        self.speaker = f"{name}_speaker"
        self._folder = folder / name
        self._folder.mkdir()
        self._socket = self._folder / "socket"
        self._server = self._hiss = None
        self.lock = self._folder / "lock"  # Whoever has an exclusive speaker open has locked this file.
        self.lock.touch()

    def alsa_config(self, exclusive, is_default):
        microphone, speaker = (
            f'{{ type pulse; server "unix:{self._socket}"; device "{device}" }}'
            for device in ("room.monitor", "room")
        )
        if exclusive:
            hook = f'{{ type exclusive; hook_args {{ lock "{self.lock}" }} }}'
            speaker = f"{{ type hooks; slave.pcm {speaker}; hooks.0 {hook} }}"
            speaker = f"{{ type asym; playback.pcm {speaker} }}"
        devices = {self.microphone: microphone, self.speaker: speaker}
        if is_default:
            devices["default"] = speaker
        return "".join(f"pcm.{name} {device}\n" for name, device in devices.items())

    def plug(self):
        self._server = subprocess.Popen(
            [
                program("pulseaudio"),
                *["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"],
                "--load=module-null-sink sink_name=room rate=48000 format=float32le norewinds=1",
                f"--load=module-native-protocol-unix auth-anonymous=1 socket={self._socket}",
            ],
            env={
                "HOME": str(self._folder),
                "XDG_RUNTIME_DIR": str(self._folder),
                "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
            },
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._listening, "the sound server")
        self.unmute()

    def unmute(self):
        """About -105 dBFS. A microphone with no hiss at all counts as muted."""
        command = [program("pacat"), f"--server=unix:{self._socket}", "--volume=1400", "--latency-msec=2000"]
        command += ["--format=s32le", "--rate=48000", "/dev/urandom"]
        self._hiss = subprocess.Popen(command, stderr=subprocess.DEVNULL, env={"HOME": str(self._folder)})

    def mute(self):
        if self._hiss:
            self._hiss.kill()
            self._hiss.wait()

    def unplug(self):
        self.mute()
        if self._server:
            self._server.kill()
            self._server.wait()
            self._server = None
            self._socket.unlink(missing_ok=True)

    def signal(self, number):
        """SIGSTOP makes a card whose sound stops with no error, and SIGCONT brings it back."""
        self._server.send_signal(number)

    def play(self, path):
        """Play a file in the room, and return when it has ended."""
        with self.playing(path) as player:
            assert player.wait() == 0

    @contextlib.contextmanager
    def playing(self, path):
        command = [program("paplay"), f"--server=unix:{self._socket}", "--latency-msec=200", path]
        with subprocess.Popen(command, env={"HOME": str(self._folder)}) as player:
            try:
                yield player
            finally:
                player.kill()

    def tap(self):
        """A process whose output is the room's sound as it happens: 48 kHz mono, 32-bit floats."""
        command = [
            program("parec"),
            f"--server=unix:{self._socket}",
            "--device=room.monitor",
            "--latency-msec=1",
        ]
        command += ["--format=float32le", "--rate=48000", "--channels=1"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, env={"HOME": str(self._folder)})

    def _listening(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._socket)) == 0


def _build_exclusive_hook(folder):
    """Returns the line of ALSA configuration that loads it."""
    library, source = Path(folder, "exclusive.so"), Path(__file__).with_name("exclusive_card.c")
    subprocess.run(
        [program("gcc"), "-shared", "-fPIC", "-o", library, source, "-l:libasound.so.2"], check=True
    )
    return f'pcm_hook_type.exclusive {{ lib "{library}"; install "install" }}\n'


@contextlib.contextmanager
def sound_cards(*names, exclusive=False, default=None):
    """Plugged-in cards, which are the only ones that processes started meanwhile can see.

    An `exclusive` speaker can be opened only once at a time, as a bare card can. The speaker of the card
    that `default` names is also ALSA's default device.
    """
    # Not under tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        cards = [SoundCard(Path(folder), name) for name in names]
        config = Path(folder, "alsa.conf")
        # PortAudio 19.6 aborts unless some device cannot be opened, as in any stock configuration.
        lines = ["pcm.absent { type absent }\n", _build_exclusive_hook(folder) if exclusive else ""]
        lines += [
            card.alsa_config(exclusive, name == default) for name, card in zip(names, cards, strict=True)
        ]
        config.write_text("".join(lines))
        patch.setenv("ALSA_CONFIG_PATH", os.fspath(config))
        # PortAudio 19.7 also asks PulseAudio directly, and must not find the desktop's.
        patch.setenv("PULSE_SERVER", f"unix:{folder}/none")
        try:
            for card in cards:
                card.plug()
            yield cards
        finally:
            for card in cards:
                card.unplug()
