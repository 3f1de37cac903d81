from contextlib import closing

import pytest
from scipy.stats import binomtest

from support.games import hall, venue_of
from tocsin.engine.detection.odds import pairings
from tocsin.simulation.balancing import runs
from tocsin.simulation.balancing.runs import Batch, Runner
from tocsin.simulation.figures import interval, rate
from tocsin.simulation.scenario import parse_scenario

ADA = "[characters.ada]\nagility = 4\nstealth = 4"


def tally_of(venue, count, *, rounds=1, seed=1, jobs=1):
    scenario = parse_scenario({"step": [{"at": "1s", "input": "pir", "for": f"{10 * rounds}s"}]}, venue)
    with closing(Runner(venue, scenario, seed, jobs=jobs)) as runner:
        return runner.tally([Batch(range(count), "normal")])[0]


@pytest.mark.parametrize(
    ("strikes", "rounds", "exact"),
    [
        (1, 1, lambda p: p),
        (1, 3, lambda p: 1 - (1 - p) ** 3),
        (2, 3, lambda p: p**3 + 3 * p**2 * (1 - p)),
    ],
)
def test_the_interval_holds_the_exact_rate_as_often_as_it_should(strikes, rounds, exact):
    venue = venue_of(hall(f"strikes = {strikes}", more=ADA))
    chance = exact(next(pairings(venue)).odds)
    assert 0.1 < chance < 0.9
    tallies = [tally_of(venue, 200, rounds=rounds, seed=seed) for seed in range(20)]
    bounds = [interval(tally.alarms, tally.runs) for tally in tallies]
    assert sum(low <= chance <= high for low, high in bounds) >= 17
    low, high = interval(sum(tally.alarms for tally in tallies), 4000)
    assert low <= chance <= high


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (0, 50), (7, 50), (9999, 10_000)])
def test_the_interval_is_wilsons(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert interval(count, total) == pytest.approx((expected.low, expected.high), abs=1e-7)


def test_a_seed_gives_the_same_tally_however_the_runs_are_shared_out(monkeypatch):
    venue = venue_of(hall(more=ADA))
    alone = tally_of(venue, 600, rounds=3)
    monkeypatch.setattr(runs, "cores", lambda: 3)
    monkeypatch.setattr(runs, "_LEAST_WORK_FOR_POOL_S", 0)
    monkeypatch.setattr(runs, "_BATCH_S", 0.005)
    assert tally_of(venue, 600, rounds=3, jobs=3) == alone
    assert tally_of(venue, 600, rounds=3, seed=2) != alone


def test_time_to_alarm_counts_only_first_alarms():
    tally = tally_of(venue_of(hall('alarm_for = "1s"', more=ADA)), 500, rounds=3)
    assert [tally.time_to_alarm(share) for share in (0, 0.5, 1)] == [1000, 11_000, 21_000]
    assert tally.by_watcher() == [("eye", tally.alarms)]


def test_a_doubt_is_never_rounded_to_a_certainty():
    assert [rate(share) for share in (0, 0.0001, 0.303, 0.9999)] == ["0.0%", "<0.1%", "30.3%", ">99.9%"]


def test_an_alarm_that_is_pending_when_the_scenario_ends_counts():
    at_once, delayed = (tally_of(venue_of(hall(game, more=ADA)), 200) for game in ("", 'pending_for = "30s"'))
    assert delayed.alarms == at_once.alarms > 0
    assert delayed.time_to_alarm(1) == 31_000
