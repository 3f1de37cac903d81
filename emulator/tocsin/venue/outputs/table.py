"""Outputs: sirens, lamps, relays and sounds that follow the game."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, field

from tocsin.schema.errors import Problem, key_error
from tocsin.schema.units import Span, SpanOrNever
from tocsin.venue.fields import ExistingFile, InputName, Label, Many, Name, ZoneName
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.inputs.base import Input
from tocsin.venue.inputs.microphone import Microphone, seconds_of
from tocsin.venue.interfaces import Interface, interface_of_sound_card
from tocsin.venue.outputs.rule import DEFAULT_PULSE_MS, DIMMED_MODES, InPause, Mode, OutputRule
from tocsin.venue.ports import Bridgeable, EitherPin, SerialPort
from tocsin.venue.view import VenueView

EventWord = Literal[
    "check", "detected", "near_miss", "evaded", "found", "watched", "undone", "fault", "reset"
]
WhenWord = Literal["disarmed", "arming", "armed", "suspicious", "pending", "alarm", EventWord]

SHORTEST_PERIOD_MS = 40
BOOT_LOADER_LED_PIN = 13


class Output(Bridgeable):
    """A siren, a lamp, a relay or a sound that follows the game."""

    label: Label | None = None
    """Free text for people."""
    node: Name | None = None
    """The board that it is wired to, if not the referee's."""
    port: SerialPort | None = None
    """The serial port of the bridge that it is wired to."""
    pin: EitherPin | None = None
    """The GPIO (BCM) number or, with `port`, the Arduino's digital pin. Give this or `sound`."""
    active_low: bool = False
    """True if a low pin turns it on, as on most relay boards."""
    sound: ExistingFile | None = None
    """A sound file to play through the speaker."""
    device: str | None = None
    """Part of the speaker's name. By default, the system's own."""
    volume: Annotated[float, Meta(ge=0, le=1)] = 1.0
    """How loud a `sound` is, from 0 (silent) to 1 (as it was recorded)."""
    when: Many[WhenWord] = ()
    """Zone states and events that turn it on."""
    zone: ZoneName | None = None
    """The zone that it follows. By default, any."""
    mode: Mode = "steady"
    """`pulse` is on once as its cause begins; `suspicion` dims a lamp to match, and `meter` dims it to how
    loud the players are."""
    input: InputName | None = None
    """The microphone that a `meter` shows."""
    for_ms: Span | None = field(default=None, name="for")
    """How long a pulse or an event lasts. By default 1 s, or the whole sound."""
    period: Span = 1000
    """One blink, on and off."""
    max_on: SpanOrNever | None = None
    """How long one cause may keep it on, or `"never"`. By default 60 s for `pending`, `alarm` or an event,
    and no limit if `when` has `disarmed` or `armed`."""
    in_pause: InPause = "off"
    """`keep` leaves it on through a game master's pause."""
    noisy: bool | None = None
    """Whether microphones are ignored while it is on. By default they are, unless `when` has `disarmed` or
    `armed`, or it is a pin that shows `suspicious`, suspicion or a meter. A `sound` that is not for
    `pending` or `alarm` is noisy only for microphones on other boards."""
    blanks: Many[InputName] = ()
    """Other inputs to ignore for a second as it switches."""

    def validate(self) -> None:
        if (self.pin is None) == (self.sound is None):
            raise key_error("pin", "give either `pin` or `sound`")
        if self.device is not None and self.sound is None:
            raise key_error("device", "only a `sound` has a device")
        if self.volume != 1 and self.sound is None:
            raise key_error("volume", "only a `sound` has a volume")
        if self.pin is not None:
            self.validate_pin(self.pin)
        elif self.port is not None:
            raise key_error("port", "a bridge cannot play a `sound`")
        self._validate_mode()

    def _validate_mode(self) -> None:
        if self.is_dimmed and (self.when or self.sound):
            raise key_error("mode", f"`{self.mode}` is for a lamp on a pin, with no `when`")
        if (self.mode == "meter") != (self.input is not None):
            raise key_error("input", 'a meter needs both mode = "meter" and the `input` of a microphone')
        if not self.is_dimmed and not self.when:
            raise key_error("when", 'is required: say what turns it on, such as when = ["alarm"]')
        if self.period < SHORTEST_PERIOD_MS:
            raise key_error("period", f"should be at least {SHORTEST_PERIOD_MS} ms")
        for key in ("zone", "max_on", "noisy") if self.mode == "meter" else ():
            if getattr(self, key) not in (None, False, "never"):
                raise key_error(key, "does not apply to a meter, which follows its microphone all the time")

    @property
    def is_dimmed(self) -> bool:
        return self.mode in DIMMED_MODES

    @property
    def is_urgent(self) -> bool:
        """Whether it is for `pending` or `alarm`, and is not a soundtrack that also plays in calm states."""
        states = set(self.when)
        return bool(states & {"pending", "alarm"}) and not states & {"disarmed", "armed"}

    def claims(self) -> Iterable[tuple[str, str]]:
        return [] if self.pin is None else [("pin", self.pin_name(self.pin))]

    def interface(self) -> Interface | None:
        return interface_of_sound_card(self.device) or super().interface()

    def rule(self, name: str = "") -> OutputRule:
        return OutputRule(
            label=self.label or name,
            when=self.when,
            zone=self.zone,
            input=self.input,
            mode=self.mode,
            pulse_ms=self.for_ms or self._length_of_sound() or DEFAULT_PULSE_MS,
            period_ms=self.period,
            max_on=self.max_on,
            in_pause=self.in_pause,
            sound=self.sound is not None,
            noisy=self.noisy,
            blanks=self.blanks,
            node=self.node,
            heard_through=self.sound is not None and self.noisy is None and not self.is_urgent,
        )

    def wiring(self) -> str:
        dimmed_to = f"the meter of {self.input}" if self.input else "suspicion"
        follows = f"{self.mode} on {', '.join(self.when)}" if self.when else f"follows {dimmed_to}"
        pin = f"{super().wiring()}, active {'low' if self.active_low else 'high'}"
        connection = f"plays {self.sound.name}" if self.sound else pin
        return f"{connection}; {follows}; {self.rule().summary()}"

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        yield from super().problems(venue)
        if self.input in venue.tables("inputs", Input).keys() - venue.tables("inputs", Microphone).keys():
            yield Problem(("input",), f"{self.input} is not a microphone, and only those have a meter")

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        if self.port is not None and self.pin == BOOT_LOADER_LED_PIN:
            yield Problem(("pin",), "an Arduino blinks pin 13 as it starts: keep sirens and relays off it")
        if self.noisy and self.rule().is_calm and venue.tables("inputs", Microphone):
            yield Problem(("noisy",), "microphones are ignored while it is on, which is most of the game")

    def _length_of_sound(self) -> int | None:
        """The file is read only for a sound that plays once, because reading it loads numpy."""
        if self.sound is None or (self.mode != "pulse" and set(self.when) <= set(ZoneState)):
            return None
        try:
            return round(1000 * seconds_of(self.sound))
        except ValueError:
            return None  # The speaker's driver reports what is wrong with the file.
