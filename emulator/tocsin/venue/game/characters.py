"""Character sheets."""

from collections.abc import Hashable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Annotated, TypeVar, cast

from msgspec import field

from tocsin.rules import yags
from tocsin.rules.sheet import Sheet
from tocsin.schema.errors import Problem
from tocsin.venue.fields import GearName, Label, Many, SensorName, ZoneName
from tocsin.venue.game.sheets import SheetTable, from_systems, scale_of
from tocsin.venue.game.watchers import Substance
from tocsin.venue.plan import Point

if TYPE_CHECKING:
    from tocsin.venue.model import Venue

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
    new_era: Annotated[SheetTable, from_systems("NEW_ERA")] | None = field(default=None, name="new-era")
    go_action: Annotated[SheetTable, from_systems("GO_ACTION")] | None = field(default=None, name="go-action")
    palladium: Annotated[SheetTable, from_systems("PALLADIUM")] | None = None
    urutsk: Annotated[SheetTable, from_systems("URUTSK")] | None = None

    def sheet_for(self, kind: type[_Sheet]) -> _Sheet:
        """The character in one game: an ordinary person, if the file gives no sheet for it."""
        for table in (self, self.new_era, self.go_action, self.palladium, self.urutsk):
            if table and isinstance(table.sheet, kind):
                return table.sheet
        return cast(_Sheet, _ordinary(cast(Hashable, kind)))

    def problems(self, venue: "Venue") -> Iterable[Problem]:
        yield from super().problems(venue)
        yield from venue.unavailable("gear", self.gear)


@cache
def _ordinary(kind: type[Sheet]) -> Sheet:
    return kind()
