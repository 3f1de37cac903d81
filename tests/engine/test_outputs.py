"""What the engine says that each output should be."""

import json

import msgspec
import numpy as np
import pytest
import soundfile

from support.games import ATTIC, Game, hall, venue_of
from tocsin.engine import Engine
from tocsin.engine.events import OutputChanged
from tocsin.engine.messages import Screen, Started
from tocsin.simulation.play import Unmet, play
from tocsin.simulation.scenario import parse_scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue import BadFile
from tocsin.venue.outputs.rule import OutputRule

LATCHED = 'alarm_for = "latched"'
KINDS = {
    "out": "[outputs.out]\npin = 27",
    "links.out": '[links.out]\ntopic = "relay"\npayload = "ON"\notherwise = "OFF"',
}
every_kind = pytest.mark.parametrize("name", KINDS)


def game_with(when, lines="", game=LATCHED, name="out"):
    return Game(hall(game, more=f"{ATTIC}{KINDS[name]}\nwhen = {json.dumps(when)}\n{lines}"))


def is_on(game, name="out"):
    return game.engine.outputs.value(name) > 0


def switches(game):
    return [item.on for item in game.updates if isinstance(item, OutputChanged)]


def restart(game, **started):
    game.engine = Engine.restore(game.venue, json.loads(json.dumps(game.engine.snapshot())))
    game.handle(Started("again", **started))


@every_kind
@pytest.mark.parametrize("command", ["disarm", "undo", "reset", "pause", "release", "walk_test"])
def test_commands_that_turn_it_off(name, command):
    game = game_with("alarm", name=name)
    game.send("trigger")
    assert is_on(game, name)
    game.send(command)
    assert switches(game) == [True, False]


@every_kind
def test_an_alarm_holds_it_for_a_minute_and_the_limit_is_an_event(name):
    game = game_with("alarm", name=name)
    game.send("trigger")
    game.wait("59999ms")
    assert is_on(game, name)
    game.wait("1ms")
    assert not is_on(game, name)
    assert [(event.output, event.max_on_s) for event in game.events("limit")] == [(name, 60)]
    game.wait("1s")
    assert game.engine.deadline() is None


def test_an_alarm_that_ends_with_its_limit_was_not_cut():
    game = game_with("alarm", game='alarm_for = "60s"')
    game.send("trigger")
    game.wait("2min")
    assert (switches(game), game.events("limit")) == ([True, False], [])


@every_kind
def test_each_alarm_of_a_held_input_sounds(name):
    game = game_with("alarm", game="", name=name)
    game.set("pir")
    game.wait("170s")
    assert is_on(game, name)
    assert switches(game).count(True) == len(game.events("alarm")) == 6


def test_each_alarm_of_a_held_input_is_a_pulse():
    game = game_with("alarm", 'mode = "pulse"', game="")
    game.set("pir")
    game.wait("170s")
    assert switches(game) == [True, False] * 6


def test_a_second_alarm_has_its_own_limit_and_undoing_it_does_not_revive_the_first():
    game = game_with("alarm")
    game.send("trigger", zone="hall")
    game.wait("70s")
    game.send("trigger", zone="attic")
    assert is_on(game)
    game.send("undo", zone="attic")
    assert not is_on(game)


def test_a_pending_alarm_that_sounds_renews_the_limit_and_is_told_once():
    game = game_with(["pending", "alarm"], game=f'{LATCHED}\npending_for = "50s"')
    game.pulse("pir")
    game.wait("109s")
    assert switches(game) == [True]
    game.wait("1s")
    assert switches(game) == [True, False]


def test_neither_a_restart_nor_a_pause_renews_or_uses_up_a_limit():
    game = game_with("alarm", 'max_on = "4s"')
    game.send("trigger")
    game.wait("2s")
    restart(game)
    game.wait("1s")
    game.send("pause")
    game.wait("1min")
    game.send("resume")
    game.wait("999ms")
    assert is_on(game)
    game.wait("1ms")
    restart(game)
    assert not is_on(game)


def test_a_snapshot_with_no_outputs_gives_an_old_alarm_no_new_limit():
    game = game_with("alarm")
    game.send("trigger")
    game.wait("45s")
    game.engine = Engine.restore(game.venue, game.engine.snapshot() | {"outputs": {}})
    game.wait("14s")
    assert is_on(game)
    game.wait("1s")
    assert not is_on(game)


def test_a_screen_that_is_reloaded_falls_silent_with_the_rest():
    game = Game(hall(LATCHED, more=ATTIC))
    game.handle(Screen(None, connected=True))
    game.send("trigger", zone="hall")
    game.wait("45s")
    game.handle(Screen(None, connected=False))
    assert not game.engine.inputs.is_blanked("mic")
    game.handle(Screen(None, connected=True))
    assert is_on(game, "screen.")
    assert game.engine.inputs.is_blanked("mic")
    game.wait("15s")
    assert not is_on(game, "screen.")


def test_a_reset_ends_a_pulse_and_can_start_one():
    game = game_with("detected", 'for = "20s"')
    game.pulse("pir")
    assert is_on(game)
    game.send("reset")
    assert not is_on(game)
    game = game_with("reset")
    game.send("reset")
    game.wait("1s")
    assert switches(game) == [True, False]


def test_a_pulse_that_is_longer_than_its_limit_is_cut_with_a_word():
    game = game_with("detected", 'for = "90s"')
    game.pulse("pir")
    game.wait("60s")
    assert not is_on(game)
    assert len(game.events("limit")) == 1


@pytest.mark.parametrize("table", [*KINDS.values(), '[outputs.out]\nsound = "music.ogg"'])
def test_what_a_calm_state_holds_lasts_and_deafens_nothing(table):
    game = Game(hall(LATCHED, more=f'{ATTIC}{table}\nwhen = ["armed", "suspicious", "alarm"]'))
    game.send("trigger", zone="hall")
    game.wait("5h")
    game.pulse("mic", 2)
    assert [check.watcher for check in game.events("check")] == ["ear"]
    game.wait("5h")
    assert switches(game) == [True]


def test_a_siren_that_also_shows_suspicion_still_has_its_limit_in_an_alarm():
    game = game_with(["suspicious", "alarm"])
    game.send("trigger")
    game.wait("60s")
    assert not is_on(game)


@every_kind
def test_a_noisy_output_deafens_microphones_until_its_echo_is_over(name):
    game = game_with("alarm", name=name)
    game.send("trigger", zone="hall")
    game.set("mic", 2)
    game.wait("5s")
    game.send("undo")
    game.wait("999ms")
    assert game.events("check") == []
    game.wait("1ms")
    assert len(game.events("check")) == 1


@pytest.mark.parametrize(
    ("lines", "blanked"),
    [("", "10000"), ('mode = "blink"', "11111"), ('mode = "blink"\nperiod = "4s"', "10101")],
)
def test_a_relay_blanks_an_input_for_a_second_each_time_that_it_switches(lines, blanked):
    game = game_with("armed", f'blanks = "pir"\n{lines}', 'start = "disarmed"')
    game.send("arm")
    seen = ""
    for _ in blanked:
        seen += str(int(game.engine.inputs.is_blanked("pir")))
        game.wait("1s")
    assert seen == blanked


@every_kind
def test_an_output_may_stay_on_in_a_pause_but_release_wins(name):
    game = game_with("armed", 'in_pause = "keep"', name=name)
    game.send("pause")
    restart(game)
    assert is_on(game, name)
    game.send("release")
    assert not is_on(game, name)


def test_a_kept_output_keeps_its_limit_in_a_pause():
    game = game_with("alarm", 'in_pause = "keep"')
    game.send("trigger")
    game.send("pause")
    game.wait("60s")
    assert not is_on(game)


@pytest.mark.parametrize("why", ["reboot", "long_stop", "lost_record"])
def test_a_game_that_comes_back_paused_has_even_kept_outputs_off(why):
    game = game_with("armed", 'in_pause = "keep"')
    game.send("arm")
    restart(game, pause=why)
    assert (game.engine.state.paused, is_on(game)) == (True, False)
    game.send("resume")
    assert is_on(game)


def test_a_sound_for_an_event_is_on_for_its_length(tmp_path):
    soundfile.write(tmp_path / "cue.wav", np.zeros(20_000), 8000)
    venue = venue_of(hall(more='[outputs.cue]\nsound = "cue.wav"\nwhen = "detected"'), folder=tmp_path)
    assert venue.output_rules["cue"].pulse_ms == 2500


def test_a_scenario_can_expect_an_output_of_either_kind():
    venue = venue_of(hall(more="".join(f'{table}\nwhen = "alarm"\n' for table in KINDS.values())))
    expected = [{"output": "Out", "on": True}, {"output": "links.out"}, {"output": "out", "on": False}]
    steps = [{"at": "0s", "command": "trigger"}, *({"at": "1s", "expect": each} for each in expected)]
    scenario = parse_scenario({"step": steps}, venue)
    played = play(Engine(venue, 1), timeline(venue, scenario), scenario.ends)
    assert [item.reason for item in played if isinstance(item, Unmet)] == [
        "step 4, at 1 s: expected out to be off, and it is on"
    ]
    with pytest.raises(BadFile, match="no output is named 'outt'; did you mean 'out'"):
        parse_scenario({"step": [{"at": "0s", "expect": {"output": "outt"}}]}, venue)


METER = '[outputs.out]\npin = 18\nmode = "meter"\n'


def test_a_meter_shows_the_level_for_ever_and_deafens_nothing():
    game = Game(hall(LATCHED, more=f'{ATTIC}{METER}input = "mic"'))
    values = []
    for level in (0, 1, 2, 0):
        game.set("mic", level)
        game.wait("10min")
        values.append(game.engine.outputs.value("out"))
        assert not game.engine.inputs.is_ignored("mic")
    assert values == [0, 0.5, 1, 0]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("", "needs both"),
        ('input = "pir"', "pir is not a microphone"),
        ('input = "mic"\nwhen = "alarm"', "with no `when`"),
        ('input = "mic"\nnoisy = true', "does not apply"),
        ('input = "mic"\nmax_on = "5s"', "does not apply"),
    ],
)
def test_a_meter_that_makes_no_sense_is_refused(lines, words):
    with pytest.raises(BadFile, match=words):
        venue_of(hall(more=ATTIC + METER + lines))


@pytest.mark.parametrize(
    ("lines", "deafened"),
    [
        ('when = "detected"', ["far"]),
        ('when = "detected"\nnode = "loft"', ["mic"]),
        ('when = "detected"\nnoisy = true', ["mic", "far"]),
        ('when = "detected"\nnoisy = false', []),
        ('when = "alarm"', ["mic", "far"]),
        ('when = ["armed", "alarm"]', []),
    ],
)
def test_a_sound_deafens_only_the_microphones_that_cannot_hear_through_it(lines, deafened):
    far = '[inputs.far]\ntype = "microphone"\nnode = "loft"\n'
    game = Game(hall(more=f'{ATTIC}{far}[outputs.out]\nsound = "cue.wav"\nfor = "5s"\n{lines}'))
    game.pulse("pir")
    assert is_on(game)
    assert [name for name in ("mic", "far") if game.engine.inputs.is_blanked(name)] == deafened


def test_a_sound_in_an_older_journal_deafens_as_it_did():
    recorded = msgspec.convert({"label": "cue", "when": ["detected"], "sound": True}, OutputRule)
    assert recorded.deafens(None)
