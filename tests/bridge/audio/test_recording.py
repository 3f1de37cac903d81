import numpy as np
import pytest

from support.devices import sounds
from support.devices.loop import wait_for
from support.devices.ports import RecordingPort
from tocsin_bridge.audio.recording import Recording
from tocsin_bridge.port import DeviceError


@pytest.fixture
def play(started):
    def play(path, soft=None, loud=None):
        port = RecordingPort()
        started(Recording(port, path=path, soft=soft, loud=loud))
        return port

    return play


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "channels"),
    [
        ("phone.wav", 8_000, "PCM_U8", 1),
        ("cd.WAV", 44_100, "PCM_16", 2),
        ("studio.flac", 96_000, "PCM_24", 6),
        ("float.wav", 192_000, "FLOAT", 1),
        ("game.ogg", 22_050, "VORBIS", 2),
    ],
)
def test_any_usual_file_reads_the_same(play, tmp_path, name, rate, subtype, channels):
    sound = np.column_stack([sounds.tone(0.25, -20, rate=rate)] * channels)
    port = play(sounds.write(tmp_path / name, sound, rate, subtype), soft=-30, loud=-10)
    wait_for(lambda: port.levels == [0, 1, 0], step_s=0.1)
    assert max(port.meters) == pytest.approx(-20, abs=0.5)


def test_a_file_of_one_clap_is_heard_with_no_thresholds(play, tmp_path):
    port = play(sounds.write(tmp_path / "clap.wav", sounds.clap(-20)))
    wait_for(lambda: 2 in port.levels and port.levels[-1] == 0, step_s=0.1)


def test_a_clap_in_the_first_moments_stands_out_from_the_rest(play, tmp_path):
    port = play(sounds.write(tmp_path / "room.wav", sounds.mix(sounds.hiss(5, -40), sounds.clap(-26), 0.2)))
    wait_for(lambda: port.levels == [0, 1, 0], step_s=0.1)
    assert port.healths == ["ok"]


def test_a_bad_file_says_what_to_do(play, tmp_path):
    (tmp_path / "notes.wav").write_text("not sound")
    sounds.write(tmp_path / "empty.wav", sounds.silence(0))
    sounds.write(tmp_path / "slow.wav", sounds.silence(0.1), rate=100)
    for name, message in [
        ("gone.wav", "No such file"),
        (".", "Cannot read"),
        ("notes.wav", "not a sound file"),
        ("empty.wav", "holds no sound"),
        ("slow.wav", "at 100 Hz"),
    ]:
        with pytest.raises(DeviceError, match=message):
            play(tmp_path / name)
