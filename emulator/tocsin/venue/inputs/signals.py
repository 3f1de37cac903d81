"""Inputs that an Arduino bridge can read: contacts, bursts of pulses and voltages."""

from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from tocsin.schema.errors import key_error
from tocsin.schema.units import Duration, Span, SpanOrNever, readable_duration
from tocsin.venue.inputs.base import Contact, Imitation, Input
from tocsin.venue.inputs.pins import PINS_WITH_FIXED_PULL_UPS, Pull, validate_pull
from tocsin.venue.interfaces import SPI, Interface
from tocsin.venue.plan import Part
from tocsin.venue.ports import Bridgeable, EitherPin, SerialPort, optional_prefix

MCP3008_CHANNELS = 8


Edges = Annotated[int, Meta(ge=1, le=1000)]
Percent = Annotated[float, Meta(gt=0, le=100)]
Channel = Annotated[int, Meta(ge=0, le=255), optional_prefix("CH", "A")]


def _validate_thresholds(soft: float, loud: float | None) -> None:
    if loud is not None and loud <= soft:
        raise key_error("loud", f"should be above soft ({soft:g})")


class BridgeContact(Bridgeable, Contact):
    """A PIR or a switch on a digital pin of an Arduino bridge."""

    type: Literal["bridge"]
    port: SerialPort
    """The bridge's serial port."""
    pin: EitherPin
    """The Arduino's digital pin."""
    active_low: bool = False
    """True if the pin is low when the device is active."""
    pull: Literal["up", "none"] | None = None
    """The pin's resistor. By default `up` if it is active low. An AVR cannot pull down."""
    warm_up: Duration | None = None
    """Time after the bridge starts with no checks. By default 60 s, as a PIR needs, or none for a pin that is
    pulled up, as a switch's is."""

    @property
    def resistor(self) -> Literal["up", "none"]:
        return self.pull or ("up" if self.active_low else "none")

    def claims(self) -> Iterable[tuple[str, str]]:
        return [("pin", self.pin_name(self.pin))]

    def wiring(self) -> str:
        return f"{super().wiring()}, active {'low' if self.active_low else 'high'}, pull {self.resistor}"


class Pulses(Bridgeable, Input):
    """A module that gives bursts of pulses, such as an SW-420 for tremors or a KY-038 for sound."""

    has_meter: ClassVar[bool] = True
    type: Literal["pulses"]
    port: SerialPort | None = None
    """The serial port of the bridge that it is wired to."""
    pin: EitherPin
    """The GPIO (BCM) number or, with `port`, the Arduino's digital pin."""
    pull: Pull | None = None
    """The pin's resistor. By default `down` on the board and `none` on a bridge."""
    soft: Edges = 2
    """Level 1 from this many edges in a window. A pulse has two."""
    loud: Edges | None = None
    """Level 2 from this many. By default, never."""
    window: Span = 500
    """The time over which edges are counted."""
    stuck_after: SpanOrNever = 1_800_000

    @property
    def resistor(self) -> Pull:
        on_the_board: Pull = "up" if self.pin in PINS_WITH_FIXED_PULL_UPS else "down"
        return self.pull or ("none" if self.port else on_the_board)

    @property
    def fades_within_ms(self) -> int:
        return 2 * self.window

    def imitation(self, implied: Part) -> Imitation:
        return Imitation(implied, only_level=None if self.loud else 1)

    def validate(self) -> None:
        self.validate_pin(self.pin)
        _validate_thresholds(self.soft, self.loud)
        if self.port is None:
            validate_pull(self.pin, self.resistor)
        elif self.pull == "down":
            raise key_error("pull", "a bridge cannot pull a pin down: fit a resistor, and leave this out")

    def claims(self) -> Iterable[tuple[str, str]]:
        return [("pin", self.pin_name(self.pin))]

    def wiring(self) -> str:
        loud = f", loud {self.loud}" if self.loud else ""
        return f"{super().wiring()}, soft {self.soft}{loud} edges in {readable_duration(self.window)}"


class Analog(Bridgeable, Input):
    """A voltage, read by an MCP3008 or a bridge and judged against a baseline that follows its drift."""

    has_meter: ClassVar[bool] = True
    is_smoothed: ClassVar[bool] = True
    type: Literal["analog"]
    port: SerialPort | None = None
    """The serial port of the bridge that it is wired to."""
    channel: Channel
    """The MCP3008's channel or, with `port`, the Arduino's: 0 for A0."""
    chip: Annotated[int, Meta(ge=0, le=1)] = 0
    """The MCP3008's select line: 0 for CE0, 1 for CE1."""
    rate: Annotated[int, Meta(ge=1, le=1000)] = 50
    """How often the MCP3008 is read, in hertz."""
    soft: Percent = 5
    """Level 1 this far from the baseline, in percent of the full range."""
    loud: Percent | None = None
    """Level 2 this far from it. By default, never."""
    direction: Literal["up", "down", "both"] = "both"
    """Which way from the baseline counts."""
    drift: Span = 60_000
    """The baseline's time constant: a slower change is not noticed."""
    warm_up: Duration = 60_000
    """Time after start with no checks, as a gas sensor needs."""

    def imitation(self, implied: Part) -> Imitation:
        return Imitation(implied, only_level=None if self.loud else 1)

    def validate(self) -> None:
        _validate_thresholds(self.soft, self.loud)
        if self.port is None and self.channel >= MCP3008_CHANNELS:
            raise key_error("channel", f"an MCP3008 has channels 0 to {MCP3008_CHANNELS - 1}")
        if self.port is not None and (keys := sorted({"chip", "rate"} & self.written)):
            raise key_error(keys[0], "is for an MCP3008, and with `port` the bridge reads the voltage")

    def claims(self) -> Iterable[tuple[str, str]]:
        if self.port is None:
            return [("channel", f"CH{self.channel} of the MCP3008 on CE{self.chip}")]
        return [("channel", f"A{self.channel} of {self.port}")]

    def wiring(self) -> str:
        return f"{super().wiring()}, soft {self.soft:g}%" + (f", loud {self.loud:g}%" if self.loud else "")

    def interface(self) -> Interface | None:
        return SPI if self.port is None else super().interface()
