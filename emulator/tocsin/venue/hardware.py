"""What inputs and outputs have in common: a board, and the pins and ports that they take on it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tocsin.venue.view import VenueTable


class Wired(VenueTable):
    """An input or an output. msgspec allows fields in only one base class, so subclasses declare these."""

    if TYPE_CHECKING:
        label: str | None = None
        node: str | None = None

    def claims(self) -> Iterable[tuple[str, str]]:
        """What nothing else on its board may use, each with the key that names it: `("pin", "GPIO17")`."""
        return ()

    def gpio_pins(self) -> list[int]:
        """The pins of the board's own header among its claims."""
        return [int(claim.removeprefix("GPIO")) for _, claim in self.claims() if claim.startswith("GPIO")]

    def wiring(self) -> str:
        """Where it is connected, for `tocsin check`."""
        return ", ".join(claim for _, claim in self.claims())
