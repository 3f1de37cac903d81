"""The emulated room, under --mock. What it senses goes through the mock devices, as in a real room."""

from collections import deque
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from tocsin.engine.event_buffer import Refusal
from tocsin.engine.events import Accepted
from tocsin.engine.inputs import LOUDNESS_PER_LEVEL
from tocsin.engine.messages import Reading
from tocsin.schema.reader import from_json, read
from tocsin.schema.table import Table
from tocsin.schema.validators import OneOf
from tocsin.service.console.broadcast import Broadcast
from tocsin.service.console.layout import with_a_walker
from tocsin.service.console.view import Json
from tocsin.service.devices.feed import STOPPING_COMMANDS, Feed
from tocsin.service.devices.stand_in import StandIn
from tocsin.service.parts import Daemon
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.referee import StepResult
from tocsin.simulation.plan.room import Room, strongest
from tocsin.simulation.plan.senses import Pace
from tocsin.simulation.scenario import CommandStep, NoiseStep, Step, WalkStep
from tocsin.venue.commands import Place
from tocsin.venue.fields import InputName, Level
from tocsin.venue.inputs.microphone import Microphone
from tocsin.venue.plan import Point

PRESS_MS = 2000
LONGEST_TRAIL = 500


class WalkAction(Table):
    action: Literal["walk"]
    character: str
    path: Annotated[tuple[Point, ...], Meta(min_length=1, max_length=100)]
    pace: Pace = Pace.WALK
    then: bool = False
    """Whether it goes on from the last path, as the rest of a drag does."""


class NoiseAction(Table):
    action: Literal["noise"]
    character: str


class PressAction(Table):
    action: Literal["press"]
    input: InputName
    level: Level = 1


class ReplayAction(Table):
    action: Literal["replay"]


Action = Annotated[WalkAction | NoiseAction | PressAction | ReplayAction, OneOf("action")]


class Emulation:
    """Keeps the room and the game in agreement: each follows what happens in the other.

    A feed drives the devices itself, so while one plays the room only shows its moves.
    """

    def __init__(self, daemon: Daemon, broadcast: Broadcast) -> None:
        self._daemon, self._broadcast, self._feed = daemon, broadcast, daemon.feed
        self._venue = with_a_walker(daemon.referee.venue)
        self._room = Room(self._venue, now_ms())
        self._stand_in = StandIn(daemon.referee, daemon.devices)
        self._timer = Timer(daemon.loop, self._advance)
        self._microphones = [
            name
            for name, table in self._venue.inputs.items()
            if isinstance(table, Microphone) and not table.wav
        ]
        self._pressed: dict[str, Reading] = {}
        self._releases: dict[str, Timer] = {}
        self._script: deque[tuple[int, Step]] = deque()
        self._script_ends: int | None = None
        """None unless a scenario is playing."""
        daemon.referee.listen("emulation", self._handle_step)
        broadcast.on_join.append(self._advance)
        if self._feed:
            self._script_ends = 0  # the room stands still until the feed begins
            self._feed.on_begin.append(partial(self._begin_script, self._feed))
            self._feed.on_end.append(self._end_script)
        else:
            daemon.referee.on_start.append(self._join_game)

    def read_action(self, body: bytes) -> Action:
        """Read a request's body, on any thread. Raises ValueError."""
        action: Action = read(Action, from_json(body), self._daemon.referee.venue.scope)
        return action

    def act(self, action: Action) -> None:
        """Raises Refusal."""
        room, now = self._room, now_ms()
        if isinstance(action, PressAction):
            self._press(action.input, action.level)
            return
        if self._script_ends is not None:
            raise Refusal("a scenario is playing: wait for it to end, or stop it with Pause or Reset")
        match action:
            case ReplayAction() if self._feed:
                self._pressed.clear()
                self._stand_in.withdraw()
                self._feed.replay()
            case ReplayAction():
                raise Refusal("there is no scenario to replay: run with --feed")
            case _ if action.character not in room.positions:
                raise Refusal("there is no such character on the plan")
            case NoiseAction():
                self._make_noise(now, action.character)
            case WalkAction():
                if action.then and len(room.ahead_of(action.character)) > LONGEST_TRAIL:
                    raise Refusal("that trail is too long: let them catch up")
                for index, point in enumerate(action.path):
                    room.head_for(now, action.character, point, action.pace, then=action.then or index > 0)
        self._advance()

    def _press(self, name: str, level: int) -> None:
        if name not in self._releases:
            self._releases[name] = Timer(self._daemon.loop, partial(self._press, name, 0))
        self._releases[name].at(now_ms() + PRESS_MS if level else None)
        self._pressed[name] = Reading(name, level)
        self._drive(self._room.readings.get(name, Reading(name, 0)))

    def _drive(self, sensed: Reading) -> None:
        self._stand_in.drive(strongest([sensed, self._pressed.get(sensed.input)]) or sensed)

    def _make_noise(self, at_ms: int, character: str) -> None:
        self._room.noise(at_ms, character)
        self._broadcast.show("noise", lambda: character)

    def _join_game(self) -> None:
        """After a restart, the game knows only the zone that each character had reached."""
        roster, now = self._daemon.referee.engine.roster, now_ms()
        self._room = Room(self._venue, now)
        for name, record in roster.records.items():
            if record.placed:
                self._room.place(now, name, roster.zone_of(name))
        self._advance()

    def _handle_step(self, result: StepResult) -> None:
        if self._stand_in.is_sending or (self._feed and self._feed.stand_in.is_sending):
            return
        for item in result.updates:
            if isinstance(item, Accepted) and item.command in (*STOPPING_COMMANDS, "place"):
                self._follow(item)

    def _follow(self, accepted: Accepted) -> None:
        """Follow a command that came from elsewhere. The feed has already handled it."""
        now = self._catch_up()
        room, feed = self._room, self._feed
        placed = accepted.fields.get("character")
        if feed and placed and any(move.character == placed for move in feed.scenario.moves):
            feed.stop(accepted.command)
        if self._script_ends and feed and not feed.is_playing:
            self._script_ends = None
            self._script.clear()
            room.halt(now, room.positions)
        if placed:
            room.halt(now, [placed])
            room.place(now, placed, accepted.fields.get("zone"))
        elif accepted.command == "reset":
            self._pressed.clear()
            room.reset(now)
        else:
            room.halt(now, room.positions)
            room.end_holds(now)
        if self._script_ends is None:
            self._restate(now)
        self._advance()

    def _restate(self, now: int) -> None:
        """Report the room's present state to the game, in place of the changes that it has missed."""
        room, roster = self._room, self._daemon.referee.engine.roster
        room.advance(now)
        pressed = {name for name, reading in self._pressed.items() if reading.level}
        self._stand_in.withdraw(keep=pressed | room.readings.keys())
        for name in roster.records:
            if room.zone_of(name) != roster.zone_of(name):
                self._stand_in.send(Place(command="place", character=name, zone=room.zone_of(name)))
        for reading in room.readings.values():
            self._drive(reading)

    def _begin_script(self, feed: Feed, began_ms: int) -> None:
        scenario = feed.scenario
        self._room = Room(self._venue, began_ms)
        steps = sorted(scenario.steps, key=lambda step: step.at)
        self._script = deque((began_ms + step.at, step) for step in steps if step.at <= scenario.ends)
        self._script_ends = began_ms + scenario.ends
        self._advance()

    def _end_script(self) -> None:
        ended_ms = self._catch_up()
        self._script_ends = None
        self._restate(ended_ms)
        self._advance()

    def _catch_up(self) -> int:
        """Play the steps that are due, and return the room's time, which stops at the script's end."""
        now = now_ms() if self._script_ends is None else min(now_ms(), self._script_ends)
        while self._script and self._script[0][0] <= now:
            match self._script.popleft():
                case at_ms, WalkStep() | CommandStep() as step:
                    step.apply_to(self._room, at_ms)
                case at_ms, NoiseStep() as step:
                    self._make_noise(at_ms, step.noise)
        return now

    def _advance(self) -> None:
        now = self._catch_up()
        room, daemon = self._room, self._daemon
        ends = self._script_ends
        if ends is None and daemon.referee.engine.state.paused:
            room.end_holds(now)  # otherwise a resume could blame a stranger for someone who has left
        for _, change in room.advance(now):
            if ends is not None:
                continue
            if isinstance(change, Reading):
                self._drive(change)
            else:
                self._stand_in.send(change)
        for name in self._microphones:
            daemon.ports[name].measure = room.loudness(name)
            daemon.ports[name].loudness(int((LOUDNESS_PER_LEVEL - 1) * room.nearness_to_soft(name)))
        self._broadcast.show("room", self._scene)
        times = [room.deadline(), self._script[0][0] if self._script else None]
        self._timer.at(
            min((at for at in times if at is not None and (ends is None or at <= ends)), default=None)
        )

    def _scene(self) -> Json:
        room = self._room
        return {
            "scripted": self._script_ends is not None,
            "walkers": {
                name: {"at": position, "pace": room.pace_of(name), "ahead": room.ahead_of(name)}
                for name, position in room.positions.items()
            },
        }
