"""Where an output is connected: a pin, a bridge's pin, or the speaker."""

from collections.abc import Iterable

from tocsin.schema.errors import Problem, key_error
from tocsin.venue.fields import ExistingFile, Label, Name
from tocsin.venue.ports import Bridgeable, EitherPin, SerialPort
from tocsin.venue.view import VenueView

BOOT_LOADER_LED_PIN = 13


class OutputWiring(Bridgeable):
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

    def validate(self) -> None:
        if (self.pin is None) == (self.sound is None):
            raise key_error("pin", "give either `pin` or `sound`")
        if self.device is not None and self.sound is None:
            raise key_error("device", "only a `sound` has a device")
        if self.pin is not None:
            self.validate_pin(self.pin)
        elif self.port is not None:
            raise key_error("port", "a bridge cannot play a `sound`")

    def claims(self) -> Iterable[tuple[str, str]]:
        return [] if self.pin is None else [("pin", self.pin_name(self.pin))]

    def wiring(self) -> str:
        if self.sound:
            return f"plays {self.sound.name}"
        return f"{super().wiring()}, active {'low' if self.active_low else 'high'}"

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        if self.port is not None and self.pin == BOOT_LOADER_LED_PIN:
            yield Problem(("pin",), "an Arduino blinks pin 13 as it starts: keep sirens and relays off it")
