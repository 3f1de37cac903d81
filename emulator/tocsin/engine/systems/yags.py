"""The adapter of YAGS, with its sensors, which no other game has."""

from tocsin.engine.detection.watchers import Scene, SentryWatcher, Watcher
from tocsin.engine.roster import Intruder
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems.effects import Effects
from tocsin.rules import yags, yags_long_range, yags_sight
from tocsin.rules.check import Check
from tocsin.rules.yags_sensors import DNA_TL, Suite, sensor_check
from tocsin.venue import Venue
from tocsin.venue.commands import SearchAction
from tocsin.venue.game.watchers import LongRangeSensor, Sensor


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


class SuiteWatcher(Watcher):
    def __init__(self, venue: Venue, name: str, sensor: Sensor) -> None:
        super().__init__(venue, name, sensor)
        self._sensor = sensor
        self._tl = sensor.tl_in(venue)
        self.per_visit = sensor.kind.per_visit
        self.reads_dna = sensor.kind is Suite.CHEMICAL and self._tl >= DNA_TL

    def check(self, intruder: Intruder, scene: Scene) -> Check | None:
        sensor, sheet, bonus = self._sensor, intruder.sheet, intruder.bonus
        if sensor.detects and not set(sensor.detects) & set(sheet.carries):
            return None
        gear = {Suite.TREMOR: bonus.tremor, Suite.LIFE: bonus.life, Suite.HEAT: bonus.heat}
        return sensor_check(
            sensor.kind,
            perception=sensor.perception,
            awareness=sensor.awareness,
            tl=self._tl,
            distance_mm=scene.distance_mm,
            falloff=sensor.falloff,
            sneaking=scene.lets_sneak(intruder),
            agility=sheet.agility,
            stealth=sheet.stealth,
            knows=self.name in intruder.knows,
            gear=gear.get(sensor.kind, 0),
        )


class LongRangeWatcher(Watcher):
    def __init__(self, venue: Venue, name: str, sensor: LongRangeSensor) -> None:
        super().__init__(venue, name, sensor)
        self._sensor = sensor
        self.round_ms = yags_long_range.ROUND_MS

    def check(self, intruder: Intruder, scene: Scene) -> Check:
        sensor = self._sensor
        return yags_long_range.long_range_check(
            sensor.kind,
            perception=sensor.perception,
            awareness=sensor.awareness,
            distance_mm=scene.distance_mm,
            volume=sensor.volume,
            increment_mm=sensor.increment,
            environment=sensor.environment,
            size=intruder.sheet.size,
        )
