"""PIRs and switches on the board's own GPIO pins."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from tocsin.schema.errors import key_error
from tocsin.schema.units import Duration, SpanOrNever
from tocsin.venue.inputs.base import Contact, Imitation
from tocsin.venue.plan import Part
from tocsin.venue.ports import LAST_GPIO, optional_prefix

PIR_WARM_UP_MS = 60_000
PINS_WITH_FIXED_PULL_UPS = (2, 3)


Pin = Annotated[int, Meta(ge=0, le=LAST_GPIO), optional_prefix("GPIO", "BCM")]
"""A GPIO number as Broadcom counts them, not a position on the header."""
Pull = Literal["up", "down", "none"]


def validate_pull(pin: int, pull: Pull) -> None:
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
        validate_pull(self.pin, self.resistor)

    def claims(self) -> Iterable[tuple[str, str]]:
        return [("pin", f"GPIO{self.pin}")]

    def wiring(self) -> str:
        return f"GPIO{self.pin}, active {'low' if self.active_low else 'high'}, pull {self.resistor}"


class Pir(PinInput):
    """A passive infrared motion detector, or any module with a digital output like one."""

    type: Literal["pir"]
    stuck_after: SpanOrNever = 1_800_000

    def imitation(self, implied: Part) -> Imitation:
        return super().imitation("pir")


class Switch(PinInput):
    """A contact: a door's reed, a pressure mat, a beam."""

    type: Literal["switch"]

    def imitation(self, implied: Part) -> Imitation:
        return super().imitation("mat" if implied in ("pir", "tremor", "camera") else implied)
