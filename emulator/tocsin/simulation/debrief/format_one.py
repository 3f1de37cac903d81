"""Where journals of format 1 need care: they were played when a new game did not yet start clean."""

from collections import deque
from pathlib import Path

from tocsin.engine import Engine
from tocsin.engine.events import Update
from tocsin.engine.messages import Message, Tick
from tocsin.engine.storage.records import BadRecord, Step, read_record
from tocsin.venue.commands import Reset, WalkTest


def handle(engine: Engine, at: int, message: Message) -> list[Update]:
    """As `Engine.handle`, with that release's rules.

    An active input counts at once after a reset, `undo` can be repeated, and a search keeps no roll.
    """
    engine.state.latest_called_off = False
    for hunt in engine.state.searches.values():
        hunt.dice.clear()
    updates = engine.handle(at, message)
    if isinstance(message, Reset | WalkTest):
        engine.inputs.let_count(engine.inputs.records)
        engine.rounds.review(engine.rounds.guarding(None))
        updates += engine.handle(at, Tick())
    return updates


def step_before(path: Path) -> Step | None:
    """The last step of the journal before this one. If it is a reset, it holds this game's first events."""
    number = path.name.partition("-")[0]
    if not number.isdecimal():
        return None
    try:
        with next(path.parent.glob(f"{int(number) - 1:06}-*.jsonl")).open("rb") as file:
            (last,) = deque((line for line in file if line.startswith(b'{"kind":"step"')), maxlen=1)
        step = read_record(last)
    except (StopIteration, OSError, ValueError, BadRecord):
        return None
    return step if isinstance(step, Step) else None
