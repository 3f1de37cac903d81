"""Before the players come in: the ready check and the walk test."""

from tocsin.engine.messages import Health
from tocsin.engine.state import State
from tocsin.engine.zones import RAISED
from tocsin.venue import Venue
from tocsin.venue.inputs import Virtual


def blockers(state: State) -> list[str]:
    """Everything that would spoil a game started now. A bypassed input blocks nothing."""
    found = [f"{source}: {reason}" for source, reason in state.troubles.items()]
    if state.paused:
        found.append("the game is paused")
    if state.walk_test:
        found.append("a walk test is on")
    if state.released:
        found.append("every output is released: arm or reset")
    if raised := [name for name, zone in state.zones.items() if zone.state in RAISED]:
        found.append(f"the alarm is up in {', '.join(raised)}")
    elif state.played:
        found.append("the last game has not been reset")
    for name, record in state.inputs.items():
        if record.tripped:
            found.append(f"{name} is tripped by hand")
        elif record.bypassed:
            continue
        elif record.health is Health.FAULT:
            found.append(f"{name} has a fault ({record.reason})")
        elif record.health is Health.WARMING:
            found.append(f"{name} is warming up")
        elif record.level and record.left_over:
            found.append(f"{name} is active from before, and counts once it has been still, or after arm")
        elif record.level:
            found.append(f"{name} is active")
    return found


def turn_walk_test(venue: Venue, state: State) -> str:
    """Clear the ticks of a test that has just begun, or sum up one that has just ended."""
    if state.walk_test:
        for record in state.inputs.values():
            record.seen = False
        return "walk test: no checks, and outputs are off"
    unseen = [
        name
        for name, table in venue.inputs.items()
        if table.gives_levels and not (state.inputs[name].seen or isinstance(table, Virtual))
    ]
    return f"walk test ended: {'never tripped: ' + ', '.join(unseen) if unseen else 'every input tripped'}"
