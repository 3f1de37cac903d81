"""The table of adapters, and the watchers, search rules and effects that it gives a venue."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from tocsin.engine.detection.watchers import SentryWatcher, Watcher
from tocsin.engine.search.search_rules import SearchRule
from tocsin.engine.systems import go_action, new_era, palladium, urutsk, yags
from tocsin.engine.systems.effects import Effect, Effects, GameContext
from tocsin.engine.systems.yags import LongRangeWatcher, SuiteWatcher
from tocsin.venue import Venue
from tocsin.venue.game.systems import SYSTEMS
from tocsin.venue.game.watchers import Sensor


class Adapter(NamedTuple):
    sentry: type[SentryWatcher[Any]]
    search: type[SearchRule[Any]]
    effect: type[Effect[Any]] | None = None


ADAPTERS = {
    "yags": Adapter(yags.Sentry, yags.Search),
    "new-era": Adapter(new_era.Sentry, new_era.Search),
    "go-action": Adapter(go_action.Sentry, go_action.Search, go_action.Stenches),
    "palladium": Adapter(palladium.Sentry, palladium.Search, palladium.Blunders),
    "urutsk": Adapter(urutsk.Sentry, urutsk.Search, urutsk.Observations),
}
if _unmatched := ADAPTERS.keys() ^ {system.name for system in SYSTEMS}:
    raise ImportError(f"{', '.join(sorted(_unmatched))}: a game needs a line in SYSTEMS and one in ADAPTERS")


@lru_cache(maxsize=8)
def watchers_of(venue: Venue) -> Mapping[str, Watcher]:
    """Cached, so that the many games of a simulation share the watchers and the contests that they cache."""
    sensors: dict[str, Watcher] = {
        name: SuiteWatcher(venue, name, table)
        if isinstance(table, Sensor)
        else LongRangeWatcher(venue, name, table)
        for name, table in venue.sensors.items()
    }
    return sensors | {
        name: ADAPTERS[table.system].sentry(venue, name, table) for name, table in venue.sentries.items()
    }


@lru_cache(maxsize=8)
def search_rules_of(venue: Venue) -> Mapping[str, SearchRule[Any]]:
    return {name: ADAPTERS[table.system].search(venue, name, table) for name, table in venue.objects.items()}


def effects_of(game: GameContext) -> Effects:
    return Effects(adapter.effect(name, game) for name, adapter in ADAPTERS.items() if adapter.effect)
