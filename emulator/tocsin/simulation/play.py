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

    def hear(self, updates: Iterable[Update]) -> None:
        for item in updates:
            if isinstance(item, Alarm):
                self._alarms.update((item.zone, None))

    def examine(self, engine: Engine, cue: TimedAction, expected: Expectation) -> Unmet | None:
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
        return Unmet(f"step {cue.step + 1}, at {readable_duration(cue.at)}: expected {subject} to {wrong}")


def play(engine: Engine, cues: Iterable[TimedAction], until_ms: int) -> Iterator[Update | Unmet]:
    examiner = ExpectationChecker()
    for cue in cues:
        updates = engine.handle(cue.at, Tick() if isinstance(cue.action, Expectation) else cue.action)
        examiner.hear(updates)
        yield from updates
        if isinstance(cue.action, Expectation) and (unmet := examiner.examine(engine, cue, cue.action)):
            yield unmet
    yield from engine.handle(until_ms, Tick())
