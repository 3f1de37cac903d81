"""Zone states, suspicion, strikes, and the game master's controls."""

import pytest

from support.games import Game, hall
from tocsin.engine.messages import Health, HealthReport, ServiceFault

ADA = "[characters.ada]\nagility = 4\nstealth = 3\n"


def near_misses(game="", more=""):
    """Level 1 is always a near miss, and level 2 a detection."""
    return Game(hall(f'dice = "fixed"\nround = "1s"\n{game}', 'distance = "2m"', ADA + more))


def states(game):
    return [(change.game_ms, change.state) for change in game.events("state")]


def test_all_six_states_with_their_delays():
    game = near_misses('start = "disarmed"\nexit_delay = "5s"\npending_for = "3s"\nalarm_for = "20s"')
    game.pulse("pir", 2)
    game.send("arm")
    game.pulse("pir", 2)
    game.wait("6s")
    game.pulse("pir", 1)
    game.wait("2s")
    game.pulse("pir", 2)
    game.wait("1min")
    game.send("disarm")
    assert states(game) == [
        (0, "arming"),
        (5000, "armed"),
        (6000, "suspicious"),
        (8000, "pending"),
        (11_000, "alarm"),
        (31_000, "armed"),
        (68_000, "disarmed"),
    ]
    assert [(alarm.game_ms, alarm.character) for alarm in game.events("alarm")] == [(11_000, "ada")]


def test_near_misses_never_raise_the_alarm_and_suspicion_decays():
    game = near_misses()
    game.set("pir")
    assert game.suspicion() == 25
    game.wait("1min")
    assert (game.state(), game.suspicion(), game.events("alarm")) == ("suspicious", 99, [])
    game.set("pir", 0)
    game.wait("30s")
    assert game.suspicion() == 49
    game.wait("30s")
    assert (game.state(), game.suspicion(), game.engine.deadline()) == ("armed", 0, None)


def test_the_detection_that_uses_up_the_strikes_raises_the_alarm():
    game = near_misses("strikes = 3")
    seen = []
    for _ in range(4):
        game.pulse("pir", 2)
        seen.append(game.state())
        game.wait("2min")
    assert seen == ["suspicious", "suspicious", "alarm", "suspicious"]


def test_a_zone_overrules_the_game_and_the_venue_is_as_its_worst_zone():
    game = Game(hall('start = "disarmed"', more='[zones.attic]\nstart = "armed"\nalarm_for = "latched"'))
    assert game.engine.zones.worst() == "armed"
    game.send("trigger")
    game.wait("24h")
    assert (game.state("hall"), game.state("attic"), game.engine.zones.worst()) == (
        "disarmed",
        "alarm",
        "alarm",
    )


def test_two_watchers_at_once_raise_one_alarm():
    game = Game(hall(more='[sensors.ear]\nkind = "sound"\nzone = "hall"\ninputs = ["pir"]'))
    game.set("pir")
    assert len(game.events("alarm")) == 1


def test_a_pause_stops_every_countdown_and_check():
    game = near_misses('pending_for = "5s"')
    game.send("grant", character="ada", gear="heat-shield-good", for_="8s")
    game.pulse("pir", 2)
    game.wait("4s")
    game.send("pause")
    game.wait("1h")
    assert game.state() == "pending"
    assert "paused" in game.send("trigger").reason
    game.send("resume")
    game.wait("10s")
    assert game.events("alarm")[0].game_ms == 5000
    assert game.events("gear")[-1].game_ms == 8000


def test_arming_is_refused_with_the_blocker_and_nothing_changes():
    game = Game(hall(more='[zones.attic]\nstart = "disarmed"'))
    game.pulse("pir")
    answer = game.send("arm", ref=7)
    assert (answer.type, answer.ref, game.state("attic")) == ("rejected", 7, "disarmed")
    assert "hall" in answer.reason


def test_disarming_and_arming_leaves_nobody_immune():
    game = Game(hall())
    game.set("pir")
    game.send("disarm")
    game.send("arm")
    assert len(game.events("alarm")) == 2


def test_a_veto_stops_a_pending_alarm_only():
    game = near_misses('pending_for = "5s"')
    game.pulse("pir", 2)
    assert game.send("veto").type == "accepted"
    game.wait("1min")
    assert (game.events("alarm"), game.events("undone")[0].alarm, game.state()) == ([], None, "armed")
    game.send("trigger")
    assert "undo" in game.send("veto").reason


def test_an_undo_restores_suspicion_and_strikes_and_gives_grace():
    game = near_misses("strikes = 2")
    game.pulse("pir", 2)
    game.wait("6s")
    game.set("pir", 2)
    game.wait("2s")
    game.send("undo")
    assert game.events("undone")[0].alarm == game.events("alarm")[0].id
    assert (game.state(), game.suspicion()) == ("suspicious", 40)
    game.wait("6s")
    assert [alarm.game_ms for alarm in game.events("alarm")] == [6000, 13_000]


def test_an_undone_trigger_gives_back_the_rest_of_the_exit_delay():
    game = Game(hall('start = "disarmed"\nexit_delay = "30s"'))
    game.send("arm")
    game.wait("10s")
    game.send("trigger")
    game.wait("3s")
    game.send("undo")
    game.wait("1min")
    assert states(game) == [(0, "arming"), (10_000, "alarm"), (13_000, "arming"), (33_000, "armed")]


@pytest.mark.parametrize(
    ("orders", "changes"),
    [
        ([("grant", "90s"), ("revoke", "20s")], [(30_000, True), (90_000, False)]),
        ([("grant", "20s"), ("revoke", "20s")], []),
        ([("grant", "90s"), ("revoke", None)], []),
        (
            [("grant", "90s"), ("revoke", "30s"), ("grant", "5s")],
            [(25_000, False), (40_000, True), (90_000, False)],
        ),
        ([("grant", "90s"), ("revoke", "30s"), ("grant", "40s")], [(90_000, False)]),
    ],
)
def test_a_timed_change_of_gear_only_interrupts_a_longer_one(orders, changes):
    game = near_misses()
    for command, lasts in orders:
        game.send(command, character="ada", gear="ghosting", for_=lasts)
        told = len(game.events("gear"))
        game.wait("10s")
    game.wait("5min")
    assert [(event.game_ms, event.held) for event in game.events("gear")[told:]] == changes


def test_an_alarm_that_has_ended_can_be_undone_once():
    game = Game(hall())
    game.pulse("pir")
    game.wait("1min")
    assert [game.send("undo").type for _ in range(2)] == ["accepted", "rejected"]
    assert [undone.alarm for undone in game.events("undone")] == [game.events("alarm")[0].id]


def test_a_reset_clears_everything_that_the_game_did():
    game = near_misses("strikes = 2", 'gear = ["quiet-boots-good"]')
    before = game.engine.snapshot()
    game.send("grant", character="ada", gear="heat-shield-good", for_="90s")
    game.send("revoke", character="ada", gear="quiet-boots-good")
    game.send("learn", character="ada", sensor="eye")
    game.send("trip", input="pir", level=2)
    game.wait("3s")
    game.send("bypass", watcher="eye")
    game.send("bypass", input="pir", for_="1min")
    game.send("mute")
    game.send("pause")
    game.send("reset")
    game.send("reset")
    after = game.engine.snapshot()
    assert {key for key in before if before[key] != after[key]} == {"seed", "events", "now_ms"}


def test_a_timed_grant_or_revocation_gives_back_what_was_before():
    game = near_misses(more='gear = ["quiet-boots-good"]')
    game.send("revoke", character="ada", gear="quiet-boots-good", for_="5s")
    game.send("grant", character="ada", gear="heat-shield-good", for_="5s")
    assert game.engine.roster.intruder("ada").gear == ("heat-shield-good",)
    game.wait("5s")
    assert game.engine.roster.intruder("ada").gear == ("quiet-boots-good",)


def test_gear_from_a_later_age_is_refused():
    game = Game(hall("tl = 7", more=ADA))
    assert "TL8" in game.send("grant", character="ada", gear="quiet-boots-good").reason


def test_difficulty_changes_mid_game():
    game = near_misses(more="[difficulty.deaf.sensors.eye]\nawareness = 0")
    game.send("difficulty", preset="Kids")
    game.pulse("pir", 2)
    game.wait("15s")
    assert (game.state(), game.events("state")[0].reason) == ("armed", "strike 1 of 3")
    for preset in ("deaf", "expert"):
        game.send("difficulty", preset=preset)
        game.pulse("pir")
    assert (game.outcomes, game.state()) == (["detected", "evaded", "detected"], "alarm")


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda game: game.handle(HealthReport("pir", Health.WARMING)), "pir is warming"),
        (lambda game: game.handle(HealthReport("pir", Health.FAULT, "unplugged")), "unplugged"),
        (lambda game: game.handle(ServiceFault("journal", "the disk is full")), "the disk is full"),
        (lambda game: game.set("pir"), "pir is active"),
        (lambda game: game.send("pause"), "paused"),
        (lambda game: game.send("trigger"), "the alarm is up in hall"),
    ],
)
def test_the_ready_check_names_what_blocks_the_start(spoil, named):
    game = Game(hall('start = "disarmed"'))
    assert game.send("ready").type == "accepted"
    spoil(game)
    assert named in game.send("ready").reason


def test_a_released_venue_is_not_ready():
    game = Game(hall())
    game.send("release")
    assert "released" in game.send("ready").reason
    game.send("arm")
    assert game.send("ready").type == "accepted"


def test_a_walk_test_does_not_wait_for_a_badge_reader_to_trip():
    game = Game(hall(more='[inputs.reader]\ntype = "rfid"\nport = "COM3"'))
    game.send("walk_test")
    assert game.engine.state.mode == "walk_test"
    game.pulse("pir")
    game.send("walk_test", on=False)
    assert game.events("game")[-1].reason.endswith("every input tripped")


def test_a_walk_test_ticks_inputs_off_and_makes_no_check():
    game = Game(hall(more='[inputs.door]\ntype = "switch"\npin = 4'))
    game.send("walk_test")
    game.pulse("pir")
    game.send("walk_test", on=False)
    assert game.outcomes == []
    assert game.events("game")[-1].reason.endswith("never tripped: door")
