"""The odds of walking a path unseen, from a dry run of the walk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from msgspec.structs import replace

from tocsin.engine.roster import Intruder
from tocsin.schema.units import readable_duration
from tocsin.simulation.plan.floor import floor_of, format_point
from tocsin.simulation.plan.geometry import Point, length
from tocsin.simulation.plan.room import time_to_walk
from tocsin.simulation.plan.senses import Pace
from tocsin.simulation.play import odds_by_round
from tocsin.simulation.scenario import MOST_WALKING_MS, Scenario, WalkStep
from tocsin.simulation.timeline import timeline
from tocsin.venue import Venue


class NoRoute(Exception):
    """Why a way cannot be walked or found."""


@dataclass(frozen=True)
class Route:
    path: tuple[Point, ...]
    pace: Pace
    rounds: dict[str, list[Fraction]]
    """For each watcher that rolls, its odds at the worst moment of each round."""
    left_out: list[str]
    """Inputs that are not on the plan, and so cannot count."""

    @property
    def metres(self) -> float:
        return length(self.path)

    @property
    def seconds(self) -> float:
        return self.metres / self.pace.speed

    @property
    def risks(self) -> dict[str, float]:
        """The odds that each watcher detects the party at least once, the greatest first."""
        risks = {name: 1 - math.prod(float(1 - each) for each in odds) for name, odds in self.rounds.items()}
        return dict(sorted(risks.items(), key=lambda risk: -risk[1]))

    @property
    def unseen(self) -> float:
        return math.prod(1 - risk for risk in self.risks.values())

    @property
    def worst(self) -> str | None:
        """The watcher that contributes most, if any can detect the party."""
        return next((name for name, risk in self.risks.items() if risk), None)


def route_along(
    venue: Venue, party: tuple[Intruder, ...], path: Sequence[Point], pace: Pace, *, suspicious: bool = False
) -> Route:
    """The party walks together, with the gear that it has at the start of a game. Every zone is armed."""
    require_on_the_plan(venue, path)
    if obstacle := next(floor_of(venue).obstacles(path), None):
        raise NoRoute(obstacle)
    if time_to_walk(path, pace) > MOST_WALKING_MS:
        raise NoRoute(f"the walk takes more than the limit of {readable_duration(MOST_WALKING_MS)}")
    prepared = _venue_for_walk(venue, party)
    walks = (WalkStep(at=0, walk=name, path=tuple(path), pace=pace) for name in prepared.characters)
    scenario = Scenario(steps=tuple(walks))
    rounds = odds_by_round(prepared, timeline(prepared, scenario), scenario.ends, suspicious=suspicious)
    return Route(tuple(path), pace, rounds, floor_of(venue).unplaced)


def require_on_the_plan(venue: Venue, points: Sequence[Point]) -> None:
    if not floor_of(venue).inputs:
        raise NoRoute("a route needs a floor plan: give the inputs a `position` or an `area`")
    box = floor_of(venue).bounds
    for point in points:
        if not box.contains(point):
            extent = f"from {format_point(box[:2])} to {format_point(box[2:])}"
            raise NoRoute(f"{format_point(point)} is off the plan, which runs {extent}")


def _venue_for_walk(venue: Venue, party: tuple[Intruder, ...]) -> Venue:
    return replace(
        venue,
        zones={name: replace(zone, start="armed") for name, zone in venue.zones.items()},
        characters={who.name or "stranger": replace(who.sheet, sneaking=who.sneaking) for who in party},
    )
