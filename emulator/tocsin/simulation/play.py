"""Playing a scenario in virtual time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tocsin.engine import Engine
from tocsin.engine.events import Alarm, Update
from tocsin.engine.messages import Tick
from tocsin.schema.units import readable_duration
from tocsin.simulation.scenario import Expectation
from tocsin.simulation.timeline import TimedAction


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
        if output and engine.outputs.records[output].on != expected.on:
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
