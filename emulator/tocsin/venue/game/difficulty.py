"""Difficulty presets: named changes to a venue that a game master can switch in mid-game."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from tocsin.schema.errors import Problem
from tocsin.schema.table import Table
from tocsin.venue.fields import Label, SensorName
from tocsin.venue.game.watchers import Awareness, LongRangeSensor, Perception, Sensor
from tocsin.venue.game.zones import Strikes, TechLevel

if TYPE_CHECKING:
    from tocsin.venue.model import Venue


class Ratings(Table):
    """New ratings for one sensor."""

    perception: Perception | None = None
    """In place of the sensor's own."""
    awareness: Awareness | None = None
    """In place of the sensor's own."""
    tl: TechLevel | None = None
    """In place of the sensor's own."""


class Preset(Table):
    """Changes to the venue that the `difficulty` command switches to."""

    label: Label | None = None
    """Free text for people."""
    strikes: Strikes | None = None
    """The strikes of every zone, in place of its own."""
    extra_strikes: Annotated[int, Meta(ge=-99, le=99)] = 0
    """Added to every zone's strikes, down to 1."""
    decay: Annotated[float, Meta(ge=0.01, le=100)] = 1
    """How many times faster suspicion falls."""
    extra_awareness: Annotated[int, Meta(ge=-99, le=99)] = 0
    """Added to every sensor's Awareness."""
    sensors: dict[SensorName, Ratings] = {}
    """New ratings, by sensor."""

    def applied_to(self, venue: "Venue") -> "Venue":
        zones = {
            name: replace(
                zone,
                strikes=max(1, (self.strikes or zone.strikes) + self.extra_strikes),
                calm_after=max(1, int(zone.calm_after / self.decay)),
            )
            for name, zone in venue.zones.items()
        }
        sensors = {name: self._rated(name, sensor) for name, sensor in venue.sensors.items()}
        return replace(venue, zones=zones, sensors=sensors)

    def problems(self, venue: "Venue") -> Iterable[Problem]:
        for name, ratings in self.sensors.items():
            if (sensor := venue.sensors.get(name)) is None:
                continue
            if isinstance(sensor, LongRangeSensor) and ratings.tl is not None:
                yield Problem(("sensors", name, "tl"), "a radar or thermal sensor has no tech level")
                continue
            for problem in self._rated(name, sensor).problems(venue):
                if problem not in sensor.problems(venue):
                    yield problem.within("sensors", name)

    def changes(self) -> dict[str, Any]:
        """Its keys as a file would have them, less the label."""
        keys: dict[str, Any] = msgspec.to_builtins(replace(self, label=None))
        return keys

    def ratings_of(self, sensor: str) -> dict[str, int]:
        """Those that this preset gives."""
        ratings: dict[str, int] = msgspec.to_builtins(self.sensors.get(sensor, {}))
        return ratings

    def _rated(self, name: str, sensor: Sensor | LongRangeSensor) -> Sensor | LongRangeSensor:
        ratings = self.ratings_of(name)
        awareness = max(0, ratings.get("awareness", sensor.awareness) + self.extra_awareness)
        return replace(sensor, **{**ratings, "awareness": awareness})


BUILT_IN = {
    "kids": Preset(extra_strikes=2, decay=2),
    "normal": Preset(),
    "expert": Preset(strikes=1, decay=0.5, extra_awareness=1),
}
