import subprocess
import sys

import pytest
from click.testing import CliRunner

from support.devices.hearing import hear
from support.devices.sound_card import sound_cards
from support.devices.sounds import clap, hiss, mix, silence, tone, write
from tocsin.cli import main
from tocsin.venue import load_venue

VENUE = """\
name = "vault"
[zones.hall]
[inputs.mic]
type = "microphone"  # over the door
device = "hall_mic"
[sensors.ears]
kind = "sound"
zone = "hall"
inputs = ["mic"]
"""


@pytest.fixture
def venue(tmp_path):
    path = tmp_path / "venue.toml"
    path.write_text(VENUE)
    return path


def steps(dbfs):
    return mix(hiss(4, -60), clap(dbfs), 0.5, 1.2, 1.9, 2.6, 3.3)


def recordings(folder, *sounds):
    return ["--recordings", *(write(folder / f"{n}.wav", sound) for n, sound in enumerate(sounds))]


def calibrate(*arguments, answer=None):
    return CliRunner().invoke(main, ["calibrate", *map(str, arguments)], input=answer)


def test_the_written_thresholds_tell_the_takes_apart(venue):
    takes = hiss(4, -60), steps(-42), steps(-25)
    result = calibrate(venue, *recordings(venue.parent, *takes), answer="\n")
    assert result.exit_code == 0, result.output
    mic = load_venue(venue).inputs["mic"]
    assert [max([0, *hear(take, soft=mic.soft, loud=mic.loud).levels]) for take in takes] == [0, 1, 2]
    assert f"soft = {mic.soft:g}" in result.stdout
    assert "# over the door" in venue.read_text()


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_nothing_is_written_without_a_yes(venue, answer):
    result = calibrate(venue, *recordings(venue.parent, hiss(4, -60), steps(-42), steps(-25)), answer=answer)
    assert "loud = " in result.stdout
    assert venue.read_text() == VENUE


@pytest.mark.parametrize(
    ("sneaking", "walking", "message"),
    [(-62, -25, "Sneaking cannot be told from the empty room"), (-40, -39, "Walking cannot be told from")],
)
def test_takes_that_are_too_alike_are_named(venue, sneaking, walking, message):
    result = calibrate(venue, "-y", *recordings(venue.parent, hiss(4, -60), steps(sneaking), steps(walking)))
    assert (result.exit_code, result.stderr.count("cannot be told")) == (1, 1)
    assert message in result.stderr
    assert venue.read_text() == VENUE


def test_a_muted_microphone_is_named(venue):
    result = calibrate(venue, "-y", *recordings(venue.parent, *[silence(1)] * 3))
    assert result.exit_code == 1
    assert "Unmute" in result.stderr


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (VENUE, ["door"], "door is not a microphone. Name one: mic."),
        (VENUE, ["--for", "10ms"], "from 1s to 10min"),
        (VENUE, ["--recordings", "a.wav", "b.wav", "c.wav"], "Cannot read a.wav"),
        (VENUE + '[inputs.far]\ntype = "microphone"', [], "Say which microphone: mic, far."),
        (VENUE.replace('"microphone"', '"virtual"').replace("device", "#"), [], "has no input with type"),
        (VENUE.replace('device = "hall_mic"', 'wav = "venue.toml"'), [], "Use --recordings"),
    ],
)
def test_bad_usage_says_what_to_do(venue, text, arguments, message):
    venue.write_text(text)
    result = calibrate(venue, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def live(venue):
    command = [sys.executable, "-m", "tocsin", "calibrate", venue, "--for", "3s", "--yes"]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_three_live_takes(venue):
    with sound_cards("hall") as (card,), live(venue) as process:
        for line in process.stderr:
            if dbfs := {"2/3": -40, "3/3": -20}.get(line[:3]):
                card.play(write(venue.parent / "take.wav", tone(1.3, dbfs)))
    assert process.returncode == 0
    mic = load_venue(venue).inputs["mic"]
    assert (mic.soft, mic.loud) == (pytest.approx(-50, abs=1), pytest.approx(-30, abs=1))


def test_a_microphone_that_stops_ends_the_calibration(venue):
    with sound_cards("hall") as (card,), live(venue) as process:
        assert "Empty room" in process.stderr.readline()
        card.unplug()
        assert "The microphone has stopped" in process.stderr.read()
    assert (process.returncode, venue.read_text()) == (1, VENUE)
