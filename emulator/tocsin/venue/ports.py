"""What inputs and outputs take on a board: serial ports, and its own pins or those of an Arduino bridge."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from tocsin.schema.errors import Problem, key_error
from tocsin.schema.scope import Scope
from tocsin.schema.validators import After, Before, InScope
from tocsin.venue.interfaces import Interface, interface_of_port
from tocsin.venue.view import VenueTable, VenueView

MOST_PINS_ON_A_BRIDGE = 24
LAST_GPIO = 27
_COM_PORT = r"COM\d+"


def _port(given: str) -> str:
    name = given.strip()
    if not name or not name.isprintable():
        raise ValueError('should name a serial port, such as "/dev/ttyUSB0" or "COM3"')
    return name.upper() if re.fullmatch(_COM_PORT, name, re.IGNORECASE) else name


def _relative_to_the_file(port: str, scope: Scope) -> str:
    is_relative = not (port.startswith(("/", "\\")) or re.fullmatch(_COM_PORT, port))
    return str(scope.folder / port) if scope.folder and is_relative else port


def optional_prefix(*prefixes: str) -> Before:
    """Lets a user write a number as it is printed on the board, such as "GPIO17"."""
    prefix = re.compile(f"^({'|'.join(prefixes)})", re.IGNORECASE)
    return Before(lambda given: prefix.sub("", given.strip()) if isinstance(given, str) else given, also=str)


SerialPort = Annotated[str, Meta(max_length=300), After(_port), InScope(_relative_to_the_file)]
EitherPin = Annotated[int, Meta(ge=0, le=255), optional_prefix("GPIO", "BCM", "D")]


class Wired(VenueTable):
    """An input or an output. msgspec allows fields in only one base class, so subclasses declare these."""

    if TYPE_CHECKING:
        label: str | None = None
        node: str | None = None

    def claims(self) -> Iterable[tuple[str, str]]:
        """What nothing else on its board may use, each with the key that names it: `("pin", "GPIO17")`."""
        return ()

    def interface(self) -> Interface | None:
        """The interface of the header that it uses. Tables may share one, but none may claim its pins."""
        return None

    def gpio_pins(self) -> list[int]:
        """The pins of the board's own header among its claims."""
        return [int(claim.removeprefix("GPIO")) for _, claim in self.claims() if claim.startswith("GPIO")]

    def wiring(self) -> str:
        """Where it is connected, for `tocsin check`."""
        return ", ".join(claim for _, claim in self.claims())


class Bridgeable(Wired):
    """An input or output that is on the board itself or, if it has a `port`, on an Arduino bridge."""

    if TYPE_CHECKING:
        port: str | None = None

    def interface(self) -> Interface | None:
        return interface_of_port(self.port)

    def pin_name(self, pin: int) -> str:
        return f"GPIO{pin}" if self.port is None else f"pin {pin} of {self.port}"

    def validate_pin(self, pin: int) -> None:
        if self.port is None and pin > LAST_GPIO:
            raise key_error(
                "pin", f"should be a GPIO number from 0 to {LAST_GPIO}, not a place on the header"
            )

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        if self.port is not None:
            sharing = on_bridge(venue, self.node, self.port)
            first_too_many = next(islice(sharing.values(), MOST_PINS_ON_A_BRIDGE, None), None)
            if first_too_many is self:
                yield Problem(("port",), f"a bridge takes {MOST_PINS_ON_A_BRIDGE} pins, not {len(sharing)}")


def interface_problems(venue: VenueView, node: str | None) -> Iterable[Problem]:
    """The pins of one board that are claimed, although an interface that the venue uses there needs them."""
    tables = on_board(venue, node)
    owners: dict[int, tuple[Interface, str]] = {}
    for path, table in tables.items():
        if interface := table.interface():
            owners = dict.fromkeys(interface.pins, (interface, path)) | owners
    for path, table in tables.items():
        for pin in owners.keys() & table.gpio_pins():
            (name, pins, advice), user = owners[pin]
            yield Problem(
                (*path.split(".", 1), "pin"),
                f"GPIO{pin} belongs to {name} (GPIO{pins[0]} to GPIO{pins[-1]}), which {user} uses: {advice}",
            )


def on_board(venue: VenueView, node: str | None) -> dict[str, Wired]:
    """The inputs and outputs of one board, by their paths in the file."""
    return _tables_by_place(venue).get((node,), {})


def on_bridge(venue: VenueView, node: str | None, port: str) -> dict[str, Wired]:
    return _tables_by_place(venue).get((node, port), {})


@lru_cache(maxsize=1)  # Each of a venue's tables asks for it.
def _tables_by_place(venue: VenueView) -> dict[tuple[str | None, ...], dict[str, Wired]]:
    places: dict[tuple[str | None, ...], dict[str, Wired]] = {}
    for key in ("inputs", "outputs"):
        for name, table in venue.tables(key, Wired).items():
            places.setdefault((table.node,), {})[f"{key}.{name}"] = table
            if isinstance(table, Bridgeable) and table.port:
                places.setdefault((table.node, table.port), {})[f"{key}.{name}"] = table
    return places
