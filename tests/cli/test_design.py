"""`simulate --runs`, `tune`, `replay` and `report`, as a designer types them."""

import json

import pytest
from click.testing import CliRunner

from support.games import hall, venue_of
from support.journals import events_in
from support.recordings import record
from support.waiting import wait_for
from tocsin.cli import main
from tocsin.engine.messages import Reading
from tocsin.service.journal import files as journal
from tocsin.service.journal.archive import games_in, latest_game
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.runtime.loop import Loop
from tocsin.service.runtime.referee import Referee
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.replay import WhatIf, replay
from tocsin.venue import load_venue
from tocsin.venue.broker import Broker

HALL = hall(more="[characters.ada]  # our thief\nagility = 4\nstealth = 4\n")
STEP = {"at": "1s", "input": "pir", "for": "1s"}


def tocsin(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "v.toml").write_text(HALL)
    (tmp_path / "s.toml").write_text('[[step]]\nat = "1s"\ninput = "pir"\nfor = "1s"\n')
    return tmp_path


def test_runs_give_a_rate_and_a_seed_that_shows_an_alarm():
    result = tocsin("simulate v.toml s.toml --runs 400 --seed 1 --json")
    found = json.loads(result.stdout)
    assert (found["runs"], result.stderr) == (400, "")
    assert found["low"] < found["alarm_rate"] < found["high"]
    assert "ALARM" in tocsin(f"simulate v.toml s.toml --seed {found['by_watcher'][0]['seed']}").stdout
    assert "0.0% of 50 runs" in tocsin("simulate v.toml s.toml --runs 50 --difficulty KIDS").stdout


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("simulate v.toml s.toml --runs 1000001", "limit of 1,000,000"),
        ("simulate v.toml s.toml --runs 0", "from 1"),
        ("simulate v.toml s.toml --difficulty kid", "did you mean 'kids'"),
        ("tune v.toml s.toml --target 101", "0% to 100%"),
        ("tune v.toml s.toml --target nan", "0% to 100%"),
        ("tune v.toml s.toml --target 1", "1% or 100%"),
        ("tune v.toml s.toml --target 60 --write a/b", "--write"),
        ("replay v.toml --state .", "holds no journals"),
        ("replay gone.jsonl", "does not exist"),
        ("report v.toml -o v.toml", ".html or .csv"),
    ],
)
def test_bad_usage_is_refused(line, said):
    result = tocsin(line)
    assert result.exit_code == 2
    assert said in result.stderr


@pytest.mark.parametrize(
    "presets",
    [
        "",
        "[difficulty]  # none yet\n",
        "[Difficulty.easy]  # for Sundays\nstrikes = 3\n\n# The end\n[http]\n",
        "[difficulty.a]\n[http]\n[difficulty.b]\n",
    ],
)
def test_a_tuned_preset_is_added_and_the_rest_of_the_file_kept(folder, presets):
    before = ("\ufeff" + hall('dice = "fixed"  # no luck') + presets).replace("\n", "\r\n").encode()
    (folder / "v.toml").write_bytes(before)
    assert tocsin("tune v.toml s.toml --target 100% --write fair").exit_code == 0
    after = (folder / "v.toml").read_bytes()
    assert b"\n" not in after.replace(b"\r\n", b"")
    kept = iter(after.splitlines())
    assert all(line in kept for line in before.splitlines())
    rate = json.loads(tocsin("simulate v.toml s.toml --runs 1 --json --difficulty fair").stdout)
    assert rate["alarm_rate"] == 0


def test_a_preset_is_replaced_only_on_request(folder):
    (folder / "v.toml").write_text("difficulty = { fair = { strikes = 9 } }" + HALL)
    assert "--replace" in tocsin("tune v.toml s.toml --target 55 --write Fair").stderr
    assert tocsin("tune v.toml s.toml --target 0.52 --seed 1 --write Fair --replace").exit_code == 0
    assert [(name, each.strikes) for name, each in load_venue("v.toml").difficulty.items()] == [
        ("fair", None)
    ]


def test_nothing_is_written_for_a_target_out_of_reach(folder):
    result = tocsin("tune v.toml s.toml --target 10 --only strikes --write fair")
    assert (result.exit_code, (folder / "v.toml").read_text()) == (1, HALL)
    assert "10% cannot be reached" in result.stderr


def test_reports_of_one_game_and_of_all(folder):
    sure = venue_of(hall('dice = "fixed"'))
    record(folder, sure, [STEP], number=1)
    record(folder, sure, [STEP, {"at": "2s", "command": "undo"}, {"at": "3s", "command": "disarm"}], number=2)
    record(folder, sure, [], number=3, until="1s")
    (folder / "games/000004-junk.jsonl").write_text("junk\n")
    assert "Got through" in tocsin("report v.toml --state .").stdout
    assert "Caught at 0:01" in tocsin("report . --game 1").stdout
    assert "Not yet played" in tocsin("report . --game 3").stdout
    result = tocsin("report . --all -o all.csv")
    assert "1 of 2 games" in result.stderr
    assert "000004-junk.jsonl is left out" in result.stderr
    assert len((folder / "all.csv").read_text("utf-8").splitlines()) == 3
    assert tocsin("report . -o gone/x.html").exit_code == 2


def test_replay_shows_what_would_have_changed_and_fails_on_a_forgery(folder):
    path = record(folder, venue_of(hall('dice = "fixed"')), [STEP])
    assert "The same as recorded: 2 verdicts." in tocsin("replay .").stdout
    assert "was  0:01.0   ALARM" in tocsin("replay . --difficulty kids").stdout
    path.write_text(path.read_text().replace('"detected"', '"evaded"'))
    assert tocsin("replay .").exit_code == 1


def test_a_real_game_replays_across_a_kill_a_stop_an_edit_and_damage(site, mosquitto):
    text = hall('round = "50ms"\nstrikes = 3\nalarm_for = "80ms"', more="[characters.ada]\nagility = 4")

    def play(text):
        daemon, dashboard = site.play(text, mosquitto)
        dashboard.send("resume")
        before = len(events_in(site.state, "check"))
        daemon.drive(17, 1)
        wait_for(lambda: len(events_in(site.state, "check")) > before + 8, "some checks")
        return daemon, dashboard

    play(text)[0].kill()
    play(text)[0].stop()
    assert replay(Recording(latest_game(site.state)), WhatIf(venue_of(text))).changes() == []
    play(text.replace("agility = 4", "agility = 6"))[0].kill()
    with latest_game(site.state)[0].open("a") as file:
        file.write("junk\n")
    daemon, dashboard = play(text)
    daemon.drive(17, 0)
    dashboard.until("input/pir/level", "0")
    dashboard.send("reset")
    wait_for(lambda: len(journal.journals_in(site.state)) == 3, "the next game's file")
    daemon.stop()

    games = games_in(site.state)
    assert {number: len(files) for number, files in games.items()} == {1: 2, 3: 1}
    for files in games.values():
        recording = Recording(files)
        result = replay(recording)
        assert (result.replayed, bool(recording.defects)) == (result.recorded, len(files) == 2)
    assert tocsin(f"replay {games[1][1]}").stderr.splitlines()[0].count(".jsonl") == 2


def test_a_game_goes_on_in_its_continued_file_and_a_hole_is_named(folder):
    first = record(folder, venue_of(HALL), [STEP])
    second = record(folder, venue_of(HALL), [STEP], number=2, game=1)
    second = second.rename(second.with_stem(second.stem + journal.CONTINUED))
    assert games_in(folder) == {1: (first, second)}
    assert f"missing before line 2 of {second.name}" in tocsin("replay .").stderr


def test_a_game_that_outgrows_its_file_is_replayed_and_reported_whole(folder, monkeypatch):
    monkeypatch.setattr(journal, "LARGEST_FILE", 5000)
    monkeypatch.setattr("tocsin.service.journal.recorder.SYNC_AFTER_MS", 5)
    loop, venue = Loop(), venue_of(hall('round = "50ms"\nalarm_for = "50ms"'))
    referee = Referee(loop, Connection(loop, Login(Broker())), venue, folder, 1, fresh=False)
    referee.listen("test", lambda _: len(journal.journals_in(folder)) >= 3 and loop.stop())
    referee.begin()
    referee.submit(Reading("pir", 1))
    loop.run_forever()
    referee.close(crashed=False)

    (files,) = games_in(folder).values()
    assert all(path.stem.endswith(journal.CONTINUED) for path in files[1:])
    replayed, report = tocsin(f"replay {files[1]}"), tocsin("report . --csv")
    assert (replayed.exit_code, "Warning" in replayed.stderr + report.stderr) == (0, False)
    assert report.stdout.count(",check,") == len(events_in(folder, "check"))
    assert files[0].name in report.stderr


@pytest.mark.parametrize("command", [["replay"], ["report", "--all"]])
def test_a_later_releases_journal_among_the_games_is_named(tmp_path, command):
    first = record(tmp_path, venue_of(hall()), [{"at": "1s", "input": "pir"}])
    first.with_name("000002-20270101-1200.jsonl").write_text('{"kind":"start","format":99,"type":"check"}\n')
    result = CliRunner().invoke(main, [*command, str(tmp_path)], catch_exceptions=False)
    assert "from a later Tocsin" in result.stderr
