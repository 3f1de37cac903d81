"""What every input table has, and what the rest of Tocsin asks of an input's type."""

from math import inf
from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import Meta

from tocsin.schema.units import Duration, SpanOrNever
from tocsin.venue.fields import Label, Name, graded
from tocsin.venue.plan import Part, Placed
from tocsin.venue.ports import Wired

RUN_SPEED = 3.5
"""How fast a simulated character runs, in metres a second."""

ActiveLevel = Annotated[int, Meta(ge=1, le=2), graded({"soft": 1, "loud": 2})]


class Imitation(NamedTuple):
    """How simulation and the emulated room play an input."""

    part: Part
    """The part that it acts as, unless the venue gives `acts_as`."""
    measures_distance: bool = False
    only_level: int | None = None
    """For a device that has one active level, however loud the cause is."""
    loud_speed: float | None = None
    """Level 2 from this speed, in metres a second. By default only a `tremor` gives it, for a run."""
    soft_dbfs: float = -45
    loud_dbfs: float = -25
    needs_motion: bool | None = None
    """By default, as its part does."""
    farthest_m: float = inf
    """Its driver ignores anything farther, whatever `reach` says."""


class Input(Placed, Wired):
    """The base of every input type. A type overrides the flags and methods that differ for it."""

    gives_levels: ClassVar[bool] = True
    """False for a badge reader, which no watcher can read."""
    has_device: ClassVar[bool] = True
    """False if only commands and scenarios set it."""
    has_meter: ClassVar[bool] = False
    """Whether the console shows a raw value or a distance from its driver."""
    is_smoothed: ClassVar[bool] = False
    """Whether its driver smooths readings, so that a level ends a little after its cause."""
    label: Label | None = None
    """Free text for people."""
    node: Name | None = None
    """The board that it is wired to, if not the referee's."""
    type: str
    stuck_after: SpanOrNever = "never"
    """A level held this long is a fault until it changes."""

    @property
    def fades_within_ms(self) -> int:
        """How long its driver may go on reporting a level after the cause has ended."""
        return 1500 if self.is_smoothed else 0

    def imitation(self, implied: Part) -> Imitation:
        """`implied` is the part that the kind of its sensor suggests."""
        return Imitation(implied)


class Contact(Input):
    level: ActiveLevel = 1
    """The level while active: `soft` 1, `loud` 2."""
    min_pulse: Duration = 0
    """Shorter pulses are ignored, and longer ones are this late."""

    def imitation(self, implied: Part) -> Imitation:
        return Imitation(implied, only_level=self.level)


class Virtual(Input):
    """An input with no hardware."""

    has_device: ClassVar[bool] = False
    type: Literal["virtual"]

    def wiring(self) -> str:
        return "set by `trip`, the console or a scenario"
