"""Replaying a game to find what events do not record: the course of suspicion and the loudest moment."""

from collections import defaultdict

from msgspec.structs import replace

from tocsin.engine import Engine
from tocsin.engine.events import Event, LevelChanged, SuspicionChanged, Update
from tocsin.simulation.debrief.history import GameHistory, LoudInterval

LOUD = 2


class Tracer:
    """Traces one game. Its times are counted from the game's reset."""

    def __init__(self) -> None:
        self._suspicion: defaultdict[str, list[SuspicionChanged]] = defaultdict(list)
        self._intervals: list[LoudInterval] = []
        self._loud: dict[str, int | None] = {}
        """The inputs that are loud, each with the time since which that has counted, if it counts."""
        self._now = 0
        self._differs = False

    def resume(self, engine: Engine) -> None:
        self._now = now = engine.state.game_ms
        for name, record in engine.zones.records.items():
            self._suspicion[name].append(
                SuspicionChanged(name, engine.zones.suspicion(name), now, record.calm_at)
            )
        for name in self._loud.keys() - engine.venue.inputs.keys():
            self._end_interval(name)
            del self._loud[name]

    def handle_events(self, recorded: list[Event], updates: list[Update], engine: Engine) -> None:
        self._now = engine.state.game_ms
        replayed = []
        for item in updates:
            if isinstance(item, SuspicionChanged):
                self._suspicion[item.zone].append(item)
            elif isinstance(item, LevelChanged) and item.level == LOUD:
                self._loud.setdefault(item.input, None)
            elif isinstance(item, Event):
                replayed.append(item.type)
        self._differs |= replayed != [event.type for event in recorded]
        self._update_intervals(engine)

    def add_to(self, history: GameHistory, begins_ms: int, over_ms: int | None) -> None:
        """Add the trace to the history, leaving out what came before `begins_ms` or after `over_ms`."""
        for name in self._loud:
            self._end_interval(name)
        history.replays_differently = self._differs
        for zone, changes in self._suspicion.items():
            history.suspicion[zone] = [
                replace(change, game_ms=since, calm_at=change.calm_at and change.calm_at - begins_ms)
                for change in changes
                if (since := change.game_ms - begins_ms) <= history.last_play_ms
            ]
        intervals = []
        for name, since, lasted_ms in self._intervals:
            until = since + lasted_ms if over_ms is None else min(since + lasted_ms, over_ms)
            start = max(since, begins_ms)
            if until >= start:
                intervals.append(LoudInterval(name, start - begins_ms, until - start))
        history.loudest = max(intervals, key=lambda interval: interval.lasted_ms, default=None)

    def _update_intervals(self, engine: Engine) -> None:
        """Sound from a hint or the siren, or during a pause or a walk test, is not the players' noise."""
        state, inputs = engine.state, engine.inputs
        for name, since in list(self._loud.items()):
            if inputs.stimulus(name)[0] != LOUD or state.paused or state.walk_test:
                self._end_interval(name)
            elif since is None:
                self._loud[name] = state.game_ms
            if inputs.level(name) != LOUD:
                del self._loud[name]

    def _end_interval(self, name: str) -> None:
        since, self._loud[name] = self._loud[name], None
        if since is not None:
            self._intervals.append(LoudInterval(name, since, self._now - since))
