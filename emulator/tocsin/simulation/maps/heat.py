"""The odds of detection in a round, at every spot of the floor plan.

For each cell, numpy finds the case: the input's level, the distance, and which zone the cell is in. The rule
is asked once for each distinct case, through the same `Watcher.contest` as a live check, and numpy copies the
answers back to the cells.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tocsin.engine.detection.watchers import Scene, Watcher
from tocsin.engine.roster import STRANGER, Intruder, intruder
from tocsin.engine.systems.adapters import watchers_of
from tocsin.simulation.maps.situation import GameSituation, WatcherSituation
from tocsin.simulation.plan.floor import floor_of, party_of
from tocsin.simulation.plan.geometry import Box, Point, Spot, inside
from tocsin.simulation.plan.senses import RANGE_STEP_MM, Pace, SimulatedInput
from tocsin.venue import Venue

OVERLAY_CELLS = 180
NOWHERE = -1
_FARTHEST_MM = 2**52
"""More than any distance that a venue can give."""

Window = tuple[slice, slice]
Odds = NDArray[np.float64]


class Grid:
    """Square cells over a box, in rows from the bottom. A cell stands for its centre."""

    def __init__(self, box: Box, cells: int) -> None:
        """`cells` is the number of cells along the longer side."""
        self.size = max(box.width, box.height) / cells
        self.shape = rows, columns = tuple(
            math.ceil(side / self.size - 1e-9) for side in (box.height, box.width)
        )
        self.box = box._replace(right=box.left + columns * self.size, top=box.bottom + rows * self.size)
        self.xs = box.left + (np.arange(columns) + 0.5) * self.size
        self.ys = box.bottom + (np.arange(rows) + 0.5) * self.size

    def window(self, box: Box) -> Window:
        """The cells whose centres lie in a box."""
        return (
            slice(self.ys.searchsorted(box.bottom), self.ys.searchsorted(box.top, "right")),
            slice(self.xs.searchsorted(box.left), self.xs.searchsorted(box.right, "right")),
        )

    def spots(self, window: Window) -> Spot:
        return self.xs[None, window[1]], self.ys[window[0], None]

    def centre(self, row: int, column: int) -> Point:
        return float(self.xs[column]), float(self.ys[row])


@dataclass(frozen=True)
class Layer:
    """The part of a map that comes from one watcher."""

    watcher: Watcher
    window: Window
    odds: Odds
    sensed: NDArray[np.bool_]
    """Where one of its inputs would give a level."""


class _Totals(NamedTuple):
    odds: Odds
    sensed: NDArray[np.bool_]
    cross_zone: list[str]
    """The watchers that sense into another zone."""


def depends_on_distance(watcher: Watcher, party: Sequence[Intruder]) -> bool:
    return any(watcher.check(who, Scene(1, 0)) != watcher.check(who, Scene(1, 10**12)) for who in party)


class HeatMap:
    """The map for a party that moves together.

    With no `situation`, the party is alone in a new game. With one, everybody else stays where they are.
    """

    def __init__(
        self,
        venue: Venue,
        party: tuple[Intruder, ...],
        pace: Pace,
        cells: int,
        *,
        suspicious: bool = False,
        situation: GameSituation | None = None,
    ) -> None:
        self.venue, self.party, self.pace, self.suspicious = venue, party, pace, suspicious
        self._watcher_situations = {
            name: WatcherSituation(table.inputs, suspicious) for name, table in venue.watchers.items()
        }
        self._zone_of = {who.name: who.sheet.zone for who in party}
        self._others: list[Intruder] = []
        if situation:
            others = (each for each in situation.characters.items() if each[0] not in self._zone_of)
            self._others = [intruder(venue, name, record) for name, record in others]
            self._watcher_situations = situation.watchers
            self._zone_of.update(situation.zones.items())
        self._checked_instead: dict[str, dict[str, None]] = {}
        """By the label of someone outside the party: the watchers that would check them, in order."""
        self.floor = floor_of(venue)
        self.grid = Grid(self.floor.bounds, cells)
        self._zone_numbers = {zone: number for number, zone in enumerate(self.floor.outlines)}
        self._zones = np.full(self.grid.shape, NOWHERE, np.int16)
        for number, outline in enumerate(self.floor.outlines.values()):
            window = self.grid.window(Box.around(outline))
            np.copyto(self._zones[window], number, where=inside(outline, self.grid.spots(window)))
        self.indoors: NDArray[np.bool_] = (self._zones != NOWHERE) | (not self.floor.enclosed)

    @cached_property
    def _totals(self) -> _Totals:
        unseen, sensed, cross_zone = np.ones(self.grid.shape), np.zeros(self.grid.shape, bool), []
        for layer in self.layers():
            unseen[layer.window] *= 1 - layer.odds  # watchers roll independently
            sensed[layer.window] |= layer.sensed
            zones, own = self._zones[layer.window], self._zone_numbers.get(layer.watcher.zone)
            if (layer.sensed & (zones != NOWHERE) & (zones != own)).any():
                cross_zone.append(layer.watcher.label)
        return _Totals(1 - unseen, sensed, cross_zone)

    @property
    def odds(self) -> Odds:
        """The odds that at least one watcher detects the party."""
        return self._totals.odds

    @property
    def blind(self) -> NDArray[np.bool_]:
        """The floor on which no input would give a level."""
        return self.indoors & ~self._totals.sensed

    def layers(self) -> Iterator[Layer]:
        """One at a time, so that memory does not grow with the number of watchers."""
        for watcher in watchers_of(self.venue).values():
            if devices := self._devices_of(watcher):
                yield self._layer(watcher, devices)

    def span(self, layer: Layer) -> tuple[float, float] | None:
        """A watcher's least and greatest odds where it senses the party, in its own zone if it can."""
        own = layer.sensed & (self._zones[layer.window] == self._zone_numbers.get(layer.watcher.zone))
        odds = layer.odds[own if own.any() else layer.sensed & self.indoors[layer.window]]
        return (odds.min(), odds.max()) if odds.size else None

    def notes(self) -> list[str]:
        """Return notes on how the map treats distance, and on what it leaves out."""
        measured, fixed = [], []
        for name, watcher in watchers_of(self.venue).items():
            if depends_on_distance(watcher, self.party):
                measures = {device.measures_distance for device in self._devices_of(watcher)}
                if True in measures:
                    measured.append(watcher.label)
                if False in measures:
                    fixed.append(f"{watcher.label} at {self.venue.watchers[name].distance / 1000:g} m")
        groups = {
            "Odds fall off where a radar measures the distance": measured,
            "No falloff where no input can tell the distance": fixed,
            "Left out, for want of a position": self.floor.unplaced,
        }
        if all(self._zone_of.values()):
            stranger = "Sensing into another zone, and taking the party there for a stranger"
            groups[stranger] = self._totals.cross_zone
        return [f"{heading}: {_format_names(names)}." for heading, names in groups.items() if names]

    def checked_instead(self) -> dict[str, list[str]]:
        """Those outside the party whose odds the map shows, each with the watchers that check them."""
        _ = self._totals  # adding up the layers finds them
        return {who: list(watchers) for who, watchers in self._checked_instead.items()}

    def _devices_of(self, watcher: Watcher) -> list[SimulatedInput]:
        return [
            self.floor.inputs[name].for_effort(self.pace.effort)
            for name in self._watcher_situations[watcher.name].inputs
            if name in self.floor.inputs
        ]

    def _layer(self, watcher: Watcher, devices: list[SimulatedInput]) -> Layer:
        window = self.grid.window(
            Box.around(end for device in devices for end in (device.box[:2], device.box[2:]))
        )
        spots, zones = self.grid.spots(window), self._zones[window]
        odds, strongest = np.zeros(zones.shape), np.zeros(zones.shape, np.int64)
        # 0 outside every outline, 1 in another zone and 2 in its own, as in `_parties`.
        location = (zones != NOWHERE).astype(np.int64) + (zones == self._zone_numbers.get(watcher.zone))
        for device in devices:
            level = np.broadcast_to(device.level(spots, self.pace.effort), zones.shape)
            steps: Any = 0
            distance_mm = self.venue.watchers[watcher.name].distance
            if device.measures_distance:
                steps = np.where(level > 0, device.range_steps(spots).astype(np.int64), 0)
                distance_mm = steps * RANGE_STEP_MM
            strength = level * _FARTHEST_MM - distance_mm  # the loudest input counts, then the nearest
            cases = (steps * 3 + level) * 3 + location  # three values in one number, for np.bincount
            np.copyto(odds, self._odds_of(watcher, device, cases), where=strength > strongest)
            np.maximum(strongest, strength, out=strongest)
        return Layer(watcher, window, odds, strongest > 0)

    def _odds_of(self, watcher: Watcher, device: SimulatedInput, cases: NDArray[np.int64]) -> Odds:
        counts, parties = np.bincount(cases.ravel()), self._parties(watcher.zone)
        odds, settings = np.zeros(len(counts)), self._watcher_situations[watcher.name]
        for case in np.flatnonzero(counts).tolist():
            steps, level, location = case // 9, case // 3 % 3, case % 3
            distance_mm = watcher.distance(steps * RANGE_STEP_MM if device.measures_distance else None)
            scene = Scene(level, distance_mm, settings.suspicious, settings.modifier, settings.deafened)
            if level and (contest := watcher.contest(parties[location], scene)):
                odds[case] = contest.odds
                if contest.odds and contest.intruder in self._others:
                    self._checked_instead.setdefault(contest.intruder.label, {})[watcher.label] = None
        return odds[cases]

    def _parties(self, zone: str) -> list[tuple[Intruder, ...]]:
        """Whom a zone's watchers check when the party is outside every outline, in another zone, or in it."""
        there = [who for who in self._others if self._zone_of[who.name] in (None, zone)]
        outside = [who for who in self.party if self._zone_of[who.name] in (None, zone)]
        elsewhere = [who for who in self.party if self._zone_of[who.name] is None]
        return [
            tuple(sorted([*party, *there], key=lambda who: who.name or "")) or (STRANGER,)
            for party in (outside, elsewhere, self.party)
        ]


def overlay(
    venue: Venue,
    party: tuple[Intruder, ...] = (),
    pace: Pace = Pace.SNEAK,
    situation: GameSituation | None = None,
) -> dict[str, Any]:
    """The map as JSON for the console: whole percents in rows from the top, and null off the floor."""
    if not floor_of(venue).inputs:
        raise ValueError("no input has a `position` or an `area` on the plan")
    heat = HeatMap(venue, party or party_of(venue), pace, OVERLAY_CELLS, situation=situation)
    # Odds are never rounded to 0% or 100%.
    whole = np.floor(100 * heat.odds + 0.5).clip(heat.odds > 0, 99 + (heat.odds == 1))
    percent = np.ma.masked_array(whole.astype(int), ~heat.indoors)
    rows, columns = heat.grid.shape
    return {
        "bounds": list(heat.grid.box),
        "columns": columns,
        "rows": rows,
        "percent": percent[::-1].tolist(),
        "notes": heat.notes(),
        "checked_instead": heat.checked_instead(),
    }


def _format_names(names: list[str], most: int = 6) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
