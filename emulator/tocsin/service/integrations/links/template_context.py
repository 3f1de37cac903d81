"""The values that fill the fields of a link's templates."""

from functools import cached_property

from tocsin.service.runtime.referee import Referee
from tocsin.venue.game.zones import ZoneState


class TemplateContext:
    """A copy of the game's state at one moment, since a message is formatted a little later."""

    def __init__(self, referee: Referee, time: str) -> None:
        zones, state = referee.engine.zones, referee.engine.state
        self.time, self._venue = time, referee.venue
        self._zones = {name: (zone.state, zones.suspicion(name)) for name, zone in zones.records.items()}
        self._game = state.mode, state.difficulty, state.game_ms

    def values(self, zone: str | None) -> dict[str, object]:
        """The values for one zone. If no zone is given, they are the worst of all zones."""
        state, suspicion = self._zones[zone] if zone else self._worst
        mode, difficulty, game_ms = self._game
        return {
            "venue": self._venue.name,
            "state": state,
            "suspicion": suspicion,
            "game": mode,
            "difficulty": difficulty,
            "time": self.time,
            "game_ms": game_ms,
        }

    @cached_property
    def _worst(self) -> tuple[ZoneState, int]:
        states, suspicions = zip(*self._zones.values(), strict=True)
        return max(states, key=list(ZoneState).index), max(suspicions)
