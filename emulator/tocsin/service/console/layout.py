"""What never changes in a run: the venue's names, labels and geometry, as the page draws them."""

from msgspec.structs import replace

from tocsin.service.console.view import Json
from tocsin.simulation.plan.floor import floor_of
from tocsin.simulation.plan.geometry import middle
from tocsin.simulation.plan.senses import SimulatedInput
from tocsin.venue import Venue
from tocsin.venue.game.characters import Character
from tocsin.venue.game.watchers import Sentry
from tocsin.venue.inputs.base import Contact, Input
from tocsin.venue.inputs.microphone import Microphone


def with_a_walker(venue: Venue) -> Venue:
    """A venue with no characters gets a stranger, so that somebody can walk on its plan."""
    stranger = {"stranger": Character(label="Stranger")}
    return venue if venue.characters else replace(venue, characters=stranger)


def layout(venue: Venue, *, mock: bool, scripted: bool) -> Json:
    floor, peopled = floor_of(venue), with_a_walker(venue)
    return {
        "name": venue.name,
        "label": venue.label or venue.name,
        "dice": venue.game.dice,
        "mock": mock,
        "scripted": scripted,
        "bounds": floor.bounds if floor.drawn else None,
        "walls": floor.walls,
        "zones": {
            name: {
                "label": zone.label,
                "outline": zone.outline,
                "middle": zone.outline and middle(zone.outline),
            }
            for name, zone in venue.zones.items()
        },
        "inputs": {name: _input(table, floor.inputs.get(name), mock) for name, table in venue.inputs.items()},
        "watchers": {
            name: {
                "label": table.label,
                "zone": table.zone,
                "inputs": table.inputs,
                "kind": "sentry" if isinstance(table, Sentry) else getattr(table, "kind", None),
                "system": table.system if isinstance(table, Sentry) else None,
                "summary": table.summary(venue),
            }
            for name, table in venue.watchers.items()
        },
        "characters": {name: {"label": sheet.label} for name, sheet in venue.characters.items()},
        "walkers": {
            name: {"label": sheet.label, "position": floor_of(peopled).starts[name]}
            for name, sheet in peopled.characters.items()
        },
        "objects": {
            name: {"label": hidden.label, "zone": hidden.zone} for name, hidden in venue.objects.items()
        },
        "gear": {
            name: {"label": venue.gear[name].label if name in venue.gear else None}
            for name in venue.scope.names["gear"]
            if not venue.why_unavailable(name)
        },
        "outputs": list(venue.outputs),
        "output_rules": {
            name: {"label": table.label, "mode": table.mode, "noisy": venue.output_rules[name].is_noisy}
            for name, table in venue.outputs.items()
        },
        "presets": {name: {"label": preset.label} for name, preset in venue.presets.items()},
    }


def _input(table: Input, sense: SimulatedInput | None, mock: bool) -> Json:
    levels = [table.level] if isinstance(table, Contact) else [1, 2]
    return {
        "label": table.label,
        "type": getattr(table, "type", None),
        "presses": levels if mock and table.gives_levels else [],
        "marks": [table.soft, table.loud] if isinstance(table, Microphone) else [],
        "position": sense and sense.position,
        "coverage": sense and [(round(x, 2), round(y, 2)) for x, y in sense.coverage()],
    }
