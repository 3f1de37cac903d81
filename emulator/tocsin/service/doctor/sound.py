"""Microphones, speakers and sound files."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from tocsin.service.devices.ports import InputPort
from tocsin.service.doctor.findings import Finding, Grade, Target, why_barred
from tocsin.venue.inputs import base as inputs
from tocsin.venue.outputs.table import Output
from tocsin_bridge.audio.microphone import Microphone
from tocsin_bridge.audio.speaker import Speaker
from tocsin_bridge.port import DeviceError

SILENCE_DBFS = -100
"""No microphone in a room is this quiet: it is muted, or not wired."""

_READINGS = 5
_PATIENCE_S = 10
_ANY_THRESHOLD = -40
"""With one, a microphone does not first spend seconds learning the room."""


class _Meter(InputPort):
    def __init__(self) -> None:
        super().__init__("doctor", lambda _: None, lambda _: None)
        self.readings: list[float] = []
        self.enough = threading.Event()

    def meter(self, value: float) -> None:
        self.readings.append(value)
        if len(self.readings) >= _READINGS:
            self.enough.set()


def examine(target: Target) -> Iterator[Finding]:
    for path, table in target.wired.items():
        try:
            match table:
                case inputs.Microphone(wav=Path() as file):
                    yield Finding(Grade.OK, path, _described(file))
                case inputs.Microphone() if not target.running:
                    yield _listen(path, table.device)
                case inputs.Microphone():
                    yield Finding(Grade.OK, path, "left to the daemon, which has it open")
                case Output(sound=Path() as file) if not target.running:
                    with contextlib.closing(Speaker(path=file, device=table.device)) as speaker:
                        speaker.start()
                    yield Finding(Grade.OK, path, f"{_described(file)}; the speaker opens")
                case Output(sound=Path() as file):
                    yield Finding(Grade.OK, path, f"{_described(file)}; the speaker is left to the daemon")
        except DeviceError as error:
            barred = filter(None, map(why_barred, target.root.glob("dev/snd/control*")))
            yield Finding(Grade.FAULT, path, next(barred, str(error)))


def _described(file: Path) -> str:
    from tocsin_bridge.audio.files import SoundFile

    return f"{file.name} lasts {SoundFile(file).seconds:.1f} s"


def _listen(path: str, device: str | None) -> Finding:
    meter = _Meter()
    with contextlib.closing(Microphone(meter, device=device, soft=_ANY_THRESHOLD, loud=None)) as microphone:
        microphone.start()
        if not meter.enough.wait(_PATIENCE_S):
            return Finding(Grade.FAULT, path, "it opens, and then no sound comes: check its cable")
    if (loudest := max(meter.readings)) <= SILENCE_DBFS:
        return Finding(
            Grade.FAULT, path, "it gives pure silence: unmute it in `alsamixer`, or check its wires"
        )
    return Finding(Grade.OK, path, f"hears the room at {loudest:.0f} dBFS")
