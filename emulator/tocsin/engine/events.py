"""What comes out of the engine: events, which are announced, and changes, which update retained state."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from msgspec import Struct, to_builtins
from msgspec.structs import asdict

from tocsin.engine.messages import Health
from tocsin.rules.check import Outcome
from tocsin.venue.game.zones import ZoneState

GameChange = Literal["reset", "paused", "resumed", "released", "difficulty", "walk_test", "recovered"]


def iso_time(moment: datetime) -> str:
    """A time in UTC as events carry it, to the millisecond. `isoformat` takes several times as long."""
    seconds, _, fraction = to_builtins(moment).removesuffix("Z").partition(".")
    return f"{seconds}.{fraction[:3] or '000'}Z"


class Event(Struct, frozen=True):
    """The strings under each field are its meaning in the reference."""

    type: ClassVar[str]
    id: str
    """Unique for ever, and the same if the event is sent again."""
    game_ms: int
    """The time on the game's clock, which starts at a reset and stops in a pause."""

    def to_dict(self, time: str) -> dict[str, Any]:
        """As it is published. Wall time is only a label, so it is the publisher's to add."""
        return {"type": self.type, "time": time, **asdict(self)}


class Checked(Event, frozen=True):
    """A watcher rolled against an intruder, or the same dice now give a worse outcome."""

    type = "check"
    zone: str
    """The watcher's zone."""
    watcher: str
    """The sensor or sentry."""
    character: str | None
    """Who was checked. Null is a stranger."""
    outcome: Outcome
    """A near miss raises suspicion, and a detection is a strike."""
    probability: float
    """The odds of detection before the roll, from 0 to 1."""
    input: str
    """The watcher's strongest input, or the nearest of several as strong."""
    level: int
    """1 soft, 2 loud."""
    distance_m: float
    """The range in metres, after the zone's `scale`."""
    round: int
    """Counts the watcher's rounds in this game. Checks in one round share their dice."""
    dice: dict[str, int]
    """What `watcher` and `intruder` each rolled. A side that did not roll is left out."""
    terms: dict[str, int]
    """Every number that went into it, by name."""
    degree: str | None
    """The game's own word for how well or badly it went, if it has one."""
    gear: tuple[str, ...]
    """What the character held."""
    identified: tuple[str, ...]
    """Everyone present, if a chemical sensor named them by DNA."""
    reason: str
    """One line that a game master can read out."""


class Alarm(Event, frozen=True):
    """A zone raised its alarm."""

    type = "alarm"
    zone: str
    """Where."""
    watcher: str | None
    """Whose detection used up the strikes. Null if it was triggered by hand."""
    character: str | None
    """Who was detected. Null for a stranger or a trigger."""
    reason: str
    """That detection's reason, or the trigger's."""


class Undone(Event, frozen=True):
    """An alarm was taken back."""

    type = "undone"
    zone: str
    """Where."""
    alarm: str | None
    """The alarm's `id`. Null if it was still pending."""
    watcher: str | None
    """Who had raised it. Null if it was triggered by hand."""
    reason: str
    """Whether it was undone or vetoed."""


class StateChanged(Event, frozen=True):
    """A zone went from one state to another."""

    type = "state"
    zone: str
    """The zone."""
    state: ZoneState
    """Its state now."""
    was: ZoneState
    """Its state before."""
    reason: str
    """Why it changed."""


class GameChanged(Event, frozen=True):
    """Something changed for the whole game."""

    type = "game"
    change: GameChange
    """What. A walk test has one event as it begins and one as it ends."""
    reason: str
    """One line that a game master can read out."""


class GearChanged(Event, frozen=True):
    """A character gained or lost gear."""

    type = "gear"
    character: str
    """Whose gear."""
    gear: str
    """The item."""
    held: bool
    """Whether the character has it now."""
    reason: str
    """One line that a game master can read out."""


class Searching(Event, frozen=True):
    """A search that takes time has begun."""

    type = "searching"
    zone: str
    """Where."""
    character: str
    """Who leads the search."""
    object: str | None
    """What is sought. Null is everything hidden in the zone."""
    action: str
    """`area`, `something`, `examine` or `sense`."""
    takes_s: float
    """Seconds of the game until its result."""
    reason: str
    """One line that a game master can read out."""


class _SearchResult(Event, frozen=True):
    """One character's roll against one object."""

    zone: str
    """Where."""
    character: str
    """Who searched."""
    object: str | None
    """The hidden object."""
    action: str
    """The search's action, or `passive` for a thing noticed with no search."""
    probability: float
    """The odds of finding it before the roll, from 0 to 1."""
    dice: dict[str, int]
    """The totals rolled: `watcher` is the searcher's, and `intruder` the difficulty dice."""
    terms: dict[str, int]
    """Every number that went into it, by name."""
    degree: str | None
    """The game's own word for how well or badly it went, if it has one."""
    reason: str
    """One line that a game master can read out."""


class Found(_SearchResult, frozen=True):
    """A character found a hidden object."""

    type = "found"
    reveals: tuple[str, ...]
    """Sensors that the character now knows of."""
    grants: tuple[str, ...]
    """Gear that the character gains."""
    anything_left: bool | None
    """Whether more is hidden in the zone. Null unless a critical success told."""


class Searched(_SearchResult, frozen=True):
    """A search missed an object or, if `object` is null, ended with nothing to roll for."""

    type = "searched"
    outcome: Outcome
    """`evaded` or `near_miss`."""


class Watched(Event, frozen=True):
    """A character noticed that an Urutsk sentry is observing them."""

    type = "watched"
    zone: str
    """The sentry's zone."""
    watcher: str
    """The sentry."""
    character: str | None
    """Who noticed. Null is a stranger."""
    stake: int
    """The sentry's stake, from 1 to 6."""
    colour: str
    """The stake's colour, from violet to red."""
    expense: int
    """The time and money that the stake takes, from 1 to 6."""
    prepared: bool
    """Always true: the character is ready for the next contact."""
    dice: dict[str, int]
    """The character's roll, under `watcher`."""
    terms: dict[str, int]
    """Every number that went into it, by name."""
    reason: str
    """One line that a game master can read out."""


class Limited(Event, frozen=True):
    """An output reached its `max_on`, and went off though its cause goes on."""

    type = "limit"
    output: str
    """The output. One that is a link is `links.<name>`."""
    max_on_s: float
    """The limit, in seconds."""
    reason: str
    """One line that a game master can read out."""


class Fault(Event, frozen=True):
    """An input or a part of the daemon broke or, if not `active`, works again."""

    type = "fault"
    source: str
    """The input, or the part of the daemon."""
    input: str | None
    """The input. Null for any other source."""
    active: bool
    """False when it works again."""
    reason: str
    """What is wrong."""


class Accepted(Event, frozen=True):
    """A command was carried out."""

    type = "accepted"
    command: str
    """The command's word."""
    ref: str | int | None
    """The `ref` that it was sent with, if any."""
    fields: dict[str, Any]
    """Its other keys, less those at their defaults."""


class Rejected(Event, frozen=True):
    """A command was refused, and changed nothing."""

    type = "rejected"
    command: str | None
    """The command's word. Null if none could be read."""
    ref: str | int | bool | None
    """The `ref` that it was sent with, if any."""
    reason: str
    """Why not."""


AnyEvent = (
    Checked
    | Alarm
    | Undone
    | StateChanged
    | GameChanged
    | GearChanged
    | Searching
    | Found
    | Searched
    | Watched
    | Limited
    | Fault
    | Accepted
    | Rejected
)


class LevelChanged(Struct, frozen=True):
    """The level that dashboards show, whether or not it counts."""

    input: str
    level: int


class HealthChanged(Struct, frozen=True):
    """An input began or ceased to warm up, or to have a fault."""

    input: str
    health: Health


class SuspicionChanged(Struct, frozen=True):
    """Suspicion jumped. It falls evenly from here to 0 at `calm_at`, or holds if that is None."""

    zone: str
    suspicion: int
    game_ms: int
    calm_at: int | None


class OutputChanged(Struct, frozen=True):
    """An output went on or off or, if it was on already, a new alarm or pulse began."""

    output: str
    on: bool


Change = LevelChanged | HealthChanged | SuspicionChanged | OutputChanged
Update = Event | Change


def is_reset(updates: Update) -> bool:
    return isinstance(updates, GameChanged) and updates.change == "reset"
