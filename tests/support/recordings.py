"""Journals of games played in virtual time, laid out as the daemon writes them."""

from datetime import UTC, datetime, timedelta

import msgspec

from tocsin import __version__
from tocsin.engine import Engine
from tocsin.engine.events import Event, iso_time
from tocsin.engine.messages import Started, Tick
from tocsin.engine.records import FORMAT, Position, Snapshot, Start, line, step_line
from tocsin.simulation.scenario import Expectation, parse_scenario
from tocsin.simulation.timeline import timeline

EVENING = datetime(2026, 10, 3, 19, 30, tzinfo=UTC)


def record(state, venue, steps, *, seed=1, number=1, until=None):
    """Play a scenario's steps, and return the path of the journal."""
    scenario = parse_scenario({"step": steps} | ({"until": until} if until else {}), venue)
    cues = [
        (cue.at, cue.action) for cue in timeline(venue, scenario) if not isinstance(cue.action, Expectation)
    ]
    engine, began = Engine(venue, seed), EVENING + timedelta(days=number - 1)
    lines = [
        line(Start(FORMAT, __version__, iso_time(began), None, dict(venue.source))),
        line(Snapshot(0, Position(number, 0), engine.snapshot())),
    ]

    def step(at, message):
        time = iso_time(began + timedelta(milliseconds=at))
        events = [
            msgspec.json.encode(item.spelt(time))
            for item in engine.handle(at, message)
            if isinstance(item, Event)
        ]
        lines.append(step_line(at, message, events))

    for at, message in [(0, Started(f"run{number}")), *cues, (scenario.ends, Tick())]:
        while (due := engine.deadline()) is not None and due <= at:
            step(due, Tick())
        step(at, message)
    path = state / "games" / f"{number:06}-{began:%Y%m%d-%H%M}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(lines))
    return path
