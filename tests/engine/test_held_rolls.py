"""Which check gets the dice that a player rolled, and how a roll is taken back."""

import json

import pytest

from support.games import Game
from tocsin.engine import Engine
from tocsin.engine.messages import Reading
from tocsin.engine.systems.urutsk import Observations
from tocsin.simulation.debrief import format_one
from tocsin.venue.commands import BadCommand

LIBRARY = """
name = "library"
game = { dice = "fixed", strikes = 100 }
zones = { hall = {}, yard = {} }
inputs.step.type = "virtual"
sentries.guard = { system = "yags", zone = "hall", inputs = ["step"] }
objects.latch = { system = "new-era", zone = "hall", difficulty = 40 }
objects.key = { system = "yags", zone = "hall", difficulty = 90 }
characters.ada = { label = "Ada", zone = "hall" }
characters.bob = { agility = 9, stealth = 9 }
"""


@pytest.fixture
def game():
    return Game(LIBRARY)


def roll(game, **fields):
    return game.send("roll", character="ada", **fields)


def examine(game, thing="latch", character="ada", **fields):
    assert (
        game.send("search", character=character, action="examine", object=thing, **fields).type == "accepted"
    )


def stealth_roll(game):
    """Fixed dice show 10."""
    game.pulse("step")
    return game.events("check")[-1].dice["intruder"]


def search_roll(game):
    game.wait("5min")
    return [event for event in game.events("searched") if event.character == "ada"][-1].dice["watcher"]


@pytest.mark.parametrize("leader", ["ada", "bob"])
@pytest.mark.parametrize("roll_first", [True, False])
def test_a_timed_search_keeps_the_roll_of_its_leader_or_helper(game, leader, roll_first):
    if roll_first:
        roll(game, total=17)
    examine(game, character=leader, helpers=["ada"])
    if not roll_first:
        roll(game, total=17)
    assert (stealth_roll(game), search_roll(game)) == (10, 17)


def test_the_roll_is_still_kept_after_a_restart(game):
    roll(game, total=17)
    examine(game)
    game.engine = Engine.restore(game.venue, json.loads(json.dumps(game.engine.snapshot())))
    assert (stealth_roll(game), search_roll(game)) == (10, 17)


def test_in_a_journal_of_format_one_the_sentry_still_takes_the_roll(game):
    roll(game, total=17)
    examine(game)
    updates = format_one.handle(game.engine, game.now, Reading("step", 1))
    assert [item.dice["intruder"] for item in updates if hasattr(item, "dice")] == [17]


def test_noticing_an_observer_does_not_take_the_roll():
    game = Game(LIBRARY.replace('guard = { system = "yags"', 'guard = { system = "urutsk", modifier = -20'))
    roll(game, total=17)
    examine(game)
    game.pulse("step")
    assert game.engine.effects.of(Observations).record.observations
    assert search_roll(game) == 17


def test_a_search_that_rolls_no_dice_keeps_no_roll(game):
    roll(game, total=17)
    examine(game, "key")
    assert stealth_roll(game) == 17


def test_a_search_whose_earlier_roll_stands_keeps_no_roll(game):
    examine(game)
    game.wait("5min")
    roll(game, total=17)
    examine(game)
    assert stealth_roll(game) == 17


@pytest.mark.parametrize("leader", ["ada", "bob"])
def test_leaving_the_search_frees_the_roll(game, leader):
    roll(game, total=17)
    examine(game, character=leader, helpers=["ada"])
    game.send("place", character="ada", zone="yard")
    game.send("place", character="ada", zone="hall")
    assert stealth_roll(game) == 17


def test_a_roll_is_withdrawn_once(game):
    roll(game, total=17)
    examine(game)
    assert roll(game, on=False, total=3).reason == "Ada holds a roll of 17, not of 3"
    assert roll(game, on=False).type == "accepted"
    assert roll(game, on=False).reason == "Ada holds no roll: a check may have used it already"
    assert (stealth_roll(game), search_roll(game)) == (10, 10)


@pytest.mark.parametrize(
    ("fields", "reason"), [({}, "total: is required"), ({"on": False, "dice": "d20"}, "dice: leave it out")]
)
def test_a_senseless_roll_withdraws_nothing(game, fields, reason):
    roll(game, total=17)
    with pytest.raises(BadCommand, match=reason):
        roll(game, **fields)
    assert stealth_roll(game) == 17
