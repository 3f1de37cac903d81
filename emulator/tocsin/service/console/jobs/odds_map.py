"""The odds map of a game in progress, worked out in the child process of `errands`."""

from typing import Any

import msgspec


def odds(order: dict[str, Any]) -> bytes:
    """For one character while the others stay where they are, or for the whole party together."""
    from tocsin.engine.detection.watchers import venue_at
    from tocsin.engine.roster import intruder
    from tocsin.simulation.maps.heat import overlay
    from tocsin.simulation.maps.situation import GameSituation
    from tocsin.simulation.plan.senses import Pace
    from tocsin.venue.loading import parse_venue

    standing = msgspec.convert(order["standing"], GameSituation)
    venue = venue_at(parse_venue(order["venue"]), standing.difficulty)
    names = [order["character"]] if order["character"] else standing.characters
    party = tuple(intruder(venue, name, standing.characters[name]) for name in names)
    drawn = overlay(venue, party, Pace(order["pace"]), standing)
    return msgspec.json.encode(drawn | {"version": order["version"]})
