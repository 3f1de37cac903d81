"""What the sound processes share. `supervisor` explains why they exist."""

import contextlib
import ctypes
import faulthandler
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, Literal, NoReturn

from tocsin_bridge.port import DeviceError

OPENING_S = 30.0
"""A small board that is still booting takes many seconds to load numpy and list its devices."""


def report(word: str, value: object = "") -> None:
    os.write(1, f"{word} {value}\n".encode(errors="replace"))


def follow_daemon(on_command: Callable[[str], None] = lambda _: None) -> None:
    """From now on, pass on the daemon's commands, and end when it does.

    Load numpy first. On Windows its import hangs while another thread waits on a piped stdin.
    """

    def read_commands() -> None:
        for line in sys.stdin:
            on_command(line.strip())
        os._exit(0)  # the daemon has ended or was killed, so a siren must stop too

    threading.Thread(target=read_commands, daemon=True).start()
    faulthandler.cancel_dump_traceback_later()


def serve(work: Callable[..., None]) -> NoReturn:
    """Run `work` with the settings until it fails. It calls `follow_daemon` once its device is open."""
    # Ctrl-C and systemd signal child processes too. Ending before the daemon would look like a fault.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # If opening hangs, the daemon may no longer be there to end this process.
    faulthandler.dump_traceback_later(OPENING_S, exit=True)
    try:
        work(**json.loads(sys.argv[1]))
    except Exception as error:
        reason = str(error) if isinstance(error, DeviceError) else f"The sound process failed: {error!r}"
        report("fatal", " ".join(reason.split()))
    finally:
        os._exit(1)  # PortAudio's clean-up can hang on a device that has gone


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError("PortAudio is not installed. Install it: sudo apt install libportaudio2") from error
    return sounddevice


def _unload_plugins() -> None:
    """To list devices PortAudio opens every ALSA plug-in, and one brings all of FFmpeg's codecs with it.

    ALSA keeps them loaded until it is told to forget its configuration, which it reads again when needed.
    """
    with contextlib.suppress(OSError):  # there is no ALSA here
        ctypes.CDLL("libasound.so.2").snd_config_update_free_global()


def find_device(wanted: str | None, kind: Literal["input", "output"]) -> Any:
    """PortAudio's description of the system's default device, or of the one whose name holds `wanted`."""
    sounddevice = portaudio()
    _unload_plugins()
    noun = "microphone" if kind == "input" else "speaker"
    devices = [device for device in sounddevice.query_devices() if device[f"max_{kind}_channels"]]
    if not devices:
        raise DeviceError(
            f"No {noun} was found. Plug one in, and check that no other program holds it "
            "and that this user is in the audio group."
        )
    if wanted is None:
        found = [device for device in devices if device["index"] == sounddevice.default.device[kind]]
    else:
        part = wanted.strip().casefold()
        found = [device for device in devices if part == device["name"].casefold()]
        found = found or [device for device in devices if part in device["name"].casefold()]
    # Windows lists each device once for each of its sound systems.
    found = [device for device in found if device["hostapi"] == found[0]["hostapi"]]
    if len(found) == 1:
        return found[0]
    if found:
        problem = f'More than one {noun} has "{wanted}" in its name.'
    elif wanted is None:
        problem = f"The system has no default {noun}."
    else:
        problem = f'No free {noun} has "{wanted}" in its name.'
    names = ", ".join(dict.fromkeys(f'"{device["name"]}"' for device in found or devices))
    raise DeviceError(f"{problem} Set `device` to part of one of these: {names}.")
