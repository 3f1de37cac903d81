"""The adapter of Go Action Fun Time, where a stench hinders the sense of smell until it fades."""

from msgspec import Struct

from tocsin.engine.detection.watchers import Meeting, Scene, SentryWatcher
from tocsin.engine.roster import Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems.effects import Effect, Effects
from tocsin.rules import go_action
from tocsin.rules.check import INTRUDER, Check, odds
from tocsin.venue.commands import SearchAction


class Stench(Struct):
    dd: int
    """The strength that it began with."""
    since: int


class Record(Struct):
    stenches: dict[str, Stench] = {}
    """By zone."""


class Stenches(Effect[Record]):
    record_type = Record

    def start(self, zone: str | None, dd: int) -> None:
        for name in [zone] if zone else self._game.venue.zones:
            self.record.stenches[name] = Stench(dd, self._game.state.game_ms)

    def penalty(self, zone: str, seeker: go_action.Seeker) -> int:
        """The difficulty dice that the zone's stench still adds against this seeker."""
        stench = self.record.stenches.get(zone)
        return seeker.stench_dd(stench.dd, self._game.state.game_ms - stench.since) if stench else 0


class Sentry(SentryWatcher[go_action.Sentry]):
    def is_deafened_by(self, level: int) -> bool:
        return level > 0 and self._sheet.is_deafened_by(loud=level == 2)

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

    def candidates(self, meetings: list[Meeting]) -> list[Meeting]:
        """Keeps only the smallest hiding pool, because the odds of large pools take long to compute.

        Every further die lowers the odds, unless detection is certain or impossible.
        """
        rolled = [meeting for meeting in meetings if meeting.check.dice]
        easiest = min(rolled, key=lambda meeting: meeting.check.dice[INTRUDER].count, default=None)
        if easiest is None or (chance := odds(easiest.check)) == 1:
            return meetings
        likeliest = easiest if chance else rolled[0]
        return [meeting for meeting in meetings if meeting is likeliest or not meeting.check.dice]

    def modifier(self, effects: Effects) -> int:
        return effects.of(Stenches).penalty(self.zone, self._sheet)


class Search(SearchRule[go_action.Hidden]):
    def check(self, who: Intruder, action: SearchAction, tries: int, effects: Effects) -> Check:
        sheet = who.sheet.sheet_for(go_action.Character)
        stench = effects.of(Stenches).penalty(self.table.zone, sheet)
        return go_action.search_check(
            sheet, self._sheet, distance_mm=self._distance_mm, stench=stench, cap=True
        )
