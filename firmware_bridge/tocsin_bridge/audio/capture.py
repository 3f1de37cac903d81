"""The process that listens to one microphone."""

import contextlib
from functools import partial
from typing import TYPE_CHECKING, Any

from tocsin_bridge.audio.process import find_device, follow_daemon, portaudio, report, serve
from tocsin_bridge.port import DeviceError

if TYPE_CHECKING:
    from tocsin_bridge.audio.listener import Listener

MUTED = "The microphone gives pure silence. Unmute it, turn off noise suppression, or check its wires."

BUFFER_BLOCKS = 3
"""This is the largest buffer with which ALSA still delivers each block as soon as it is full."""


def capture(device: str | None, soft: float | None, loud: float | None) -> None:
    found = find_device(device, "input")
    # This import is late so that looking for an unplugged microphone does not load numpy each time.
    from tocsin_bridge.audio.listener import Listener

    sounddevice = portaudio()
    rate = round(found["default_samplerate"])
    new_listener = partial(
        Listener, rate, soft=soft, loud=loud, level=partial(report, "level"), meter=partial(report, "meter")
    )
    listener = new_listener()
    frames = listener.frames
    try:
        # Asked for mono, ALSA would mix an I2S microphone's dead channel in and halve its level.
        channels = min(2, found["max_input_channels"])
        latency_s = BUFFER_BLOCKS * frames / rate
        stream = sounddevice.InputStream(rate, frames, found["index"], channels, "float32", latency_s)
        stream.start()
        stream.read(frames)
    except sounddevice.PortAudioError as error:
        raise DeviceError(
            f'Cannot open the microphone "{found["name"]}" ({error.args[0]}). Close any program that uses it.'
        ) from error

    follow_daemon()
    report("warming")
    report("open")
    with contextlib.suppress(sounddevice.PortAudioError):  # the daemon sees the process end, and reports it
        _warm_up(stream, listener)
        while True:
            _listen(stream, listener)
            report("fault", MUTED)
            while listener.is_muted:
                listener.receive(stream.read(frames)[0])
            listener = new_listener()  # the old one has learned silence, so any sound would trip it
            # With thresholds, listen at once: behind a noise gate, the sound that ended the silence counts.
            if soft is None:
                _warm_up(stream, listener)


def _warm_up(stream: Any, listener: "Listener") -> None:
    for _ in range(listener.settling_blocks):
        stream.read(listener.frames)
    for _ in range(listener.learning_blocks):
        listener.learn(stream.read(listener.frames)[0])
        report("warming")
        if listener.is_muted:
            return


def _listen(stream: Any, listener: "Listener") -> None:
    """Report levels until the microphone gives nothing but silence."""
    if not listener.is_muted:
        report("ok")
    while not listener.is_muted:
        block, overflowed = stream.read(listener.frames)
        if overflowed:
            listener.restart()
        listener.receive(block)


if __name__ == "__main__":
    serve(capture)
