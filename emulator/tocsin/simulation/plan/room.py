"""The simulated room: characters cross the floor, and inputs report as their hardware would.

The room has no clock. The caller moves a character, and then calls `advance` at once and at each
`deadline`. A walking body takes a step every 100 ms, and after each step the room notes the reading that
this body causes at each input. An input reports the strongest of those, holds it for a time after the
body has gone, and may then be blind for a time. Every change carries the time at which it was due, so
virtual time and a late call give the same changes.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tocsin.engine.messages import Reading
from tocsin.simulation.plan.floor import floor_of
from tocsin.simulation.plan.geometry import Point, between, first_touch, length
from tocsin.simulation.plan.senses import NOISE_DBFS, RANGE_STEP_MM, STILL, Effort, Pace, PartSpec
from tocsin.venue import Venue
from tocsin.venue.commands import Place

STEP_MS = 100
NOISE_MS = 500
WALL_GAP_M = 0.15
"""How far short of a wall a character stops."""
QUIET_DBFS = -70
NEARLY_HEARD_DB = 15

Change = tuple[int, Reading | Place]


def time_to_walk(path: Sequence[Point], pace: Pace) -> int:
    return math.ceil(1000 * length(path) / pace.speed)


@dataclass
class _Body:
    position: Point
    zone: str | None
    """None for a character whom nobody tracks: the real room would not know where they are."""
    ahead: deque[Point] = field(default_factory=deque)
    pace: Pace | None = None
    stepped_at: int = 0
    noisy_until: int | None = None
    readings: dict[str, Reading] = field(default_factory=dict)
    """What each input would report of this body alone. If we chose its spot, empty until it moves."""
    appears_at: int | None = None
    """When it is first sensed, unless it moves before then."""

    @property
    def effort(self) -> Effort:
        effort = self.pace.effort if self.pace else STILL
        return effort if self.noisy_until is None else effort._replace(dbfs=NOISE_DBFS)

    def due(self) -> int | None:
        return _soonest([self.stepped_at + STEP_MS if self.pace else None, self.noisy_until, self.appears_at])

    def step(self, now_ms: int) -> None:
        """The pace lasts one step longer than the path, so that motion is sensed at the last point too."""
        self.appears_at = None
        if self.noisy_until is not None and self.noisy_until <= now_ms:
            self.noisy_until = None
        if not self.ahead:
            self.pace = None
        stride = self.pace.speed * (now_ms - self.stepped_at) / 1000 if self.pace else 0
        self.stepped_at = now_ms
        while self.ahead:
            leg = math.dist(self.position, self.ahead[0])
            if leg > stride:
                self.position = between(self.position, self.ahead[0], stride / leg)
                return
            self.position = self.ahead.popleft()
            stride -= leg


@dataclass
class _Device:
    spec: PartSpec
    reading: Reading
    due: int | None = None
    """While it is active, when its hold ends. After that, when its blind time ends."""

    def update(self, now_ms: int, sensed: Reading | None) -> bool:
        """Returns whether its reading changed."""
        was = self.reading
        if not was.level and self.due is not None and now_ms < self.due:
            return False
        if sensed:
            self.reading, self.due = sensed, None
        elif not was.level:
            self.due = None
        else:
            self.due = now_ms + self.spec.hold_ms if self.due is None else self.due
            if now_ms >= self.due:
                self.reading = Reading(was.input, 0)
                self.due = now_ms + self.spec.blind_ms if self.spec.blind_ms else None
        return self.reading != was


class Room:
    def __init__(self, venue: Venue, now_ms: int = 0) -> None:
        self._venue, self._floor = venue, floor_of(venue)
        self._devices = {
            name: _Device(simulated.spec, Reading(name, 0)) for name, simulated in self._floor.inputs.items()
        }
        self._waiting: dict[str, int] = {}
        """The devices that are holding or blind, and until when."""
        self._changes: list[Change] = []
        self._now_ms = now_ms
        self._bodies = self._starting_bodies()
        for name in self._characters_with_position():
            self._bodies[name].appears_at = now_ms + 1  # A walk may begin elsewhere at once.

    @property
    def positions(self) -> dict[str, Point]:
        return {name: body.position for name, body in self._bodies.items()}

    @property
    def readings(self) -> dict[str, Reading]:
        """The readings of the inputs that are active."""
        return {name: device.reading for name, device in self._devices.items() if device.reading.level}

    def zone_of(self, character: str) -> str | None:
        return self._bodies[character].zone

    def pace_of(self, character: str) -> Pace | None:
        return self._bodies[character].pace

    def ahead_of(self, character: str) -> list[Point]:
        return list(self._bodies[character].ahead)

    def loudness(self, name: str) -> float | None:
        """What a simulated microphone reads, in dBFS. None for any other input."""
        simulated = self._floor.inputs.get(name)
        if simulated is None or simulated.acts_as != "microphone":
            return None
        power = max(
            (simulated.power(body.position, body.effort) for body in self._bodies.values()), default=0
        )
        return min(0, 10 * math.log10(power + 10 ** (QUIET_DBFS / 10)))

    def nearness_to_soft(self, name: str) -> float:
        """How near a simulated microphone is to level 1, from 0 to 1, for the players' meter."""
        dbfs = self.loudness(name)
        if dbfs is None or round(dbfs) <= QUIET_DBFS:
            return 0
        below_db = self._floor.inputs[name].imitation.soft_dbfs - dbfs
        return min(1, max(0, 1 - below_db / NEARLY_HEARD_DB))

    def walk(self, now_ms: int, character: str, path: Sequence[Point], pace: Pace) -> None:
        """The walk starts at the path's first point, wherever the character was."""
        body = self._catch_up(now_ms, character)
        body.position, body.ahead, body.pace = path[0], deque(path[1:]), pace
        self._record_changes([character])

    def head_for(self, now_ms: int, character: str, goal: Point, pace: Pace, *, then: bool = False) -> None:
        """Walk straight towards a goal, as far as the walls allow. With `then`, finish the path first."""
        body = self._catch_up(now_ms, character)
        way = [body.position, *(body.ahead if then else ())]
        end = self._farthest_reachable(way[-1], self._floor.bounds.nearest(goal))
        self.walk(now_ms, character, [*way, end], pace)

    def halt(self, now_ms: int, characters: Iterable[str]) -> None:
        """They stop where they are."""
        self._run_to(now_ms)
        walking = [name for name in characters if self._bodies[name].pace]
        for name in walking:
            self._bodies[name].ahead.clear()
            self._bodies[name].pace = None
        self._record_changes(walking)

    def place(self, now_ms: int, character: str, zone: str | None) -> None:
        """Move a character to the zone that the game gives. One who is walking keeps their position."""
        self._run_to(now_ms)
        body = self._bodies[character]
        body.zone = zone
        if body.pace or zone in (None, self._floor.zone_at(body.position)):
            return
        position = body.position
        if zone in self._floor.outlines:
            position = self._floor.free_spot(zone, set(self.positions.values()))
        self._bodies[character] = _Body(position, zone)
        self._end_holds(body.readings)

    def end_holds(self, now_ms: int) -> None:
        """Make each input stop reporting anyone whom it no longer senses."""
        self._run_to(now_ms)
        self._end_holds(list(self._waiting))

    def noise(self, now_ms: int, character: str) -> None:
        body = self._catch_up(now_ms, character)
        body.noisy_until = self._now_ms + NOISE_MS
        self._record_changes([character])

    def reset(self, now_ms: int) -> None:
        """Put everyone back at their start, and end all holding and blind times."""
        self._run_to(now_ms)
        self._bodies = self._starting_bodies()
        places = self._locate(self._characters_with_position())
        self._end_holds(self._devices)
        self._changes += [(self._now_ms, place) for place in places]

    def deadline(self) -> int | None:
        return _soonest([*self._waiting.values(), *(body.due() for body in self._bodies.values())])

    def advance(self, now_ms: int) -> list[Change]:
        """All that has changed since the last call, in order."""
        self._run_to(now_ms)
        changes, self._changes = self._changes, []
        return changes

    def _starting_bodies(self) -> dict[str, _Body]:
        sheets = self._venue.characters
        return {name: _Body(self._floor.starts[name], sheet.zone) for name, sheet in sheets.items()}

    def _characters_with_position(self) -> list[str]:
        return [name for name, sheet in self._venue.characters.items() if sheet.position]

    def _farthest_reachable(self, start: Point, goal: Point) -> Point:
        if (wall := first_touch(start, goal, self._floor.walls)) is None:
            return goal
        short = between(start, wall, 1 - WALL_GAP_M / max(WALL_GAP_M, math.dist(start, wall)))
        return start if first_touch(start, short, self._floor.walls) else short

    def _catch_up(self, now_ms: int, character: str) -> _Body:
        self._run_to(now_ms)
        body = self._bodies[character]
        body.step(self._now_ms)
        return body

    def _run_to(self, now_ms: int) -> None:
        while (due := self.deadline()) is not None and due <= now_ms:
            self._now_ms = due
            moved = [name for name, body in self._bodies.items() if body.due() == due]
            for name in moved:
                self._bodies[name].step(due)
            self._record_changes(moved)
        self._now_ms = max(self._now_ms, now_ms)

    def _record_changes(self, moved: Sequence[str]) -> None:
        now_ms = self._now_ms
        affected = {name for name, due in self._waiting.items() if due <= now_ms}
        affected.update(*(self._bodies[name].readings for name in moved))
        places = self._locate(moved)
        affected.update(*(self._bodies[name].readings for name in moved))
        readings = [self._devices[name].reading for name in sorted(affected) if self._update_device(name)]
        # Someone who changes zone leaves the old zone's inputs before the new zone's inputs sense them.
        self._changes += [(now_ms, reading) for reading in readings if not reading.level]
        self._changes += [(now_ms, place) for place in places]
        self._changes += [(now_ms, reading) for reading in readings if reading.level]

    def _locate(self, characters: Iterable[str]) -> list[Place]:
        """Note the readings that each of them causes now, and return their changes of zone."""
        places = []
        for name in characters:
            body = self._bodies[name]
            body.readings = self._readings_caused_by(body)
            if body.zone and (zone := self._floor.zone_at(body.position)) not in (None, body.zone):
                body.zone = zone
                places.append(Place(command="place", character=name, zone=zone))
        return places

    def _end_holds(self, names: Iterable[str]) -> None:
        for name in names:
            device, reading = self._devices[name], self._sensed_by(name) or Reading(name, 0)
            if reading != device.reading:
                self._changes.append((self._now_ms, reading))
            device.reading, device.due = reading, None
            self._waiting.pop(name, None)

    def _sensed_by(self, name: str) -> Reading | None:
        return strongest(body.readings.get(name) for body in self._bodies.values())

    def _readings_caused_by(self, body: _Body) -> dict[str, Reading]:
        readings = {}
        spot, effort = body.position, body.effort
        for name, simulated in self._floor.inputs.items():
            narrowed = simulated.for_effort(effort)
            if narrowed.box.contains(spot) and (level := narrowed.level(spot, effort)):
                distance_mm = int(narrowed.range_steps(spot)) * RANGE_STEP_MM
                readings[name] = Reading(name, level, distance_mm if narrowed.measures_distance else None)
        return readings

    def _update_device(self, name: str) -> bool:
        device = self._devices[name]
        changed = device.update(self._now_ms, self._sensed_by(name))
        if device.due is None:
            self._waiting.pop(name, None)
        else:
            self._waiting[name] = device.due
        return changed


def strongest(readings: Iterable[Reading | None]) -> Reading | None:
    """The loudest reading. Among equals, the nearest."""
    return min(filter(None, readings), key=lambda each: (-each.level, each.distance_mm or 0), default=None)


def _soonest(times: Iterable[int | None]) -> int | None:
    return min((time for time in times if time is not None), default=None)
