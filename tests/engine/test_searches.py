import pytest

from support.games import Game, hall
from tocsin.engine.messages import Started


def thing(name, system, keys="", zone="hall"):
    return f'[objects.{name}]\nsystem = "{system}"\nzone = "{zone}"\n{keys}\n'


def room(*things, ada="", dice="fixed", seed=1):
    party = f"[zones.yard]\n[characters.bob]\n[characters.ada]\n{ada}\n"
    return Game(hall(game=f'dice = "{dice}"', kind="tremor", more=party + "".join(things)), seed)


def search(game, character="ada", **fields):
    """The results that come at once."""
    before = len(game.updates)
    answer = game.send("search", character=character, **{"zone": "hall"} | fields)
    assert answer.type == "accepted", answer.reason
    return [item for item in game.updates[before:] if getattr(item, "type", "") in ("found", "searched")]


def found(game):
    return [(event.character, event.object) for event in game.events("found")]


@pytest.mark.parametrize(
    ("system", "easy", "hard"),
    [
        ("yags", "difficulty = 32", "difficulty = 33"),
        ("new-era", "difficulty = 10", "difficulty = 11"),
        ("go-action", 'size = "medium"', 'size = "small"'),
        ("palladium", 'grade = "very-easy"', 'grade = "easy"'),
        ("urutsk", "modifier = 5", "modifier = 6"),
    ],
)
def test_each_game_finds_what_is_easy_enough(system, easy, hard):
    game = room(thing("key", system, easy), thing("will", system, hard), thing("far", system, easy, "yard"))
    search(game)
    game.wait("15s")
    assert found(game) == [("ada", "key")]
    assert [event.object for event in game.events("searched")] == ["will"]


def test_a_find_reveals_sensors_and_grants_gear_to_its_finder_until_a_reset():
    game = room(thing("plan", "yags", 'reveals = "eye"\ngrants = "quiet-boots-good"'))
    [event] = search(game)
    assert (
        event.reason
        == "ada found plan: 3x2 + roll 10 = 16 against 10 (hidden +20, halved by looking); it reveals eye"
    )
    ada, bob = game.engine.roster.party("hall")
    assert (ada.knows, ada.gear, bob.knows) == ({"eye"}, ("quiet-boots-good",), set())
    assert search(game, "bob")[0].object is None
    game.send("reset")
    assert search(game, "bob")[0].type == "found"


@pytest.mark.parametrize(
    ("system", "keys"),
    [
        ("yags", "difficulty = 99"),
        ("new-era", "difficulty = 99"),
        ("go-action", "hidden = 99"),
        ("urutsk", "modifier = 30"),
    ],
)
def test_asking_again_is_no_new_roll(system, keys):
    game = room(thing("key", system, keys), dice="rolled")
    [first] = search(game)
    game.send("roll", character="ada", total=first.dice["watcher"] % 10 + 3)
    for _ in range(5):
        [again] = search(game)
        assert again.dice == first.dice
        assert again.reason.endswith("the earlier roll stands")


def test_one_roll_stands_against_every_object_of_a_game():
    game = room(*(thing(f"coin{n}", "new-era", f"difficulty = {30 + n}") for n in range(8)), dice="rolled")
    assert len({event.dice["watcher"] for event in search(game)}) == 1


def test_a_palladium_search_takes_a_melee_round_and_the_next_rolls_anew():
    game = room(thing("key", "palladium", 'grade = "impossible"'), dice="rolled")
    for _ in range(4):
        assert search(game) == []
        game.wait("14s")
        assert (
            game.send("search", character="ada", zone="hall").reason
            == "ada is still searching, for another 1 s"
        )
        game.wait("1s")
    assert [event.takes_s for event in game.events("searching")] == [15] * 4
    assert len({event.dice["watcher"] for event in game.events("searched")}) > 1


def test_a_searchers_double_zero_hinders_friends_and_helps_sentries():
    guard = '[sentries.guard]\nsystem = "palladium"\nzone = "hall"\ninputs = ["pir"]\n'
    game = room(thing("key", "palladium"), guard)
    game.send("roll", character="ada", total=100)
    search(game)
    game.wait("5s")
    search(game, "bob")
    game.wait("15s")
    game.send("bypass", watcher="eye")
    game.pulse("pir")
    assert [event.terms["blunder"] for event in game.events("searched") + game.events("check")] == [0, -7, 7]


def test_leaving_gives_up_a_search():
    game = room(thing("key", "palladium", 'grade = "very-easy"'))
    search(game)
    game.send("place", character="ada", zone="yard")
    game.wait("1min")
    assert (found(game), game.events("searched")[0].reason) == ([], "ada left before the search was done")


def test_the_slower_of_two_searchers_finds_nothing():
    game = room(thing("key", "palladium", 'grade = "very-easy"'))
    search(game, "bob")
    game.wait("1s")
    search(game)
    game.wait("1min")
    assert found(game) == [("bob", "key")]
    assert "somebody else was quicker" in game.events("searched")[0].reason


def test_passive_perception_finds_things_on_entering():
    game = room(thing("key", "new-era", "difficulty = 13"), ada="new-era.wisdom = 14")
    game.send("place", character="bob", zone="hall")
    assert found(game) == []
    game.send("place", character="ada", zone="hall")
    assert [(event.character, event.action) for event in game.events("found")] == [("ada", "passive")]


def test_and_where_a_character_starts_under_the_daemons_own_event_ids():
    game = room(thing("key", "new-era", "difficulty = 0"), ada='zone = "hall"')
    game.handle(Started("run"))
    game.send("reset")
    assert [event.id.partition("-")[0] for event in game.events("found")] == ["run", "run"]
    assert game.send("ready").type == "accepted"


def test_a_further_frame_can_turn_the_same_roll_into_a_find():
    game = room(thing("key", "new-era", "difficulty = 12"))
    assert [search(game, object="key")[0].type for _ in range(2)] == ["searched", "found"]


@pytest.mark.parametrize(("second", "left"), [(15, False), (25, True)])
def test_a_critical_search_of_the_area_tells_whether_anything_is_left(second, left):
    game = room(thing("key", "new-era"), thing("will", "new-era", f"difficulty = {second}"))
    game.send("roll", character="ada", total=20)
    assert search(game)[0].anything_left is left


def test_examining_takes_five_minutes_of_the_game_and_each_helper_rolls():
    game = room(thing("latch", "new-era"))
    game.send("roll", character="bob", total=18)
    assert search(game, action="examine", object="latch", helpers=["bob"]) == []
    game.send("pause")
    game.wait("1h")
    game.send("resume")
    game.wait("299s")
    assert found(game) == []
    game.wait("1s")
    assert (found(game), game.events("searched")[0].character) == ([("bob", "latch")], "ada")


def test_under_yags_examining_is_plenty_of_time():
    game = room(thing("latch", "yags", "difficulty = 52"))
    search(game, action="examine", object="latch")
    game.wait("5min")
    assert "patience 20" in game.events("found")[0].reason


def test_what_is_out_of_reach_can_still_be_sensed_in_part():
    game = room(thing("whisper", "new-era", 'difficulty = 12\ndistance = "20ft"'))
    assert search(game)[0].reason == "ada missed whisper: out of reach"
    assert search(game, action="sense")[0].reason.startswith("ada had a partial impression of whisper")


@pytest.mark.parametrize(
    ("before", "fields", "reason"),
    [
        (("pause", {}), {"zone": "hall"}, "paused"),
        (("arm", {}), {}, "say which zone"),
        (("arm", {}), {"zone": "yard", "object": "key"}, "key is hidden in hall, not in yard"),
        (("place", {"character": "ada", "zone": "yard"}), {"zone": "hall"}, "ada is in yard"),
        (("search", {"character": "bob", "object": "key"}), {"object": "key"}, "bob has already found key"),
    ],
)
def test_a_refused_search_changes_nothing(before, fields, reason):
    game = room(thing("key", "yags"))
    game.send(before[0], **before[1])
    state = game.engine.snapshot()
    assert reason in game.send("search", character="ada", **fields).reason
    assert game.engine.snapshot() == state | {"events": state["events"] + 1}
