"""Support for journals of format 1, whose release kept some state from one game to the next."""

from pathlib import Path

from tocsin.engine import Engine
from tocsin.engine.events import Update
from tocsin.engine.messages import Message, Tick
from tocsin.engine.storage.records import Step
from tocsin.simulation.debrief.journal_reader import last_step
from tocsin.venue.commands import Reset, WalkTest


def handle(engine: Engine, at: int, message: Message) -> list[Update]:
    """Do as `Engine.handle` does, but with the rules of that release.

    There, an active input counts at once after a reset, `undo` can be repeated, and a search keeps no roll.
    """
    engine.state.latest_called_off = False
    for search in engine.state.searches.values():
        search.dice.clear()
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
    earlier = next(path.parent.glob(f"{int(number) - 1:06}-*.jsonl"), None)
    return last_step(earlier) if earlier else None
