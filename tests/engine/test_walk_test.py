"""A walk test names a microphone that trips in the empty room, and none that heard the walker."""

import pytest

from support.games import ATTIC, Game, hall
from tocsin.engine import Engine, readiness
from tocsin.engine.messages import Started

SECOND_MICROPHONE = '[inputs.other]\ntype = "microphone"\n'


def walk(story):
    """One letter a second: `m` and `o` trip a microphone, `p` the PIR, `[` and `]` hold the PIR."""
    game = Game(hall(more=ATTIC + SECOND_MICROPHONE))
    game.send("walk_test")
    for letter in story:
        if letter in "[]":
            game.set("pir", int(letter == "["))
        elif letter != ".":
            game.pulse({"m": "mic", "o": "other", "p": "pir"}[letter])
        game.wait("1s")
    return game


def named(game):
    return list(readiness.false_trips(game.engine.state))


@pytest.mark.parametrize(
    ("story", "names"),
    [
        ("m", []),
        ("mmm.m", []),
        ("m....m", ["mic"]),
        ("mmmmmm", ["mic"]),
        ("mo...mo", ["mic", "other"]),
        ("m.....p...m", []),
        ("m.....m...p", []),
        ("m.....m.p.p....m", ["mic"]),
        ("[.....m.....m.....]", []),
        ("p....m....m....p", ["mic"]),
    ],
)
def test_only_trips_with_no_other_sign_of_anybody_count(story, names):
    assert named(walk(story)) == names


def test_the_closing_reason_has_the_cure_and_blocks_nothing():
    game = walk("po.....m....m....m")
    game.send("walk_test", on=False)
    reason = game.events("game")[-1].reason
    assert "every input tripped; mic tripped 3 times" in reason
    assert "`soundtrack`" in reason
    assert game.send("ready").type == "accepted"


def test_the_finding_lasts_through_a_restart_and_a_reset_until_the_next_test_or_game():
    for commands in (["walk_test"], ["arm", "reset"]):
        game = walk("m....m")
        game.engine = Engine.restore(game.venue, game.engine.snapshot())
        game.handle(Started("again"))
        game.send("reset")
        assert named(game) == ["mic"]
        for command in commands:
            game.send(command)
        assert named(game) == []


def test_a_muted_microphone_and_one_in_a_game_are_not_judged():
    game = walk("")
    game.send("mute", for_="1min")
    for _ in range(2):
        for _ in range(3):
            game.pulse("mic")
            game.wait("6s")
        assert named(game) == []
        game.send("reset")
