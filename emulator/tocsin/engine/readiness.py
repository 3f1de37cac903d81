"""Before the players come in: the ready check, blind zones and the walk test."""

from tocsin.engine.labels import label
from tocsin.engine.messages import Health
from tocsin.engine.state import InputRecord, State
from tocsin.engine.zones import RAISED
from tocsin.venue import Venue


def blockers(venue: Venue, state: State) -> list[str]:
    """Everything that would spoil a game started now. A bypassed input blocks nothing by itself."""
    found = [f"{source}: {reason}" for source, reason in state.troubles.items()]
    if state.paused:
        found.append("the game is paused")
    if state.walk_test:
        found.append("a walk test is on")
    if state.released:
        found.append("every output is released: arm or reset")
    if raised := [label(venue, "zones", name) for name, zone in state.zones.items() if zone.state in RAISED]:
        found.append(f"the alarm is up in {', '.join(raised)}")
    elif state.played:
        found.append("the last game has not been reset")
    # A broken input that is bypassed is being tripped by hand, so the room is not blind by mistake.
    all_work = all(record.health is not Health.FAULT for record in state.inputs.values())
    if all_work and len(blind_zones(venue, state)) == len(venue.zones):
        found.append("the room is blind: every sensor is bypassed")
    found += [f"{name} {problem}" for name, record in state.inputs.items() if (problem := _problem(record))]
    if untested := [name for name, record in state.inputs.items() if record.untested and not record.bypassed]:
        found.append(f"the walk test missed {', '.join(untested)}: trip or bypass each")
    return found


def blind_zones(venue: Venue, state: State) -> list[str]:
    """The zones in which no watcher is left with an input that works."""
    working = {
        name
        for name, record in state.inputs.items()
        if not record.bypassed and record.health is not Health.FAULT
    }
    watched = {
        table.zone
        for name, table in venue.watchers.items()
        if not state.watchers[name].bypassed and not working.isdisjoint(table.inputs)
    }
    return [name for name in venue.zones if name not in watched]


def walk_tested(venue: Venue) -> list[str]:
    """The inputs that a walk test ticks off: devices that give a level."""
    return [name for name, table in venue.inputs.items() if table.gives_levels and table.has_device]


def begin_or_end_walk_test(venue: Venue, state: State) -> str:
    """Clear the ticks of a test that has just begun, or sum up one that has just ended."""
    if state.walk_test:
        for record in state.inputs.values():
            record.seen = record.untested = False
        return "walk test: no checks, and outputs are off"
    unseen = [name for name in walk_tested(venue) if not state.inputs[name].seen]
    for name in unseen:
        state.inputs[name].untested = True
    return f"walk test ended: {'never tripped: ' + ', '.join(unseen) if unseen else 'every input tripped'}"


def _problem(record: InputRecord) -> str | None:
    if record.tripped:
        return "is tripped by hand"
    if record.bypassed:
        return None
    if record.health is Health.FAULT:
        return f"has a fault ({record.reason})"
    if record.health is Health.WARMING:
        return "is warming up"
    if record.level and record.left_over:
        return "is active from before, and counts once it has been still, or after arm"
    return "is active" if record.level else None
