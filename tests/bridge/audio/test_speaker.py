"""The speaker, as a microphone in the same room hears it."""

import subprocess
import sys

import numpy as np
import psutil
import pytest

from support.devices import sounds
from support.devices.loop import wait_for
from tocsin_bridge.audio.playback import resampled
from tocsin_bridge.audio.speaker import Speaker
from tocsin_bridge.port import DeviceError


@pytest.fixture
def beep(tmp_path):
    return sounds.write(tmp_path / "beep.wav", sounds.tone(0.3, -30, rate=22_050), 22_050)


def test_a_cue_plays_once_each_time(card, listen, started, beep):
    port = listen(card)
    speaker = started(Speaker(path=beep, device=card.speaker))
    assert port.levels == [0]
    for times in (1, 2):
        speaker.set(1)
        wait_for(lambda times=times: port.levels == [0] + [1, 0] * times)
    assert max(port.meters) == pytest.approx(-30, abs=0.5)


def test_a_loop_plays_until_stopped_and_outlasts_an_unplug(card, listen, started, beep):
    port, reports = listen(card), []
    speaker = started(Speaker(path=beep, device=card.speaker, loop=True, on_fault=reports.append))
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
        "from tocsin_bridge.audio.speaker import Speaker;"
        "siren = Speaker(path=sys.argv[1], device=sys.argv[2], loop=True); "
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
    speaker = started(Speaker(path=beep, device=card.speaker, on_fault=reports.append))
    (player,) = set(psutil.Process().children()) - before
    player.suspend()
    for _ in range(20_000):
        speaker.set(0)
    wait_for(lambda: len(reports) == 3)
    assert [bool(reason) for reason in reports] == [False, True, False]
    assert not player.is_running()


def test_a_missing_file_or_speaker_is_refused_at_start(card, started, beep):
    with pytest.raises(DeviceError, match=r"Cannot read .*gone\.wav"):
        started(Speaker(path=beep.with_name("gone.wav"), device=card.speaker))
    with pytest.raises(DeviceError, match=r'No free speaker has "HDMI".*"hall_speaker"'):
        started(Speaker(path=beep, device="HDMI"))


def test_resampling_keeps_pitch_across_chunks():
    source = sounds.tone(0.5, -10, hz=440, rate=22_050)[:, None]
    played = np.concatenate(list(resampled(np.array_split(source, 23), 22_050 / 48_000)))[:, 0]
    assert played == pytest.approx(sounds.tone(0.5, -10, hz=440)[: len(played)], abs=0.002)
    assert len(played) == pytest.approx(24_000, abs=3)
