"""Everything in a running game that changes its odds, as plain data that can go to another process."""

from itertools import filterfalse

from msgspec import Struct

from tocsin.engine import Engine
from tocsin.engine.detection.watchers import Watcher
from tocsin.engine.state import CharacterRecord
from tocsin.venue.game.zones import ZoneState


class WatcherSituation(Struct):
    """What would affect a watcher's check in a round that opened now."""

    inputs: tuple[str, ...]
    """The inputs that would count."""
    suspicious: bool = False
    modifier: int = 0
    deafened: bool = False


class GameSituation(Struct):
    difficulty: str
    characters: dict[str, CharacterRecord]
    zones: dict[str, str | None]
    """Where each character is."""
    watchers: dict[str, WatcherSituation]


def situation_of(game: Engine) -> GameSituation:
    state, roster, inputs = game.state, game.roster, game.inputs

    def watcher_situation(watcher: Watcher) -> WatcherSituation:
        record = state.watchers[watcher.name]
        return WatcherSituation(
            () if record.bypassed else tuple(filterfalse(inputs.is_ignored, watcher.inputs)),
            state.zones[watcher.zone].state is ZoneState.SUSPICIOUS,
            watcher.modifier(game.effects),
            record.deafened,
        )

    return GameSituation(
        state.difficulty,
        roster.records,
        {name: roster.zone_of(name) for name in roster.records},
        {name: watcher_situation(watcher) for name, watcher in game.rounds.watchers.items()},
    )
