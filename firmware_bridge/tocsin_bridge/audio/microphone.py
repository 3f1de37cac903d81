"""A live microphone."""

import time
from collections.abc import Sequence
from pathlib import Path

from tocsin_bridge.audio.speaker import Speakers
from tocsin_bridge.audio.supervisor import Supervisor
from tocsin_bridge.port import Port

SILENCE_S = 1.5
"""An unplugged microphone may raise no error: its sound just stops coming."""


class Microphone(Supervisor):
    """`device` is part of a name, or None for the default. Without `soft` it adapts to the room.

    It hears through the `soundtrack` that other software plays, and through the sounds of `speakers`.
    """

    def __init__(
        self,
        port: Port,
        *,
        device: str | None,
        soft: float | None,
        loud: float | None,
        soundtrack: Sequence[Path] = (),
        speakers: Speakers | None = None,
    ) -> None:
        settings = {"device": device, "soft": soft, "loud": loud, "soundtrack": list(map(str, soundtrack))}
        super().__init__("tocsin_bridge.audio.capture", settings, noun="microphone", silence_s=SILENCE_S)
        self._port, self._speakers = port, speakers or Speakers()
        self._playing: dict[int, str] = {}
        self._speakers.on_switch.append(self._switch)

    def start(self) -> None:
        self._settings |= {"sounds": list(enumerate(self._speakers.sounds)), "playing": []}
        self._port.level(0)
        super().start()

    def _switch(self, number: int, on: bool) -> None:
        """A process that starts later gets the commands in its settings."""
        self._playing[number] = f"{'play' if on else 'stop'} {number} {time.monotonic()}"
        self._settings["playing"] = list(self._playing.values())
        self._send(self._playing[number])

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
            case ["loudness", percent]:
                self._port.loudness(int(percent))
            case ["note", *text]:
                self._port.note("".join(text) or None)
            case ["warming"]:
                self._port.warming()
