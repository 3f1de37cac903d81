"""The room in motion: characters cross the floor, and devices report as their hardware would.

It has no clock. Give it an order, then `advance` it now and at each `deadline`. Every change
bears the time at which it was due, so virtual time and a late wake-up give the same ones.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tocsin.engine.messages import Reading
from tocsin.simulation.plan.floor import floor_of
from tocsin.simulation.plan.geometry import Point, between, first_touch, length
from tocsin.simulation.plan.senses import NOISE_DBFS, RANGE_STEP_MM, STILL, Effort, Pace, Sense
from tocsin.venue import Venue
from tocsin.venue.commands import Place

STEP_MS = 100
NOISE_MS = 500
ELBOW_ROOM_M = 0.15
"""How far short of a wall a character stops."""
QUIET_DBFS = -70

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
    stirs: dict[str, Reading] = field(default_factory=dict)
    """What each input would report of this body alone. On a spot that we chose, nothing until it moves."""
    appears_at: int | None = None
    """When it is first sensed, unless it moves before then."""

    @property
    def effort(self) -> Effort:
        effort = self.pace.effort if self.pace else STILL
        return effort if self.noisy_until is None else effort._replace(dbfs=NOISE_DBFS)

    def due(self) -> int | None:
        return _soonest([self.stepped_at + STEP_MS if self.pace else None, self.noisy_until, self.appears_at])

    def move_on(self, now_ms: int) -> None:
        """The pace outlasts the path by one step, so that its last point too is reached in motion."""
        self.appears_at = None
        if self.noisy_until is not None and self.noisy_until <= now_ms:
            self.noisy_until = None
        if not self.ahead:
            self.pace = None
        stride = self.pace.speed * (now_ms - self.stepped_at) / 1000 if self.pace else 0
        self.stepped_at = now_ms
        while self.ahead and (leg := math.dist(self.position, self.ahead[0])) <= stride:
            self.position, stride = self.ahead.popleft(), stride - leg
        if self.ahead:
            self.position = between(self.position, self.ahead[0], stride / leg)


@dataclass
class _Device:
    sense: Sense
    reading: Reading
    due: int | None = None
    """When its hold ends or, once it has let go, its blindness."""

    def feel(self, now_ms: int, felt: Reading | None) -> bool:
        """Whether its reading changed."""
        was, build = self.reading, self.sense.build
        if not was.level and self.due is not None and now_ms < self.due:
            return False
        if felt:
            self.reading, self.due = felt, None
        elif not was.level:
            self.due = None
        else:
            self.due = now_ms + build.hold_ms if self.due is None else self.due
            if now_ms >= self.due:
                self.reading = Reading(was.input, 0)
                self.due = now_ms + build.blind_ms if build.blind_ms else None
        return self.reading != was


class Room:
    def __init__(self, venue: Venue, now_ms: int = 0) -> None:
        self._venue, self._floor = venue, floor_of(venue)
        self._devices = {name: _Device(sense, Reading(name, 0)) for name, sense in self._floor.senses.items()}
        self._waiting: dict[str, int] = {}
        """The devices that are holding or blind, and until when."""
        self._changes: list[Change] = []
        self._now_ms = now_ms
        self._bodies = self._at_the_start()
        for name in self._given_a_position():
            self._bodies[name].appears_at = now_ms + 1  # a walk may begin elsewhere at once

    @property
    def positions(self) -> dict[str, Point]:
        return {name: body.position for name, body in self._bodies.items()}

    @property
    def readings(self) -> dict[str, Reading]:
        """Of the devices that are active."""
        return {name: device.reading for name, device in self._devices.items() if device.reading.level}

    def zone_of(self, character: str) -> str | None:
        return self._bodies[character].zone

    def pace_of(self, character: str) -> Pace | None:
        return self._bodies[character].pace

    def ahead_of(self, character: str) -> list[Point]:
        return list(self._bodies[character].ahead)

    def loudness(self, name: str) -> float | None:
        """What a simulated microphone reads, in dBFS. None for any other input."""
        sense = self._floor.senses.get(name)
        if sense is None or sense.acts_as != "microphone":
            return None
        power = max((sense.power(body.position, body.effort) for body in self._bodies.values()), default=0)
        return min(0, 10 * math.log10(power + 10 ** (QUIET_DBFS / 10)))

    def walk(self, now_ms: int, character: str, path: Sequence[Point], pace: Pace) -> None:
        """From the path's first point, wherever the character was."""
        body = self._catch_up(now_ms, character)
        body.position, body.ahead, body.pace = path[0], deque(path[1:]), pace
        self._settle([character])

    def head_for(self, now_ms: int, character: str, goal: Point, pace: Pace, *, then: bool = False) -> None:
        """In a straight line, as far as the walls allow: at once or, with `then`, after the way ahead."""
        body = self._catch_up(now_ms, character)
        way = [body.position, *(body.ahead if then else ())]
        self.walk(now_ms, character, [*way, self._as_far_as(way[-1], self._floor.bounds.nearest(goal))], pace)

    def halt(self, now_ms: int, characters: Iterable[str]) -> None:
        """They stop where they are."""
        self._run_to(now_ms)
        walking = [name for name in characters if self._bodies[name].pace]
        for name in walking:
            self._bodies[name].ahead.clear()
            self._bodies[name].pace = None
        self._settle(walking)

    def place(self, now_ms: int, character: str, zone: str | None) -> None:
        """Follow the game's word of where someone is. One who is walking corrects it with their next step."""
        self._run_to(now_ms)
        body = self._bodies[character]
        body.zone = zone
        if body.pace or zone in (None, self._floor.zone_at(body.position)):
            return
        position = body.position
        if zone in self._floor.outlines:
            position = self._floor.free_spot(zone, set(self.positions.values()))
        self._bodies[character] = _Body(position, zone)
        self._end_holds(body.stirs)

    def end_holds(self, now_ms: int) -> None:
        """No device goes on reporting someone whom it no longer senses."""
        self._run_to(now_ms)
        self._end_holds(list(self._waiting))

    def noise(self, now_ms: int, character: str) -> None:
        body = self._catch_up(now_ms, character)
        body.noisy_until = self._now_ms + NOISE_MS
        self._settle([character])

    def reset(self, now_ms: int) -> None:
        """Everyone is back at their start, and the devices sense only that."""
        self._run_to(now_ms)
        self._bodies = self._at_the_start()
        places = self._locate(self._given_a_position())
        self._end_holds(self._devices)
        self._changes += [(self._now_ms, place) for place in places]

    def deadline(self) -> int | None:
        return _soonest([*self._waiting.values(), *(body.due() for body in self._bodies.values())])

    def advance(self, now_ms: int) -> list[Change]:
        """All that has changed since the last call, in order."""
        self._run_to(now_ms)
        changes, self._changes = self._changes, []
        return changes

    def _at_the_start(self) -> dict[str, _Body]:
        sheets = self._venue.characters
        return {name: _Body(self._floor.starts[name], sheet.zone) for name, sheet in sheets.items()}

    def _given_a_position(self) -> list[str]:
        return [name for name, sheet in self._venue.characters.items() if sheet.position]

    def _as_far_as(self, start: Point, goal: Point) -> Point:
        if (wall := first_touch(start, goal, self._floor.walls)) is None:
            return goal
        short = between(start, wall, 1 - ELBOW_ROOM_M / max(ELBOW_ROOM_M, math.dist(start, wall)))
        return start if first_touch(start, short, self._floor.walls) else short

    def _catch_up(self, now_ms: int, character: str) -> _Body:
        self._run_to(now_ms)
        body = self._bodies[character]
        body.move_on(self._now_ms)
        return body

    def _run_to(self, now_ms: int) -> None:
        while (due := self.deadline()) is not None and due <= now_ms:
            self._now_ms = due
            moved = [name for name, body in self._bodies.items() if body.due() == due]
            for name in moved:
                self._bodies[name].move_on(due)
            self._settle(moved)
        self._now_ms = max(self._now_ms, now_ms)

    def _settle(self, moved: Sequence[str]) -> None:
        now_ms = self._now_ms
        touched = {name for name, due in self._waiting.items() if due <= now_ms}
        touched.update(*(self._bodies[name].stirs for name in moved))
        places = self._locate(moved)
        touched.update(*(self._bodies[name].stirs for name in moved))
        readings = [self._devices[name].reading for name in sorted(touched) if self._feel(name)]
        # Whoever crosses a threshold has left the old zone's devices before they meet the new one's.
        self._changes += [(now_ms, reading) for reading in readings if not reading.level]
        self._changes += [(now_ms, place) for place in places]
        self._changes += [(now_ms, reading) for reading in readings if reading.level]

    def _locate(self, characters: Iterable[str]) -> list[Place]:
        """Note what senses each of them now, and give their changes of zone."""
        places = []
        for name in characters:
            body = self._bodies[name]
            body.stirs = self._stirred_by(body)
            if body.zone and (zone := self._floor.zone_at(body.position)) not in (None, body.zone):
                body.zone = zone
                places.append(Place(command="place", character=name, zone=zone))
        return places

    def _end_holds(self, names: Iterable[str]) -> None:
        for name in names:
            device, reading = self._devices[name], self._felt_by(name) or Reading(name, 0)
            if reading != device.reading:
                self._changes.append((self._now_ms, reading))
            device.reading, device.due = reading, None
            self._waiting.pop(name, None)

    def _felt_by(self, name: str) -> Reading | None:
        return strongest(body.stirs.get(name) for body in self._bodies.values())

    def _stirred_by(self, body: _Body) -> dict[str, Reading]:
        spot, effort = body.position, body.effort
        near = ((name, sense.at(effort)) for name, sense in self._floor.senses.items())
        return {
            name: Reading(name, level, int(sense.steps(spot)) * RANGE_STEP_MM if sense.measures else None)
            for name, sense in near
            if sense.box.holds(spot) and (level := sense.level(spot, effort))
        }

    def _feel(self, name: str) -> bool:
        device = self._devices[name]
        changed = device.feel(self._now_ms, self._felt_by(name))
        if device.due is None:
            self._waiting.pop(name, None)
        else:
            self._waiting[name] = device.due
        return changed


def strongest(readings: Iterable[Reading | None]) -> Reading | None:
    """The loudest, then the nearest."""
    return min(filter(None, readings), key=lambda each: (-each.level, each.distance_mm or 0), default=None)


def _soonest(times: Iterable[int | None]) -> int | None:
    return min((time for time in times if time is not None), default=None)
