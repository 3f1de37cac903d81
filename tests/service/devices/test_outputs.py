"""Outputs on mock pins, through the real daemon."""

import signal

import pytest

from support.games import ATTIC, hall
from support.journals import events_in
from support.waiting import free_port, wait_for

LATCHED = 'alarm_for = "latched"'


def siren(lines="", when='"alarm"', game=LATCHED, more=""):
    return hall(game, more=f"{more}[outputs.siren]\npin = 27\nwhen = [{when}]\n{lines}")


def until_history(daemon, *states):
    wait_for(lambda: daemon.history(27) == list(states), f"the pin to have been {states}")


@pytest.mark.parametrize(("active_low", "off", "on"), [("false", 0, 1), ("true", 1, 0)])
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_off_at_start_with_no_blip_on_in_an_alarm_with_no_broker_and_off_on_stop(
    site, active_low, off, on, how
):
    site.write(siren(f"active_low = {active_low}"))
    daemon = site.run(
        f"mqtt://127.0.0.1:{free_port()}", preexec_fn=lambda: signal.signal(how, signal.SIG_DFL)
    )
    wait_for(lambda: "FAULT" in daemon.stdout, "the daemon to start")
    daemon.drive(17, 1)
    until_history(daemon, off, on)
    assert daemon.stop(how) == 0
    assert daemon.history(27) == [off, on, off]


@pytest.mark.parametrize("command", ["disarm", "undo", "reset", "pause", "release", "walk_test"])
def test_commands_that_silence_it(site, mosquitto, command):
    daemon, dashboard = site.play(siren(), mosquitto)
    dashboard.send("trigger")
    dashboard.send(command)
    until_history(daemon, 0, 1, 0)


def test_release_holds_off_even_what_shows_disarmed_until_the_next_arm(site, mosquitto):
    daemon, dashboard = site.play(siren(when='"armed", "disarmed"'), mosquitto)
    dashboard.send("release")
    until_history(daemon, 0, 1, 0)
    dashboard.send("arm")
    until_history(daemon, 0, 1, 0, 1)


def test_each_alarm_of_a_held_input_sounds_with_no_gap_and_its_topic_follows(site, mosquitto):
    game = 'alarm_for = "50ms"\nround = "20ms"'
    daemon, dashboard = site.play(siren('max_on = "200ms"', game=game), mosquitto)
    daemon.drive(17, 1)
    wait_for(lambda: len(dashboard.events("alarm")) > 20, "many alarms")
    assert daemon.history(27) == [0, 1]
    daemon.drive(17, 0)
    until_history(daemon, 0, 1, 0)
    wait_for(lambda: dashboard.values("output/siren/state") == ["0", "1", "0"])


def test_a_limit_counts_across_restarts(site, mosquitto):
    venue, lives = siren('max_on = "2500ms"'), 0
    daemon, dashboard = site.play(venue, mosquitto)
    dashboard.send("trigger")
    while not events_in(site.state, "limit"):
        assert (lives := lives + 1) < 12
        game_ms = dashboard.send("ready")["game_ms"]
        wait_for(lambda: dashboard.send("ready")["game_ms"] > game_ms + 700)  # noqa: B023
        daemon.kill()
        daemon, dashboard = site.play(venue, mosquitto)
    (alarm,), (limit,) = events_in(site.state, "alarm"), events_in(site.state, "limit")
    assert limit["game_ms"] - alarm["game_ms"] == 2500
    dashboard.until("output/siren/state", "0")
    assert daemon.history(27)[-1] == 0


def test_it_follows_only_its_zone(site, mosquitto):
    daemon, dashboard = site.play(siren('zone = "attic"', more="[zones.attic]\n"), mosquitto)
    dashboard.send("trigger", zone="hall")
    dashboard.send("ready")
    assert daemon.history(27) == [0]
    dashboard.send("trigger", zone="attic")
    until_history(daemon, 0, 1)


def test_blinking(site, mosquitto):
    daemon, dashboard = site.play(siren('mode = "blink"\nperiod = "40ms"'), mosquitto)
    dashboard.send("trigger")
    wait_for(lambda: len(daemon.history(27)) > 8, "blinks")
    dashboard.send("disarm")
    wait_for(lambda: daemon.history(27)[-1] == 0, "it to end off")


@pytest.mark.parametrize(("lines", "when"), [('mode = "pulse"', '"alarm"'), ("", '"Detected"')])
def test_a_pulse_for_a_state_or_an_event(site, mosquitto, lines, when):
    daemon, dashboard = site.play(siren(f'for = "30ms"\n{lines}', when), mosquitto)
    daemon.drive(17, 1)
    until_history(daemon, 0, 1, 0)
    assert dashboard.send("arm")["type"] == "rejected"  # the alarm goes on without it


def test_a_lamp_follows_suspicion_up_and_down(site, mosquitto):
    venue = hall('strikes = 2\ncalm_after = "3s"', more='[outputs.lamp]\npin = 27\nmode = "suspicion"')
    daemon, _ = site.play(venue, mosquitto)
    daemon.drive(17, 1, 0)
    wait_for(lambda: len(daemon.history(27)) > 3 and daemon.history(27)[-1] == 0, "the lamp to fade")
    fading = daemon.history(27)[1:]
    assert fading[0] == 0.5
    assert fading == sorted(fading, reverse=True)


def test_our_own_siren_and_relay_trip_nothing_until_their_echo_is_over(site, mosquitto):
    feed = site.folder / "feed.toml"
    steps = [
        'at = "0s"\ncommand = "trigger"\nzone = "hall"',
        'at = "200ms"\ninput = "mic"\nlevel = 2',
        'at = "400ms"\ncommand = "undo"',
    ]
    feed.write_text("".join(f"[[step]]\n{step}\n" for step in steps))
    _, dashboard = site.play(siren(more=ATTIC), mosquitto, "--feed", feed)
    heard = dashboard.event("check", watcher="ear")
    assert heard["game_ms"] - dashboard.event("undone")["game_ms"] >= 990


def test_an_input_can_be_blanked_around_a_relay(site, mosquitto):
    venue = siren('blanks = "pir"', '"armed"', 'start = "disarmed"')
    feed = site.folder / "feed.toml"
    feed.write_text('[[step]]\nat = "0s"\ncommand = "arm"\n[[step]]\nat = "300ms"\ninput = "pir"')
    _, dashboard = site.play(venue, mosquitto, "--feed", feed)
    assert dashboard.event("check")["game_ms"] - dashboard.event("accepted")["game_ms"] >= 990


def test_a_reset_gives_a_spent_lamp_its_time_again(site, mosquitto):
    daemon, dashboard = site.play(siren('max_on = "200ms"', '"armed"'), mosquitto)
    until_history(daemon, 0, 1, 0)
    dashboard.send("reset")
    until_history(daemon, 0, 1, 0, 1, 0)


@pytest.mark.parametrize("lines", ['mode = "pulse"\nfor = "50ms"', 'max_on = "200ms"'])
def test_a_restart_does_not_fire_what_has_already_fired(site, mosquitto, lines):
    daemon, dashboard = site.play(siren(lines), mosquitto)
    dashboard.send("trigger")
    until_history(daemon, 0, 1, 0)
    dashboard.send("ready")
    daemon.kill()
    daemon, dashboard = site.play(siren(lines), mosquitto)
    dashboard.send("ready")
    assert (dashboard.latest("state"), daemon.history(27)) == ("alarm", [0])
