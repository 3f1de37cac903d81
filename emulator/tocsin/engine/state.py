"""Everything about a game in progress, as plain data: a snapshot is this and nothing else.

It holds only what has happened, never what the venue file says, so an edited file takes effect
in a restored game. Journals store it: a new field needs a default, and any other change needs a step
in `migrations`.
"""

from typing import Any, Literal

from msgspec import Struct, field

from tocsin.engine.messages import Health
from tocsin.rules.check import Outcome
from tocsin.venue.commands import SearchAction
from tocsin.venue.game.zones import ZoneState

Mode = Literal["running", "paused", "walk_test"]


class Cause(Struct):
    """Why a zone's alarm is pending or was raised, and what an undo would restore."""

    watcher: str | None
    character: str | None
    reason: str
    game_ms: int
    suspicion: int
    strikes: int
    was_armed: bool
    alarm: str | None = None
    exit_left_ms: int | None = None
    """What was left of the exit delay, if the alarm cut it short."""
    pending: str | None = None
    """The id of the event that made it pending."""
    sounded_ms: int | None = None

    @property
    def raised_ms(self) -> int:
        """When it sounded or, until then, when it became pending."""
        return self.game_ms if self.sounded_ms is None else self.sounded_ms


class ZoneRecord(Struct):
    """Suspicion falls evenly from `suspicion`, at `suspicion_at`, to 0 at `calm_at`."""

    state: ZoneState
    strikes: int = 0
    suspicion: int = 0
    suspicion_at: int = 0
    calm_at: int | None = None
    in_grace: bool = False
    cause: Cause | None = None
    """The cause of its latest alarm, unless that was taken back."""
    earlier: list[Cause] = []
    """The causes of the alarms before that one, which only an `undo` that names them can take back."""


class InputRecord(Struct):
    """What a device reports, and what was done to it by hand."""

    level: int = 0
    distance_mm: int | None = None
    health: Health = Health.OK
    reason: str | None = None
    stuck: bool = False
    blanked: bool = False
    bypassed: bool = False
    tripped: int = 0
    tripped_mm: int | None = None
    seen: bool = False
    """Whether the device has tripped since the walk test began."""
    untested: bool = False
    """Whether the last walk test ended without it, and it has not tripped since."""
    lone_trips: int = 0
    """How often a microphone tripped in the last walk test while no other sensor noticed anybody."""
    lone_trip_at: int | None = None
    """When the latest of those was, on the real clock."""
    left_over: bool = False
    """Whether it has been active ever since a reset or the end of a walk test, and so does not count."""


class OutputRecord(Struct):
    """An output measures its limits by the time that it has really been on, which a pause stops."""

    on: bool = False
    switched_at: int | None = None
    """When it last switched, on the real clock."""
    used_ms: int = 0
    """How long it had been on in all, at `switched_at`."""
    causes: dict[str, int] = {}
    """Each state that keeps it on, with its total time on when that state began."""
    pulse_from: int | None = None
    """Its total time on when its present pulse began."""


class OwnRoll(Struct):
    """Dice that a player really rolled."""

    character: str
    total: int
    dice: str | None


class WatcherRecord(Struct):
    """A watcher's present round, or its last."""

    round: int = 0
    """How many rounds it has opened. With the seed, this fixes its dice."""
    open: bool = False
    suspicious: bool = False
    """Whether its zone was suspicious when the round opened."""
    modifier: int = 0
    """The bonus or penalty from lingering effects when the round opened."""
    own_roll: OwnRoll | None = None
    accounted_for: int = 0
    """For how many rounds, this one included, its inputs' activity is blamed on a known character."""
    worst: Outcome | None = None
    bypassed: bool = False
    deafened: bool = False


class Covered(Struct):
    """A setting that a shorter timed command has replaced for a while."""

    value: bool | tuple[int, int | None] | None
    until: int | None
    """When it ends, on its timer's clock, or None if it has no end."""


class CharacterRecord(Struct):
    """How a character differs from their sheet."""

    placed: bool = False
    zone: str | None = None
    sneaking: bool | None = None
    learnt: list[str] = []
    gear: dict[str, bool] = {}
    """Gear granted (true) or revoked (false) until a reset."""
    gear_for_now: dict[str, bool] = {}
    """The same, until a timer ends it."""


class ActiveSearch(Struct):
    """One search. The first of its searchers leads it, and the others help."""

    zone: str
    action: SearchAction
    object: str | None
    searchers: list[str]
    dice: dict[str, list[tuple[int, int]]] = {}
    """By searcher: the count and sides of the dice that they will roll at its end."""


class Attempt(Struct):
    """The searches that share one roll, and that roll."""

    tries: int = 0
    total: int | None = None


class State(Struct):
    """One game, and the run of the daemon that it is played in."""

    seed: int
    run: str
    difficulty: str
    events: int = 0
    now_ms: int = 0
    game_ms: int = 0
    played: bool = False
    """Whether this game has had a check, a search or an alarm."""
    armed_ms: int | None = None
    """When `arm` began the game, if it came before any play. A debrief counts its times from there."""
    latest_called_off: bool = False
    """Whether an alarm has been taken back since the last was raised, so that a bare `undo` has none."""
    paused: bool = False
    released: bool = False
    walk_test: bool = False
    walker_seen_at: int | None = None
    """When an input other than a microphone last changed in this walk test, on the real clock."""
    muted: bool = False
    troubles: dict[str, str] = {}
    zones: dict[str, ZoneRecord] = {}
    inputs: dict[str, InputRecord] = {}
    outputs: dict[str, OutputRecord] = {}
    screens: list[str | None] = []
    """The zones that players' screens show. None is the whole venue."""
    watchers: dict[str, WatcherRecord] = {}
    characters: dict[str, CharacterRecord] = {}
    own_rolls: dict[str, OwnRoll] = {}
    """By character: the roll that waits for their next check."""
    systems: dict[str, Any] = {}
    """By game: the record of its lingering effects, which its adapter defines."""
    found: dict[str, str] = {}
    """Who found each object."""
    attempts: dict[str, Attempt] = {}
    searches: dict[str, ActiveSearch] = field(default_factory=dict, name="hunts")
    """By leader: the searches that take time and are not yet done."""
    game_timers: dict[str, int] = {}
    real_timers: dict[str, int] = {}
    covered: dict[str, list[Covered]] = {}
    """By timer: the settings that come back when it ends. The last one comes back first."""

    @property
    def begun(self) -> bool:
        """Whether a game has started. If not, the room is waiting for one."""
        return self.played or self.armed_ms is not None

    @property
    def mode(self) -> Mode:
        """Checks are made only while it is `running`."""
        return "paused" if self.paused else "walk_test" if self.walk_test else "running"
