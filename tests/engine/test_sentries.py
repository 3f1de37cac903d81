"""Sentries and long-range sensors in a running game."""

from pathlib import Path

import pytest

from support.games import Game
from tocsin.engine import Engine
from tocsin.engine.events import Event
from tocsin.engine.messages import Tick
from tocsin.simulation.scenario import load_scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue import load_venue

MANOR = Path(__file__).parents[2] / "config" / "manor"


def post(system, sentry="", more="[characters.ada]", dice="fixed", zone="", seed=1):
    return Game(
        f"""
        name = "test"
        game = {{ dice = "{dice}", strikes = 100, calm_after = "10min" }}
        inputs = {{ step.type = "virtual", other.type = "virtual" }}
        [zones.yard]
        [zones.hall]
        {zone}
        [sentries.guard]
        system = "{system}"
        zone = "hall"
        inputs = ["step"]
        {sentry}
        {more}
        """,
        seed,
    )


def check(game, level=1, source="step"):
    """The verdict of a fresh round."""
    game.wait("10s")
    before = len(game.events("check"))
    game.pulse(source, level)
    [verdict] = game.events("check")[before:]
    return verdict


def test_scale_turns_real_metres_into_the_fictions_and_camouflage_multiplies_them():
    own = "[characters.ada]\nsneaking = false\n[gear.cloak]\ncamouflage = 3"
    game = post("yags", 'distance = "3m"', own, zone="scale = 20")
    assert (check(game).distance_m, check(game).terms["distance"]) == (60, 5)
    game.send("grant", character="ada", gear="cloak")
    assert check(game).terms["distance_and_camouflage"] == 10


@pytest.mark.parametrize(
    ("system", "sentry", "sheet", "sign"),
    [
        ("yags", "", "stealth = 3", "halved by looking"),
        ("new-era", "", "new-era.stealth = 2", "and search 10"),
        ("palladium", "iq = 20", "palladium.prowl = 10", "searching +10"),
    ],
)
def test_a_near_miss_makes_a_sentry_look_actively(system, sentry, sheet, sign):
    game = post(system, sentry, f"[characters.ada]\n{sheet}")
    calm, suspicious = check(game), check(game)
    assert calm.outcome == "near_miss"
    assert sign not in calm.reason
    assert sign in suspicious.reason


@pytest.mark.parametrize(("system", "noted"), [("yags", True), ("go-action", True), ("urutsk", False)])
def test_being_loud_is_mentioned_only_where_it_cost_the_character_their_stealth(system, noted):
    assert ("too loud to sneak" in check(post(system), level=2).reason) is noted


def test_a_long_range_sensor_sweeps_once_a_minute():
    radar = '[sensors.mast]\nkind = "radar"\nzone = "hall"\ninputs = ["other"]\ndistance = "10km"'
    game = post("yags", more=f"[characters.ada]\nsize = 15\n{radar}")
    game.set("other")
    game.wait("150s")
    checks = game.events("check")
    assert [(check.game_ms, check.terms["difficulty"]) for check in checks] == [
        (0, 5),
        (60_000, 5),
        (120_000, 5),
    ]


def test_a_stench_hinders_a_nose_until_it_fades():
    game = post("go-action", 'sense = "smell"\ngrace = 1')
    game.send("stench", zone="hall", dd=2)
    game.send("stench", zone="yard", dd=9)
    penalties = []
    for _ in range(4):
        penalties.append(check(game).terms["stench"])
        game.wait("50s")
    assert penalties == [2, 2, 1, 0]


def test_a_deafening_noise_is_the_last_that_a_sentry_hears():
    game = post("go-action", 'sense = "hearing"\nloud_db = 160')
    assert check(game, level=2).outcome == "detected"
    assert check(game, level=2).reason == "guard missed ada: deafened by more than 150 dB"
    game.send("reset")
    assert check(game, level=2).outcome == "detected"


def test_a_measured_distance_cannot_overflow_a_pool():
    game = post("go-action", 'sense = "hearing"')
    game.set("step", 1, distance_mm=10**9)
    assert "against 100d6" in game.events("check")[0].reason


def test_a_sentrys_double_zero_distracts_its_fellows_for_a_melee_round():
    fellow = '[sentries.fellow]\nsystem = "palladium"\nzone = "hall"\ninputs = ["other"]'
    game = post("palladium", more=fellow, dice="rolled")
    while check(game).degree != "critical failure":
        game.send("reset")
    assert check(game, source="other").terms["blunder"] == -7
    assert check(game, source="other").terms["blunder"] == 0


def test_a_spotted_figure_who_notices_is_told_once():
    game = post("urutsk", "stake = 5")
    check(game)
    check(game)
    game.wait("2h")
    [watched] = game.events("watched")
    assert (watched.character, watched.colour, watched.expense, watched.prepared) == (
        "ada",
        "orange",
        2,
        True,
    )


def test_an_unnoticed_observer_stays_secret_until_a_later_roll_succeeds():
    game = post("urutsk", "stake = 1")
    check(game)
    game.send("place", character="ada", zone="yard")
    game.wait("30min")
    assert not game.events("watched")
    game.send("roll", character="ada", total=16)
    game.wait("1h")
    assert [(event.game_ms, event.dice) for event in game.events("watched")] == [(3_610_000, {"watcher": 16})]


def test_time_spent_observing_helps_the_next_action_only():
    game, bonuses = post("urutsk", "stake = 1"), []
    for wait in ("0s", "10min", "0s", "1h", "24h", "240h"):
        game.wait(wait)
        bonuses.append(check(game).terms["observation"])
    assert bonuses == [0, 1, 0, 2, 3, 0]


@pytest.mark.parametrize("commands", [["disarm", "arm"], ["trigger", "undo"], ["reset"]])
def test_what_ends_an_observation(commands):
    game = post("urutsk", "stake = 1")
    check(game)
    for command in commands:
        game.send(command)
    game.wait("2h")
    assert check(game).terms["observation"] == 0


def test_a_players_own_roll_stands_for_one_round():
    game = post("yags")
    game.send("roll", character="ada", total=19)
    assert "intruder" not in check(game, level=2).dice
    assert [check(game).dice["intruder"] for _ in range(2)] == [19, 10]


def test_an_own_roll_waits_for_its_own_dice_and_its_own_character():
    hound = '[sentries.hound]\nsystem = "go-action"\nzone = "hall"\ninputs = ["other"]'
    game = post("yags", more=f"{hound}\n[characters.ada]\n[characters.bob]\nstealth = 1")
    game.send("roll", character="ada", total=17, dice="D20")
    assert check(game, source="other").dice["intruder"] == 10
    assert check(game).character == "bob"
    game.send("place", character="bob", zone="yard")
    assert check(game).dice["intruder"] == 17


def test_an_own_roll_cannot_replace_one_already_made():
    game = post("yags", more="[characters.ada]\nstealth = 5")
    game.set("step")
    game.send("roll", character="ada", total=1)
    assert game.outcomes == ["evaded"]
    game.wait("10s")
    assert game.outcomes == ["evaded", "detected"]


@pytest.mark.parametrize("roll", [{"total": 21}, {"total": 9, "dice": "2d6"}])
def test_a_roll_that_no_check_could_use_is_rejected(roll):
    answer = post("yags").send("roll", character="ada", **roll)
    assert answer.type == "rejected"
    assert "ada rolls 1d20 here" in answer.reason


def test_no_stranger_is_blamed_for_a_detector_that_is_still_high_after_someone_left():
    game = post("yags", more='[characters.ada]\nstealth = 5\nzone = "hall"')
    game.set("step")
    game.wait("9s")
    game.send("place", character="ada", zone="yard")
    game.wait("5s")
    game.set("step", 0)
    assert game.outcomes == ["evaded"]
    assert (check(game).character, game.outcomes[-1]) == (None, "detected")


def test_a_stranger_who_follows_someone_in_is_caught_in_the_end():
    game = post("yags", more='[characters.ada]\nstealth = 5\nzone = "hall"')
    game.set("step")
    game.send("place", character="ada", zone="yard")
    game.wait("25s")
    assert [(check.game_ms, check.character) for check in game.events("check")] == [
        (0, "ada"),
        (20_000, None),
    ]


def play_the_manor(seed, restoring):
    venue = load_venue(MANOR / "venue.toml")
    engine, updates = Engine(venue, seed), []
    for cue in timeline(venue, load_scenario(MANOR / "scenario.toml", venue)):
        if restoring:
            engine = Engine.restore(venue, engine.snapshot())
        updates += engine.handle(cue.at, Tick() if hasattr(cue.action, "alarms") else cue.action)
    return [item for item in updates + engine.handle(10**7, Tick()) if isinstance(item, Event)]


@pytest.mark.parametrize("seed", range(8))
def test_the_manor_plays_every_games_sentry_and_a_search_and_survives_restarts(seed):
    events = play_the_manor(seed, restoring=False)
    watchers = {event.watcher for event in events if event.type == "check"}
    assert watchers >= {"lookout", "constable", "hound", "butler", "librarian", "mast"}
    sought = {event.object for event in events if event.type in ("found", "searched")}
    assert sought == {"whistle", "cloak", "bill", "will"}
    assert play_the_manor(seed, restoring=True) == events
