"""Every example loads, and every scenario beside one meets its expectations on any dice."""

import pytest

from tocsin.cli.common import examples
from tocsin.engine import Engine
from tocsin.engine.events import Checked
from tocsin.simulation.play import Unmet, play
from tocsin.simulation.scenario import load_scenario
from tocsin.simulation.timeline import timeline
from tocsin.venue import load_venue

VENUES = sorted(examples().rglob("venue.toml"))
SCENARIOS = sorted(set(examples().rglob("*.toml")) - set(VENUES))


def name(path):
    return str(path.relative_to(examples()))


@pytest.mark.parametrize("path", VENUES, ids=name)
def test_an_example_loads_and_says_what_it_is(path):
    assert load_venue(path).watchers
    assert path.read_text().startswith("# ")


@pytest.mark.parametrize("path", SCENARIOS, ids=name)
def test_a_scenario_plays_out(path):
    venue = load_venue(path.with_name("venue.toml"))
    scenario = load_scenario(path, venue)
    actions = timeline(venue, scenario)
    for seed in range(20):
        happened = list(play(Engine(venue, seed), actions, scenario.ends))
        assert [item for item in happened if isinstance(item, Unmet)] == []
        assert any(isinstance(item, Checked) for item in happened)
