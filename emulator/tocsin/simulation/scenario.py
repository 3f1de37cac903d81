"""A scenario file: timed steps that move characters, set inputs, send commands and expect a result."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from tocsin.schema.errors import ValidationError, quoted, suggest
from tocsin.schema.reader import read
from tocsin.schema.scope import Scope, normalise
from tocsin.schema.table import Table
from tocsin.schema.units import Distance, Duration, Span, readable_duration
from tocsin.schema.validators import ReadBy
from tocsin.simulation.plan.floor import floor_of
from tocsin.simulation.plan.room import NOISE_MS, Room, time_to_walk
from tocsin.simulation.plan.senses import Pace
from tocsin.venue import BadFile, Problem, Venue
from tocsin.venue.commands import AnyCommand, Place, Reset
from tocsin.venue.fields import CharacterName, InputName, Level, ZoneName
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.loading import read_toml
from tocsin.venue.plan import Point

MOST_STEPS = 50_000
MOST_WALKING_MS = 6 * 3_600_000
NO_PLAN = "the venue has no floor plan: give its zones an `outline` and its sensors a `position`"


class Timed(Table):
    at: Duration
    """When, from the start."""

    @property
    def ends(self) -> int:
        return self.at


class InputStep(Timed):
    """Set an input as its device would."""

    input: InputName
    """The input."""
    level: Level = 1
    """0 still, 1 soft, 2 loud."""
    distance: Distance | None = None
    """The range, as if the input had measured it."""
    for_ms: Span | None = field(default=None, name="for")
    """Leave out to hold the level."""

    @property
    def ends(self) -> int:
        return self.at + (self.for_ms or 0)


class WalkStep(Timed):
    """Move a character over the floor plan."""

    walk: CharacterName
    """The character."""
    path: Annotated[tuple[Point, ...], Meta(min_length=1, max_length=1000)]
    """Points in metres. The character starts at the first."""
    pace: Pace = Pace.WALK
    """How fast, and so how loud."""

    @property
    def ends(self) -> int:
        return self.at + time_to_walk(self.path, self.pace)

    @property
    def character(self) -> str:
        return self.walk

    def apply_to(self, room: Room, now_ms: int) -> None:
        room.walk(now_ms, self.walk, self.path, self.pace)

    def problems(self, venue: Venue) -> Iterator[Problem]:
        yield from (Problem(("path",), reason) for reason in floor_of(venue).obstacles(self.path))


class NoiseStep(Timed):
    """Have a character shout, or drop something, where they stand."""

    noise: CharacterName
    """The character."""

    @property
    def ends(self) -> int:
        return self.at + NOISE_MS

    @property
    def character(self) -> str:
        return self.noise

    def apply_to(self, room: Room, now_ms: int) -> None:
        room.noise(now_ms, self.noise)


class CommandStep(Timed):
    """Send a game command, with its fields beside `at`."""

    command: AnyCommand

    @property
    def ends(self) -> int:
        return self.at + (getattr(self.command, "for_ms", None) or 0)

    def apply_to(self, room: Room, now_ms: int) -> None:
        if isinstance(self.command, Reset):
            room.reset(now_ms)
        elif isinstance(self.command, Place):
            room.place(now_ms, self.command.character, self.command.zone)


class Expectation(Table):
    """What should hold."""

    zone: ZoneName | None = None
    """By default, the venue as a whole."""
    state: ZoneState | None = None
    """The state that it should be in."""
    alarms: Annotated[int, Meta(ge=0)] | None = None
    """Alarms raised so far."""
    output: str | None = None
    """An output, or a link that has an `otherwise`."""
    on: bool = True
    """Whether `output` should be on."""

    def validate(self) -> None:
        if "on" in self.written and self.output is None:
            raise ValueError("`on` needs an `output`")
        if self.state is None and self.alarms is None and self.output is None:
            raise ValueError("give `state`, `alarms` or `output`")


class ExpectStep(Timed):
    """Fail the run unless the game stands as expected."""

    expect: Expectation
    """What should hold."""

    def problems(self, venue: Venue) -> Iterator[Problem]:
        if (given := self.expect.output) and venue.find_output(given) is None:
            hint = suggest(given, venue.output_rules) if venue.output_rules else "the venue has none"
            yield Problem(("expect", "output"), f"no output is named {quoted(given)}; {hint}")


Move = WalkStep | NoiseStep
Step = InputStep | Move | CommandStep | ExpectStep
_STEPS: dict[str, type[Step]] = {
    "expect": ExpectStep,
    "input": InputStep,
    "walk": WalkStep,
    "noise": NoiseStep,
}


def _read_step(given: Any, scope: Scope | None) -> Step:
    keys = set(map(normalise, given)) if isinstance(given, dict) else set()
    if "command" in keys:  # first, since a command may have an `input`
        timing = {key: value for key, value in given.items() if normalise(key) == "at"}
        command = read(AnyCommand, {key: given[key] for key in given if key not in timing}, scope)
        return CommandStep(at=read(Timed, timing, scope).at, command=command)
    for key, step in _STEPS.items():
        if key in keys:
            return read(step, given, scope)
    raise ValueError(f"a step needs one of command, {', '.join(_STEPS)}")


class Scenario(Table):
    """A scenario file."""

    until: Duration | None = None
    """By default, when the last step has ended."""
    steps: Annotated[tuple[Annotated[Step, ReadBy(_read_step)], ...], Meta(max_length=MOST_STEPS)] = field(
        default=(), name="step"
    )
    """The steps, in any order."""

    @property
    def ends(self) -> int:
        return max((step.ends for step in self.steps), default=0) if self.until is None else self.until

    @property
    def moves(self) -> list[Move]:
        """The steps that happen on the floor plan, in order."""
        return sorted((step for step in self.steps if isinstance(step, Move)), key=lambda step: step.at)

    def problems(self, venue: Venue) -> Iterator[Problem]:
        ends = self.ends
        if not self.steps and self.until is None:
            yield Problem((), "it is empty: a scenario needs a [[step]], or `until`")
        if sum(step.ends - step.at for step in self.moves) > MOST_WALKING_MS:
            limit = readable_duration(MOST_WALKING_MS)
            yield Problem(("step",), f"the walks add up to more than the limit of {limit}")
        for index, step in enumerate(self.steps):
            if isinstance(step, Move) and not floor_of(venue).drawn:
                yield Problem(("step", index), NO_PLAN)
            if isinstance(step, ExpectStep) and step.at > ends:
                yield Problem(("step", index, "at"), "is after `until`, so it would never be checked")
            if isinstance(step, WalkStep | ExpectStep):
                yield from (problem.within("step", index) for problem in step.problems(venue))


def load_scenario(path: Path | str, venue: Venue) -> Scenario:
    return parse_scenario(read_toml(Path(path)), venue, source=path)


def parse_scenario(tables: dict[str, Any], venue: Venue, *, source: object = "the scenario") -> Scenario:
    try:
        scenario = read(Scenario, tables, venue.scope)
    except ValidationError as invalid:
        raise BadFile(source, invalid.problems()) from None
    if problems := list(scenario.problems(venue)):
        raise BadFile(source, problems)
    return scenario
