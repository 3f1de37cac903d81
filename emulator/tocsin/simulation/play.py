"""Playing a scenario in virtual time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from msgspec.structs import replace

from tocsin.engine import Engine
from tocsin.engine.detection.watchers import Contest, Scene
from tocsin.engine.events import Alarm, Update
from tocsin.engine.messages import Tick
from tocsin.engine.roster import Intruder
from tocsin.rules.check import EVADED, Foregone
from tocsin.schema.units import readable_duration
from tocsin.simulation.scenario import Expectation
from tocsin.simulation.timeline import TimedAction
from tocsin.venue import Venue

_Contests = Callable[[tuple[Intruder, ...], Scene], Contest | None]
_UNNOTICED = Foregone(EVADED, "a dry run")


@dataclass(frozen=True)
class Unmet:
    """An `expect` step that did not hold."""

    reason: str


class ExpectationChecker:
    """Checks expectations against a game, in virtual or real time."""

    def __init__(self) -> None:
        self._alarms: Counter[str | None] = Counter()

    def count_alarms(self, updates: Iterable[Update]) -> None:
        for item in updates:
            if isinstance(item, Alarm):
                self._alarms.update((item.zone, None))

    def check(self, engine: Engine, timed: TimedAction, expected: Expectation) -> Unmet | None:
        zone, alarms = expected.zone, self._alarms[expected.zone]
        state = engine.zones.records[zone].state if zone else engine.zones.worst()
        subject, output = zone or "the venue", expected.output and engine.venue.find_output(expected.output)
        if output and (engine.outputs.value(output) > 0) != expected.on:
            subject, wrong = output, "be on, and it is off" if expected.on else "be off, and it is on"
        elif expected.state not in (None, state):
            wrong = f"be {expected.state}, and it is {state}"
        elif expected.alarms not in (None, alarms):
            wrong = f"have raised {expected.alarms} alarms, and it has raised {alarms}"
        else:
            return None
        return Unmet(
            f"step {timed.step + 1}, at {readable_duration(timed.at)}: expected {subject} to {wrong}"
        )


def play(engine: Engine, actions: Iterable[TimedAction], until_ms: int) -> Iterator[Update | Unmet]:
    checker = ExpectationChecker()
    for timed in actions:
        updates = engine.handle(timed.at, Tick() if isinstance(timed.action, Expectation) else timed.action)
        checker.count_alarms(updates)
        yield from updates
        if isinstance(timed.action, Expectation) and (unmet := checker.check(engine, timed, timed.action)):
            yield unmet
    yield from engine.handle(until_ms, Tick())


def odds_by_round(
    venue: Venue, actions: Iterable[TimedAction], until_ms: int, *, suspicious: bool = False
) -> dict[str, list[Fraction]]:
    """For each watcher that rolls, its odds at the worst moment of each round. No preset is applied.

    This is a dry run: the watchers only record their odds, and never detect. Rounds, visits, holds and
    changes of zone happen as in a game, but the effect of one roll on later ones is left out.
    """
    game = replace(venue.game, difficulty="normal")
    # A copy has watchers of its own, which no other game shares.
    engine = Engine(replace(venue, game=game, difficulty={}), seed=0)
    worst: dict[str, dict[int, Fraction]] = defaultdict(dict)

    def record_odds(name: str, real: _Contests, party: tuple[Intruder, ...], scene: Scene) -> Contest | None:
        if (contest := real(party, replace(scene, suspicious=suspicious))) is None:
            return None
        record = engine.rounds.records[name]
        number = record.round if record.open else record.round + 1
        worst[name][number] = max(contest.odds, worst[name].get(number, contest.odds))
        return replace(contest, check=_UNNOTICED)

    for name, watcher in engine.rounds.watchers.items():
        vars(watcher)["contest"] = partial(record_odds, name, watcher.contest)
    for _ in play(engine, actions, until_ms):
        pass
    return {name: list(odds.values()) for name, odds in worst.items()}
