"""Microphones, speakers and sound files."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from tocsin.service.devices.ports import InputPort
from tocsin.service.doctor.diagnosis import Diagnosis, Grade, Machine, permission_problem
from tocsin.venue.inputs.microphone import Microphone as MicrophoneTable
from tocsin.venue.outputs.table import Output
from tocsin_bridge.audio.microphone import Microphone
from tocsin_bridge.audio.speaker import Speaker
from tocsin_bridge.port import DeviceError

SILENCE_DBFS = -100
"""No microphone in a room is this quiet: it is muted, or not wired."""

_READINGS = 5
_TIMEOUT_S = 10
_ANY_THRESHOLD = -40
"""With a fixed threshold, a microphone does not first spend seconds learning the room."""


class _Meter(InputPort):
    def __init__(self) -> None:
        super().__init__("doctor", lambda _: None, lambda _: None)
        self.readings: list[float] = []
        self.enough = threading.Event()

    def meter(self, value: float) -> None:
        self.readings.append(value)
        if len(self.readings) >= _READINGS:
            self.enough.set()


def examine(machine: Machine) -> Iterator[Diagnosis]:
    for path, table in machine.wired.items():
        try:
            match table:
                case MicrophoneTable(wav=Path() as file):
                    yield Diagnosis(Grade.OK, path, _describe(file))
                case MicrophoneTable() if not machine.running:
                    yield _listen(path, table.device)
                case MicrophoneTable():
                    yield Diagnosis(Grade.OK, path, "left to the daemon, which has it open")
                case Output(sound=Path() as file) if not machine.running:
                    with contextlib.closing(Speaker(path=file, device=table.device)) as speaker:
                        speaker.start()
                    yield Diagnosis(Grade.OK, path, f"{_describe(file)}; the speaker opens")
                case Output(sound=Path() as file):
                    yield Diagnosis(Grade.OK, path, f"{_describe(file)}; the speaker is left to the daemon")
        except DeviceError as error:
            forbidden = filter(None, map(permission_problem, machine.root.glob("dev/snd/control*")))
            yield Diagnosis(Grade.FAULT, path, next(forbidden, str(error)))


def _describe(file: Path) -> str:
    from tocsin_bridge.audio.files import SoundFile

    return f"{file.name} lasts {SoundFile(file).seconds:.1f} s"


def _listen(path: str, device: str | None) -> Diagnosis:
    meter = _Meter()
    with contextlib.closing(Microphone(meter, device=device, soft=_ANY_THRESHOLD, loud=None)) as microphone:
        microphone.start()
        if not meter.enough.wait(_TIMEOUT_S):
            return Diagnosis(Grade.FAULT, path, "it opens, and then no sound comes: check its cable")
    if (loudest := max(meter.readings)) <= SILENCE_DBFS:
        return Diagnosis(
            Grade.FAULT, path, "it gives pure silence: unmute it in `alsamixer`, or check its wires"
        )
    return Diagnosis(Grade.OK, path, f"hears the room at {loudest:.0f} dBFS")
