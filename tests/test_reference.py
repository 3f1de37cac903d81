"""The schemas and reference pages match the models, and the schemas fit real files and messages."""

import json
import runpy
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from support.daemons import tocsin
from tocsin.cli.common import examples

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"
SCENARIOS = sorted(examples().rglob("scenario.toml"))


def validator(name):
    schema = json.loads((REFERENCE / f"{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_nothing_has_drifted(monkeypatch):
    monkeypatch.syspath_prepend(REFERENCE)
    made = runpy.run_path(REFERENCE / "generate.py")["files"]()
    stale = [name for name, text in made.items() if (REFERENCE / name).read_text(encoding="utf-8") != text]
    assert not stale, "run `make reference`"


def test_every_example_fits_the_venue_schema_and_a_typo_does_not():
    venues = validator("venue")
    for path in examples().rglob("venue.toml"):
        venues.validate(tables := tomllib.loads(path.read_text()))
    assert not venues.is_valid({**tables, "zone": {}})


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.parent.name)
def test_a_games_commands_and_events_fit_theirs(scenario):
    events, commands = validator("events"), validator("commands")
    lines = tocsin(
        "simulate", scenario.with_name("venue.toml"), scenario, "--json", "--seed", 1
    ).stdout.splitlines()
    assert lines
    for event in map(json.loads, lines):
        events.validate(event)
        if event["type"] == "accepted":
            commands.validate({"command": event["command"], **event["fields"]})


@pytest.mark.parametrize(
    "tables",
    [{"game": {"strikes": 0}}, {"inputs": {"a": {"type": "pir", "pin": 40}}}, {"zones": {"a": {"scale": 0}}}],
)
def test_the_schema_knows_each_range(tables):
    assert not validator("venue").is_valid({"name": "vault", **tables})


def test_the_schema_has_the_sheets_defaults_and_scales():
    tables = validator("venue").schema["$defs"]
    stake = tables["UrutskSentry"]["properties"]["stake"]
    assert (stake["default"], stake["minimum"], stake["maximum"]) == (4, 1, 6)
    assert tables["PalladiumSheet"]["properties"]["prowl"]["maximum"] == 98


@pytest.mark.parametrize("page", ["venue.md", "commands.md", "events.md"])
def test_each_key_has_a_meaning_and_each_heading_is_its_own(page):
    lines = (REFERENCE / page).read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.endswith("|  |")] == []
    headings = [line for line in lines if line.startswith("#")]
    assert len(headings) == len(set(headings))
