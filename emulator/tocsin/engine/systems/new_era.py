"""The adapter of New Era: Sol 366."""

from typing import cast

from tocsin.engine.detection.watchers import Scene, SentryWatcher
from tocsin.engine.roster import Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems.effects import Effects
from tocsin.rules import new_era
from tocsin.rules.check import Check, Verdict
from tocsin.venue.commands import SearchAction
from tocsin.venue.game.systems import ExaminedObject


class Sentry(SentryWatcher[new_era.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return new_era.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(new_era.Character),
            distance_mm=scene.distance_mm,
            sneaking=scene.lets_sneak(intruder),
            searching=scene.suspicious,
        )


class Search(SearchRule[new_era.Hidden]):
    def check(self, who: Intruder, action: SearchAction, tries: int, effects: Effects) -> Check:
        return new_era.search_check(
            who.sheet.sheet_for(new_era.Character),
            self._sheet,
            action,
            frames=new_era.FEWEST_FRAMES + tries - 1,
            distance_mm=self._distance_mm,
            side_mm=cast(ExaminedObject, self.table).side,
        )

    def attempt_name(self, action: SearchAction) -> str:
        return f"new-era/{action}/{self.name if action in ('something', 'examine') else ''}"

    def takes_ms(self, action: SearchAction) -> int:
        return new_era.EXAMINE_MS if action == "examine" else 0

    def passive(self, who: Intruder) -> Check:
        return new_era.passive_check(who.sheet.sheet_for(new_era.Character), self._sheet)

    def reports_what_is_left(self, action: SearchAction, verdict: Verdict) -> bool:
        return action == "area" and verdict.degree == new_era.CRITICAL
