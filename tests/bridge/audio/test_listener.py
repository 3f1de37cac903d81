"""Levels from sound, with thresholds and without."""

import numpy as np
import pytest

from support.devices.hearing import hear
from support.devices.sounds import RATE, clap, hiss, mix, silence, talk, times, tone, tune
from tocsin_bridge.audio.meter import RUMBLE_HZ, RumbleFilter

SLOW = 8_000
"""A rate at which minutes of sound are quick to make."""


def rain(seconds, dbfs=-40):
    """Hiss, with sharp drops now and then."""
    drop = hiss(0.004, dbfs + 14, SLOW)
    moments = np.random.default_rng(2).uniform(0, seconds, round(2 * seconds))
    return mix(hiss(seconds, dbfs, SLOW), drop, *moments, rate=SLOW)


def ticking(seconds, start=0):
    return mix(hiss(seconds, -60, SLOW), clap(-30, SLOW, 0.01), *np.arange(start + 0.3, seconds), rate=SLOW)


@pytest.mark.parametrize("rate", [8_000, 44_100, 384_000])
def test_the_rumble_filter_is_a_butterworth(rate):
    """Its response to an impulse has the spectrum that the filter's formula gives, across many calls."""
    impulse = np.zeros((1, rate // 100 * 50))
    impulse[0, 1] = 1
    run = RumbleFilter(rate, rate // 100)
    response = np.hstack([run(block) for block in np.hsplit(impulse, 50)])[0]
    angles = np.pi * np.fft.rfftfreq(len(response))[1:]
    expected = (1 + (np.tan(np.pi * RUMBLE_HZ / rate) / np.tan(angles)) ** 8) ** -0.5
    assert abs(np.fft.rfft(response))[1:] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("dbfs", "level"), [(-41, 0), (-39, 1), (-21, 1), (-19, 2)])
def test_thresholds_are_dbfs(dbfs, level):
    assert hear(tone(0.5, dbfs), soft=-40, loud=-20).level_at(0.5) == level


def test_either_threshold_may_be_given_alone():
    assert hear(tone(0.5, -26), soft=-40).levels == [1]
    assert hear(tone(0.5, -24), soft=-40).levels[-1] == 2
    assert hear(mix(hiss(5, -70), clap(-30), 4), loud=-20).levels == [1, 0]


def test_dc_and_rumble_make_no_level():
    lorry = tone(2, -20, hz=25) * np.minimum(times(2), 1)
    assert hear(0.3 + lorry, soft=-60).levels == []


@pytest.mark.parametrize("other", [0, 1, -1], ids=["dead", "same", "inverted"])
def test_a_second_channel_does_not_change_the_level(other):
    sound = tone(0.5, -30)
    assert max(hear(np.column_stack([other * sound, sound]), soft=-40).meters) == pytest.approx(-30, abs=0.1)


def test_a_sound_is_reported_at_once_and_held_through_its_gaps():
    heard = hear(mix(silence(3), tone(0.1, -30), 1, 1.3, 1.6), soft=-40, loud=-20)
    (rose, _), (fell, _) = heard.changes
    assert 1 < rose < 1.024
    assert 2 < fell < 2.3


@pytest.mark.parametrize("soft", [-32, None])
def test_a_clap_is_heard_over_rain_and_rain_alone_is_not(soft):
    assert hear(rain(60), rate=SLOW, soft=soft).trips == []
    clapped = mix(rain(20), clap(-22, SLOW), 12, rate=SLOW)
    assert hear(clapped, rate=SLOW, soft=soft).trips == [pytest.approx(12, abs=0.05)]


@pytest.mark.parametrize("gain", [0.02, 1, 5])
def test_soft_and_loud_follow_the_room(gain):
    sound = mix(mix(rain(30), clap(-25, SLOW), 25, rate=SLOW), clap(-5, SLOW), 28, rate=SLOW)
    heard = hear(gain * sound, rate=SLOW)
    assert [heard.level_at(second) for second in (24.9, 25.2, 27.9, 28.2)] == [0, 1, 0, 2]


@pytest.mark.parametrize("room_dbfs", [-36, -70])
def test_people_who_keep_talking_are_still_heard(room_dbfs):
    heard = hear(mix(rain(150, room_dbfs), talk(140, -26, SLOW), 10, rate=SLOW), rate=SLOW)
    assert np.mean([heard.level_at(second) > 0 for second in np.arange(120, 150, 0.1)]) > 0.95


def test_a_crowd_that_never_pauses_is_heard_for_ten_seconds_and_again_after_a_pause():
    crowd = hiss(20, -30, SLOW) * (1.1 + np.sin(2 * np.pi * 2 * times(20, SLOW)))
    heard = hear(mix(hiss(50, -70, SLOW), crowd, 10, 33, rate=SLOW), rate=SLOW)
    assert all(heard.level_at(second) for second in (*range(11, 20), *range(34, 43)))


def test_a_fan_that_starts_is_learned_and_one_that_stops_is_forgotten():
    sound = mix(hiss(170, -70, SLOW), hiss(120, -40, SLOW, seed=5), 10, rate=SLOW)
    heard = hear(mix(sound, clap(-50, SLOW), 30, 165, rate=SLOW), rate=SLOW)
    assert heard.trips == [pytest.approx(10, abs=0.05), pytest.approx(165, abs=0.05)]
    assert heard.level_at(22) == 0


def test_a_siren_leaves_no_deafness_behind():
    sound = mix(hiss(50, -60, SLOW), tone(30, -15, rate=SLOW), 10, rate=SLOW)
    heard = hear(mix(sound, tone(0.2, -45, rate=SLOW), 43, rate=SLOW), rate=SLOW)
    assert heard.trips[-1] == pytest.approx(43, abs=0.05)


def test_a_room_that_swells_slowly_makes_no_level():
    assert hear(hiss(120, -60, SLOW) * 10 ** (times(120, SLOW) / 240), rate=SLOW).trips == []


@pytest.mark.parametrize("seed", range(4))
def test_a_clap_is_heard_over_a_tune_and_the_tune_is_not(seed):
    room = hiss(90, -65, SLOW) + tune(90, -35, SLOW, seed)
    heard = hear(mix(room, clap(-15, SLOW), 80, rate=SLOW), rate=SLOW)
    assert heard.trips == [pytest.approx(80, abs=0.05)]


@pytest.mark.parametrize("seed", range(2))
def test_a_tune_that_starts_is_part_of_the_room_in_seconds(seed):
    sound = mix(hiss(50, -65, SLOW), tune(40, -35, SLOW, seed), 10.4, rate=SLOW)
    heard = hear(mix(sound, clap(-15, SLOW), 40, rate=SLOW), rate=SLOW)
    assert (heard.trips[0], heard.trips[-1]) == (pytest.approx(10.4, abs=0.05), pytest.approx(40, abs=0.05))
    assert heard.level_at(22) == 0


def test_talk_over_a_tune_is_not_taken_for_more_music():
    room = hiss(70, -65, SLOW) + tune(70, -35, SLOW)
    heard = hear(mix(room, talk(40, -22, SLOW), 30, rate=SLOW), rate=SLOW)
    assert np.mean([heard.level_at(second) > 0 for second in np.arange(55, 70, 0.1)]) > 0.9


def test_a_clock_is_part_of_the_room():
    assert hear(ticking(30), rate=SLOW).trips == []
    assert 10 < max(hear(ticking(80, start=10), rate=SLOW).trips) < 27


def test_a_hiss_after_digital_silence_is_not_a_sound():
    assert hear(np.concatenate([np.zeros(4 * RATE), hiss(1, -90)])).trips == []


def test_a_creak_in_a_loop_trips_only_the_first_time_and_a_person_who_repeats_it_every_time():
    creak = clap(-20, SLOW)
    loop = mix(rain(20), creak, 12, rate=SLOW)
    assert hear(np.tile(loop, 4), rate=SLOW).trips == [pytest.approx(12, abs=0.05)]
    assert len(hear(mix(rain(80), creak, 12, 32, 52, 72, rate=SLOW), rate=SLOW).trips) == 4


def test_the_meter_rests_in_an_empty_room_and_reaches_100_at_level_2():
    assert hear(hiss(20, -50, SLOW), rate=SLOW).port.loudnesses == []
    peaks = [
        max(hear(tone(0.5, dbfs), soft=-40, loud=-20).port.loudnesses) for dbfs in (-45, -39.9, -30, -19.9)
    ]
    assert peaks == pytest.approx([25, 50, 75, 100], abs=1)


def test_a_person_is_not_learned_with_a_beat_that_starts():
    sound = mix(ticking(60, start=10), clap(-12, SLOW), 20.7, 50.7, rate=SLOW)
    assert hear(sound, rate=SLOW).trips[-1] == pytest.approx(50.7, abs=0.05)
