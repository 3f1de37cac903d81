import csv
import io
import re
import subprocess
import sys

import pytest

from support.browser.chromium import chromium
from support.games import hall, venue_of
from support.recordings import record, step
from tocsin.simulation.debrief import highlights
from tocsin.simulation.debrief.history import LoudInterval
from tocsin.simulation.debrief.history_builder import read_histories
from tocsin.simulation.debrief.page import debrief_page, game_page, season_page
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.season import season_of
from tocsin.simulation.debrief.spreadsheet import game_csv, season_csv
from tocsin.simulation.debrief.suspicion_chart import SuspicionChart

SURE = hall('dice = "fixed"')
NASTY = '=1+1;@A1 <img src=x> "é" {{ 7 }}'


@pytest.fixture
def history_of(tmp_path):
    def history_of(text, *steps, until="2min"):
        *_, history = read_histories(Recording([record(tmp_path, venue_of(text), list(steps), until=until)]))
        return history

    return history_of


def test_the_timeline_draws_suspicion_as_the_engine_had_it(history_of):
    chart = SuspicionChart(
        history_of(hall('dice = "fixed"\nstrikes = 2\ncalm_after = "20s"'), step("5s"), step("55s"))
    )
    (row,) = chart.rows()
    assert (chart.ticks[0], chart.ticks[-1]) == (0, 60_000)
    assert row.outline == "0,100 8.33,100 8.33,50 25,100 91.67,100 91.67,0 100,0 100,100"
    assert [(band.state, band.x) for band in row.bands] == [("alarm", 91.67)]


def test_the_timeline_leaves_out_a_night_of_waiting(history_of):
    ticks = SuspicionChart(history_of(SURE, step("720min"), step("750min"), until="900min")).ticks
    assert ticks[-1] - ticks[0] <= 3_600_000


def test_the_loudest_moment_is_the_longest_that_counted(history_of):
    history = history_of(
        SURE,
        step("1s", level=2),
        step("10s", "bypass", input="pir", for_="20s"),
        step("11s", level=2, for_="9s"),
        step("40s", level=2, for_="3s"),
    )
    assert history.loudest == LoudInterval("pir", 40_000, 2999)
    assert "loudest: pir, for 3 s" in game_page(history)


def test_only_the_gear_that_counted_is_credited(history_of):
    ada = '[characters.ada]\ngear = ["heat-shield-typical", "heat-shield-good", "quiet-boots-good"]'
    (use,) = highlights.gear_used(history_of(hall('dice = "fixed"', more=ada, kind="heat"), step("1s")))
    assert (use.gear, use.checks, use.unseen) == ("heat-shield-good", 1, 1)


def test_setting_up_is_no_override(history_of):
    history = history_of(
        SURE, step("0s", "difficulty", preset="expert"), step("1s"), step("2s", "mute", for_="8s")
    )
    assert [(each.command, highlights.format_fields(history, each)) for each in history.overrides] == [
        ("mute", "for 8 s")
    ]
    assert history.difficulties == ["expert"]


def test_the_reset_that_ends_a_game_is_no_part_of_it(history_of):
    history = history_of(SURE, step("1s", "mute"), step("20s", "reset"), step("25s"), step("40s", "reset"))
    assert (history.last_play_ms, history.overrides, history.defects) == (5000, [], [])


def test_noise_before_the_game_or_after_it_is_not_its_loudest_moment(history_of):
    history = history_of(
        hall('dice = "fixed"\nstart = "disarmed"'),
        step("1s", level=2, for_="9s"),
        step("20s", "arm"),
        step("25s", level=2, for_="2s"),
        step("40s", "disarm"),
        step("50s", level=2, for_="9s"),
    )
    assert history.loudest == LoudInterval("pir", 5000, 1999)


@pytest.fixture
def labelled(tmp_path):
    label = f"label = '{NASTY}'"
    text = label + hall('dice = "fixed"', label, f"[characters.ada]\nstealth = 0\n{label}")
    steps = [step("1s"), step("2s", "undo"), step("9s", "trigger", reason=NASTY), step("50s")]
    return record(tmp_path, venue_of(text.replace("[zones.hall]", f"[zones.hall]\n{label}")), steps)


@pytest.mark.parametrize("separator", ",;")
def test_no_label_becomes_a_formula(labelled, separator):
    (history,) = read_histories(Recording([labelled]))
    for sheet in (game_csv(history), season_csv(season_of([[labelled]]))):
        cells = [cell for row in csv.reader(io.StringIO(sheet), delimiter=separator) for cell in row]
        assert any("é" in cell for cell in cells)
        assert not [cell for cell in cells if re.match(r"\s*[-=+@]", cell)]


def test_in_a_browser_labels_stay_text_and_nothing_is_fetched(labelled, tmp_path):
    templates = debrief_page([labelled]), season_page(season_of([[labelled]]))
    with chromium() as browser:
        tab = browser.new_page()
        tab.set_viewport_size({"width": 360, "height": 700})
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        for page in templates:
            tab.set_content(page)
            assert tab.inner_text("h1") == NASTY
            assert tab.locator("img, script").count() == 0
            assert tab.evaluate("document.documentElement.scrollWidth") == 360
            assert tab.pdf().startswith(b"%PDF")
        assert requests == []


def test_no_column_of_the_season_is_cut_off_on_a_phone(tmp_path):
    venue = venue_of(hall('dice = "fixed"', 'label = "The long gallery\'s motion tracker"'))
    page = season_page(season_of([[record(tmp_path, venue, [step("1s")])]]))
    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 360, "height": 700})
        tab.set_content(page)
        assert "Caught at 0:01, The long gallery's motion tracker" in tab.inner_text(".games")
        assert tab.locator(".scroll").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")


def test_a_page_needs_no_heavy_library(labelled):
    code = (
        "import sys, pathlib; from tocsin.simulation.debrief.page import debrief_page;"
        "debrief_page([pathlib.Path(sys.argv[1])]); print({'numpy', 'matplotlib'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, labelled], text=True) == "set()\n"
