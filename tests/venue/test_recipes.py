"""Each recipe's page, picture and venue file tell of the same wiring."""

import re
from pathlib import Path

import pytest

from tocsin.venue import load_venue

ROOT = Path(__file__).parents[2]
SUITES = ["motion", "sound", "tremor", "heat", "life", "chemical"]


def recipe(suite):
    return load_venue(ROOT / f"config/recipes/{suite}/venue.toml")


def gpios(venue):
    tables = (*venue.inputs.values(), *venue.outputs.values())
    return [claim for table in tables for _, claim in table.claims() if claim.startswith("GPIO")]


@pytest.mark.parametrize("suite", SUITES)
def test_a_recipe_agrees_with_its_page_and_picture(suite):
    venue = recipe(suite)
    assert [sensor.kind for sensor in venue.sensors.values()] == [suite]
    assert list(venue.warnings()) == []
    for suffix in ("md", "svg"):
        text = (ROOT / f"docs/recipes/{suite}.{suffix}").read_text(encoding="utf-8")
        assert set(re.findall(r"GPIO\d+", text)) == set(gpios(venue))


def test_the_recipes_fit_on_one_pi():
    pins = [pin for suite in SUITES for pin in gpios(recipe(suite))]
    assert len(pins) == len(set(pins))
