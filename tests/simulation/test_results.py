"""How games came out, as `tocsin report` and the console's errands tell it."""

import csv
import io
import json
import re
import shutil
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from support.games import hall, venue_of
from support.journals import events_in
from support.recordings import EVENING, record, step
from tocsin.cli import main
from tocsin.engine.storage.records import Position, Snapshot, line
from tocsin.service.console.jobs import process as errand_process
from tocsin.service.journal.archive import games_in
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.results import GameOutcome, WatcherTally, game_results
from tocsin.simulation.debrief.season import season_of

FORMAT_1 = Path(__file__).with_name("format-1")
"""Written by Tocsin 0.1.0. The first file has a perfect run, and then a game that was reset with the sensor
active. So the second file's game opens in an alarm, which is undone. In the third, such an alarm stands."""

SURE = hall('dice = "fixed"', 'label = "Hall eye"')
PENDING = hall('dice = "fixed"\npending_for = "9s"')
WAITING = hall('dice = "fixed"\nstart = "disarmed"')
FIVE_ZONES = SURE + "[zones.a]\n[zones.b]\n[zones.c]\n[zones.d]"


def game_result(files):
    return game_results(files)[-1]


def tocsin(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def report(*arguments):
    return tocsin("report", *arguments).stdout


def stamps(page):
    return re.findall(r'<p class="stamp[^>]*>(.*?)</p>', page)


def figures(page):
    return {caption: value for value, caption in re.findall(r"<dd>(.*?)</dd><dt>(.*?)</dt>", page)}


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(report(*arguments, "--csv").removeprefix("\ufeff"))))


@pytest.fixture
def play(tmp_path):
    return lambda text, *steps, **options: record(tmp_path, venue_of(text), list(steps), **options)


@pytest.mark.parametrize(
    ("text", "steps", "stamp", "passed"),
    [
        (SURE, [step("1s")], "Caught at 0:01", "0"),
        (SURE, [step("1s"), step("2s", "release"), step("3s", "reset")], "Caught at 0:01", "0"),
        (SURE, [step("1s"), step("3s", "undo")], "Not finished", ""),
        (SURE, [step("1s"), step("3s", "undo"), step("4s", "disarm")], "Got through", "1"),
        (PENDING, [step("1s")], "Not finished", ""),
        (PENDING, [step("1s"), step("3s", "reset")], "Not finished", ""),
        (PENDING, [step("1s"), step("3s", "disarm")], "Got through", "1"),
        (WAITING, [step("1s", "arm")], "Not finished", ""),
        (WAITING, [step("1s", "arm"), step("9s", "reset")], "Got through", "1"),
        (WAITING, [step("1s", "arm"), step("9s", "disarm")], "Got through", "1"),
        (WAITING, [step("1s", "arm"), step("2s", "disarm"), step("3s", "arm")], "Not finished", ""),
        (WAITING, [step("1s", "arm"), step("2s", "release"), step("3s", "reset")], "Not finished", ""),
        (WAITING, [step("1s", "arm"), step("2s", "disarm"), step("3s", "release")], "Got through", "1"),
        (SURE, [step("1s", "release"), step("2s", "arm"), step("3s", "reset")], "Got through", "1"),
        (WAITING, [step("5s", "reset"), step("105s", "arm"), step("141s")], "Caught at 0:36", "0"),
    ],
)
def test_the_debrief_and_the_season_give_a_game_its_result(play, tmp_path, text, steps, stamp, passed):
    play(text, *steps, until=f"{int(steps[-1]['at'][:-1]) + 2}s")
    assert stamps(report(tmp_path)) == [stamp]
    assert f">{stamp}</b>" in report(tmp_path, "--all")
    assert [row["passed"] for row in rows(tmp_path, "--all")] == [passed]


def test_every_time_counts_from_the_games_beginning(play, tmp_path):
    path = play(WAITING, step("100s", "arm"), step("130s", "mute"), step("136s"))
    times = {row["type"]: row["game_s"] for row in rows(path)}
    assert (times["command"], times["override"], times["alarm"]) == ("0.0", "30.0", "36.0")
    assert rows(tmp_path, "--all")[0]["first_alarm_s"] == "36.0"
    assert "2:1" not in report(path)
    result = game_result([path])
    assert result.time == EVENING + timedelta(seconds=100)
    assert result.alarms[0].ids == (events_in(tmp_path, "alarm")[0]["id"],)


@pytest.mark.parametrize(
    "game",
    [
        [step("1s", "arm"), step("2s")],
        [step("1s", "arm")],
        [step("1s", "arm"), step("2s"), step("4s", "undo"), step("5s", "disarm")],
    ],
)
def test_tidying_up_leaves_the_finished_game_as_it_was(play, game):
    tidying = [
        step("6s", "difficulty", preset="kids"),
        step("7s", "pause"),
        step("8s", "walk_test"),
        step("9s", "disarm"),
        step("10s", "bypass", input="pir"),
        step("11s", "release"),
        step("600s", "reset"),
    ]
    plain = report(play(WAITING, *game, step("6s", "reset")))
    assert report(play(WAITING, *game, *tidying)) == plain


def test_a_change_of_difficulty_in_play_is_an_override(play):
    steps = step("1s"), step("3s", "undo"), step("4s", "difficulty", preset="expert"), step("20s")
    result = game_result([play(SURE, *steps)])
    assert (result.difficulty, result.overrides) == ("normal, expert", 2)


def mark_a_gap(path):
    path.write_text(path.read_text().replace('"gap":false', '"gap":true'))


def set_a_part_aside(path):
    path.with_name(f"{path.name}.damaged").write_text("junk")


def lose_the_reset(path):
    path.write_text(re.sub(r'.*"change":"reset".*\n', "", path.read_text()))


def spoil_a_line(path):
    path.write_text(path.read_text().replace('"command":"pause"', '"command":"pauze"'))


@pytest.mark.parametrize("damage", [mark_a_gap, set_a_part_aside, lose_the_reset, spoil_a_line])
@pytest.mark.parametrize(("first", "stamp"), [("arm", "Record not whole"), ("trigger", "Caught at 0:01")])
def test_a_gap_is_never_a_pass(play, tmp_path, damage, first, stamp):
    path = play(SURE, step("1s", first), step("2s", "pause"), step("3s", "reset"))
    if damage is set_a_part_aside:  # the daemon keeps the part before the damage
        path.write_text(path.read_text().partition('{"kind":"step","at":2000')[0])
    damage(path)
    page = report(path)
    assert stamps(page) == [stamp]
    assert "The record is not whole" in page
    assert "Passed: 0 of" in tocsin("report", tmp_path, "--all").stderr


@pytest.mark.parametrize(
    ("kept", "lost", "outcome"),
    [
        ([step("1s", "arm")], [step("5s")], GameOutcome.CAUGHT),
        ([step("1s")], [step("5s", "undo")], GameOutcome.NOT_WHOLE),
    ],
)
def test_the_snapshot_after_a_gap_says_which_alarms_stood(play, kept, lost, outcome):
    path = play(SURE, *kept, *lost, until="7s")
    checkpoint, *entries = Recording([path])
    engine = checkpoint.engine()
    for entry in entries:
        engine.handle(entry.step.at, entry.message)
    before = path.read_bytes().partition(b'{"kind":"step","at":5000')[0]
    start = before.splitlines(keepends=True)[0]
    path.write_bytes(before + start + line(Snapshot(len(before), Position(1, 0), engine.snapshot())))
    assert game_result([path]).outcome is outcome


def test_bypasses_and_overruled_alarms_are_counted_as_a_game_master_would(play, tmp_path):
    text = FIVE_ZONES.replace("[game]", '[game]\npending_for = "2s"\ngrace = "0s"')
    play(
        text,
        *(step("1s"), step("2500ms", "veto"), step("20s"), step("25s", "undo")),
        *(step("30s", "bypass", input="pir"), step("31s", "bypass", input="pir"), step("40s", "reset")),
        *(
            step("41s", "bypass", input="pir"),
            step("42s", "arm"),
            step("43s", "trigger"),
            step("44s", "undo"),
        ),
        *(step("45s", "trigger"), step("46s", "undo"), step("47s", "trigger"), step("50s", "reset")),
    )
    assert season_of(games_in(tmp_path).values()).watchers() == [
        WatcherTally("Hall eye", raised=2, overruled=2, bypassed=2),
        WatcherTally("by command", raised=3, overruled=2, bypassed=0),
    ]
    shown = figures(report(tmp_path, "--all"))
    assert (shown["alarm that stood"], shown["alarms overruled"]) == ("1", "4")


@pytest.mark.parametrize(
    ("setting_up", "overrides"),
    [
        ([step("1s", "bypass", input="pir", for_="20s"), step("2s", "pause"), step("3s", "resume")], 1),
        ([step("1s", "bypass", input="pir", for_="2s")], 0),
        ([step("1s", "bypass", watcher="eye"), step("2s", "bypass", watcher="eye", on=False)], 0),
    ],
)
def test_of_the_setting_up_only_a_bypass_that_still_holds_counts(play, setting_up, overrides):
    assert game_result([play(WAITING, *setting_up, step("9s", "arm"))]).overrides == overrides


def test_a_trigger_stands_until_it_is_undone_in_every_zone(play):
    path = play(FIVE_ZONES, step("1s", "trigger"), step("2s", "undo", zone="a"))
    assert [len(alarm.ids) for alarm in game_result([path]).alarms] == [4]
    assert figures(report(path))["alarm"] == "1"


def test_a_debrief_has_labels_and_names_an_output_that_was_cut(play, tmp_path):
    more = """
    [outputs.raw_siren]
    label = "Big siren"
    pin = 23
    when = ["alarm"]
    max_on = "4s"
    [difficulty.raw_preset]
    label = "Hard night"
    """
    text = hall('dice = "fixed"\ndifficulty = "raw_preset"', 'label = "Hall eye"', more)
    text = text.replace("pin = 17", 'pin = 17\nlabel = "Door PIR"\nstuck_after = "8s"')
    text = text.replace("[zones.hall]", '[zones.hall]\nlabel = "Hall"')
    steps = step("1s", "bypass", input="pir", for_="1s"), step("3s", "disarm", zone="hall"), step("4s", "arm")
    path = play(text, step("0s", "arm"), *steps, step("5s", for_="20s"))
    for shown in (report(path), report(path, "--csv")):
        assert "Big siren is off after 4 s" in shown
        assert "Door PIR: stuck" in shown
        assert not re.findall(r"\b(?:pir|hall|raw_\w+)\b", shown)
    assert "Hard night" in report(tmp_path, "--all")


COMMANDS = [
    *(
        {"command": word}
        for word in ("arm", "disarm", "trigger", "undo", "veto", "release", "pause", "resume")
    ),
    *[{"command": "reset"}, {"input": "pir", "for": "1s"}] * 3,
    {"command": "undo", "zone": "a"},
    {"command": "bypass", "input": "pir", "for": "5s"},
    {"command": "difficulty", "preset": "expert"},
]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(COMMANDS), min_size=10, max_size=40), st.sampled_from(["0s", "4s"]))
def test_the_seasons_figures_are_the_sum_of_its_debriefs(tmp_path_factory, commands, pending_for):
    state = tmp_path_factory.mktemp("state")
    steps = [{"at": f"{3 * place}s", **each} for place, each in enumerate([{"command": "arm"}, *commands])]
    record(state, venue_of(FIVE_ZONES.replace('dice = "fixed"', f'pending_for = "{pending_for}"')), steps)
    templates = [report(state, "--game", number) for number in games_in(state)]
    templates = [page for page in templates if stamps(page) != ["Not yet played"]]
    season = report(state, "--all")

    def total(caption, *templates):
        found = (each for page in templates for each in figures(page).items())
        return sum(int(value) for name, value in found if re.fullmatch(caption, name))

    for caption in ("alarms?( that stood)?", "alarms? overruled"):
        assert total(caption, season) == total(caption, *templates)
    given = [stamp for page in templates for stamp in stamps(page)]
    assert re.findall(r'<td class="wide"><b[^>]*>(.*?)</b>', season) == given[::-1]
    kinds = Counter(stamp.split()[0] for stamp in given)
    if decided := kinds["Got"] + kinds["Caught"]:
        assert f"pass rate: {kinds['Got']} of {decided}" in figures(season)
    for column, caption in (("detections", "detections?"), ("near_misses", "near miss(es)?")):
        assert sum(int(row[column]) for row in rows(state, "--all")) == total(caption, *templates)

    undone = {event["alarm"] for event in events_in(state, "undone")}
    results = season_of(games_in(state).values()).results
    assert [each for result in results for alarm in result.alarms for each in alarm.ids] == [
        event["id"] for event in events_in(state, "alarm") if event["id"] not in undone
    ]


def test_journals_of_format_1_open_whole():
    debriefs = [tocsin("report", FORMAT_1, "--game", number) for number in (1, 2, 3)]
    expected = [["Got through", "Caught at 0:01"], ["Got through"], ["Caught at 0:00"]]
    assert [stamps(each.stdout) for each in debriefs] == expected
    assert [figures(each.stdout)["detection"] for each in debriefs] == ["1", "1", "1"]
    season = tocsin("report", FORMAT_1, "--all")
    assert "Passed: 2 of 4 games." in season.stderr
    for each in (*debriefs, season, *(tocsin("replay", FORMAT_1, "--game", number) for number in (1, 2, 3))):
        assert not re.findall("Warning|not whole|differently", each.stdout + each.stderr)


def test_a_game_of_format_1_that_opens_in_an_alarm_needs_no_other_file(tmp_path):
    result = game_result([Path(shutil.copy(next(FORMAT_1.glob("games/000003-*")), tmp_path))])
    assert (result.stamp, result.defects) == ("Caught at 0:00", ())


def test_the_consoles_errands_give_what_the_debriefs_do(play, tmp_path):
    order = {"state": str(tmp_path)}
    with pytest.raises(ValueError, match="no game"):
        errand_process.season(order)
    play(
        WAITING,
        step("90s", "arm"),
        step("99s"),
        step("100s", "reset"),
        step("101s", "arm"),
        step("200s", "reset"),
    )
    listed = json.loads(errand_process.past_games(order))
    assert [(game["number"], game["verdict"], game["result"]) for game in listed] == [
        (2, "got_through", "Got through"),
        (1, "caught", "Caught at 0:09"),
    ]
    assert listed[1]["time"] == 1000 * game_result(games_in(tmp_path)[1]).time.timestamp()
    assert errand_process.season(order).decode() == report(tmp_path, "--all")

    assert json.loads(errand_process.past_games(order)) == listed
    mark_a_gap(games_in(tmp_path)[2][0])
    games_in(tmp_path)[1][0].write_text("junk\n")
    assert [game["result"] for game in json.loads(errand_process.past_games(order))] == [
        "Record not whole"
    ] * 2


def test_a_real_game_whose_journal_was_damaged_is_no_pass(site, mosquitto):
    daemon, dashboard = site.play(SURE, mosquitto)
    dashboard.send("arm")
    daemon.kill()
    with games_in(site.state)[1][0].open("a") as file:
        file.write("junk\n")
    daemon, dashboard = site.play(SURE, mosquitto)
    for command in ("resume", "reset", "arm", "reset"):
        dashboard.send(command)
    daemon.stop()
    assert [row["result"] for row in rows(site.state, "--all")] == ["Record not whole", "Got through"]
    assert "The record is not whole" in report(site.state, "--game", 1)


def test_a_real_reset_with_an_active_input_gives_two_games(site, mosquitto):
    daemon, dashboard = site.play(SURE, mosquitto)
    daemon.drive(17, 1)
    alarm = dashboard.event("alarm")
    dashboard.send("difficulty", preset="kids")
    dashboard.send("reset")
    daemon.drive(17, 0)
    dashboard.until("input/pir/level", "0")
    dashboard.send("arm")
    assert stamps(report(site.state)) == ["Not finished"]
    dashboard.send("reset")
    daemon.stop()
    first, second = season_of(games_in(site.state).values()).results
    assert (first.alarms[0].ids, first.difficulty, first.overrides) == ((alarm["id"],), "normal", 0)
    assert (second.stamp, second.difficulty) == ("Got through", "kids")
    assert stamps(report(site.state, "--game", 1)) == [first.stamp]
