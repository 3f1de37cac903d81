import json

import numpy as np
import pytest
from click.testing import CliRunner

from support.devices.sounds import clap, hiss, mix, silence, tune, write
from tocsin.cli import main
from tocsin.venue import load_venue

RATE = 16_000
VENUE = """\
name = "vault"
[zones.hall]
[sensors.ears]
kind = "sound"
zone = "hall"
inputs = ["mic"]
[inputs.mic]
type = "microphone"
"""
MUSIC = tune(40, -30, RATE)


def tocsin(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def venue(tmp_path):
    write(tmp_path / "music.ogg", MUSIC, RATE)
    (tmp_path / "venue.toml").write_text(VENUE + 'soundtrack = "music.ogg"\n')
    return tmp_path / "venue.toml"


def room(folder, name, dbfs=None, *seconds):
    sound = np.roll(MUSIC, -5 * RATE)[: 30 * RATE] / 2 + hiss(30, -70, RATE)
    return write(folder / name, mix(sound, clap(dbfs or 0, RATE), *seconds, rate=RATE), RATE)


def test_each_change_of_level_is_a_line_of_json(venue):
    result = tocsin("listen", venue, "MIC", room(venue.parent, "room.wav", -34, 20), "--json")
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"at_s": pytest.approx(20.02, abs=0.021), "level": 1},
        {"at_s": pytest.approx(20.6, abs=0.2), "level": 0},
    ]


def test_it_says_what_tripped_and_why_and_draws_it(venue):
    plot = venue.parent / "room.PNG"
    result = tocsin("listen", venue, "mic", room(venue.parent, "room.wav", -34, 20), "--plot", plot)
    found, trip, summary = result.stdout.splitlines()
    assert "found music.ogg at 0:" in found
    assert trip.split()[:2] == ["0:20.0", "soft"]
    assert "more than the soundtrack explains" in trip
    assert summary.startswith("1 trip in 0:30.0.")
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("seconds", [0.001, 10])
def test_a_recording_without_the_soundtrack_is_named(venue, seconds):
    recording = write(venue.parent / "room.wav", hiss(seconds, -50))
    result = tocsin("listen", venue, "mic", recording, "--plot", venue.parent / "room.png")
    assert (result.exit_code, "never found its place" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("name", "recording", "message"),
    [("door", "music.ogg", "door is not a microphone"), ("mic", "venue.toml", "is not a sound file")],
)
def test_bad_usage_says_what_to_do(venue, name, recording, message):
    result = tocsin("listen", venue, name, venue.parent / recording)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.ogg", "there is no file"),
        ("notes.mp3", "cannot be read as sound"),
        ("empty.wav", "holds no sound"),
    ],
)
def test_a_bad_soundtrack_is_a_venue_error(venue, name, message):
    (venue.parent / "notes.mp3").write_text("not sound")
    write(venue.parent / "empty.wav", silence(0))
    venue.write_text(VENUE + f'soundtrack = ["music.ogg", "{name}"]')
    result = tocsin("check", venue)
    assert result.exit_code == 2
    assert "inputs.mic.soundtrack" in result.stderr
    assert message in result.stderr


def test_calibration_works_with_the_soundtrack_on(venue):
    steps = np.arange(10, 29, 0.9)
    takes = [
        room(venue.parent, *take) for take in (["0.wav"], ["1.wav", -38, *steps], ["2.wav", -22, *steps])
    ]
    assert tocsin("calibrate", venue, "--yes", "--recordings", *takes).exit_code == 0
    assert load_venue(venue).inputs["mic"].soft < -40, "which is under the music"
    outputs = [tocsin("listen", venue, "mic", take, "--json").stdout.splitlines() for take in takes]
    assert [max((json.loads(line)["level"] for line in lines), default=0) for lines in outputs] == [0, 1, 2]

    venue.write_text(VENUE)
    assert "`soundtrack`" in tocsin("calibrate", venue, "--yes", "--recordings", *takes).stderr
