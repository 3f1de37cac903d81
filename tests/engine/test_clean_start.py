"""A new game starts clean, and a command touches only what it means."""

import json

import pytest

from support.games import Game, hall, venue_of
from tocsin.engine import Engine
from tocsin.engine.messages import Health, HealthReport, Started

ROOF = "[zones.roof]"


def begin_anew(game, how):
    if how == "reset":
        game.set("pir")
        game.send("reset")
    else:
        game.send("walk_test")
        game.set("pir")
        game.send("walk_test", on=False)
    game.updates.clear()


@pytest.mark.parametrize("how", ["reset", "walk_test"])
@pytest.mark.parametrize("then", ["still", "arm"])
def test_an_input_that_is_active_counts_only_once_still_or_after_arm(how, then):
    game = Game(hall())
    begin_anew(game, how)
    game.set("pir", 2)
    game.wait("1min")
    assert (game.state(), game.events("check")) == ("armed", [])
    assert "pir is active from before" in game.send("ready").reason
    if then == "arm":
        game.send("arm")
    else:
        game.set("pir", 0)
        assert game.send("ready").type == "accepted"
        game.set("pir")
    assert game.outcomes == ["detected"]


def test_arming_another_zone_does_not_make_it_count():
    game = Game(hall(more=ROOF))
    begin_anew(game, "reset")
    game.send("arm", zone="roof")
    assert game.events("check") == []


@pytest.mark.parametrize(("reports_after", "checks"), [("100ms", 0), ("4s", 1)])
def test_it_stays_the_last_groups_over_a_restart_unless_it_has_gone_still(reports_after, checks):
    game = Game(hall())
    begin_anew(game, "reset")
    game.engine = Engine.restore(game.venue, game.engine.snapshot())
    game.handle(Started("again"))
    game.wait(reports_after)
    game.set("pir")
    game.wait("5s")
    assert len(game.events("check")) == checks


@pytest.mark.parametrize(("back_after", "checks"), [("100ms", 0), ("4s", 1)])
def test_a_fault_is_not_stillness(back_after, checks):
    game = Game(hall())
    begin_anew(game, "reset")
    game.handle(HealthReport("pir", Health.FAULT, "unplugged"))
    game.set("pir", 0)
    game.wait("1min")
    game.handle(HealthReport("pir", Health.OK))
    game.wait(back_after)
    game.set("pir")
    assert len(game.events("check")) == checks


def test_a_trip_by_hand_ends_with_the_walk_test():
    game = Game(hall())
    game.send("walk_test")
    game.send("trip", input="pir")
    game.send("walk_test", on=False)
    assert (game.events("check"), game.engine.inputs.level("pir")) == ([], 0)


def test_a_walk_test_calls_off_a_pending_alarm():
    game = Game(hall('pending_for = "5s"'))
    game.pulse("pir")
    game.send("walk_test")
    game.wait("10s")
    game.send("walk_test", on=False)
    game.wait("10s")
    assert (game.state(), game.events("alarm")) == ("armed", [])


@pytest.mark.parametrize("command", ["release", "disarm"])
def test_a_renamed_zone_does_not_arm_a_disarmed_venue(command):
    game = Game(hall())
    game.send(command)
    engine = Engine.restore(venue_of(hall().replace("hall", "lobby")), game.engine.snapshot())
    assert engine.zones.worst() == "disarmed"


def test_a_game_begins_at_its_first_arm():
    game = Game(hall())
    game.wait("100s")
    assert not game.engine.state.begun
    game.send("arm")
    game.wait("5s")
    game.send("arm")
    assert game.engine.state.armed_ms == 100_000
    game.send("reset")
    assert not game.engine.state.begun


def undone(game):
    return [event.alarm for event in game.events("undone")]


@pytest.mark.parametrize("second_ends", ["0s", "40s"])
def test_a_second_undo_never_takes_an_earlier_alarm(second_ends):
    game = Game(hall(more=ROOF))
    game.pulse("pir")
    game.wait("40s")
    game.send("trigger", zone="roof")
    game.wait(second_ends)
    assert [game.send("undo").type for _ in range(2)] == ["accepted", "rejected"]
    assert undone(game) == [game.events("alarm")[1].id]


def test_undo_by_id_takes_that_alarm_alone_and_once():
    game = Game(hall('pending_for = "1h"', more=ROOF))
    game.send("trigger", zone="roof")
    game.pulse("pir")
    (alarm,) = game.events("alarm")
    assert game.send("undo", alarm=alarm.id).fields == {"alarm": alarm.id}
    assert (game.state("roof"), game.state("hall")) == ("armed", "pending")
    assert "taken back already" in game.send("undo", alarm=alarm.id).reason
    assert game.state("hall") == "pending"


def test_undo_by_id_reaches_an_earlier_alarm_and_leaves_the_one_that_sounds():
    game = Game(hall())
    game.set("pir")
    game.wait("35s")
    first, _ = game.events("alarm")
    game.send("undo", alarm=first.id)
    assert (undone(game), game.state()) == ([first.id], "alarm")
    game.set("pir", 0)
    game.wait("1min")
    assert game.send("undo").type == "accepted"


def test_the_latest_alarm_is_the_last_that_sounded():
    game = Game(hall('pending_for = "5s"', more=ROOF))
    game.pulse("pir")
    game.wait("1s")
    game.send("trigger", zone="roof")
    game.wait("1min")
    game.send("undo")
    assert [event.zone for event in game.events("undone")] == ["hall"]


def test_a_pending_alarm_is_named_by_its_state_event_even_after_it_has_sounded():
    game = Game(hall('pending_for = "5s"'))
    game.pulse("pir")
    first = game.events("state")[-1].id
    assert game.send("veto", alarm=first).type == "accepted"
    game.wait("20s")
    game.pulse("pir")
    second = game.events("state")[-1].id
    assert game.send("veto", alarm=first).type == "rejected"
    game.wait("5s")
    assert "has sounded" in game.send("veto", alarm=second).reason
    game.send("undo", alarm=second)
    assert undone(game) == [None, game.events("alarm")[0].id]


def test_the_last_games_alarm_cannot_be_named():
    game = Game(hall())
    game.send("trigger")
    game.send("reset")
    game.send("trigger")
    assert game.send("undo", alarm=game.events("alarm")[0].id).type == "rejected"


GEAR = {"character": "ada", "gear": "heat-shield-typical"}
SETTINGS = {
    "watcher": ("bypass", {"watcher": "eye"}, lambda engine: engine.state.watchers["eye"].bypassed),
    "input": ("bypass", {"input": "pir"}, lambda engine: engine.state.inputs["pir"].bypassed),
    "trip": ("trip", {"input": "pir"}, lambda engine: engine.inputs.level("pir") > 0),
    "gear": ("grant", GEAR, lambda engine: bool(engine.roster.intruder("ada").gear)),
}
OPPOSITES = {"bypass": ("bypass", {"on": False}), "trip": ("trip", {"level": 0}), "grant": ("revoke", {})}


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("first", [{}, {"for": "60s"}])
@pytest.mark.parametrize("opposite", [False, True])
def test_no_timed_command_ends_a_longer_or_a_lasting_one(setting, first, opposite):
    command, fields, holds = SETTINGS[setting]
    game = Game(hall(more="[characters.ada]"))
    game.send(command, **fields, **first)
    second, more = OPPOSITES[command] if opposite else (command, {})
    game.send(second, **fields, **more, for_="2s")
    game.engine = Engine.restore(game.venue, json.loads(json.dumps(game.engine.snapshot())))
    assert holds(game.engine) != opposite
    game.wait("59s")
    assert holds(game.engine)
    game.wait("1s")
    assert holds(game.engine) == (not first)


def test_a_mute_can_be_ended_but_not_cut_short_by_another():
    game = Game(hall())
    game.send("mute", for_="2min")
    game.send("mute", for_="1s")
    game.wait("1min")
    assert game.engine.state.muted
    game.send("mute", on=False)
    assert (game.engine.state.muted, game.engine.deadline()) == (False, None)


def test_gear_that_a_format_1_snapshot_owes_still_comes_back():
    game = Game(hall(more="[characters.ada]"))
    game.send("revoke", **GEAR, for_="2s")
    snapshot = game.engine.snapshot()
    del snapshot["covered"]
    snapshot["characters"]["ada"]["gear_later"] = {GEAR["gear"]: [{"held": True, "until": 60_000}]}
    game.engine = Engine.restore(game.venue, snapshot)
    game.wait("61s")
    assert [(event.game_ms, event.held) for event in game.events("gear")[1:]] == [
        (2000, True),
        (60_000, False),
    ]
