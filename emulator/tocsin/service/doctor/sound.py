"""Microphones, speakers and sound files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from tocsin.service.devices.ports import InputPort
from tocsin.service.doctor.diagnosis import Diagnosis, Machine, fault, ok, permission_problem
from tocsin.service.runtime.loop import Loop
from tocsin.venue.inputs.microphone import Microphone as MicrophoneTable
from tocsin.venue.outputs.table import Output
from tocsin_bridge.audio.microphone import Microphone
from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.audio.speaker import Speakers
from tocsin_bridge.port import DeviceError

SILENCE_DBFS = -100
"""No microphone in a room is this quiet: it is muted, or not wired."""

_READINGS = 5
_TIMEOUT_S = 10
_ANY_THRESHOLD = -40
"""With a fixed threshold, a microphone does not first spend seconds learning the room."""


class _Meter(InputPort):
    """A port that collects a microphone's readings, and stops the loop when it has enough."""

    def __init__(self, loop: Loop) -> None:
        super().__init__("doctor", lambda *_: None, lambda *_: None)
        self.readings: list[float] = []
        self._loop = loop

    def meter(self, value: float) -> None:
        self.readings.append(value)
        if len(self.readings) == _READINGS:
            self._loop.stop_soon()


def examine(machine: Machine) -> Iterator[Diagnosis]:
    speaker_faults = {} if machine.running else _open_speakers(machine)
    for path, table in machine.wired.items():
        loop = Loop()  # Sound drivers need one.
        try:
            match table:
                case MicrophoneTable(wav=Path() as file):
                    yield ok(path, _describe(file))
                case MicrophoneTable() if not machine.running:
                    yield _listen(loop, path, table.device)
                case MicrophoneTable():
                    yield ok(path, "left to the daemon, which has it open")
                case Output(sound=Path() as file) if not machine.running:
                    if reason := speaker_faults[path]:
                        raise DeviceError(reason)
                    yield ok(path, f"{_describe(file)}; the speaker opens")
                case Output(sound=Path() as file):
                    yield ok(path, f"{_describe(file)}; the speaker is left to the daemon")
        except DeviceError as error:
            forbidden = filter(None, map(permission_problem, machine.root.glob("dev/snd/control*")))
            yield fault(path, next(forbidden, str(error)))
        finally:
            loop.close()


def _open_speakers(machine: Machine) -> dict[str, str | None]:
    """The fault of each sound. They are opened together, as the daemon does, since two may conflict."""
    speakers = Speakers()
    outputs = {
        path: speakers.add(Sound(str(table.sound), table.device))
        for path, table in machine.wired.items()
        if isinstance(table, Output) and table.sound
    }
    with contextlib.closing(Loop()):  # Sound drivers need one.
        speakers.start()
        for output in outputs.values():
            output.close()
    return {path: output.fault for path, output in outputs.items()}


def _describe(file: Path) -> str:
    from tocsin_bridge.audio.files import SoundFile

    return f"{file.name} lasts {SoundFile(file).seconds:.1f} s"


def _listen(loop: Loop, path: str, device: str | None) -> Diagnosis:
    meter = _Meter(loop)
    with contextlib.closing(Microphone(meter, device=device, soft=_ANY_THRESHOLD, loud=None)) as microphone:
        microphone.start()
        loop.call_later(_TIMEOUT_S, loop.stop)
        loop.run_forever()
    if len(meter.readings) < _READINGS:
        return fault(path, "it opens, and then no sound comes: check its cable")
    if (loudest := max(meter.readings)) <= SILENCE_DBFS:
        return fault(path, "it gives pure silence: unmute it in `alsamixer`, or check its wires")
    return ok(path, f"hears the room at {loudest:.0f} dBFS")
