"""Hearing through a soundtrack that other software plays, and through Tocsin's own sounds."""

import numpy as np
import pytest

from support.devices.acoustics import drifted, in_room, through_speaker
from support.devices.hearing import hear
from support.devices.sounds import at, clap, hiss, mix, silence, talk, times, tone, tune, write
from tocsin_bridge.audio.listening import tracks
from tocsin_bridge.audio.mixer import Mixer
from tocsin_bridge.audio.reports import LOST
from tocsin_bridge.audio.sound import Sound

RATE = 16_000
MUSIC_DBFS = -30


def music(seconds, seed):
    """A tune with drums, some of which are far louder than a step."""
    rng = np.random.default_rng(seed)
    sound = tune(seconds, MUSIC_DBFS, RATE, seed)
    for second in np.arange(0, seconds - 0.5, 0.25)[rng.random(4 * seconds - 2) < 0.4]:
        sound = mix(sound, clap(MUSIC_DBFS + rng.uniform(-12, 9), RATE, 0.03), second, rate=RATE)
    return sound


def heard_in_room(played, seed=0, drift=0):
    rng = np.random.default_rng(seed)
    sound = through_speaker(in_room(played, RATE, rng)[: len(played)], RATE, rng) / 1.5
    sound = drifted(sound, drift) if drift else sound
    return sound + hiss(len(sound) / RATE, -70, RATE)


def with_steps(room, *seconds):
    """Each is about as loud as the music, and softer than many of its drums."""
    return mix(room, clap(MUSIC_DBFS + 4, RATE), *seconds, rate=RATE)


def at_about(*seconds):
    return [pytest.approx(second + 0.04, abs=0.045) for second in seconds]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("soundtrack")
    pieces = {"ambience": music(40, 1), "finale": 2 * music(30, 2), "unlisted": music(40, 3)}
    return {name: (write(folder / f"{name}.flac", sound, RATE), sound) for name, sound in pieces.items()}


@pytest.fixture
def listen(files):
    listed = [files["finale"][0], files["ambience"][0]]
    return lambda sound, **options: hear(sound, rate=RATE, soundtrack=listed, **options)


@pytest.mark.parametrize(("start_s", "drift"), [(0, 0), (13.37, 400), (31.01, -400)])
def test_it_finds_its_place_follows_the_loop_and_hears_what_is_left(files, listen, start_s, drift):
    room = heard_in_room(np.tile(files["ambience"][1], 5)[round(start_s * RATE) :][: 150 * RATE], drift=drift)
    steps = (21.1, 63.3, 100.7, 144.2)
    heard = listen(with_steps(room, *steps))
    assert heard.known[0] < 10
    assert heard.trips == at_about(*steps)
    assert len(hear(with_steps(room, *steps), rate=RATE).trips) < len(steps), (
        "the soundtrack makes a difference"
    )


@pytest.mark.parametrize("gap_s", [0, 3])
def test_a_louder_track_after_the_first_is_no_trip(files, listen, gap_s):
    played = np.concatenate([files["ambience"][1][10 * RATE :], silence(gap_s, RATE), files["finale"][1]])
    loud_step = clap(MUSIC_DBFS + 10, RATE)
    assert listen(mix(heard_in_room(played), loud_step, 50.4, rate=RATE)).trips == at_about(50.4)


@pytest.mark.parametrize(("turn_db", "over_s"), [(6, 0.001), (-10, 0.001), (9, 2)])
def test_the_volume_knob_is_no_trip(files, listen, turn_db, over_s):
    knob = 10 ** (turn_db / 20 * np.clip((times(40, RATE) - 20) / over_s, 0, 1))
    step = clap(MUSIC_DBFS + 4 + turn_db, RATE)
    assert listen(mix(heard_in_room(files["ambience"][1] * knob), step, 30, rate=RATE)).trips == at_about(30)


def test_when_it_has_lost_its_place_it_says_so_and_hears_only_what_stands_out(files, listen):
    ambience, unlisted = files["ambience"][1], files["unlisted"][1]
    room = heard_in_room(np.concatenate([ambience, unlisted, ambience]))
    heard = listen(mix(room, clap(MUSIC_DBFS + 25, RATE), 75, rate=RATE))
    assert heard.trips == at_about(75)
    assert heard.port.notes == [LOST, None, LOST, None]
    assert not [second for second in heard.known if 42 < second < 80]


def test_people_who_talk_over_it_are_heard_most_of_the_time(files, listen):
    room = heard_in_room(np.tile(files["ambience"][1], 2)[5 * RATE :])
    heard = listen(mix(room, talk(15, MUSIC_DBFS + 3, RATE), 15, rate=RATE))
    assert np.mean([heard.level_at(second) > 0 for second in np.arange(15, 30, 0.1)]) > 0.6
    assert max(heard.trips) < 30


def test_thresholds_and_the_meter_measure_what_is_left(files, listen):
    room = heard_in_room(files["ambience"][1])
    quiet = listen(room, soft=-45, loud=-22)
    assert (quiet.trips, max(quiet.meters[100:]) < -45) == ([], True)
    heard = listen(mix(with_steps(room, 20), clap(-12, RATE), 30, rate=RATE), soft=-45, loud=-22)
    assert [heard.level_at(second) for second in (19.9, 20.2, 29.9, 30.2)] == [0, 1, 0, 2]
    assert (max(heard.port.loudnesses), heard.port.loudnesses[-1]) == (100, 0)


def test_the_result_does_not_depend_on_how_the_sound_is_cut(files, listen):
    sound = with_steps(heard_in_room(files["ambience"][1]), 21.1, 33.3)
    assert listen(sound, piece=160).changes == listen(sound, piece=7777).changes != []


@pytest.mark.parametrize("soft", [None, -50])
@pytest.mark.parametrize("delay_s", [0.05, 0.4])
def test_our_own_soundtrack_is_heard_through_and_stops_without_a_trip(files, soft, delay_s):
    path, sound = files["ambience"]
    played = mix(silence(75, RATE), np.tile(sound, 2)[: 55 * RATE] / 2, 5 + delay_s, rate=RATE)
    steps = (22.7, 50.1, 68)
    heard = hear(
        with_steps(heard_in_room(played), *steps),
        rate=RATE,
        soft=soft,
        own=[Sound(path, loop=True, volume=0.5)],
        switches=[(5, 0, True), (60, 0, False)],
    )
    assert heard.trips == at_about(*steps)


@pytest.mark.parametrize("soft", [None, -50])
@pytest.mark.parametrize("seconds", [0.1, 2])
def test_a_cue_never_trips_and_once_it_is_known_hides_only_what_it_drowns(tmp_path, soft, seconds):
    cue = tone(seconds, -25, 880, RATE) * np.exp(-times(seconds, RATE))
    path, starts = write(tmp_path / "cue.wav", cue, RATE), [5, 10, 15, 20, 25]
    mixer = Mixer({0: Sound(path)}, RATE, 1, lambda *_: None)
    output = np.concatenate([mixer.next_block({} if block else {0: True}) for block in range(110)])[:, 0]
    played = mix(silence(30, RATE), output, *(start + 0.12 for start in starts), rate=RATE)
    heard = hear(
        with_steps(heard_in_room(played), 25.5),
        rate=RATE,
        soft=soft,
        own=[Sound(path)],
        switches=[(start, 0, True) for start in starts],
    )
    assert heard.trips == at_about(25.5)


def test_our_own_soundtrack_is_found_again_after_its_speaker_was_held_up(files):
    path, sound = files["ambience"]
    played = np.concatenate([sound[: 10 * RATE], silence(1.5, RATE), sound[10 * RATE :]])
    room = with_steps(heard_in_room(played), 29.2)
    heard = hear(room, rate=RATE, own=[Sound(path, loop=True)], switches=[(0, 0, True)])
    assert [trip for trip in heard.trips if trip > 17] == at_about(29.2)


def test_our_own_soundtrack_in_another_room_deafens_nothing(files):
    room = mix(hiss(30, -70, RATE), clap(-50, RATE), 20, rate=RATE)
    heard = hear(room, rate=RATE, own=[Sound(files["ambience"][0], loop=True)], switches=[(0, 0, True)])
    assert heard.trips == at_about(20)


def test_a_file_is_analysed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = write(tmp_path / "music.wav", tone(1, -20))
    first = tracks.load_track(path).powers(0, 50)
    with monkeypatch.context() as patch:
        patch.setattr(tracks, "_analyse", None)
        assert (tracks.load_track(path).powers(0, 50) == first).all()
    write(path, tone(2, -20))
    assert tracks.load_track(path).length == 100
    (cached,) = (tmp_path / "cache").rglob("*.npy")
    cached.write_bytes(b"damaged")
    assert tracks.load_track(path).length == 100


def test_an_mp3_is_read_without_clicks(tmp_path):
    track = tracks.load_track(write(tmp_path / "tone.mp3", at(tone(6, -20, 440, 44_100), -20), 44_100))
    assert track.powers(25, 250)[:, -6:].max() < 1e-9
