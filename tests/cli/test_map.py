"""`tocsin odds` with a map or a route."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from support.games import hall
from support.plans import MUSEUM, STARTER, room_text
from tocsin.cli.commands.odds import odds


def run(venue, *arguments):
    return CliRunner().invoke(odds, [str(venue), *map(str, arguments)], catch_exceptions=False)


def test_the_starter_draws_its_cone_and_its_blind_spots(tmp_path):
    result = run(STARTER / "venue.toml", "--map", tmp_path / "hall.PNG")
    assert "No falloff where no input can tell the distance: hall_motion at 4 m" in result.stdout
    pixels = imread(tmp_path / "hall.PNG", format="png")
    assert 0.2 < (pixels[..., 0] > pixels[..., 1] + 0.2).mean() < 0.5


def test_labels_stay_text_in_a_picture(tmp_path):
    (tmp_path / "venue.toml").write_text(room_text(sensor=r"label = '<b>$\x{$ & co'"))
    assert run(tmp_path / "venue.toml", "--map", tmp_path / "map.svg", "--cells", 40).exit_code == 0
    assert r"<b>$\x{$ & co" in "".join(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())


def test_a_venue_with_no_geometry_gets_a_chart(tmp_path):
    (tmp_path / "venue.toml").write_text(hall())
    assert "odds against distance" in run(tmp_path / "venue.toml", "--map", tmp_path / "chart.svg").stdout
    assert "by distance" in (tmp_path / "chart.svg").read_text(encoding="utf-8")
    assert "needs a floor plan" in run(tmp_path / "venue.toml", "--route", "0,0 1,1").stderr


def test_the_safest_route_can_be_pasted_back(tmp_path):
    venue, ada = MUSEUM / "venue.toml", ("--character", "Ada")
    told = run(venue, *ada, "--safest", "1,2 3,9.4", "--map", tmp_path / "map.png", "--cells", 60).stdout
    path = told.splitlines()[1].removeprefix("path = ")
    again = json.loads(run(venue, *ada, "--route", path, "--json").stdout)
    assert told.startswith(f"{again['unseen']:.0%} unseen")
    assert again["worst"] == again["watchers"][0]["watcher"] == "life"


def test_a_difficulty_and_a_character_change_the_table():
    def table(*arguments):
        return json.loads(run(MUSEUM / "venue.toml", "--json", "--character", "bram", *arguments).stdout)

    assert {row["character"] for row in table()} == {"bram"}
    assert table("--difficulty", "Expert")[0]["probability"] > table()[0]["probability"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--map", "map.png", "--cells", "100000"], "10<=x<=2000"),
        (["--map", "map.jpg"], ".png or .svg"),
        (["--map", "nowhere/map.png", "--cells", "10"], "cannot be written"),
        (["--difficulty", "exprt"], "did you mean 'expert'"),
        (["--character", "bran"], "did you mean 'bram'"),
        (["--route", "1,1"], "2 to 1000 points"),
        (["--route", "1,5,2 3,4"], "2 to 1000 points"),
        (["--route", "1.2.3,1 3,4"], "2 to 1000 points"),
        (["--safest", "1,1 2,2 3,3"], "two points"),
        (["--route", "1,1 1,9"], "meets a wall at [1, 7]"),
        (["--safest", "1,1 17.9,0.1"], "in no zone's outline"),
        (["--route", "1,1 2,2", "--safest", "1,1 2,2"], "not both"),
    ],
)
def test_bad_options_are_refused(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(MUSEUM / "venue.toml", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
