"""What a search asks of a hidden object. Each game answers in its adapter."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar, cast

from tocsin.engine.roster import Intruder
from tocsin.engine.systems.effects import Effects
from tocsin.rules.check import Check, Verdict
from tocsin.rules.sheet import Sheet
from tocsin.venue import Venue
from tocsin.venue.commands import SearchAction
from tocsin.venue.game.objects import HiddenObject

_Sheet = TypeVar("_Sheet", bound=Sheet)


class SearchRule(ABC, Generic[_Sheet]):
    """One hidden object, under the rules of its game."""

    rerolls = False
    """Whether searching again in the same way is a new roll."""

    def __init__(self, venue: Venue, name: str, table: HiddenObject) -> None:
        self.name, self.label, self.table = name, table.label or name, table
        self._sheet = cast(_Sheet, table.sheet)
        self._distance_mm = venue.zones[table.zone].scaled(table.distance)

    @abstractmethod
    def check(self, who: Intruder, action: SearchAction, tries: int, effects: Effects) -> Check:
        """`tries` counts this search and the earlier ones that shared its roll."""

    def attempt_name(self, action: SearchAction) -> str:
        """A character's searches of one zone share a roll if they have the same name here."""
        return self.table.system

    def takes_ms(self, action: SearchAction) -> int:
        return 0

    def passive(self, who: Intruder) -> Check | None:
        """The check that a character makes just by entering the zone, if the game has one."""
        return None

    def reports_what_is_left(self, action: SearchAction, verdict: Verdict) -> bool:
        """Whether this find also shows if anything else is hidden in the zone."""
        return False

    def follow_up(self, who: Intruder, verdict: Verdict, effects: Effects) -> None:
        """Starts any lingering effect of the roll."""
