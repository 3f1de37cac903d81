"""From sound in a room to an alarm on the broker, through the real daemon."""

import contextlib

import pytest

from support.devices.ports import RecordingPort
from support.devices.sound_card import sound_cards
from support.devices.sounds import clap, hiss, mix, silence, tone, tune, write
from support.waiting import wait_for
from tocsin.cli.sound_check import run_in_background
from tocsin_bridge.audio.microphone import Microphone

VENUE = """
name = "vault"
[game]
dice = "fixed"
[zones.hall]
[sensors.ears]
kind = "sound"
zone = "hall"
inputs = ["mic"]
[inputs.mic]
type = "microphone"
"""
LIVE = VENUE + 'device = "hall_mic"\nsoft = -40\nloud = -20\n'


@pytest.fixture
def card():
    with sound_cards("hall") as (card,):
        yield card


@pytest.fixture
def play_live(card, site, mosquitto):
    def play(venue):
        daemon, dashboard = site.play(venue, mosquitto, mock=False)
        dashboard.until("input/mic/health", "ok")
        return daemon, dashboard

    return play


def until_still_again(dashboard):
    wait_for(lambda: set(dashboard.values("input/mic/level")) != {"0"}, "a sound")
    dashboard.until("input/mic/level", "0")


def test_a_clap_in_a_file_raises_one_alarm(site, mosquitto):
    write(site.folder / "room.wav", mix(hiss(4, -40), clap(-15), 1.5))
    _, dashboard = site.play(VENUE + 'wav = "room.wav"', mosquitto)
    until_still_again(dashboard)
    assert [alarm["watcher"] for alarm in dashboard.events("alarm")] == ["ears"]


def test_an_unplug_is_no_alarm_and_a_clap_after_it_is_one(card, site, play_live):
    daemon, dashboard = play_live(LIVE)
    card.unplug()
    dashboard.until("input/mic/health", "fault")
    card.plug()
    dashboard.until("input/mic/health", "ok")
    assert dashboard.events("check") == []
    assert (daemon.stdout + daemon.stderr).count("The microphone has stopped") == 1

    card.play(write(site.folder / "clap.wav", clap(-10)))
    until_still_again(dashboard)
    assert len(dashboard.events("alarm")) == 1


def test_our_own_sound_is_played_and_does_not_trip_the_microphone(card, site, play_live):
    write(site.folder / "gong.wav", tone(1.5, -10))
    room = RecordingPort()

    def sound_the_gong(dashboard):
        levels = len(room.levels)
        dashboard.send("reset")
        wait_for(lambda: 2 in room.levels[levels:] and room.levels[-1] == 0, "the gong to sound and end")
        heard = len(room.meters)
        wait_for(lambda: len(room.meters) > heard + 15, "its echo to be over")

    with run_in_background(lambda: Microphone(room, device=card.microphone, soft=-40, loud=-20)):
        wait_for(lambda: room.meters)
        # A busy machine can hold up the speaker, and then the room really does hear something else.
        for _ in range(4):
            daemon, dashboard = play_live(
                LIVE + '[outputs.gong]\nsound = "gong.wav"\ndevice = "hall_speaker"\nwhen = ["reset"]'
            )
            sound_the_gong(dashboard)
            if not dashboard.events("check"):
                break
            daemon.stop()
    assert dashboard.events("check") == []

    card.play(write(site.folder / "clap.wav", clap(-10)))
    dashboard.event("alarm")


@pytest.mark.parametrize("player", ["Tocsin", "other software"])
def test_a_step_is_heard_under_a_soundtrack_and_shows_on_the_meter(card, site, play_live, player):
    music = write(site.folder / "music.wav", tune(120, -20))
    own = '[outputs.music]\nsound = "music.wav"\ndevice = "hall_speaker"\nwhen = ["armed", "alarm"]'
    venue = VENUE + 'device = "hall_mic"\n' + (own if player == "Tocsin" else 'soundtrack = "music.wav"')
    step = write(site.folder / "step.wav", mix(silence(8), clap(-24), 7))
    with contextlib.nullcontext() if player == "Tocsin" else card.playing(music):
        _, dashboard = play_live(venue)
        wait_for(lambda: card.play(step) or dashboard.events("alarm"), "a step to be heard", timeout=60)
        wait_for(lambda: max(map(int, dashboard.values("input/mic/meter"))) >= 50, "the meter")


def test_a_missing_microphone_stops_the_start_and_lists_the_others(card, site, mosquitto):
    site.write(LIVE.replace("hall_mic", "USB"))
    daemon = site.run(mosquitto.url, mock=False)
    assert daemon.process.wait(60) == 1
    assert 'inputs.mic: No free microphone has "USB"' in daemon.stderr
    assert '"hall_mic"' in daemon.stderr


def test_a_siren_plays_over_a_soundtrack_on_an_exclusive_card(site, mosquitto):
    write(site.folder / "music.wav", tone(0.5, -10, hz=500))
    write(site.folder / "siren.wav", tone(0.5, -24))
    venue = """
        name = "vault"
        zones.hall = {}
        inputs.step = { type = "virtual" }
        sensors.ears = { kind = "sound", zone = "hall", inputs = ["step"] }
        [outputs]
        music = { sound = "music.wav", volume = 0.5, when = ["disarmed", "arming", "armed", "alarm"] }
        siren = { sound = "siren.wav", device = "Hall_Sp", when = "alarm" }
        """
    room = RecordingPort()
    with (
        sound_cards("hall", exclusive=True, default="hall") as (card,),
        run_in_background(lambda: Microphone(room, device=card.microphone, soft=-40, loud=-20)),
    ):
        daemon, dashboard = site.play(venue, mosquitto, mock=False)
        wait_for(lambda: room.meters[-3:] == pytest.approx([-16] * 3, abs=0.5), "the music at half volume")
        dashboard.send("trigger", zone="hall")
        # The siren is at -24 dBFS, and the music is now at -30.
        wait_for(lambda: room.meters[-3:] == pytest.approx([-23] * 3, abs=0.5), "the siren over the music")
        daemon.process.kill()
        wait_for(lambda: room.levels[-1] == 0, "silence")
