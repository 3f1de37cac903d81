"""The odds map of a game in progress."""

from typing import Any

import msgspec

from tocsin.engine.detection.watchers import venue_at
from tocsin.engine.roster import intruder
from tocsin.simulation.maps.heat import overlay
from tocsin.simulation.maps.situation import GameSituation
from tocsin.simulation.plan.senses import Pace
from tocsin.venue.loading import parse_venue


def odds_map(job: dict[str, Any]) -> bytes:
    """For one character while the others stay where they are, or for the whole party together."""
    situation = msgspec.convert(job["situation"], GameSituation)
    venue = venue_at(parse_venue(job["venue"]), situation.difficulty)
    names = [job["character"]] if job["character"] else situation.characters
    party = tuple(intruder(venue, name, situation.characters[name]) for name in names)
    drawn = overlay(venue, party, Pace(job["pace"]), situation)
    return msgspec.json.encode(drawn | {"version": job["version"]})
