"""The parts of a game's history that a debrief lists: checks, commands, faults and gear."""

from contextlib import suppress
from dataclasses import dataclass, field

from tocsin.engine.events import Accepted, Checked, Fault, GearChanged, Limited
from tocsin.rules.check import Outcome
from tocsin.schema.units import parse_duration, readable_duration
from tocsin.simulation.debrief.history import GameHistory

LABEL_TABLES = {
    "zone": "zones",
    "watcher": "watchers",
    "sensor": "watchers",
    "character": "characters",
    "input": "inputs",
    "object": "objects",
    "gear": "gear",
    "preset": "presets",
}
"""The fields that name something, and the venue's table that has its label."""


@dataclass
class GearUse:
    character: str
    gear: str
    checks: int = 0
    """The number of checks in which the gear had an effect."""
    unseen: int = 0
    changes: list[GearChanged] = field(default_factory=list)


def checks(history: GameHistory, outcome: Outcome) -> list[Checked]:
    return [check for check in history.events_of(Checked) if check.outcome is outcome]


def format_fields(history: GameHistory, answer: Accepted) -> str:
    """Format a command's fields for a reader. An alarm's id is left out, since it would not help."""
    fields = {key: value for key, value in answer.fields.items() if key != "alarm"}
    for key, value in fields.items():
        if key in LABEL_TABLES:
            fields[key] = history.label(LABEL_TABLES[key], str(value))
        elif isinstance(value, bool):
            fields[key] = str(value).lower()
    with suppress(KeyError, ValueError):
        fields["for"] = readable_duration(parse_duration(fields["for"]))
    return ", ".join(f"{key} {value}" for key, value in fields.items())


def faults(history: GameHistory) -> list[Fault | Limited]:
    return [event for event in history.events if isinstance(event, Fault | Limited)]


def fault_reason(history: GameHistory, fault: Fault | Limited) -> str:
    """Older events begin with the input's name. Replace it with the input's label."""
    if isinstance(fault, Fault) and fault.input and fault.reason.startswith(f"{fault.input}: "):
        return f"{history.label('inputs', fault.input)}: {fault.reason.removeprefix(f'{fault.input}: ')}"
    return fault.reason


def gear_used(history: GameHistory) -> list[GearUse]:
    uses: dict[tuple[str, str], GearUse] = {}
    for event in history.events:
        if isinstance(event, GearChanged):
            key = event.character, event.gear
            uses.setdefault(key, GearUse(*key)).changes.append(event)
        elif isinstance(event, Checked) and event.character and (gear := _gear_that_counted(history, event)):
            use = uses.setdefault((event.character, gear), GearUse(event.character, gear))
            use.checks += 1
            use.unseen += event.outcome is not Outcome.DETECTED
    return [use for _, use in sorted(uses.items())]


def _gear_that_counted(history: GameHistory, check: Checked) -> str | None:
    """Only the best item of a family counts, and only against the watcher that it is made for."""
    venue = history.venue
    if check.watcher in venue.sensors and (check.terms.get("boots") or check.terms.get("shielding")):
        family, plain = str(venue.sensors[check.watcher].kind), 0
    elif check.watcher in venue.sentries and venue.sentries[check.watcher].system == "yags":
        family, plain = "camouflage", 1
    else:
        return None
    worth = {gear: getattr(venue.item(gear), family, plain) for gear in check.gear}
    return max((gear for gear in worth if worth[gear] > plain), key=worth.__getitem__, default=None)
