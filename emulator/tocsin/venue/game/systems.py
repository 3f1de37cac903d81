"""The table of games, and the tables of the venue file that are built from it.

Each game has a sentry, a hidden object and a character sheet. Their keys are the fields of its sheets in
`tocsin.rules`. What a game does in play is in its adapter, under `engine/systems/`.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial, reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, cast

from msgspec import field

from tocsin.rules import go_action, new_era, palladium, urutsk, yags_sight
from tocsin.rules.sheet import Sheet
from tocsin.schema.errors import Problem
from tocsin.schema.units import Distance
from tocsin.schema.validators import OneOf
from tocsin.venue.game.characters import Character
from tocsin.venue.game.objects import HiddenObject
from tocsin.venue.game.sheets import SheetTable, subclass, with_sheet
from tocsin.venue.game.watchers import Sentry
from tocsin.venue.game.zones import Zone
from tocsin.venue.view import VenueView


class _PalladiumSentry(Sentry):
    # Palladium has its own use for the key `facing`.
    facing: float | None = field(default=None, name="heading")
    """On the plan, degrees anticlockwise from the x axis."""


class _GoActionSentry(Sentry):
    def problems(self, venue: VenueView) -> Iterable[Problem]:
        yield from super().problems(venue)
        check = partial(go_action.sentry_check, cast(go_action.Sentry, self.sheet))
        for level in ({"sneaking": True}, {"sneaking": False}, {"loud": True}):
            if problem := _oversized_pool(venue, self, partial(check, **level)):
                yield problem
                return


class _GoActionObject(HiddenObject):
    def problems(self, venue: VenueView) -> Iterable[Problem]:
        yield from super().problems(venue)
        check = partial(go_action.search_check, hidden=cast(go_action.Hidden, self.sheet))
        if problem := _oversized_pool(venue, self, check):
            yield problem


class ExaminedObject(HiddenObject):
    side: Distance = 0
    """Its longest side. Over 4 ft, it is too large to examine."""


def _oversized_pool(
    venue: VenueView, table: Sentry | HiddenObject, check: Callable[..., object]
) -> Problem | None:
    zone = venue.tables("zones", Zone).get(table.zone)
    distance_mm = zone.scaled(table.distance) if zone else table.distance
    for name, sheet in _best_hiders(venue):
        try:
            check(sheet, distance_mm=distance_mm)
        except ValueError as error:
            return Problem((), f"against {name}, {error}: lower its `dd` or its `distance`")
    return None


@lru_cache(maxsize=1)  # Every sentry and object asks for this.
def _best_hiders(venue: VenueView) -> list[tuple[str, go_action.Character]]:
    """The character with the largest hiding pool among those with a smell, and among those with none."""
    characters = venue.tables("characters", Character)
    sheets = [(name, character.sheet_for(go_action.Character)) for name, character in characters.items()]
    best = {pair[1].odourless: pair for pair in sorted(sheets, key=lambda pair: pair[1].hiding_pool)}
    return list(best.values()) or [("a stranger", go_action.Character())]


class System(NamedTuple):
    """One game."""

    name: str
    """The word for it in a venue file."""
    title: str
    rules: Any
    """Its module in `tocsin.rules`, which has the sheets `Sentry`, `Hidden` and `Character`."""
    sentry: type[Sentry] = Sentry
    hidden: type[HiddenObject] = HiddenObject
    """A game gives its own `sentry` or `hidden` table only to add a key or a check to the usual ones."""


YAGS = System("yags", "YAGS", yags_sight)
SYSTEMS = (
    YAGS,
    System("new-era", "New Era: Sol 366", new_era, hidden=ExaminedObject),
    System("go-action", "Go Action Fun Time", go_action, sentry=_GoActionSentry, hidden=_GoActionObject),
    System("palladium", "Palladium's games", palladium, sentry=_PalladiumSentry),
    System("urutsk", "Urutsk", urutsk),
)


def _class_name(system: System, noun: str) -> str:
    return f"{system.name} {noun}".title().replace("-", "").replace(" ", "")


def _table(system: System, noun: str, base: type[SheetTable], sheet: type[Sheet]) -> Any:
    about = f"A {noun} under the rules of `{system.name}`."
    return with_sheet(base, sheet, _class_name(system, noun), about, system=Literal[system.name])


def _any_of(tables: Iterable[Any]) -> Any:
    return Annotated[reduce(or_, tables), OneOf("system")]


def _character_table() -> Any:
    """`Character`, with an optional table for each game. The YAGS keys are in `Character` itself."""
    kinds: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    for system in SYSTEMS:
        if system is not YAGS:
            name, about = _class_name(system, "sheet"), f"A character in {system.title}."
            attribute = system.name.replace("-", "_")
            kinds[attribute] = with_sheet(SheetTable, system.rules.Character, name, about) | None
            defaults[attribute] = field(default=None, name=system.name)
    return subclass(Character, "Character", str(Character.__doc__), kinds, **defaults)


if TYPE_CHECKING:  # mypy cannot see classes that are built at run time, so it is given their bases.
    AnySentry = Sentry
    AnyObject = HiddenObject
    AnyCharacter = Character
else:
    AnySentry = _any_of(_table(game, "sentry", game.sentry, game.rules.Sentry) for game in SYSTEMS)
    AnyObject = _any_of(_table(game, "hidden object", game.hidden, game.rules.Hidden) for game in SYSTEMS)
    AnyCharacter = _character_table()
