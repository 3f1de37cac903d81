"""Hidden objects as a search meets them: each game's check, its time, and when it rolls anew."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Generic, TypeVar, cast

from tocsin.engine.roster import Intruder
from tocsin.engine.state import PARTY
from tocsin.engine.systems.effects import Effects
from tocsin.rules import go_action, new_era, palladium, urutsk, yags, yags_sight
from tocsin.rules.check import Check, Verdict
from tocsin.rules.new_era import Action
from tocsin.rules.sheet import Sheet
from tocsin.venue import Venue
from tocsin.venue.game.objects import HiddenObject
from tocsin.venue.game.systems import ExaminedObject

_Sheet = TypeVar("_Sheet", bound=Sheet)


class Quarry(Generic[_Sheet]):
    rerolls = False
    """Whether searching again in the same way is a new roll."""

    def __init__(self, venue: Venue, name: str, table: HiddenObject) -> None:
        self.name, self.label, self.table = name, table.label or name, table
        self._sheet = cast(_Sheet, table.sheet)
        self._distance_mm = venue.zones[table.zone].scaled(table.distance)

    def check(self, who: Intruder, action: Action, tries: int, effects: Effects) -> Check:
        """`tries` counts this search and the earlier ones that shared its roll."""
        raise NotImplementedError

    def attempt(self, action: Action) -> str:
        """A character's searches of one zone share a roll if they have the same name here."""
        return self.table.system

    def takes_ms(self, action: Action) -> int:
        return 0

    def passive(self, who: Intruder) -> Check | None:
        """The check that coming in makes, in a game that has one."""
        return None

    def tells_what_is_left(self, action: Action, verdict: Verdict) -> bool:
        return False

    def follow_up(self, who: Intruder, verdict: Verdict, effects: Effects) -> None:
        """What the roll does besides finding or missing."""


class YagsQuarry(Quarry[yags_sight.Hidden]):
    def check(self, who: Intruder, action: Action, tries: int, effects: Effects) -> Check:
        sheet = who.sheet.sheet_for(yags.Character)
        return yags_sight.search_check(
            sheet, self._sheet, distance_mm=self._distance_mm, patient=action == "examine"
        )

    def takes_ms(self, action: Action) -> int:
        return yags_sight.PLENTY_OF_TIME_MS if action == "examine" else 0


class NewEraQuarry(Quarry[new_era.Hidden]):
    def check(self, who: Intruder, action: Action, tries: int, effects: Effects) -> Check:
        return new_era.search_check(
            who.sheet.sheet_for(new_era.Character),
            self._sheet,
            action,
            frames=new_era.FEWEST_FRAMES + tries - 1,
            distance_mm=self._distance_mm,
            side_mm=cast(ExaminedObject, self.table).side,
        )

    def attempt(self, action: Action) -> str:
        return f"new-era/{action}/{self.name if action in ('something', 'examine') else ''}"

    def takes_ms(self, action: Action) -> int:
        return new_era.EXAMINE_MS if action == "examine" else 0

    def passive(self, who: Intruder) -> Check:
        return new_era.passive_check(who.sheet.sheet_for(new_era.Character), self._sheet)

    def tells_what_is_left(self, action: Action, verdict: Verdict) -> bool:
        return action == "area" and verdict.degree == new_era.CRITICAL


class GoActionQuarry(Quarry[go_action.Hidden]):
    def check(self, who: Intruder, action: Action, tries: int, effects: Effects) -> Check:
        sheet = who.sheet.sheet_for(go_action.Character)
        stench = sheet.stench_dd(*effects.stench(self.table.zone))
        return go_action.search_check(
            sheet, self._sheet, distance_mm=self._distance_mm, stench=stench, cap=True
        )


class PalladiumQuarry(Quarry[palladium.Hidden]):
    rerolls = True

    def check(self, who: Intruder, action: Action, tries: int, effects: Effects) -> Check:
        blunder = -effects.distraction(self.table.zone, PARTY, who.name)
        return palladium.search_check(who.sheet.sheet_for(palladium.Character), self._sheet, blunder=blunder)

    def takes_ms(self, action: Action) -> int:
        return palladium.ROUND_MS

    def follow_up(self, who: Intruder, verdict: Verdict, effects: Effects) -> None:
        if verdict.degree == palladium.BLUNDER:
            size = who.sheet.sheet_for(palladium.Character).distraction
            effects.blunder(self.table.zone, PARTY, who.name or "", size, palladium.ROUND_MS)


class UrutskQuarry(Quarry[urutsk.Hidden]):
    def check(self, who: Intruder, action: Action, tries: int, effects: Effects) -> Check:
        sheet = who.sheet.sheet_for(urutsk.Character)
        return urutsk.search_check(sheet, self._sheet, distance_mm=self._distance_mm)


@lru_cache(maxsize=8)
def quarries_of(venue: Venue) -> Mapping[str, Quarry[Any]]:
    kinds: dict[str, type[Quarry[Any]]] = {
        "yags": YagsQuarry,
        "new-era": NewEraQuarry,
        "go-action": GoActionQuarry,
        "palladium": PalladiumQuarry,
        "urutsk": UrutskQuarry,
    }
    return {name: kinds[table.system](venue, name, table) for name, table in venue.objects.items()}
