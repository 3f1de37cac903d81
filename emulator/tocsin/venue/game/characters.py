from collections.abc import Hashable, Iterable
from functools import cache
from typing import Annotated, TypeVar, cast

from msgspec.structs import astuple

from tocsin.rules import yags
from tocsin.rules.sheet import Sheet
from tocsin.schema.errors import Problem
from tocsin.venue.fields import GearName, Label, Many, SensorName, ZoneName
from tocsin.venue.game.sheets import SheetTable, scale_of
from tocsin.venue.game.watchers import Substance
from tocsin.venue.plan import Point
from tocsin.venue.view import VenueView

_Sheet = TypeVar("_Sheet", bound=Sheet)


class Character(SheetTable):
    """Someone who comes to rob the place. YAGS stats stand here, and each other game has a table."""

    sheet_type = yags.Character

    position: Point | None = None
    """Where the character starts on the plan."""
    label: Label | None = None
    """Free text for people."""
    agility: Annotated[int, scale_of(yags.Character, "agility")] = yags.Character.agility
    perception: Annotated[int, scale_of(yags.Character, "perception")] = yags.Character.perception
    stealth: Annotated[int, scale_of(yags.Character, "stealth")] = yags.Character.stealth
    awareness: Annotated[int, scale_of(yags.Character, "awareness")] = yags.Character.awareness
    size: Annotated[int, scale_of(yags.Character, "size")] = yags.Character.size
    sneaking: bool = True
    """Whether the character opposes checks at level 1."""
    gear: Many[GearName] = ()
    """Countermeasures carried from the start."""
    knows: Many[SensorName] = ()
    """Sensors that the character knows of."""
    carries: Many[Substance] = ()
    """Substances that a chemical sensor may smell."""
    zone: ZoneName | None = None
    """Leave out when nobody tracks the character."""

    def sheet_for(self, kind: type[_Sheet]) -> _Sheet:
        """The character in one game: an ordinary person, if the file gives no sheet for it."""
        for table in (self, *astuple(self)):
            if isinstance(table, SheetTable) and isinstance(table.sheet, kind):
                return table.sheet
        return cast(_Sheet, _ordinary(cast(Hashable, kind)))

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        yield from super().problems(venue)
        yield from venue.unavailable("gear", self.gear)


@cache
def _ordinary(kind: type[Sheet]) -> Sheet:
    return kind()
