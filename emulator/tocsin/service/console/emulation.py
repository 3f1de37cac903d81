"""The room model, live under --mock. What it senses goes through the mock devices, as in a real room."""

from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from tocsin.engine.herald import Refusal
from tocsin.engine.messages import Reading
from tocsin.service.console.broadcast import Broadcast
from tocsin.service.console.layout import with_a_walker
from tocsin.service.console.view import Json
from tocsin.service.loop import Wakeup, now_ms
from tocsin.service.referee import Bulletin
from tocsin.simulation.plan.room import Room, strongest
from tocsin.simulation.plan.senses import Pace
from tocsin.venue.commands import Reset
from tocsin.venue.fields import InputName, Level
from tocsin.venue.inputs import Microphone
from tocsin.venue.marks import OneOf
from tocsin.venue.plan import Point
from tocsin.venue.reading import from_json, read
from tocsin.venue.table import Table

if TYPE_CHECKING:
    from tocsin.service.daemon import Daemon
    from tocsin.simulation.scenario import Scenario, Step

PRESS_MS = 2000
LONGEST_TRAIL = 500


class Walk(Table):
    action: Literal["walk"]
    character: str
    path: Annotated[tuple[Point, ...], Meta(min_length=1, max_length=100)]
    pace: Pace = Pace.WALK
    then: bool = False
    """Whether it goes on from the last path, as the rest of a drag does."""


class Noise(Table):
    action: Literal["noise"]
    character: str


class Press(Table):
    action: Literal["press"]
    input: InputName
    level: Level = 1


class Replay(Table):
    action: Literal["replay"]


Action = Annotated[Walk | Noise | Press | Replay, OneOf("action")]


class Emulation:
    """A feed drives its devices itself, so while one plays the room only shows its moves."""

    def __init__(self, daemon: "Daemon", broadcast: Broadcast) -> None:
        self._daemon, self._broadcast = daemon, broadcast
        venue = daemon.referee.venue
        self._room = Room(with_a_walker(venue))
        self._next = Wakeup(daemon.loop, self._advance)
        self._microphones = [
            name for name, table in venue.inputs.items() if isinstance(table, Microphone) and not table.wav
        ]
        self._sensed: dict[str, Reading] = {}
        self._pressed: dict[str, Reading] = {}
        self._releases: dict[str, Wakeup] = {}
        self._script: deque[tuple[int, Step]] = deque()
        self._script_ends: int | None = None
        daemon.referee.listen("emulation", self._hear)
        broadcast.on_join.append(self._advance)
        if scenario := daemon.options.feed:
            daemon.connection.on_up.append(partial(self._shadow_once, scenario))
            daemon.connection.on_down.append(lambda _: self._shadow_once(scenario))

    def action_in(self, body: bytes) -> Action:
        """Raises ValueError. Any thread may ask."""
        action: Action = read(Action, from_json(body), self._daemon.referee.venue.scope)
        return action

    def act(self, action: Action) -> None:
        """Raises Refusal."""
        room, now = self._room, now_ms()
        if isinstance(action, Press):
            self._press(action.input, action.level)
            return
        if self._is_scripted(now):
            raise Refusal("a scenario is playing: wait for it to end")
        match action:
            case Replay():
                self._replay()
            case _ if action.character not in room.positions:
                raise Refusal("there is no such character on the plan")
            case Noise():
                self._shout(now, action.character)
            case Walk():
                if action.then and len(room.ahead_of(action.character)) > LONGEST_TRAIL:
                    raise Refusal("that trail is too long: let them catch up")
                for index, point in enumerate(action.path):
                    room.head_for(now, action.character, point, action.pace, then=action.then or index > 0)
        self._advance()

    def _press(self, name: str, level: int) -> None:
        if name not in self._releases:
            self._releases[name] = Wakeup(self._daemon.loop, partial(self._press, name, 0))
        self._releases[name].at(now_ms() + PRESS_MS if level else None)
        self._pressed[name] = Reading(name, level)
        self._drive(name)

    def _drive(self, name: str) -> None:
        if reading := strongest([self._sensed.get(name), self._pressed.get(name)]):
            self._daemon.devices.drive(reading)

    def _shout(self, at_ms: int, character: str) -> None:
        self._room.noise(at_ms, character)
        self._broadcast.show("noise", lambda: character)

    def _hear(self, bulletin: Bulletin) -> None:
        if bulletin.is_reset and not self._is_scripted(now_ms()):
            self._room.reset(now_ms())
            self._daemon.loop.call(self._advance)

    def _is_scripted(self, at_ms: int) -> bool:
        return self._script_ends is not None and at_ms <= self._script_ends

    def _shadow_once(self, scenario: "Scenario") -> None:
        if self._script_ends is None:
            self._shadow(scenario)

    def _shadow(self, scenario: "Scenario") -> None:
        began, steps = now_ms(), sorted(scenario.steps, key=lambda step: step.at)
        self._script = deque((began + step.at, step) for step in steps if step.at <= scenario.ends)
        self._script_ends = began + scenario.ends
        self._advance()

    def _replay(self) -> None:
        """As a new game, so on new dice: what the scenario expects no longer counts."""
        from tocsin.service.feed import Feed
        from tocsin.simulation.scenario import ExpectStep

        daemon = self._daemon
        if (scenario := daemon.options.feed) is None:
            raise Refusal("there is no scenario to replay: run with --feed")
        self._room.reset(now_ms())
        self._advance()
        daemon.referee.submit(Reset(command="reset"))
        steps = tuple(step for step in scenario.steps if not isinstance(step, ExpectStep))
        scenario = replace(scenario, steps=steps, until=scenario.ends)
        Feed(daemon.referee, daemon.devices, scenario).begin()
        self._shadow(scenario)

    def _show_due_steps(self, now: int) -> None:
        from tocsin.simulation.scenario import CommandStep, NoiseStep, WalkStep

        while self._script and self._script[0][0] <= now:
            match self._script.popleft():
                case at_ms, WalkStep() as step:
                    step.direct(self._room, at_ms)
                case at_ms, NoiseStep() as step:
                    self._shout(at_ms, step.noise)
                case at_ms, CommandStep(command=Reset()):
                    self._room.reset(at_ms)

    def _advance(self) -> None:
        now, daemon = now_ms(), self._daemon
        if self._script:
            self._show_due_steps(now)
        for at_ms, change in self._room.advance(now):
            if isinstance(change, Reading):
                self._sensed[change.input] = change
            if self._is_scripted(at_ms):
                continue
            if isinstance(change, Reading):
                self._drive(change.input)
            else:
                daemon.referee.submit(change)
        for name in self._microphones:
            daemon.ports[name].measure = self._room.loudness(name)
        self._broadcast.show("room", partial(self._scene, now))
        times = [self._room.deadline(), self._script[0][0] if self._script else None]
        if self._script_ends is not None and self._is_scripted(now):
            times.append(self._script_ends + 1)
        self._next.at(min((time for time in times if time is not None), default=None))

    def _scene(self, now: int) -> Json:
        room = self._room
        return {
            "scripted": self._is_scripted(now),
            "walkers": {
                name: {"at": position, "pace": room.pace_of(name), "ahead": room.ahead_of(name)}
                for name, position in room.positions.items()
            },
        }
