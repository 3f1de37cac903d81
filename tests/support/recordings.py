"""Journals of games played in virtual time, laid out as the daemon writes them."""

from datetime import UTC, datetime, timedelta

import msgspec

from tocsin import __version__
from tocsin.engine import Engine
from tocsin.engine.events import Event, iso_time
from tocsin.engine.messages import Started, Tick
from tocsin.engine.storage.records import FORMAT, End, Position, Snapshot, Start, line, step_line
from tocsin.simulation.scenario import Expectation, parse_scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue.commands import Reset

EVENING = datetime(2026, 10, 3, 19, 30, tzinfo=UTC)


def step(at, command=None, **fields):
    """A scenario's command or, with none, a second of the input `pir`. Write `for_` for `for`."""
    fields = {key.rstrip("_"): value for key, value in fields.items()}
    return {"at": at, **({"command": command} if command else {"input": "pir", "for": "1s"}), **fields}


def record(state, venue, steps, *, seed=1, number=1, game=None, until=None):
    """Play a scenario's steps, and return the path of the first journal.

    A reset of a game that has begun opens the next. `game` is for a file that continues an earlier one.
    """
    scenario = parse_scenario({"step": steps} | ({"until": until} if until else {}), venue)
    cues = [
        (cue.at, cue.action) for cue in timeline(venue, scenario) if not isinstance(cue.action, Expectation)
    ]
    engine, began, files = Engine(venue, seed), EVENING + timedelta(days=number - 1), []

    def time(at):
        return iso_time(began + timedelta(milliseconds=at))

    def open_file(at, game=None):
        file, tables = number + len(files), (dict(venue.source), dict(venue.output_rules))
        start = Start(FORMAT, __version__, time(at), None, *tables, game=game or file)
        files.append([line(start), line(Snapshot(0, Position(file, 0), engine.snapshot()))])

    def play(at, message):
        ends_a_game = isinstance(message, Reset) and engine.state.begun
        events = [item.to_dict(time(at)) for item in engine.handle(at, message) if isinstance(item, Event)]
        files[-1].append(step_line(at, message, list(map(msgspec.json.encode, events))))
        if ends_a_game:
            files[-1].append(line(End(time(at), "reset")))
            open_file(at)

    open_file(0, game)
    for at, message in [(0, Started(f"run{number}")), *cues, (scenario.ends, Tick())]:
        while (due := engine.deadline()) is not None and due <= at:
            play(due, Tick())
        play(at, message)
    (state / "games").mkdir(parents=True, exist_ok=True)
    paths = [
        state / "games" / f"{number + place:06}-{began:%Y%m%d-%H%M}.jsonl" for place in range(len(files))
    ]
    for path, lines in zip(paths, files, strict=True):
        path.write_bytes(b"".join(lines))
    return paths[0]
