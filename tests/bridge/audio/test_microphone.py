"""Sound through real PortAudio streams."""

import os
import signal

import numpy as np
import psutil
import pytest

from support.devices import sounds
from support.devices.loop import wait_for
from support.devices.ports import RecordingPort
from support.devices.sound_card import sound_cards
from tocsin_bridge.audio.microphone import Microphone
from tocsin_bridge.audio.sound import Sound
from tocsin_bridge.audio.speaker import Speakers
from tocsin_bridge.port import DeviceError


@pytest.fixture
def beep(tmp_path):
    return sounds.write(tmp_path / "beep.wav", sounds.tone(0.3, -30))


def test_one_live_channel_is_heard_at_its_true_level(card, listen, tmp_path):
    port = listen(card)
    card.play(
        sounds.write(tmp_path / "i2s.wav", np.column_stack([sounds.silence(0.5), sounds.tone(0.5, -30)]))
    )
    wait_for(lambda: port.levels[:3] == [0, 1, 0])
    assert max(port.meters) == pytest.approx(-30, abs=0.3)
    assert port.healths == ["ok", "warming", "ok"]


def test_with_no_thresholds_a_clap_is_heard(card, listen, tmp_path):
    port = listen(card, soft=None, loud=None)
    card.play(sounds.write(tmp_path / "clap.wav", sounds.clap(-20)))
    wait_for(lambda: 2 in port.levels and port.levels[-1] == 0)


def test_an_unplugged_microphone_is_one_fault_and_returns_while_the_others_play_on(listen, started, beep):
    with sound_cards("hall", "vault") as (hall, vault):
        lost, kept = listen(hall), listen(vault)
        started(Speakers().add(Sound(str(beep), vault.speaker, loop=True))).set(1)
        wait_for(lambda: kept.levels[-1] == 1, "the siren")

        hall.unplug()
        wait_for(lambda: lost.health == "fault")
        heard = len(kept.meters)
        wait_for(lambda: len(kept.meters) > heard + 15, "time for a failed attempt to reopen")
        hall.plug()
        wait_for(lambda: lost.health == "ok")

        assert lost.levels == [0]
        assert len(lost.reasons) == 1
        assert "microphone has stopped" in lost.reasons[0]
        assert (kept.reasons, kept.levels[-1]) == ([], 1)
        hall.play(beep)
        wait_for(lambda: 1 in lost.levels)


def test_a_microphone_that_stops_with_no_error_is_a_fault(card, listen):
    port = listen(card)
    card.signal(signal.SIGSTOP)
    wait_for(lambda: port.health == "fault", step_s=0.1)
    card.signal(signal.SIGCONT)
    wait_for(lambda: port.health == "ok")
    assert port.levels == [0]


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("USB", r'No free microphone has "USB".*"hall_mic"'),
        ("HALL", r'More than one microphone has "HALL".*"hall_mic", "hall_speaker"'),
    ],
)
def test_a_wrong_name_lists_the_microphones(card, started, device, message):
    with pytest.raises(DeviceError, match=message):
        started(Microphone(RecordingPort(), device=device, soft=None, loud=None))


def test_a_thread_reads_the_pipe_where_the_loop_cannot(card, listen, beep, monkeypatch):
    monkeypatch.setattr("tocsin_bridge.stream.LOOP_CAN_WAIT", False)
    port = listen(card)
    card.play(beep)
    wait_for(lambda: 1 in port.levels)
    card.unplug()
    wait_for(lambda: port.health == "fault")


def test_no_microphone_at_all(started):
    with sound_cards(), pytest.raises(DeviceError, match="No microphone was found"):
        started(Microphone(RecordingPort(), device=None, soft=None, loud=None))


def test_no_portaudio(started, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(DeviceError, match="apt install libportaudio2"):
        started(Microphone(RecordingPort(), device=None, soft=None, loud=None))


def test_closing_leaves_no_process_and_no_fault(card):
    before = psutil.Process().children()
    port = RecordingPort()
    microphone = Microphone(port, device=card.microphone, soft=-40, loud=None)
    microphone.start()
    microphone.close()
    microphone.close()
    assert set(psutil.Process().children()) <= set(before)
    assert port.reasons == []


@pytest.mark.parametrize("soft", [-40, None])
def test_a_muted_microphone_is_one_fault_until_it_hears_again(card, listen, beep, soft):
    port = listen(card, soft=soft)
    card.mute()
    wait_for(lambda: port.health == "fault")
    card.unmute()
    wait_for(lambda: port.health == "ok")
    assert port.levels == [0]
    assert ["pure silence" in reason for reason in port.reasons] == [True]
    card.play(beep)
    wait_for(lambda: any(port.levels))


def test_behind_a_noise_gate_the_sound_that_ends_the_silence_is_heard(card, listen, tmp_path):
    port = listen(card)
    card.mute()
    wait_for(lambda: port.health == "fault")
    card.play(sounds.write(tmp_path / "blip.wav", sounds.tone(0.1, -30)))
    wait_for(lambda: any(port.levels))
