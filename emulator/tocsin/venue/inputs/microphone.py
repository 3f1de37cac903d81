from math import inf
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from tocsin.schema.errors import key_error
from tocsin.schema.scope import Scope
from tocsin.schema.units import SpanOrNever
from tocsin.schema.validators import InScope
from tocsin.venue.fields import ExistingFile, Many
from tocsin.venue.inputs.base import Imitation, Input
from tocsin.venue.interfaces import Interface, interface_of_sound_card
from tocsin.venue.plan import Part

Decibels = Annotated[float, Meta(ge=-120, le=0)]

LONGEST_SOUNDTRACK_H = 4


def seconds_of(path: Path) -> float:
    """How long a sound file lasts. Raises ValueError if it is not one."""
    import soundfile  # It loads numpy, which most venues do not need.

    try:
        return float(soundfile.info(path).duration)
    except (soundfile.SoundFileError, TypeError):
        raise ValueError(f"{path.name} cannot be read as sound: use WAV, FLAC, Ogg or MP3") from None


def _holds_sound(path: Path, scope: Scope) -> Path:
    if scope.folder and not seconds_of(path):
        raise ValueError(f"{path.name} holds no sound: export it again")
    return path


def _not_too_long(paths: tuple[Path, ...], scope: Scope) -> tuple[Path, ...]:
    if scope.folder and (hours := sum(map(seconds_of, set(paths))) / 3600) > LONGEST_SOUNDTRACK_H:
        raise ValueError(f"should last at most {LONGEST_SOUNDTRACK_H} hours in all, and lasts {hours:.1f}")
    return tuple(dict.fromkeys(paths))


Soundtrack = Annotated[Many[Annotated[ExistingFile, InScope(_holds_sound)]], InScope(_not_too_long)]


class Microphone(Input):
    """A live microphone, or a sound file in its place."""

    has_meter: ClassVar[bool] = True
    is_smoothed: ClassVar[bool] = True
    type: Literal["microphone"]
    device: str | None = None
    """Part of the device's name. By default, the system's own."""
    wav: ExistingFile | None = None
    """A sound file, played once in real time instead."""
    soft: Decibels | None = None
    """Level 1 from here, in dBFS. By default it follows the room."""
    loud: Decibels | None = None
    """Level 2 from here. By default, 15 dB over level 1."""
    soundtrack: Soundtrack = ()
    """What other software plays in this room: in any order, from any point, looped. It is heard through."""
    stuck_after: SpanOrNever = 1_800_000

    def imitation(self, implied: Part) -> Imitation:
        usual = Imitation("microphone", loud_speed=inf)
        soft = usual.soft_dbfs if self.soft is None else self.soft
        loud = soft + usual.loud_dbfs - usual.soft_dbfs if self.loud is None else self.loud
        return usual._replace(soft_dbfs=min(soft, loud), loud_dbfs=loud)

    def validate(self) -> None:
        if self.device is not None and self.wav is not None:
            raise key_error("wav", "give `device` or `wav`, not both")
        if self.soft is not None and self.loud is not None and self.loud <= self.soft:
            raise key_error("loud", f"should be above soft ({self.soft:g}): nearer to 0 is louder")

    def interface(self) -> Interface | None:
        return interface_of_sound_card(self.device)

    def wiring(self) -> str:
        source = self.wav.name if self.wav else f"device {self.device!r}" if self.device else "default device"
        levels = "follows the room" if self.soft is None else f"soft {self.soft:g} dBFS"
        loud = "" if self.loud is None else f", loud {self.loud:g} dBFS"
        files = ", ".join(path.name for path in self.soundtrack)
        return f"{source}, {levels}{loud}" + (f"; hears through {files}" if files else "")
