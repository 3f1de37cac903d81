"""Turning a scenario into its readings, commands and expectations, in order of time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from tocsin.engine.messages import Reading
from tocsin.simulation.plan.room import Room, strongest
from tocsin.simulation.scenario import (
    CommandStep,
    Expectation,
    ExpectStep,
    InputStep,
    Move,
    NoiseStep,
    Scenario,
    WalkStep,
)
from tocsin.venue import Venue
from tocsin.venue.commands import AnyCommand, Place, Reset


class TimedAction(NamedTuple):
    at: int
    step: int
    """The index of its step in the file, which orders actions that have the same time."""
    action: Reading | AnyCommand | Expectation


def timeline(venue: Venue, scenario: Scenario, *, walks: bool = True) -> list[TimedAction]:
    """With `walks` false, `scenario.moves` are left for the caller to play in a room of its own."""
    actions: list[TimedAction] = []
    by_input: dict[str, list[tuple[int, InputStep]]] = defaultdict(list)
    for index, step in enumerate(scenario.steps):
        match step:
            case InputStep():
                by_input[step.input].append((index, step))
            case CommandStep():
                actions.append(TimedAction(step.at, index, step.command))
            case ExpectStep():
                actions.append(TimedAction(step.at, index, step.expect))
            case WalkStep() | NoiseStep():
                pass  # `_room_actions` plays these
            case _:
                assert_never(step)
    for name, steps in by_input.items():
        actions += _readings(name, steps)
    if walks and scenario.moves:
        actions = list(_merge_readings(actions, _room_actions(venue, scenario)))
    ends = scenario.ends
    return sorted((timed for timed in actions if timed.at <= ends), key=lambda timed: (timed.at, timed.step))


def _room_actions(venue: Venue, scenario: Scenario) -> Iterator[TimedAction]:
    """Play the moves in a simulated room. Each resulting action gets the index of the latest move."""
    room, latest = Room(venue), 0
    for index, step in sorted(enumerate(scenario.steps), key=lambda each: each[1].at):
        if isinstance(step, Move):
            yield from (TimedAction(at, latest, change) for at, change in room.advance(step.at - 1))
            step.apply_to(room, step.at)
            latest = index
        elif isinstance(step, CommandStep) and isinstance(step.command, Reset | Place):
            latest = min(latest, index - 1)
            yield from (TimedAction(at, latest, change) for at, change in room.advance(step.at))
            step.apply_to(room, step.at)
            # The devices change before the command, or it would be followed by a check of a stranger.
            for at, change in room.advance(step.at):
                yield TimedAction(at, latest if isinstance(change, Reading) else index, change)
    yield from (TimedAction(at, latest, change) for at, change in room.advance(scenario.ends))


def _merge_readings(scripted: Iterable[TimedAction], walked: Iterable[TimedAction]) -> Iterator[TimedAction]:
    """An input that both a step and a walker set reads whichever is stronger."""
    latest: dict[str, dict[int, Reading]] = defaultdict(dict)
    both = [(timed, source) for source, actions in enumerate((scripted, walked)) for timed in actions]
    for timed, source in sorted(both, key=lambda each: each[0][:2]):
        if isinstance(timed.action, Reading):
            held = latest[timed.action.input]
            held[source] = timed.action
            yield timed._replace(action=strongest(held.values()) or timed.action)
        else:
            yield timed


def _readings(name: str, steps: list[tuple[int, InputStep]]) -> Iterator[TimedAction]:
    """Where steps overlap, the latest holds the input, and when it ends the one before it does."""
    edges = [(step.at, index, False, step) for index, step in steps]
    # A step ends in its last millisecond, so that one as long as a round does not open the next round.
    edges += [(step.ends - 1, index, True, step) for index, step in steps if step.for_ms]
    holding: dict[int, InputStep] = {}
    for at, index, ending, step in sorted(edges, key=lambda edge: edge[:3]):
        if ending:
            holding.pop(index, None)
        else:
            holding = holding if step.for_ms else {}
            holding[index] = step
        top = next(reversed(holding.values()), None)
        yield TimedAction(at, index, Reading(name, top.level, top.distance) if top else Reading(name, 0))
