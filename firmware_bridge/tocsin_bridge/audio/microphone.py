"""A live microphone."""

from tocsin_bridge.audio.supervisor import Supervisor
from tocsin_bridge.port import Port

SILENCE_S = 1.5
"""An unplugged microphone may raise no error: its sound just stops coming."""


class Microphone(Supervisor):
    """`device` is part of a name, or None for the default. Without `soft` it adapts to the room."""

    def __init__(self, port: Port, *, device: str | None, soft: float | None, loud: float | None) -> None:
        settings = {"device": device, "soft": soft, "loud": loud}
        super().__init__("tocsin_bridge.audio.capture", settings, noun="microphone", silence_s=SILENCE_S)
        self._port = port

    def start(self) -> None:
        self._port.level(0)
        super().start()

    def _on_health(self, fault: str | None) -> None:
        if fault:
            self._port.fault(fault)
        else:
            self._port.ok()

    def _on_line(self, words: list[str]) -> None:
        match words:
            case ["level", level]:
                self._port.level(int(level))
            case ["meter", dbfs]:
                self._port.meter(float(dbfs))
            case ["warming"]:
                self._port.warming()
