"""The daemon on the real gpiod, on a pretend Pi 5 whose header is chip 15."""

import os
import signal

import psutil
import pytest

from support.devices.pretend_pi import Header
from support.games import hall
from support.waiting import wait_for

OUTPUTS = """
[outputs.siren]
pin = 27
when = "alarm"
[outputs.relay]
pin = 22
active_low = true
when = "alarm"
"""
VENUE = hall('dice = "fixed"', more=OUTPUTS).replace("pin = 17", 'pin = 17\nwarm_up = "0s"')
ON, OFF = (1, 0), (0, 1)


@pytest.fixture
def pi(tmp_path):
    return Header(tmp_path / "pi")


def outputs(pi):
    return pi.level(27), pi.level(22)


def test_a_short_pulse_sounds_the_siren_and_a_stop_leaves_it_off(site, mosquitto, pi):
    daemon, dashboard = site.play(VENUE, mosquitto, mock=False, pi=pi)
    assert (outputs(pi), pi.changes(27), pi.has_floated(27), pi.has_floated(22)) == (OFF, 0, False, False)
    pi.drive(17, 1)
    pi.drive(17, 0)
    dashboard.event("alarm")
    wait_for(lambda: outputs(pi) == ON, "the siren")
    assert daemon.stop() == 0
    assert (outputs(pi), pi.has_floated(27), pi.has_floated(22)) == (OFF, False, False)


def test_an_input_that_is_active_at_the_start_counts(site, mosquitto, pi):
    pi.drive(17, 1)
    _, dashboard = site.play(VENUE, mosquitto, mock=False, pi=pi)
    dashboard.until("input/pir/level", "1")


def test_a_kill_of_the_whole_process_group_turns_the_pins_off(site, mosquitto, pi):
    daemon, dashboard = site.play(VENUE, mosquitto, mock=False, pi=pi, start_new_session=True)
    dashboard.send("trigger")
    wait_for(lambda: outputs(pi) == ON, "the siren")
    os.killpg(daemon.process.pid, signal.SIGKILL)
    wait_for(lambda: outputs(pi) == OFF, "the siren to stop")
    assert not pi.has_floated(27)


def test_an_edge_is_as_old_as_the_kernel_says(site, mosquitto, pi):
    _, dashboard = site.play(VENUE, mosquitto, mock=False, pi=pi)
    pi.drive(17, 1, age_s=6)  # it is held back, and then counts because the pin is still high
    dashboard.event("check")
    dashboard.send("reset")
    pi.drive(17, 0)
    dashboard.until("input/pir/level", "0")
    pi.drive(17, 1, age_s=6)
    pi.drive(17, 0, age_s=6)
    dashboard.send("mute", on=False)
    assert len(dashboard.events("check") + dashboard.events("check", "late")) == 1


def test_the_kernels_times_decide_whether_a_pulse_was_long_enough(site, mosquitto, pi):
    venue = VENUE.replace("pin = 17", 'pin = 17\nmin_pulse = "2s"')
    _, dashboard = site.play(venue, mosquitto, mock=False, pi=pi)
    pi.drive(17, 1)
    pi.drive(17, 0)
    dashboard.send("mute", on=False)
    assert dashboard.events("check") == []
    pi.drive(17, 1, age_s=3)
    pi.drive(17, 0)
    dashboard.event("check")


def test_any_pin_dims_and_has_a_thread_only_meanwhile(site, mosquitto, pi):
    venue = VENUE.replace("[game]", "[game]\nstrikes = 3") + '[outputs.lamp]\npin = 5\nmode = "suspicion"'
    daemon, dashboard = site.play(venue, mosquitto, mock=False, pi=pi)
    process = psutil.Process(daemon.process.pid)
    dashboard.send("mute", on=False)
    before = {thread.id for thread in process.threads()}
    pi.drive(17, 1)
    pi.drive(17, 0)
    wait_for(lambda: pi.changes(5) > 50, "the lamp to be dimmed")
    dashboard.send("release")
    wait_for(lambda: {thread.id for thread in process.threads()} <= before, "the dimmer to end")
    wait_for(lambda: pi.level(5) == 0, "the lamp to be dark")


def test_spi_that_is_turned_off_says_how_to_turn_it_on(site, mosquitto, pi):
    site.write(VENUE + '[inputs.nose]\ntype = "analog"\nchannel = 0')
    daemon = site.run(mosquitto.url, mock=False, pi=pi)
    assert daemon.process.wait(30) == 1
    assert "do_spi" in daemon.stderr
    assert outputs(pi) == OFF
