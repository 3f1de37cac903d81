"""Hidden objects, and a venue's own gear."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

from msgspec import Meta

from tocsin.rules.yags_gear import Gear
from tocsin.schema.errors import Problem
from tocsin.schema.units import Distance
from tocsin.venue.fields import GearName, Label, Many, SensorName, ZoneName
from tocsin.venue.game.sheets import SheetTable
from tocsin.venue.game.zones import TechLevel
from tocsin.venue.view import VenueTable, VenueView

Bonus = Annotated[int, Meta(ge=0, le=1000)]


class HiddenObject(SheetTable):
    """What every game's hidden objects have. `sheet` holds the rest."""

    system: str
    """The game whose rules it follows."""
    label: Label | None = None
    """Free text for people."""
    zone: ZoneName
    """The zone that it is hidden in."""
    distance: Distance = 0
    """How near a searcher can come to it."""
    reveals: Many[SensorName] = ()
    """Sensors that its finder comes to know of."""
    grants: Many[GearName] = ()
    """Gear that its finder gains."""

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        return venue.unavailable("grants", self.grants)


class OwnGear(VenueTable):
    """An item of the venue's own. With the name of a built-in item, it takes that item's place."""

    label: Label | None = None
    """Free text for people."""
    tremor: Bonus = 0
    """Added to Stealth against a tremor sensor that the wearer knows of."""
    life: Bonus = 0
    """Added to a life sensor's difficulty."""
    heat: Bonus = 0
    """Added to a heat sensor's difficulty."""
    camouflage: Annotated[int, Meta(ge=1, le=1000)] = 1
    """Multiplies the distance from a YAGS sentry."""
    from_tl: TechLevel = 0
    """The first tech level at which it exists."""

    @cached_property
    def item(self) -> Gear:
        return Gear(self.tremor, self.life, self.heat, self.camouflage, self.from_tl)

    def warnings(self, venue: VenueView) -> Iterable[Problem]:
        if self.item == Gear(from_tl=self.from_tl):
            yield Problem((), "it helps against nothing: give it `tremor`, `life`, `heat` or `camouflage`")
