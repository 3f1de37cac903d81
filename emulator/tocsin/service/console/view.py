"""The game as viewers see it. Every field is listed by name, so the seed cannot leak."""

from collections.abc import Iterable, Mapping
from typing import Any

from tocsin.engine import Engine, readiness
from tocsin.engine.clock import TimerKind
from tocsin.engine.systems.urutsk import Observations
from tocsin.engine.zones import WATCHING
from tocsin.service.parts import Daemon
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.outputs.rule import screen_name

Json = dict[str, Any]


class View:
    """Reads the engine's present state, on the loop. A countdown is the milliseconds left, or null."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._state = engine, engine.state
        self.stale_in_ms: int | None = None
        """When the first countdown that was read will end. Some, such as a bypass, end with no update."""

    def whole(self) -> Json:
        venue = self._engine.venue
        return self.part(venue.zones, venue.inputs) | {
            "watchers": {name: self._watcher(name) for name in venue.watchers},
            "characters": {name: self._character(name) for name in venue.characters},
            "walk_tested": readiness.walk_tested(venue),
            "objects": {name: {"found_by": self._state.found.get(name)} for name in venue.objects},
        }

    def part(self, zones: Iterable[str] = (), inputs: Iterable[str] = ()) -> Json:
        venue, state = self._engine.venue, self._state
        return {
            "state": self._engine.zones.worst(),
            "game_ms": state.game_ms,
            "run": state.run,
            "now_ms": state.now_ms,
            "paused": state.paused,
            "released": state.released,
            "walk_test": state.walk_test,
            "latest_called_off": state.latest_called_off,
            "difficulty": state.difficulty,
            "mute_ms": self._left(TimerKind.MUTE, "", even_paused=True),
            "troubles": dict(state.troubles),
            "blockers": readiness.blockers(venue, state),
            "blind": readiness.blind_zones(venue, state),
            "false_trips": readiness.false_trips(state),
            "zones": {name: self._zone(name) for name in zones},
            "inputs": {name: self._input(name) for name in inputs},
        }

    def screen(self, only: str | None, meters: Mapping[str, int]) -> Json:
        """All that the players may know: no watcher, die, fault or override."""
        venue, state = self._engine.venue, self._state
        zones = [
            {"label": venue.zones[name].label or name, **self._alertness(name)}
            for name in ([only] if only else venue.zones)
        ]
        heard = [
            value
            for name, value in meters.items()
            if any(only in (None, watcher.zone) for watcher in venue.readers[name])
        ]
        standby = state.paused or state.walk_test
        return {
            "label": venue.label or venue.name,
            "state": zones[0]["state"] if only else self._engine.zones.worst(),
            "paused": standby,
            "noise": None if standby else max(heard, default=None),
            "siren": self._engine.outputs.value(screen_name(only)) > 0,
            "zones": zones,
        }

    def _alertness(self, name: str) -> Json:
        zones = self._engine.zones
        record, left = zones.records[name], self._engine.clock.left(TimerKind.PHASE, name)
        return {
            "state": record.state,
            "suspicion": zones.suspicion(name),
            "calm_ms": left if record.state is ZoneState.SUSPICIOUS else None,
            "left_ms": None if record.state in WATCHING else left,
        }

    def _zone(self, name: str) -> Json:
        record = self._state.zones[name]
        return self._alertness(name) | {
            "strikes": record.strikes,
            "strikes_allowed": self._engine.rules.zones[name].strikes,
            "grace_ms": self._left(TimerKind.GRACE, name),
            "cause": record.cause and record.cause.reason,
            "alarm": self._engine.zones.alarm_id(name),
            "caused_ms": record.cause and record.cause.raised_ms,
        }

    def _input(self, name: str) -> Json:
        record = self._state.inputs[name]
        return {
            "level": self._engine.inputs.level(name),
            "health": record.health,
            "reason": record.reason,
            "tripped": record.tripped,
            "trip_ms": self._left(TimerKind.TRIP, name, even_paused=True) if record.tripped else None,
            "bypassed": record.bypassed,
            "bypass_ms": self._left(TimerKind.INPUT_BYPASS, name) if record.bypassed else None,
            "seen": record.seen,
            "untested": record.untested,
            "left_over": record.left_over and record.level > 0,
        }

    def _watcher(self, name: str) -> Json:
        bypassed, rules = self._state.watchers[name].bypassed, self._engine.rules
        return {
            "summary": (rules.sensors.get(name) or rules.sentries[name]).summary(rules),
            "bypassed": bypassed,
            "bypass_ms": self._left(TimerKind.WATCHER_BYPASS, name) if bypassed else None,
        }

    def _character(self, name: str) -> Json:
        roster = self._engine.roster
        who, for_now = roster.intruder(name), roster.records[name].gear_for_now
        left = {gear: self._left(TimerKind.GEAR, f"{name}/{gear}") for gear in for_now}
        own_roll = self._state.own_rolls.get(name)
        leader = next(
            (leader for leader, search in self._state.searches.items() if name in search.searchers), name
        )
        for key, observation in self._engine.effects.of(Observations).record.observations.items():
            if own_roll and observation.character == name:
                # This only sets `stale_in_ms`. Failing to notice an observer uses the roll, with no update.
                self._left(TimerKind.OBSERVATION, key)
        return {
            "zone": roster.zone_of(name),
            "sneaking": who.sneaking,
            "knows": sorted(who.knows),
            "gear": {gear: left.get(gear) for gear in who.gear},
            "withheld": {gear: left[gear] for gear, held in for_now.items() if not held},
            "roll": own_roll and own_roll.total,
            "roll_for_search": bool(own_roll and self._engine.roller.is_kept_for_search(own_roll)),
            "search_ms": self._left(TimerKind.SEARCH, leader),
        }

    def _left(self, timer: TimerKind, name: str, *, even_paused: bool = False) -> int | None:
        left = self._engine.clock.left(timer, name)
        if left is not None and (even_paused or not self._state.paused):
            self.stale_in_ms = min(left, self.stale_in_ms or left)
        return left


class Gauges:
    """What changes with no update, and so must be sampled: meters, distances and outputs."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon, venue = daemon, daemon.referee.venue
        self._metered = [name for name, table in venue.inputs.items() if table.has_meter]
        self.any = bool(self._metered or venue.outputs)

    def read(self) -> Json:
        outputs = self._daemon.outputs
        return {
            "meters": {name: self._meter(name) for name in self._metered},
            "outputs": {name: outputs.value(name) for name in self._daemon.referee.venue.outputs},
        }

    def _meter(self, name: str) -> Json:
        port = self._daemon.ports[name]
        measure, distance_mm = port.measure, port.reading.distance_mm
        return {
            "measure": None if measure is None else round(measure, 2),
            "distance_m": None if distance_mm is None else distance_mm / 1000,
            "blanked": self._daemon.referee.engine.inputs.is_blanked(name),
            "loudness": port.percent,
            "note": port.remark,
        }
