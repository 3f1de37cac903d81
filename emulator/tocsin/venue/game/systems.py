"""Each game's tables: its sentry, its hidden object, and its part of a character sheet."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial, reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from msgspec import field

from tocsin.rules import go_action, new_era, palladium, urutsk, yags_sight
from tocsin.rules.sheet import Sheet
from tocsin.schema.errors import Problem
from tocsin.schema.units import Distance
from tocsin.schema.validators import OneOf
from tocsin.venue.game.objects import HiddenObject
from tocsin.venue.game.sheets import SheetTable, with_sheet
from tocsin.venue.game.watchers import Sentry

if TYPE_CHECKING:
    from tocsin.venue.model import Venue


class _FacingSentry(Sentry):
    # Palladium has its own use for the key `facing`.
    facing: float | None = field(default=None, name="heading")
    """On the plan, degrees anticlockwise from the x axis."""


class _PooledSentry(Sentry):
    def problems(self, venue: "Venue") -> Iterable[Problem]:
        yield from super().problems(venue)
        check = partial(go_action.sentry_check, cast(go_action.Sentry, self.sheet))
        for level in ({"sneaking": True}, {"sneaking": False}, {"loud": True}):
            if problem := _oversized_pool(venue, self, partial(check, **level)):
                yield problem
                return


class _PooledObject(HiddenObject):
    def problems(self, venue: "Venue") -> Iterable[Problem]:
        yield from super().problems(venue)
        check = partial(go_action.search_check, hidden=cast(go_action.Hidden, self.sheet))
        if problem := _oversized_pool(venue, self, check):
            yield problem


class ExaminedObject(HiddenObject):
    side: Distance = 0
    """Its longest side. Over 4 ft, it is too large to examine."""


def _oversized_pool(
    venue: "Venue", table: Sentry | HiddenObject, check: Callable[..., object]
) -> Problem | None:
    zone = venue.zones.get(table.zone)
    distance_mm = zone.scaled(table.distance) if zone else table.distance
    for name, sheet in _best_hiders(venue):
        try:
            check(sheet, distance_mm=distance_mm)
        except ValueError as error:
            return Problem((), f"against {name}, {error}: lower its `dd` or its `distance`")
    return None


@lru_cache(maxsize=1)  # each sentry and object asks in turn
def _best_hiders(venue: "Venue") -> list[tuple[str, go_action.Character]]:
    """Whoever hides with the most dice, of those who have a smell and of those who have none."""
    sheets = [
        (name, character.sheet_for(go_action.Character)) for name, character in venue.characters.items()
    ]
    best = {pair[1].odourless: pair for pair in sorted(sheets, key=lambda pair: pair[1].hiding_pool)}
    return list(best.values()) or [("a stranger", go_action.Character())]


def _by_system(noun: str, *systems: tuple[str, type[SheetTable], type[Sheet]]) -> Any:
    tables = [
        with_sheet(
            base,
            sheet,
            system.title().replace("-", "") + noun.title().replace(" ", ""),
            f"A {noun} under the rules of `{system}`.",
            system=Literal[system],
        )
        for system, base, sheet in systems
    ]
    return Annotated[reduce(or_, tables), OneOf("system")]


SENTRY = _by_system(
    "sentry",
    ("yags", Sentry, yags_sight.Sentry),
    ("new-era", Sentry, new_era.Sentry),
    ("go-action", _PooledSentry, go_action.Sentry),
    ("palladium", _FacingSentry, palladium.Sentry),
    ("urutsk", Sentry, urutsk.Sentry),
)
OBJECT = _by_system(
    "hidden object",
    ("yags", HiddenObject, yags_sight.Hidden),
    ("new-era", ExaminedObject, new_era.Hidden),
    ("go-action", _PooledObject, go_action.Hidden),
    ("palladium", HiddenObject, palladium.Hidden),
    ("urutsk", HiddenObject, urutsk.Hidden),
)
NEW_ERA = with_sheet(SheetTable, new_era.Character, "NewEraSheet", "A character in New Era: Sol 366.")
GO_ACTION = with_sheet(SheetTable, go_action.Character, "GoActionSheet", "A character in Go Action Fun Time.")
PALLADIUM = with_sheet(SheetTable, palladium.Character, "PalladiumSheet", "A character in Palladium's games.")
URUTSK = with_sheet(SheetTable, urutsk.Character, "UrutskSheet", "A character in Urutsk.")
