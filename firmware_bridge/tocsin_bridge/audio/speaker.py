"""A sound file as an output."""

from collections.abc import Callable
from pathlib import Path

from tocsin_bridge.audio.supervisor import Supervisor


class Speaker(Supervisor):
    """Plays `path` through `device`, once or in a loop.

    `on_fault` gets the reason when the speaker fails, and None each time that it becomes ready.
    """

    def __init__(
        self,
        *,
        path: Path,
        device: str | None = None,
        loop: bool = False,
        on_fault: Callable[[str | None], None] = lambda _: None,
    ) -> None:
        settings = {"path": str(path), "device": device, "loop": loop}
        super().__init__("tocsin_bridge.audio.playback", settings, noun="speaker")
        self._on_fault = on_fault
        self._repeats = loop
        self._on = False

    def set(self, value: float) -> None:
        """A value above 0 plays from the start, and 0 stops."""
        self._on = value > 0
        self._send("play" if self._on else "stop")

    def _on_health(self, fault: str | None) -> None:
        # A siren resumes after a fault, but a sound that plays only once is not played late.
        if fault is None and self._on and self._repeats:
            self._send("play")
        self._on_fault(fault)
