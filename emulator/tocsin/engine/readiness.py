"""Before the players come in: the ready check, blind zones and the walk test."""

from tocsin.engine.inputs import Inputs
from tocsin.engine.labels import label
from tocsin.engine.messages import Health, Reading
from tocsin.engine.state import InputRecord, State
from tocsin.engine.zones import RAISED
from tocsin.venue import Venue

SAME_MOMENT_MS = 5000
"""In a walk test, trips that are closer than this are taken to have one cause."""
LONE_TRIPS_ALLOWED = 1
"""The game master may clap to tick a microphone off, where no other sensor can see them."""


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
            record.lone_trips, record.lone_trip_at = 0, None
        state.walker_seen_at = None
        return "walk test: no checks, and outputs are off"
    unseen = [name for name in walk_tested(venue) if not state.inputs[name].seen]
    for name in unseen:
        state.inputs[name].untested = True
    findings = [f"never tripped: {', '.join(unseen)}" if unseen else "every input tripped"]
    findings += [f"{name} {advice}" for name, advice in false_trips(state).items()]
    return f"walk test ended: {'; '.join(findings)}"


def count_lone_trips(state: State, inputs: Inputs, reading: Reading) -> None:
    """In a walk test, count each microphone's trips for which no other kind of input shows a cause.

    Call it before the reading is taken. Microphones do not vouch for each other: all hear the soundtrack.
    """
    if not state.walk_test:
        return
    record = state.inputs[reading.input]
    if reading.level == record.level or inputs.is_ignored(reading.input):
        return

    def is_recent(at: int | None) -> bool:
        return at is not None and state.now_ms - at < SAME_MOMENT_MS

    if reading.input not in inputs.microphones:
        state.walker_seen_at = state.now_ms
        for heard in state.inputs.values():
            if is_recent(heard.lone_trip_at):  # The walker was heard before they were seen.
                heard.lone_trips, heard.lone_trip_at = heard.lone_trips - 1, None
    elif not (record.level or is_recent(record.lone_trip_at) or is_recent(state.walker_seen_at)):
        others = state.inputs.keys() - inputs.microphones.keys()
        if not any(inputs.stimulus(name)[0] for name in others):
            record.lone_trips, record.lone_trip_at = record.lone_trips + 1, state.now_ms


def false_trips(state: State) -> dict[str, str]:
    """The microphones that seem to trip in the empty room, each with advice. Only the walker can be sure."""
    return {
        name: f"tripped {record.lone_trips} times in the walk test with no other sign of anybody: if the room"
        " was empty, give it the `soundtrack` or run `tocsin calibrate`"
        for name, record in state.inputs.items()
        if record.lone_trips > LONE_TRIPS_ALLOWED and not record.bypassed
    }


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
