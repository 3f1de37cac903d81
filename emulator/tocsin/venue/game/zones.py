"""The `[game]` table, and zones, which may overrule its timings."""

from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from tocsin.schema.table import Table
from tocsin.schema.units import Duration, Span, duration_or
from tocsin.venue.fields import Label, PresetName
from tocsin.venue.plan import Polygon

TechLevel = Annotated[int, Meta(ge=0, le=20)]
Strikes = Annotated[int, Meta(ge=1, le=100)]


class ZoneState(StrEnum):
    """From calmest to worst."""

    DISARMED = "disarmed"
    ARMING = "arming"
    ARMED = "armed"
    SUSPICIOUS = "suspicious"
    PENDING = "pending"
    ALARM = "alarm"


class AlarmSettings(Table):
    """How a zone goes from armed to alarm and back."""

    start: Literal["armed", "disarmed"] = "armed"
    """The state at first start and after a reset."""
    strikes: Strikes = 1
    """Detections that raise the alarm."""
    exit_delay: Duration = 0
    """Time to leave after `arm`, spent in `arming`."""
    pending_for: Duration = 0
    """Time to disarm or veto before the alarm, in `pending`."""
    alarm_for: Annotated[int | Literal["latched"], duration_or("latched")] = 30_000
    """How long an alarm lasts, or `"latched"`: until it is disarmed, undone or reset."""
    calm_after: Span = 60_000
    """Time for suspicion to fall from 100 to 0."""
    grace: Duration = 5_000
    """Time with no checks after a veto or an undo."""


class GameSettings(AlarmSettings):
    """The setting, the dice, and how every zone goes from armed to alarm and back."""

    tl: TechLevel = 8
    """The tech level of the setting, and of every sensor by default."""
    dice: Literal["rolled", "fixed"] = "rolled"
    """`fixed` plays with no luck: every roll shows its mean, rounded down."""
    round: Span = 10_000
    """How long a watcher keeps its dice."""
    difficulty: PresetName = "normal"
    """The difficulty preset at first start."""


class Zone(AlarmSettings):
    """A place that is armed, and raises its alarm, as one. It may overrule the timings of `[game]`."""

    outline: Polygon | None = None
    """The corners of the zone on the plan, as `[x, y]` in metres."""
    label: Label | None = None
    """Free text for people."""
    scale: Annotated[float, Meta(gt=0, le=1e9)] = 1
    """Fictional metres to each real one."""

    def scaled(self, real_mm: int) -> int:
        """A distance in the fiction."""
        return int(real_mm * self.scale + 0.5)

    def with_defaults(self, game: GameSettings) -> "Zone":
        """This zone, with the game's alarm settings in place of those that it leaves out."""
        inherited = set(AlarmSettings.__struct_fields__) - self.written
        return replace(self, **{key: getattr(game, key) for key in inherited})
