"""The command line, run as a user would."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import chdir, suppress

import pytest
from click.testing import CliRunner

from support.games import hall
from support.waiting import free_port, wait_for
from tocsin.cli import main
from tocsin.cli.commands import SUMMARIES
from tocsin.cli.common import examples

ADA = hall(sensor='distance = "4m"', more="[characters.ada]\nagility = 4\nstealth = 3")


def tocsin(*arguments, cwd="."):
    with chdir(cwd):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_help_imports_no_command():
    command = [sys.executable, "-X", "importtime", "-m", "tocsin", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert set(re.findall(r"tocsin\.[\w.]+", imported)) == {"tocsin.cli", "tocsin.cli.commands"}


def test_help_lists_every_command():
    listed = tocsin("--help").stdout.partition("Playing:")[2]
    assert re.findall(r"^  (\w+)", listed, re.MULTILINE) == list(SUMMARIES)
    assert "..." not in listed
    assert re.search(r"trip +input level distance for", tocsin("send", "--help").stdout)


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("chek venue.toml", "did you mean 'check'"),
        ("check venu.toml", "'venu.toml' does not exist"),
        ("simulate scenario.toml venue.toml", "scenario.toml is a scenario"),
        ("send venue.toml disram hall", "did you mean 'disarm'"),
        ("send venue.toml arm hall zone=hall", "'hall' is one value too many: arm takes zone"),
    ],
)
def test_a_typing_mistake_is_named(tmp_path, words, answer):
    shutil.copytree(examples() / "starter", tmp_path, dirs_exist_ok=True)
    result = tocsin(*words.split(), cwd=tmp_path)
    assert result.exit_code == 2
    assert answer in result.stderr


def test_init_copies_a_venue_that_checks_and_never_overwrites(tmp_path):
    assert tocsin("init", cwd=tmp_path).exit_code == 0
    checked = tocsin("check", "venue.toml", cwd=tmp_path)
    assert checked.exit_code == 0
    assert all(words in checked.stdout for words in ("no errors", "GPIO17", "tocsin/starter/zone/hall/state"))

    (tmp_path / "venue.toml").write_text("mine")
    (tmp_path / "scenario.toml").unlink()
    assert tocsin("init", "museum", cwd=tmp_path).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert "did you mean 'museum'" in tocsin("init", "musem", cwd=tmp_path).stderr


@pytest.mark.parametrize("command", ["check", "run", "odds"])
def test_a_bad_venue_exits_2_with_its_errors(site, command):
    site.write(hall("strike = 2", 'distance = "4"'))
    result = tocsin(command, site.venue)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "game.strike: unknown key; did you mean 'strikes'" in result.stderr
    assert "sensors.eye.distance" in result.stderr


def test_check_warns_of_a_foregone_conclusion(site):
    site.write(hall(kind="heat", more='[characters.ada]\n[inputs.spare]\ntype = "virtual"'))
    result = tocsin("check", site.venue)
    assert result.exit_code == 0
    assert "sensors.eye: nobody in the party can beat it" in result.stdout
    assert "inputs.spare: no watcher reads it" in result.stdout


def test_odds_are_exact(site):
    site.write(ADA)
    assert json.loads(tocsin("odds", site.venue, "--json").stdout) == [
        {"watcher": "eye", "character": "ada", "level": 1, "odds": "43/100", "probability": 0.43},
        {"watcher": "eye", "character": "ada", "level": 2, "odds": "1", "probability": 1},
    ]
    assert "43% 43/100" in tocsin("odds", site.venue).stdout


def test_simulate_repeats_for_a_seed_and_fails_an_unmet_expectation(site):
    site.write(ADA)
    scenario = site.folder / "scenario.toml"
    scenario.write_text('[[step]]\nat = "0s"\ninput = "pir"\nfor = "5min"')
    first, again, other = (
        tocsin("simulate", site.venue, scenario, "--json", "--seed", seed).stdout for seed in (1, 1, 2)
    )
    assert first == again != other
    assert {"id", "type", "time", "game_ms", "dice", "terms", "reason"} <= json.loads(
        first.splitlines()[0]
    ).keys()

    scenario.write_text('[[step]]\nat = "2s"\nexpect = { zone = "hall", state = "alarm" }')
    result = tocsin("simulate", site.venue, scenario)
    assert result.exit_code == 1
    assert "expected hall to be alarm, and it is armed" in result.stderr


def test_send_prints_the_answer(site, mosquitto):
    daemon, dashboard = site.play(hall(), mosquitto)

    def send(*words):
        result = tocsin("send", site.venue, *words, "--broker", mosquitto.url)
        return result.exit_code, result.stdout + result.stderr

    assert send("trip", "input=pir", "level=2", "for=1s") == (0, "accepted\n")
    assert dashboard.event("check")["level"] == 2
    assert send("arm") == (1, "rejected: the alarm is up in hall: disarm or undo it first\n")
    assert send("Trip", "pir", "3m", "Level=0") == (0, "accepted\n")
    wait_for(lambda: "trip input=pir level=0 distance=3m" in daemon.stdout, "the values to take their keys")
    daemon.stop()
    status, said = send("reset")
    assert status == 1
    assert "nothing was sent" in said


def test_a_feed_plays_through_the_mock_pins(site, mosquitto):
    feed = site.folder / "feed.toml"
    feed.write_text(
        '[[step]]\nat = "10ms"\ninput = "pir"\nfor = "50ms"\n[[step]]\nat = "20ms"\nexpect = { alarms = 2 }'
    )
    daemon, dashboard = site.play(hall(), mosquitto, "--feed", feed)
    dashboard.event("alarm")
    wait_for(lambda: "it has raised 1" in daemon.stderr, "the unmet expectation")
    assert daemon.stop() == 1


def test_without_gpio_a_venue_with_pins_says_what_to_do_and_one_without_runs(site, mosquitto):
    site.write(hall())
    daemon = site.run(mosquitto.url, mock=False)
    assert daemon.process.wait(30) == 1
    assert "--mock" in daemon.stderr
    assert "Traceback" not in daemon.stderr
    _, dashboard = site.play(
        hall().replace('type = "pir"\npin = 17', 'type = "virtual"'), mosquitto, mock=False
    )
    assert dashboard.send("ready")["type"] == "accepted"


def test_the_demo_reaches_an_alarm_even_if_its_ports_are_taken(site):
    with socket.socket() as squatter:
        squatter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # closed connections may linger
        with suppress(OSError):  # taken already, which does as well
            squatter.bind(("127.0.0.1", 1883))
            squatter.listen()
        demo = site.start("demo")
        wait_for(lambda: "about to play" in demo.stderr, "the demo to start", timeout=60)
        demo.skip(15)
        wait_for(lambda: "ALARM" in demo.stdout, "the heist's alarm")
    assert ":1883" not in demo.stderr
    assert demo.stop(signal.SIGTERM) == 0


def test_a_reader_that_goes_away_does_not_stop_the_game(site):
    site.write(hall())
    port = free_port()
    command = [
        "run",
        site.venue,
        "--mock",
        "--no-console",
        "--state",
        site.state,
        "--broker",
        f"embedded:{port}",
    ]
    with subprocess.Popen([sys.executable, "-m", "tocsin", *command], stdout=subprocess.PIPE) as daemon:
        try:
            daemon.stdout.close()
            dashboard = site.dashboard(port)
            dashboard.until("status", "online")
            assert all(dashboard.send("pause")["type"] == "accepted" for _ in range(20))
        finally:
            daemon.terminate()
