"""Sound files as outputs. Many cards can be opened only once, so a speaker's sounds share one process."""

from collections.abc import Callable

from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.audio.supervisor import Supervisor
from tocsin_bridge.port import DeviceError


class Speakers:
    """All the sounds of one board. Add every sound before any of them starts."""

    def __init__(self) -> None:
        self.sounds: list[Sound] = []
        """A sound's number is its place here."""
        self.on_switch: list[Callable[[int, bool], None]] = []
        """Each gets a sound's number as its speaker is told to play it or to stop."""
        self._waiting: dict[int, SoundOutput] = {}

    def add(self, sound: Sound, on_fault: Callable[[str | None], None] = lambda _: None) -> "SoundOutput":
        """`on_fault` gets the reason when the speaker or the file fails, and None when both are ready."""
        number = len(self.sounds)
        self.sounds.append(sound)
        self._waiting[number] = SoundOutput(self, number, sound, on_fault)
        return self._waiting[number]

    def start(self) -> None:
        """Give each output its speaker, or else its fault. Only a process can tell what a `device` names."""
        while self._waiting:
            # Named devices come first, so that the default joins one of them if it is the same card.
            offered = sorted(self._waiting.values(), key=lambda output: output.sound.device is None)
            speaker = _Speaker(offered, self.on_switch)
            try:
                speaker.start()
            except DeviceError as error:
                speaker.close()
                for output in offered:
                    if output.sound.device == offered[0].sound.device:
                        output.fault = str(error)
            self._waiting = {each.number: each for each in offered if not (each.speaker or each.fault)}


class SoundOutput:
    """One sound. Closing it closes its speaker, and so ends the others there too."""

    def __init__(
        self, speakers: Speakers, number: int, sound: Sound, on_fault: Callable[[str | None], None]
    ) -> None:
        self._speakers, self._on_fault = speakers, on_fault
        self.number, self.sound = number, sound
        self.speaker: _Speaker | None = None
        self.fault: str | None = None
        self.on = False
        self._started = False

    def start(self) -> None:
        self._speakers.start()
        if self.fault:
            raise DeviceError(self.fault)
        self._started = True
        self._on_fault(None)

    def set(self, value: float) -> None:
        """A value above 0 plays from the start, and 0 stops."""
        self.on = value > 0
        if self.speaker:
            self.speaker.switch(self)

    def close(self) -> None:
        if self.speaker:
            self.speaker.close()

    def set_fault(self, fault: str | None) -> None:
        if fault != self.fault:
            self.fault = fault
            if self._started:
                self._on_fault(fault)


class _Speaker(Supervisor):
    """The process for the device of the first output. It says which of the others are its own too."""

    def __init__(self, offered: list[SoundOutput], on_switch: list[Callable[[int, bool], None]]) -> None:
        sounds = [(output.number, output.sound) for output in offered]
        super().__init__("tocsin_bridge.audio.playback", {"sounds": sounds, "name": None}, noun="speaker")
        self._outputs = {output.number: output for output in offered}
        self._on_switch, self._ready = on_switch, False

    def start(self) -> None:
        super().start()
        self._outputs = {number: each for number, each in self._outputs.items() if each.speaker is self}
        # From now on they all go by one name, even if the system's default changes.
        device = next(iter(self._outputs.values())).sound.device
        self._settings["sounds"] = [
            (number, output.sound._replace(device=device)) for number, output in self._outputs.items()
        ]

    def switch(self, output: SoundOutput) -> None:
        if self._ready:
            for tell in self._on_switch:
                tell(output.number, output.on)
            self._send(f"{'play' if output.on else 'stop'} {output.number}")

    def _on_health(self, fault: str | None) -> None:
        self._ready = fault is None
        for output in self._outputs.values():
            if fault:
                output.set_fault(fault)
                for tell in self._on_switch:
                    tell(output.number, False)
            elif output.on and output.sound.loop:  # A sound that plays only once is not played late.
                self.switch(output)

    def _on_line(self, words: list[str]) -> None:
        match words:
            case ["speaker", name]:
                self._settings["name"] = name
            case ["sound", rest]:
                number, _, problem = rest.partition(" ")
                output = self._outputs[int(number)]
                output.speaker = self
                output.set_fault(problem or None)
