"""The speaker, as a microphone in the same room hears it."""

import contextlib
import fcntl
import os
import subprocess
import sys

import psutil
import pytest

from support.devices import sounds
from support.devices.loop import wait_for
from support.devices.sound_card import sound_cards
from tocsin_bridge.audio.playback import lasting_name
from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.audio.speaker import Speakers
from tocsin_bridge.port import DeviceError


@pytest.fixture
def beep(tmp_path):
    return sounds.write(tmp_path / "beep.wav", sounds.tone(0.3, -30, rate=22_050), 22_050)


def test_a_cue_plays_once_each_time(card, listen, started, beep):
    port = listen(card)
    speaker = started(Speakers().add(Sound(str(beep), card.speaker)))
    assert port.levels == [0]
    for times in (1, 2):
        speaker.set(1)
        wait_for(lambda times=times: port.levels == [0] + [1, 0] * times)
    assert max(port.meters) == pytest.approx(-30, abs=0.5)


def test_a_loop_plays_until_stopped_and_outlasts_an_unplug(card, listen, started, beep):
    port, reports = listen(card), []
    speaker = started(Speakers().add(Sound(str(beep), card.speaker, loop=True), reports.append))
    speaker.set(1)
    wait_for(lambda: sum(level > -35 for level in port.meters) > 10, "several times the file's length")

    card.unplug()
    wait_for(lambda: reports[-1] and port.health == "fault")
    card.plug()
    wait_for(lambda: port.levels[-1] == 1, "the siren to go on")
    assert [bool(reason) for reason in reports] == [False, True, False]

    speaker.set(0)
    wait_for(lambda: port.levels[-1] == 0)


def test_a_siren_dies_with_the_program_that_started_it(card, listen, beep):
    port = listen(card)
    script = (
        "import asyncio, sys; asyncio.set_event_loop(asyncio.new_event_loop());"
        "from tocsin_bridge.audio.speaker import Sound, Speakers;"
        "siren = Speakers().add(Sound(sys.argv[1], sys.argv[2], loop=True)); "
        "siren.start(); siren.set(1); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, beep, card.speaker], stdin=subprocess.PIPE
    ) as program:
        wait_for(lambda: port.levels[-1] == 1)
        program.kill()
    wait_for(lambda: port.levels[-1] == 0)


def test_a_player_that_stops_reading_is_restarted_and_never_blocks(card, started, beep):
    before, reports = set(psutil.Process().children()), []
    speaker = started(Speakers().add(Sound(str(beep), card.speaker), reports.append))
    (player,) = set(psutil.Process().children()) - before
    player.suspend()
    for _ in range(20_000):
        speaker.set(0)
    wait_for(lambda: len(reports) == 3)
    assert [bool(reason) for reason in reports] == [False, True, False]
    assert not player.is_running()


def test_a_missing_file_or_speaker_is_refused_at_start(card, started, beep):
    with pytest.raises(DeviceError, match=r"Cannot read .*gone\.wav"):
        started(Speakers().add(Sound(str(beep.with_name("gone.wav")), card.speaker)))
    with pytest.raises(DeviceError, match=r'No free speaker has "HDMI".*"hall_speaker"'):
        started(Speakers().add(Sound(str(beep), "HDMI")))


@pytest.fixture
def hum(tmp_path):
    return sounds.write(tmp_path / "hum.wav", sounds.tone(0.5, -30, hz=500))


def hears(port, dbfs):
    wait_for(lambda: port.meters[-3:] == pytest.approx([dbfs] * 3, abs=1), f"{dbfs} dBFS")


def is_free(card):
    with card.lock.open() as lock, contextlib.suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@pytest.mark.parametrize("spelling", ["hall_speaker", "L_SPEAK", None])
def test_a_siren_plays_over_a_loop_on_an_exclusive_card(listen, started, hum, tmp_path, spelling):
    wail = sounds.write(tmp_path / "wail.wav", sounds.tone(0.5, -10))
    with sound_cards("hall", exclusive=True, default="hall") as (card,):
        port, speakers, reports = listen(card), Speakers(), []
        before = set(psutil.Process().children())
        music = speakers.add(Sound(str(hum), spelling, loop=True, volume=0.5), reports.append)
        siren = speakers.add(Sound(str(wail), card.speaker, loop=True, urgent=True), reports.append)
        started(music), started(siren)
        assert len(set(psutil.Process().children()) - before) == 1
        assert is_free(card)

        music.set(1)
        hears(port, -36)
        assert not is_free(card)
        siren.set(1)
        hears(port, -10)
        siren.set(0)
        hears(port, -36)
        music.set(0)
        wait_for(lambda: is_free(card), "the stream to close")
        assert reports == [None, None]


def test_two_named_devices_of_one_exclusive_card_are_refused(started, hum):
    with sound_cards("hall", exclusive=True, default="hall") as (card,):
        speakers = Speakers()
        first, second = (speakers.add(Sound(str(hum), name)) for name in (card.speaker, "default"))
        started(first)
        with pytest.raises(DeviceError, match='"default" and "hall_speaker" cannot play at the same time'):
            started(second)


def test_each_speaker_has_its_own_sounds_and_faults(listen, started, hum):
    with sound_cards("hall", "vault") as (hall, vault):
        port, speakers, reports = listen(vault), Speakers(), [[], [], []]
        outputs = [
            speakers.add(Sound(str(hum), card.speaker, loop=True), faults.append)
            for card, faults in zip((hall, vault, hall), reports, strict=True)
        ]
        for output in outputs:
            started(output)
        hall.unplug()
        outputs[0].set(1), outputs[1].set(1)
        wait_for(lambda: reports[0][-1] and reports[2][-1])
        hears(port, -30)
        assert reports[1] == [None]


def test_a_busy_speaker_is_a_fault_until_it_is_free(listen, started, hum):
    with sound_cards("hall", exclusive=True) as (card,):
        port, reports = listen(card), []
        siren = started(Speakers().add(Sound(str(hum), card.speaker, loop=True), reports.append))
        with card.lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            siren.set(1)
            wait_for(lambda: reports[-1])
        hears(port, -30)
        assert [bool(reason) for reason in reports] == [False, True, False]


def test_another_default_never_takes_the_place_of_an_unplugged_one(listen, started, hum):
    with sound_cards("hall", "vault", default="hall") as (hall, vault):
        port, reports = listen(vault), []
        before = set(psutil.Process().children())
        siren = started(Speakers().add(Sound(str(hum), loop=True), reports.append))
        hall.unplug()
        siren.set(1)
        players = set()
        wait_for(lambda: players.update(set(psutil.Process().children()) - before) or len(players) > 2)
        assert [bool(reason) for reason in reports] == [False, True]
        hall.plug()
        wait_for(lambda: reports[-1] is None, "the same speaker to return")
        assert port.levels == [0]


def test_a_card_keeps_its_name_under_a_new_number():
    names = ["USB: Audio (hw:1,0)", "USB: Audio (hw:2,0)", "USB: Audio (hw:1,1)", "HDMI: Audio (hw:1,0)"]
    first, *others = (lasting_name({"name": name}) for name in names)
    assert [other == first for other in others] == [True, False, False]


def test_a_damaged_file_is_a_fault_of_its_own_output_only(card, listen, started, hum, beep):
    port, speakers, siren_reports, cue_reports = listen(card), Speakers(), [], []
    siren = speakers.add(Sound(str(hum), card.speaker, loop=True), siren_reports.append)
    cue = speakers.add(Sound(str(beep), card.speaker), cue_reports.append)
    started(siren), started(cue)
    whole = beep.read_bytes()
    beep.write_text("not a sound")
    cue.set(1), siren.set(1)
    wait_for(lambda: "beep.wav is not a sound file" in str(cue_reports[-1]))
    hears(port, -30)
    beep.write_bytes(whole)
    cue.set(1)
    wait_for(lambda: cue_reports[-1] is None)
    assert siren_reports == [None]


def test_numpy_is_loaded_before_any_thread_waits_on_stdin(card, listen, started, beep, tmp_path, monkeypatch):
    """On Windows, a later import would hang. Here it ends the process."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, threading\n"
        "def check(event, arguments):\n"
        "    if event == 'import' and arguments[0].startswith('numpy') and threading.active_count() > 1:\n"
        "        os._exit(1)\n"
        "sys.addaudithook(check)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    port, reports = listen(card, soft=None, loud=None), []
    started(Speakers().add(Sound(str(beep), card.speaker), reports.append)).set(1)
    wait_for(lambda: any(port.levels))
    assert (port.reasons, reports) == ([], [None])
