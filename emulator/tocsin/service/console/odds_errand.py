"""The odds map of a game in progress, worked out in the child process of `errands`."""

from typing import Any

import msgspec
from msgspec.structs import replace


def odds(order: dict[str, Any]) -> bytes:
    """For one character or the whole party, with the gear and the working inputs of this moment."""
    from tocsin.engine import Engine
    from tocsin.simulation.maps.heat import overlay
    from tocsin.simulation.plan.senses import Pace
    from tocsin.venue.loading import parse_venue

    game = Engine.restore(parse_venue(order["venue"]), order["game"])
    state, venue = game.state, game.rules
    idle = {name for name, source in state.inputs.items() if source.bypassed or source.health == "fault"}
    reading = {
        name: () if state.watchers[name].bypassed else tuple(set(table.inputs) - idle)
        for name, table in venue.watchers.items()
    }
    working: dict[str, Any] = {
        kind: {name: replace(table, inputs=reading[name]) for name, table in tables.items()}
        for kind, tables in (("sensors", venue.sensors), ("sentries", venue.sentries))
    }
    names = [order["character"]] if order["character"] else game.roster.records
    party = tuple(map(game.roster.intruder, names))
    return msgspec.json.encode(overlay(replace(venue, **working), party, Pace(order["pace"])))
