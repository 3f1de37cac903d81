"""A map shows the odds that the live game would use."""

import json
import math
import random

import pytest

from support.games import venue_of
from support.plans import PIR, museum, room, room_text
from tocsin.engine import Engine
from tocsin.engine.events import Checked
from tocsin.simulation.maps.heat import HeatMap, overlay
from tocsin.simulation.plan.floor import party_of
from tocsin.simulation.plan.room import Room
from tocsin.simulation.plan.senses import Pace
from tocsin.venue.commands import parse_command

TRACKER = 'type = "ld2450"\nport = "/dev/ttyUSB0"\nposition = [0, 5]\nfacing = 0'
SENTRY = """
[zones.annex]
outline = [[4, 4], [12, 4], [12, 8], [4, 8]]
scale = 20
[inputs.ear]
type = "microphone"
position = [5, 5]
[sentries.guard]
system = "yags"
zone = "annex"
inputs = ["ear", "device"]
distance = "3m"
[characters.bram]
stealth = 5
"""


def mixed():
    """Overlapping and scaled zones, a sentry with two inputs, and a party of which half is tracked."""
    return room(TRACKER, walls="[[6, 0], [6, 6]]", sensor="tl = 7", ada='zone = "hall"', more=SENTRY)


def live_odds(venue, point, pace):
    """Put the party down at a point and, once all its devices have reported, arm the venue."""
    model, engine = Room(venue), Engine(venue, seed=1)
    for name in venue.characters:
        model.walk(0, name, [point], pace)
    engine.handle(0, command(venue, "disarm"))
    for _, change in model.advance(0):
        engine.handle(0, change)
    odds = {}
    for watcher in venue.watchers:
        # One at a time, or an alarm would stop the others' checks.
        alone = Engine.restore(venue, engine.snapshot())
        for other in venue.watchers.keys() - {watcher}:
            alone.handle(0, command(venue, "bypass", watcher=other))
        updates = alone.handle(0, command(venue, "arm"))
        odds[watcher] = next((item.probability for item in updates if isinstance(item, Checked)), 0)
    return 1 - math.prod(1 - each for each in odds.values())


def command(venue, word, **fields):
    return parse_command({"command": word, **fields}, venue.scope)


@pytest.mark.parametrize("pace", Pace)
@pytest.mark.parametrize("build", [museum, mixed])
def test_cells_equal_the_live_checks_at_random_points(build, pace):
    venue, dice = build(), random.Random(pace)
    heat, seen = HeatMap(venue, party_of(venue), pace, 97), set()
    for _ in range(80):
        cell = tuple(map(dice.randrange, heat.grid.shape))
        assert heat.odds[cell] == pytest.approx(live_odds(venue, heat.grid.centre(*cell), pace), abs=1e-12)
        seen.add(heat.odds[cell])
    assert len(seen) >= 3


def odds_on(venue):
    heat = HeatMap(venue, party_of(venue), Pace.SNEAK, 50)
    return {round(odds, 6) for odds in heat.odds[~heat.blind]}, " ".join(heat.notes())


def test_falloff_shows_only_where_the_distance_is_measured():
    odds, notes = odds_on(room(PIR, sensor='distance = "4m"'))
    assert odds == {0.43}
    assert notes == "No falloff where no input can tell the distance: eye at 4 m."
    odds, notes = odds_on(room(TRACKER, sensor='distance = "4m"'))
    assert len(odds) == 3
    assert notes == "Odds fall off where a radar measures the distance: eye."


def test_fixed_dice_leave_no_doubt():
    venue = venue_of(room_text(TRACKER, sensor="tl = 7\nawareness = 5") + '[game]\ndice = "fixed"')
    assert odds_on(venue)[0] == {0, 1}


def test_a_device_that_covers_no_cell_leaves_the_floor_blind():
    venue = room(PIR.replace("[0, 5]", "[50, 50]"))
    heat = HeatMap(venue, party_of(venue), Pace.SNEAK, 50)
    assert heat.blind.sum() == heat.indoors.sum() == 100


def test_the_overlay_is_json_in_rows_from_the_top():
    drawn = json.loads(json.dumps(overlay(museum())))
    assert drawn["bounds"] == pytest.approx([0, 0, 18, 12])
    assert (len(drawn["percent"]), len(drawn["percent"][0])) == (drawn["rows"], drawn["columns"])
    assert (drawn["percent"][5][5], drawn["percent"][0][-1], drawn["percent"][-1][-1]) == (100, 0, None)


def test_only_a_watcher_that_senses_into_another_zone_is_said_to():
    annex = "[zones.annex]\noutline = [[{0}, 4], [12, 4], [12, 8], [{0}, 8]]\n"
    near, far = (odds_on(room(TRACKER, ada='zone = "hall"', more=annex.format(x)))[1] for x in (4, 9))
    assert near.endswith("for a stranger: eye.")
    assert "stranger" not in far
