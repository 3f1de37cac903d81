from contextlib import closing

import pytest

from support.games import hall, venue_of
from tocsin.cli.common import examples
from tocsin.engine.detection.odds import pairings
from tocsin.simulation.balancing import estimators
from tocsin.simulation.balancing.parameters import changed_values
from tocsin.simulation.balancing.runs import Runner
from tocsin.simulation.balancing.tuning import Tuner, TuningOutcome
from tocsin.simulation.scenario import load_scenario, parse_scenario
from tocsin.venue import load_venue

ADA = "[characters.ada]\nagility = 4\nstealth = 4\n"
ROUND = {"at": "1s", "input": "pir", "for": "1s"}
EVERYTHING = ("ratings", "tl", "strikes")
SECOND = '[sensors.other]\nkind = "motion"\nzone = "hall"\ninputs = ["pir"]\nawareness = 12\nperception = 5\n'


@pytest.fixture(autouse=True)
def fewer_runs(monkeypatch):
    """Results are held against exact odds here, which is a sterner test than more dice."""
    monkeypatch.setattr(estimators, "RUNS_BY_PRECISION", (range(100), range(100, 400), range(400, 800)))
    monkeypatch.setattr(estimators, "CONFIRMING_RUNS", 2000)


def tuned(text, target, kinds=EVERYTHING, difficulty="normal", steps=()):
    """One round in the hall: the tuning, and the venue under it."""
    venue = venue_of(text)
    scenario = parse_scenario({"step": [ROUND, *steps]}, venue)
    with closing(Runner(venue, scenario, 1, jobs=1)) as runner:
        tuning = Tuner(runner, target, difficulty, kinds).tune()
    return tuning, venue.with_preset(tuning.preset)


def exact_pass_rate(venue):
    rate = 1
    for pairing in pairings(venue):
        rate *= 1 - pairing.odds if pairing.level == 1 else 1
    return float(rate)


@pytest.mark.parametrize("target", [0.1, 0.9])
def test_it_lands_within_three_points_of_the_exact_odds(target):
    tuning, venue = tuned(hall(more=ADA), target, ["ratings"])
    assert tuning.outcome is TuningOutcome.REACHED
    assert exact_pass_rate(venue) == pytest.approx(target, abs=0.03)


def test_one_step_is_taken_where_one_is_enough():
    text = hall(more=ADA)
    tuning, venue = tuned(text, exact_pass_rate(venue_of(hall(sensor="awareness = 5", more=ADA))))
    assert list(changed_values(venue_of(text), venue)) == [("sensors.eye", "awareness", 4, 5)]
    assert tuning.steps == 1


def test_nothing_changes_in_a_room_that_is_on_target():
    text = hall(more=ADA)
    tuning, _ = tuned(text, exact_pass_rate(venue_of(text)))
    assert (tuning.outcome, tuning.steps) == (TuningOutcome.REACHED, 0)


def test_it_gets_out_of_odds_so_saturated_that_no_one_dial_matters():
    text = hall(sensor="awareness = 12\nperception = 5", more=ADA + SECOND)
    assert exact_pass_rate(venue_of(text)) < 0.01
    tuning, venue = tuned(text, 0.5, ["ratings"])
    assert tuning.outcome is TuningOutcome.REACHED
    assert exact_pass_rate(venue) == pytest.approx(0.5, abs=0.03)


def test_tech_level_is_turned_where_range_counts():
    far = hall("tl = 9", 'distance = "5m"', ADA)
    old = hall("tl = 9", 'distance = "5m"\ntl = 7', ADA)
    _, venue = tuned(far, exact_pass_rate(venue_of(old)), ["tl"])
    assert list(changed_values(venue_of(far), venue)) == [("sensors.eye", "tl", 9, 7)]


def test_it_builds_on_the_preset_that_it_starts_from():
    tuning, venue = tuned(hall("strikes = 3", more=ADA), 0.4, ["ratings"], "expert")
    assert (tuning.preset.decay, venue.zones["hall"].strikes) == (0.5, 1)
    assert exact_pass_rate(venue) == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize(
    ("game", "target", "kinds", "outcome"),
    [
        ("", 0.2, ["strikes"], TuningOutcome.OUT_OF_REACH),
        ("", 0.87, ["strikes"], TuningOutcome.TOO_COARSE),
        ("", 0.2, ["tl"], TuningOutcome.OUT_OF_REACH),
        ('dice = "fixed"', 0.6, EVERYTHING, TuningOutcome.FIXED_DICE),
    ],
)
def test_it_says_when_a_target_cannot_be_reached(game, target, kinds, outcome):
    assert tuned(hall(game, more=ADA), target, kinds)[0].outcome is outcome


def test_with_fixed_dice_it_finds_the_first_rating_that_turns_the_verdict():
    tuning, venue = tuned(hall('dice = "fixed"', more=ADA), 0, ["ratings"])
    assert (tuning.outcome, tuning.steps, exact_pass_rate(venue)) == (TuningOutcome.REACHED, 1, 0)


def test_sums_give_the_exact_odds_of_using_up_the_strikes():
    venue = venue_of(hall("strikes = 2", more=ADA))
    scenario = parse_scenario({"step": [ROUND | {"for": "30s"}]}, venue)
    calculated = estimators.CalculatedRates(Runner(venue, scenario, 1), lambda _: venue.presets["normal"])
    unseen = exact_pass_rate(venue)
    assert calculated.rate(()) == pytest.approx(unseen**3 + 3 * unseen**2 * (1 - unseen))


def test_it_allows_for_what_sums_cannot_see():
    """The first round's alarm is always vetoed, so only the second counts."""
    steps = [{"at": "3s", "command": "veto"}, ROUND | {"at": "60s"}]
    tuning, venue = tuned(hall('pending_for = "5s"', more=ADA), 0.39, ["ratings"], steps=steps)
    assert tuning.outcome is TuningOutcome.REACHED
    assert exact_pass_rate(venue) == pytest.approx(0.39, abs=0.03)


def test_dice_take_the_search_over_where_sums_are_no_guide(monkeypatch):
    monkeypatch.setattr(estimators.CalculatedRates, "rate", lambda *_: 0.5)
    tuning, venue = tuned(hall(more=ADA), 0.9, ["ratings"])
    assert tuning.outcome is TuningOutcome.REACHED
    assert exact_pass_rate(venue) == pytest.approx(0.9, abs=0.03)


def test_it_lands_within_three_points_on_the_museum():
    venue = load_venue(examples() / "museum/venue.toml")
    scenario = load_scenario(examples() / "museum/scenario.toml", venue)
    with closing(Runner(venue, scenario, 1)) as runner:
        tuning = Tuner(runner, 0.6, "normal", EVERYTHING).tune()
    assert tuning.outcome is TuningOutcome.REACHED
    assert tuning.after.pass_rate == pytest.approx(0.6, abs=0.03)
    assert estimators.CalculatedRates(runner, lambda _: tuning.preset).rate(()) == pytest.approx(
        0.6, abs=0.03
    )
