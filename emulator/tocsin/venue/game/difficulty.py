"""Difficulty presets: named changes to a venue that a game master can switch in mid-game."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from tocsin.schema.errors import Problem
from tocsin.schema.table import Table
from tocsin.venue.fields import Label, SensorName
from tocsin.venue.game.watchers import Awareness, LongRangeSensor, Perception, Sensor
from tocsin.venue.game.zones import Strikes, TechLevel, Zone
from tocsin.venue.view import VenueTable, VenueView


class Ratings(Table):
    """New ratings for one sensor."""

    perception: Perception | None = None
    """In place of the sensor's own."""
    awareness: Awareness | None = None
    """In place of the sensor's own."""
    tl: TechLevel | None = None
    """In place of the sensor's own."""


class Preset(VenueTable):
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

    def adjusted_zone(self, zone: Zone) -> Zone:
        strikes = max(1, (self.strikes or zone.strikes) + self.extra_strikes)
        return replace(zone, strikes=strikes, calm_after=max(1, int(zone.calm_after / self.decay)))

    def adjusted_sensor(self, name: str, sensor: Sensor | LongRangeSensor) -> Sensor | LongRangeSensor:
        ratings = self.ratings_of(name)
        awareness = max(0, ratings.get("awareness", sensor.awareness) + self.extra_awareness)
        return replace(sensor, **{**ratings, "awareness": awareness})

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        for name, ratings in self.sensors.items():
            if name in venue.tables("sensors", LongRangeSensor) and ratings.tl is not None:
                yield Problem(("sensors", name, "tl"), "a radar or thermal sensor has no tech level")
            elif sensor := venue.tables("sensors", Sensor).get(name):
                for problem in self.adjusted_sensor(name, sensor).problems(venue):
                    if problem not in sensor.problems(venue):
                        yield problem.within("sensors", name)

    def changes(self) -> dict[str, Any]:
        """Its keys as a file would have them, without the label."""
        keys: dict[str, Any] = msgspec.to_builtins(replace(self, label=None))
        return keys

    def ratings_of(self, sensor: str) -> dict[str, int]:
        """The ratings that this preset gives to a sensor."""
        ratings: dict[str, int] = msgspec.to_builtins(self.sensors.get(sensor, {}))
        return ratings


BUILT_IN = {
    "kids": Preset(extra_strikes=2, decay=2),
    "normal": Preset(),
    "expert": Preset(strikes=1, decay=0.5, extra_awareness=1),
}
