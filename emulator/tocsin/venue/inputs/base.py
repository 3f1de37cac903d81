"""Inputs: the things that report a level. Here are those on pins, microphones and virtual ones."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from tocsin.schema.errors import key_error
from tocsin.schema.units import Duration, SpanOrNever
from tocsin.schema.validators import Before
from tocsin.venue.fields import ExistingFile, Label, Name, graded
from tocsin.venue.hardware import Wired
from tocsin.venue.plan import Placed

PINS_WITH_FIXED_PULL_UPS = (2, 3)


def _bcm(given: Any) -> Any:
    return given.strip().upper().removeprefix("GPIO").removeprefix("BCM") if isinstance(given, str) else given


Pin = Annotated[int, Meta(ge=0, le=27), Before(_bcm, also=str)]
"""A GPIO number as Broadcom counts them, not a position on the header."""
Pull = Literal["up", "down", "none"]
ActiveLevel = Annotated[int, Meta(ge=1, le=2), graded({"soft": 1, "loud": 2})]
Decibels = Annotated[float, Meta(ge=-120, le=0)]


class Input(Placed, Wired):
    gives_levels: ClassVar[bool] = True
    label: Label | None = None
    """Free text for people."""
    node: Name | None = None
    """The board that it is wired to, if not the referee's."""
    type: str
    stuck_after: SpanOrNever = "never"
    """A level held this long is a fault until it changes."""


class Contact(Input):
    level: ActiveLevel = 1
    """The level while active: `soft` 1, `loud` 2."""
    min_pulse: Duration = 0
    """Shorter pulses are ignored, and longer ones are this late."""


def check_pull(pin: int, pull: Pull) -> None:
    if pin in PINS_WITH_FIXED_PULL_UPS and pull != "up":
        raise key_error("pin", f'GPIO{pin} has a fixed pull-up: use another pin, or pull = "up"')


class PinInput(Contact):
    pin: Pin
    """The GPIO (BCM) number."""
    active_low: bool = False
    """True if the pin is low when the device is active."""
    pull: Pull | None = None
    """The pin's resistor. By default it pulls the pin to its resting state."""
    warm_up: Duration | None = None
    """Time after start with no checks. By default 60 s for a real PIR, else none."""

    @property
    def resistor(self) -> Pull:
        return self.pull or ("up" if self.active_low else "down")

    def validate(self) -> None:
        check_pull(self.pin, self.resistor)

    def claims(self) -> Iterable[tuple[str, str]]:
        return [("pin", f"GPIO{self.pin}")]

    def wiring(self) -> str:
        return f"GPIO{self.pin}, active {'low' if self.active_low else 'high'}, pull {self.resistor}"


class Pir(PinInput):
    """A passive infrared motion detector, or any module with a digital output like one."""

    type: Literal["pir"]
    stuck_after: SpanOrNever = 1_800_000


class Switch(PinInput):
    """A contact: a door's reed, a pressure mat, a beam."""

    type: Literal["switch"]


class Microphone(Input):
    """A live microphone, or a sound file in its place."""

    type: Literal["microphone"]
    device: str | None = None
    """Part of the device's name. By default, the system's own."""
    wav: ExistingFile | None = None
    """A sound file, played once in real time instead."""
    soft: Decibels | None = None
    """Level 1 from here, in dBFS. By default it follows the room."""
    loud: Decibels | None = None
    """Level 2 from here. By default, 15 dB over level 1."""
    stuck_after: SpanOrNever = 1_800_000

    def validate(self) -> None:
        if self.device is not None and self.wav is not None:
            raise key_error("wav", "give `device` or `wav`, not both")
        if self.soft is not None and self.loud is not None and self.loud <= self.soft:
            raise key_error("loud", f"should be above soft ({self.soft:g}): nearer to 0 is louder")

    def wiring(self) -> str:
        source = self.wav.name if self.wav else f"device {self.device!r}" if self.device else "default device"
        levels = "follows the room" if self.soft is None else f"soft {self.soft:g} dBFS"
        return f"{source}, {levels}" + ("" if self.loud is None else f", loud {self.loud:g} dBFS")


class Virtual(Input):
    """An input with no hardware."""

    type: Literal["virtual"]

    def wiring(self) -> str:
        return "set by `trip`, the console or a scenario"
