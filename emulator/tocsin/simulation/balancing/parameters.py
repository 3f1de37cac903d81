"""The parameters that tuning may change: each sensor's ratings and tech level, and the strikes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from tocsin.engine.messages import Reading
from tocsin.rules.yags_sensors import AWARENESS_GRADES, PERCEPTION_GRADES
from tocsin.simulation.timeline import TimedAction
from tocsin.venue import Venue
from tocsin.venue.commands import Trip
from tocsin.venue.game.difficulty import Preset, Ratings
from tocsin.venue.game.watchers import Sensor

MOST_EXTRA_STRIKES = 10
ParameterKind = Literal["ratings", "tl", "strikes"]
Setting = tuple[int, ...]
"""How many steps each parameter is moved. Positive steps make the game easier for the party."""


@dataclass(frozen=True)
class Parameter:
    sensor: str | None
    key: str
    """Its key in the preset or, for a sensor, in the preset's ratings for that sensor."""
    start: int
    hardest: int
    easiest: int

    def value(self, steps: int) -> int:
        return self.start + (steps if self.easiest > self.hardest else -steps)

    def clamp(self, steps: int) -> int:
        return max(-abs(self.hardest - self.start), min(steps, abs(self.easiest - self.start)))


def parameters_of(
    venue: Venue, base: Preset, actions: Iterable[TimedAction], kinds: Collection[ParameterKind]
) -> Iterator[Parameter]:
    """Ratings stay within the game's own grades. Sensors that the scenario never trips are left out."""
    used_inputs = {timed.action.input for timed in actions if isinstance(timed.action, Reading | Trip)}
    for name, sensor in venue.sensors.items():
        if used_inputs.isdisjoint(sensor.inputs):
            continue
        given = base.ratings_of(name)
        if "ratings" in kinds:
            for key, grades in (("awareness", AWARENESS_GRADES), ("perception", PERCEPTION_GRADES)):
                start = given.get(key, getattr(sensor, key))
                yield Parameter(name, key, start, max(start, *grades.values()), min(start, 1))
        if "tl" in kinds and isinstance(sensor, Sensor):
            start = given.get("tl", sensor.tl_in(venue))
            # TL changes only the falloff
            if sensor.kind.falloff if sensor.falloff is None else sensor.falloff:
                yield Parameter(name, "tl", start, max(start, venue.game.tl), sensor.kind.from_tl)
    if "strikes" in kinds:
        most = max(base.strikes or zone.strikes for zone in venue.zones.values())
        start = base.extra_strikes
        yield Parameter(None, "extra_strikes", start, min(start, 1 - most), max(start, MOST_EXTRA_STRIKES))


def step_count(setting: Setting) -> int:
    return sum(map(abs, setting))


def preset_with(base: Preset, parameters: Iterable[Parameter], setting: Setting) -> Preset:
    changes: dict[str, Any] = {"sensors": dict(base.sensors)}
    for parameter, steps in zip(parameters, setting, strict=True):
        if steps and parameter.sensor is None:
            changes[parameter.key] = parameter.value(steps)
        elif steps:
            ratings = changes["sensors"].get(parameter.sensor) or Ratings()
            changes["sensors"][parameter.sensor] = replace(ratings, **{parameter.key: parameter.value(steps)})
    return replace(base, **changes)


def changed_values(before: Venue, after: Venue) -> Iterator[tuple[str, str, int, int]]:
    """Each table and key that differs, with its two values."""
    for name, old in before.sensors.items():
        new = after.sensors[name]
        values = {key: (getattr(old, key), getattr(new, key)) for key in ("perception", "awareness")}
        if isinstance(old, Sensor) and isinstance(new, Sensor):
            values["tl"] = old.tl_in(before), new.tl_in(after)
        yield from ((f"sensors.{name}", key, was, now) for key, (was, now) in values.items() if was != now)
    for name, zone in before.zones.items():
        if zone.strikes != after.zones[name].strikes:
            yield f"zones.{name}", "strikes", zone.strikes, after.zones[name].strikes
