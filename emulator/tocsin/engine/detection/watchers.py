"""Watchers as the engine meets them: a venue's table joined to its game's rule.

Live verdicts, `tocsin odds` and maps all ask `Watcher.contest`, so they cannot disagree.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from tocsin.engine.events import Checked
from tocsin.engine.roster import Intruder
from tocsin.engine.systems.effects import Effects
from tocsin.rules import yags_long_range
from tocsin.rules.check import INTRUDER, Check, Outcome, odds
from tocsin.rules.dice import Dice
from tocsin.rules.yags_sensors import DNA_TL, Suite, sensor_check
from tocsin.venue import Venue
from tocsin.venue.game.watchers import LongRangeSensor, Sensor, WatcherTable


class Scene(NamedTuple):
    """What a watcher has to go on."""

    level: int
    distance_mm: int
    """In the fiction: see `Watcher.distance`."""
    suspicious: bool = False
    modifier: int = 0
    """See `Watcher.modifier`."""
    deafened: bool = False

    def lets_sneak(self, intruder: Intruder) -> bool:
        return intruder.sneaking and self.level == 1


class Meeting(NamedTuple):
    intruder: Intruder
    check: Check


class Contest(NamedTuple):
    intruder: Intruder
    check: Check
    odds: Fraction
    """Of detection, on the venue's dice: with fixed dice, 0 or 1."""


def mean_rolls(check: Check) -> dict[str, int]:
    return {role: dice.mean for role, dice in check.dice.items()}


class Watcher:
    per_visit = False
    """Whether a round lasts until its inputs have been still for a round's length."""
    reads_dna = False
    deafened_by: tuple[int, ...] = ()
    """The levels after which it hears no more."""

    def __init__(self, venue: Venue, name: str, table: WatcherTable) -> None:
        self.name, self.label = name, table.label or name
        self.zone, self.inputs = table.zone, table.inputs
        self.round_ms = venue.game.round
        self.fixed_dice = venue.game.dice == "fixed"
        self._distance_mm = table.distance
        self._scaled = venue.zones[table.zone].scaled
        self.contest = lru_cache(maxsize=64)(self._contest)

    def check(self, intruder: Intruder, scene: Scene) -> Check | None:
        """The rule for this meeting, or None if the watcher cannot sense this intruder at all."""
        raise NotImplementedError

    def contenders(self, meetings: list[Meeting]) -> list[Meeting]:
        """Those that could be the likeliest to end in detection, in the same order."""
        return meetings

    def heeds_stealth(self, intruder: Intruder, scene: Scene) -> bool:
        """Whether the intruder would oppose this check if they were soft."""
        check = self.check(intruder, scene._replace(level=1))
        return check is not None and INTRUDER in check.dice

    def dice_of(self, intruder: Intruder, scene: Scene) -> Dice | None:
        """What the player of a sneaking intruder would roll in this meeting."""
        check = self.check(intruder, scene)
        return check.dice.get(INTRUDER) if check else None

    def modifier(self, effects: Effects) -> int:
        """What lingering effects come to in its game, for a round that opens now."""
        return 0

    def follow_up(self, check: Checked, scene: Scene, effects: Effects) -> None:
        """What a verdict sets going, besides the zone's suspicion and alarm."""

    def distance(self, measured_mm: int | None) -> int:
        """The range in the fiction, from a real measurement or else the venue's figure."""
        return self._scaled(self._distance_mm if measured_mm is None else measured_mm)

    def _contest(self, party: tuple[Intruder, ...], scene: Scene) -> Contest | None:
        """The check against whoever it is likeliest to detect; on a tie, the first."""
        best: tuple[tuple[int, Fraction], Contest] | None = None
        meetings = [Meeting(who, check) for who in party if (check := self.check(who, scene))]
        for intruder, check in self.contenders(meetings):
            chance = rolled = odds(check)
            rank = 0
            if self.fixed_dice:
                outcome = check.judge(mean_rolls(check))
                rank, chance = outcome.rank, Fraction(outcome is Outcome.DETECTED)
            if best is None or (rank, rolled) > best[0]:
                best = (rank, rolled), Contest(intruder, check, chance)
        return best and best[1]


class SuiteWatcher(Watcher):
    def __init__(self, venue: Venue, name: str, sensor: Sensor) -> None:
        super().__init__(venue, name, sensor)
        self._sensor, self._tl = sensor, sensor.tl_in(venue)
        self.per_visit = sensor.kind.per_visit
        self.reads_dna = sensor.kind is Suite.CHEMICAL and self._tl >= DNA_TL

    def check(self, intruder: Intruder, scene: Scene) -> Check | None:
        sensor, sheet, bonus = self._sensor, intruder.sheet, intruder.bonus
        if sensor.detects and not set(sensor.detects) & set(sheet.carries):
            return None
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
            gear={Suite.TREMOR: bonus.tremor, Suite.LIFE: bonus.life, Suite.HEAT: bonus.heat}.get(
                sensor.kind, 0
            ),
        )


class LongRangeWatcher(Watcher):
    def __init__(self, venue: Venue, name: str, sensor: LongRangeSensor) -> None:
        super().__init__(venue, name, sensor)
        self._sensor, self.round_ms = sensor, yags_long_range.ROUND_MS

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


@lru_cache(maxsize=8)
def venue_at(venue: Venue, preset: str) -> Venue:
    """The venue as it plays at a difficulty."""
    return venue.with_preset(venue.presets[preset])


@lru_cache(maxsize=8)
def watchers_of(venue: Venue) -> Mapping[str, Watcher]:
    """Kept, with the contests that they remember, for the many games of a simulation."""
    watchers: dict[str, Watcher] = {
        name: SuiteWatcher(venue, name, sensor)
        if isinstance(sensor, Sensor)
        else LongRangeWatcher(venue, name, sensor)
        for name, sensor in venue.sensors.items()
    }
    if venue.sentries:  # this loads all five games, which most venues can do without
        from tocsin.engine.systems.sentries import sentry_for

        watchers |= {name: sentry_for(venue, name, table) for name, table in venue.sentries.items()}
    return watchers
