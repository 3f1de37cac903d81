"""Each game's sentry, joined to the state of the game in progress."""

from typing import Any, Generic, TypeVar, cast

from tocsin.engine.detection.watchers import Meeting, Scene, Watcher
from tocsin.engine.events import Checked
from tocsin.engine.roster import Intruder
from tocsin.engine.state import PARTY, SENTRIES
from tocsin.engine.systems.effects import Effects
from tocsin.rules import go_action, new_era, palladium, urutsk, yags, yags_sight
from tocsin.rules.check import INTRUDER, WATCHER, Check, Outcome, odds
from tocsin.rules.dice import Dice
from tocsin.rules.sheet import Sheet
from tocsin.venue import Venue
from tocsin.venue.game.watchers import Sentry

_Sheet = TypeVar("_Sheet", bound=Sheet)


class _Sentry(Watcher, Generic[_Sheet]):
    def __init__(self, venue: Venue, name: str, table: Sentry) -> None:
        super().__init__(venue, name, table)
        self._sheet = cast(_Sheet, table.sheet)


class YagsSentry(_Sentry[yags_sight.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return yags_sight.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(yags.Character),
            distance_mm=scene.distance_mm,
            sneaking=scene.lets_sneak(intruder),
            camouflage=intruder.bonus.camouflage,
            looking=scene.suspicious,
        )


class NewEraSentry(_Sentry[new_era.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return new_era.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(new_era.Character),
            distance_mm=scene.distance_mm,
            sneaking=scene.lets_sneak(intruder),
            searching=scene.suspicious,
        )


class GoActionSentry(_Sentry[go_action.Sentry]):
    def __init__(self, venue: Venue, name: str, table: Sentry) -> None:
        super().__init__(venue, name, table)
        self.deafened_by = tuple(level for level in (1, 2) if self._sheet.is_deafened_by(loud=level == 2))

    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return go_action.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(go_action.Character),
            distance_mm=scene.distance_mm,
            sneaking=scene.lets_sneak(intruder),
            loud=scene.level == 2,
            stench=scene.modifier,
            deafened=scene.deafened,
            cap=True,
        )

    def contenders(self, meetings: list[Meeting]) -> list[Meeting]:
        """The odds of large pools take time. Short of a certainty, each further die lowers them."""
        rolled = [meeting for meeting in meetings if meeting.check.dice]
        easiest = min(rolled, key=lambda meeting: meeting.check.dice[INTRUDER].count, default=None)
        if easiest is None or (chance := odds(easiest.check)) == 1:
            return meetings
        likeliest = easiest if chance else rolled[0]
        return [meeting for meeting in meetings if meeting is likeliest or not meeting.check.dice]

    def modifier(self, effects: Effects) -> int:
        return self._sheet.stench_dd(*effects.stench(self.zone))


class PalladiumSentry(_Sentry[palladium.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return palladium.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(palladium.Character),
            sneaking=scene.lets_sneak(intruder),
            searching=scene.suspicious,
            blunder=scene.modifier,
        )

    def modifier(self, effects: Effects) -> int:
        return effects.distraction(self.zone, PARTY) - effects.distraction(self.zone, SENTRIES, self.name)

    def follow_up(self, check: Checked, scene: Scene, effects: Effects) -> None:
        if check.degree == palladium.BLUNDER:
            effects.blunder(self.zone, SENTRIES, self.name, self._sheet.distraction, palladium.ROUND_MS)


class UrutskSentry(_Sentry[urutsk.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return urutsk.sentry_check(self._sheet, distance_mm=scene.distance_mm, observation=scene.modifier)

    def modifier(self, effects: Effects) -> int:
        return effects.edge(self.name)

    def follow_up(self, check: Checked, scene: Scene, effects: Effects) -> None:
        effects.spend_edge(self.name, scene.modifier)
        if check.outcome is Outcome.DETECTED:
            effects.observations.begin(self.name, check.character)

    def dice_of(self, intruder: Intruder, scene: Scene) -> Dice:
        """The only roll that its target makes is the one to notice it."""
        return urutsk.notice_check(intruder.sheet.sheet_for(urutsk.Character), self._sheet).dice[WATCHER]


def sentry_for(venue: Venue, name: str, table: Sentry) -> Watcher:
    kinds: dict[str, type[_Sentry[Any]]] = {
        "yags": YagsSentry,
        "new-era": NewEraSentry,
        "go-action": GoActionSentry,
        "palladium": PalladiumSentry,
        "urutsk": UrutskSentry,
    }
    return kinds[table.system](venue, name, table)
