"""A dry run plays a scenario in the real engine, but its watchers only record their odds and never detect.

Rounds, visits, holds and changes of zone happen exactly as in a game. The effect that one roll would have had
on later ones is left out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial

from msgspec.structs import replace

from tocsin.engine import Engine
from tocsin.engine.detection.watchers import Contest, Scene
from tocsin.engine.roster import Intruder
from tocsin.rules.check import EVADED, Foregone
from tocsin.simulation.play import play
from tocsin.simulation.timeline import TimedAction
from tocsin.venue import Venue

_Contests = Callable[[tuple[Intruder, ...], Scene], Contest | None]
_UNNOTICED = Foregone(EVADED, "a dry run")


def odds_by_round(
    venue: Venue, actions: Iterable[TimedAction], until_ms: int, *, suspicious: bool = False
) -> dict[str, list[Fraction]]:
    """For each watcher that rolls, its odds at the worst moment of each round. No preset is applied."""
    game = replace(venue.game, difficulty="normal")
    # A copy has watchers of its own, which no other game shares.
    engine = Engine(replace(venue, game=game, difficulty={}), seed=0)
    worst: dict[str, dict[int, Fraction]] = defaultdict(dict)

    def record_odds(name: str, real: _Contests, party: tuple[Intruder, ...], scene: Scene) -> Contest | None:
        if (contest := real(party, scene._replace(suspicious=suspicious))) is None:
            return None
        record = engine.rounds.records[name]
        number = record.round if record.open else record.round + 1
        worst[name][number] = max(contest.odds, worst[name].get(number, contest.odds))
        return contest._replace(check=_UNNOTICED)

    for name, watcher in engine.rounds.watchers.items():
        vars(watcher)["contest"] = partial(record_odds, name, watcher.contest)
    for _ in play(engine, actions, until_ms):
        pass
    return {name: list(odds.values()) for name, odds in worst.items()}
