"""The adapter of YAGS. Its sensors, which no other game has, are in `detection/sensors.py`."""

from tocsin.engine.detection.watchers import Scene, SentryWatcher
from tocsin.engine.roster import Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems.effects import Effects
from tocsin.rules import yags, yags_sight
from tocsin.rules.check import Check
from tocsin.venue.commands import SearchAction


class Sentry(SentryWatcher[yags_sight.Sentry]):
    def check(self, intruder: Intruder, scene: Scene) -> Check:
        return yags_sight.sentry_check(
            self._sheet,
            intruder.sheet.sheet_for(yags.Character),
            distance_mm=scene.distance_mm,
            sneaking=scene.lets_sneak(intruder),
            camouflage=intruder.bonus.camouflage,
            looking=scene.suspicious,
        )


class Search(SearchRule[yags_sight.Hidden]):
    def check(self, who: Intruder, action: SearchAction, tries: int, effects: Effects) -> Check:
        sheet = who.sheet.sheet_for(yags.Character)
        return yags_sight.search_check(
            sheet, self._sheet, distance_mm=self._distance_mm, patient=action == "examine"
        )

    def takes_ms(self, action: SearchAction) -> int:
        return yags_sight.PLENTY_OF_TIME_MS if action == "examine" else 0
