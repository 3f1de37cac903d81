"""The mix, sample by sample."""

import numpy as np
import pytest

from support.devices import sounds
from tocsin_bridge.audio.mixer import DUCKED_GAIN, Mixer, resampled
from tocsin_bridge.audio.sound import Sound


@pytest.fixture
def sound(tmp_path):
    def sound(name, samples, **settings):
        return Sound(str(sounds.write(tmp_path / name, samples)), **settings)

    return sound


def mixed(playlist, commands, blocks, problems=None):
    """`commands` has those for each block, by its number."""
    problems = {} if problems is None else problems
    mixer = Mixer(dict(enumerate(playlist)), sounds.RATE, 2, problems.__setitem__)
    return np.concatenate([mixer.next_block(commands.get(block, {})) for block in range(blocks)])[:, 0]


def test_a_siren_turns_the_others_down_until_it_stops(sound):
    music = sound("music.wav", np.full(4800, 0.5), loop=True, volume=0.5)
    siren = sound("siren.wav", np.full(4800, 0.5), loop=True, urgent=True)
    mix = mixed([music, siren], {0: {0: True}, 10: {1: True}, 20: {1: False}}, 80)
    assert mix[[9 * 960, 11 * 960, -1]] == pytest.approx([0.25, 0.5 + 0.25 * DUCKED_GAIN, 0.25], abs=0.001)


@pytest.mark.parametrize("loop", [False, True])
def test_no_start_stop_restart_or_seam_clicks(sound, loop):
    ramp = sound("ramp.wav", np.linspace(0.9, -0.9, 5000), loop=loop)
    mix = mixed([ramp], {0: {0: True}, 2: {0: True}, 20: {0: True}, 21: {0: False}}, 25)
    assert np.abs(mix).max() > 0.8
    assert np.abs(np.diff(mix, prepend=0, append=0)).max() < 0.01


def test_a_loop_that_was_cut_to_fit_is_left_as_it_is(sound):
    mix = mixed([sound("hum.wav", sounds.tone(0.1, -10, hz=200), loop=True)], {0: {0: True}}, 25)
    assert mix[480:] == pytest.approx(sounds.tone(0.5, -10, hz=200)[240:-240], abs=0.001)


def test_loud_sounds_together_are_turned_down_and_not_clipped(sound):
    loud = sound("loud.wav", sounds.tone(0.2, -4, hz=100), loop=True)
    mix = mixed([loud] * 3, {0: {0: True}, 5: {1: True, 2: True}}, 30)
    assert np.abs(mix).max() == pytest.approx(1, abs=1e-6)
    assert np.abs(np.diff(mix)).max() < 0.03
    assert np.sqrt(np.mean(mix[-4800:] ** 2)) == pytest.approx(0.5**0.5, abs=0.01)  # still a sine wave


def test_a_file_that_breaks_off_is_dropped_and_the_siren_goes_on(sound, tmp_path):
    music = sound("music.flac", sounds.hiss(1, -30), loop=True)
    whole = (tmp_path / "music.flac").read_bytes()
    (tmp_path / "music.flac").write_bytes(whole[: len(whole) // 2])
    siren, problems = sound("siren.wav", np.full(1, 0.5), loop=True), {}
    mix = mixed([music, siren], {0: {0: True, 1: True}}, 60, problems)
    assert "music.flac is damaged" in problems[0]
    assert problems[1] is None
    assert mix[-960:] == pytest.approx(0.5)


def test_huge_values_in_one_file_do_not_silence_the_siren(sound, tmp_path):
    broken = Sound(
        str(sounds.write(tmp_path / "broken.wav", np.full(4800, 3e38), subtype="FLOAT")), loop=True
    )
    siren = sound("siren.wav", sounds.tone(0.1, -10), loop=True, urgent=True)
    mix = mixed([broken, siren], {0: {0: True, 1: True}}, 20)
    assert mix[-4800:].std() == pytest.approx(10 ** (-10 / 20), abs=0.01)


def test_resampling_keeps_pitch_across_chunks():
    source = sounds.tone(0.5, -10, hz=440, rate=22_050)[:, None]
    played = np.concatenate(list(resampled(np.array_split(source, 23), 22_050 / 48_000)))[:, 0]
    assert played == pytest.approx(sounds.tone(0.5, -10, hz=440)[: len(played)], abs=0.002)
    assert len(played) == pytest.approx(24_000, abs=3)
