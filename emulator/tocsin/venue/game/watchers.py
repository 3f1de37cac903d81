"""Watchers: the sensors and sentries that roll against intruders."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from tocsin.rules import yags_long_range
from tocsin.rules.yags_sensors import AWARENESS_GRADES, PERCEPTION_GRADES, Suite
from tocsin.schema.errors import Problem
from tocsin.schema.scope import normalise
from tocsin.schema.units import Distance, Reach
from tocsin.schema.validators import After, OneOf
from tocsin.venue.fields import InputName, Label, Many, ZoneName, graded
from tocsin.venue.game.sheets import SheetTable
from tocsin.venue.game.zones import TechLevel
from tocsin.venue.plan import Placed
from tocsin.venue.view import VenueTable, VenueView

Rating = Annotated[int, Meta(ge=0, le=100)]
Perception = Annotated[Rating, graded(PERCEPTION_GRADES)]
Awareness = Annotated[Rating, graded(AWARENESS_GRADES)]
Substance = Annotated[Label, After(normalise)]


class WatcherTable(Placed, VenueTable):
    label: Label | None = None
    """Free text for people."""
    zone: ZoneName
    """The zone that it guards."""
    inputs: Annotated[Many[InputName], Meta(min_length=1)]
    """The inputs that make it roll."""
    distance: Distance = 0
    """The range to the intruder, when no input measures one."""

    def summary(self, venue: VenueView) -> str:
        """What it is, in a few words."""
        raise NotImplementedError


class Sensor(WatcherTable):
    """One of the six suites of YAGS."""

    kind: Suite
    """What it senses."""
    perception: Perception = 3
    """The hardware: `typical` 3, `complete` 5, `extensive` 7."""
    awareness: Awareness = 4
    """The software: `off-the-shelf` 4, `good` 8, `top-end` 12."""
    tl: TechLevel | None = None
    """Its tech level. By default, the game's."""
    falloff: bool | None = None
    """Whether range counts. By default, for motion and sound."""
    detects: Many[Substance] = ()
    """A chemical sensor's substances. By default, people."""

    def tl_in(self, venue: VenueView) -> int:
        return venue.game.tl if self.tl is None else self.tl

    def summary(self, venue: VenueView) -> str:
        return f"{self.kind}, {self.perception}x{self.awareness}, TL{self.tl_in(venue)}"

    def problems(self, venue: VenueView) -> Iterable[Problem]:
        if (tl := self.tl_in(venue)) < self.kind.from_tl:
            yield Problem(
                ("tl",), f"a {self.kind} sensor needs TL{self.kind.from_tl}, and this one is TL{tl}"
            )
        if self.detects and self.kind is not Suite.CHEMICAL:
            yield Problem(("detects",), "only a chemical sensor detects substances")


class LongRangeSensor(WatcherTable):
    """A radar or thermal sensor of YAGS, which sweeps kilometres once a minute."""

    kind: yags_long_range.Kind
    """What it senses."""
    perception: Annotated[Rating, graded(yags_long_range.PERCEPTION_GRADES)] = 3
    """The hardware: `civilian` 3, `military` or `scientific` 5."""
    awareness: Awareness = 4
    """The software: `off-the-shelf` 4, `good` 8, `top-end` 12."""
    volume: Annotated[float, Meta(ge=1e-6, le=1e12)] = yags_long_range.STANDARD_VOLUME
    """Its size in cubic metres."""
    increment: Reach | None = None
    """The distance increment. By default, from `volume`."""
    environment: yags_long_range.Environment = "standard"
    """How cluttered the view is, which multiplies the increment."""

    def summary(self, venue: VenueView) -> str:
        return f"{self.kind}, {self.perception}x{self.awareness}, {self.environment} environment"


class Sentry(SheetTable, WatcherTable):
    """What every game's sentries have. `sheet` holds the rest."""

    system: str
    """The game whose rules it follows."""

    def summary(self, venue: VenueView) -> str:
        return f"{self.system} sentry"


AnySensor = Annotated[Sensor | LongRangeSensor, OneOf("kind")]
