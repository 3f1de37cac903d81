from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tocsin.rules import odds
from tocsin.rules.yags import Character
from tocsin.rules.yags_gear import GEAR, Gear, best
from tocsin.rules.yags_long_range import long_range_check
from tocsin.rules.yags_sensors import Suite, sensor_check
from tocsin.rules.yags_sight import Hidden, Sentry, distance_penalty, search_check, sentry_check

ADA = {"agility": 4, "stealth": 3, "sneaking": True}
METRE, KILOMETRE = 1000, 1_000_000
seeded = settings(derandomize=True, deadline=None, database=None)


def difficulty(check, intruder=10):
    return check.explain({"watcher": 10, "intruder": intruder}).terms["difficulty"]


@pytest.mark.parametrize(
    ("suite", "case", "expected"),
    [
        (Suite.MOTION, {"distance_mm": 4 * METRE, "tl": 7}, "139/400"),
        (Suite.MOTION, {"distance_mm": 4 * METRE, "tl": 8}, "43/100"),
        (Suite.SOUND, {"distance_mm": 4 * METRE, "tl": 9}, "209/400"),
        (Suite.MOTION, {"distance_mm": 4 * METRE, "sneaking": False}, "1"),
        (Suite.MOTION, {"distance_mm": 10 * METRE, "sneaking": False}, "9/10"),
        (Suite.MOTION, {"distance_mm": 10 * METRE, "stealth": 0}, "9/10"),
        (Suite.MOTION, {"distance_mm": 90 * METRE, "falloff": False}, "209/400"),
        (Suite.LIFE, {"gear": GEAR["microwave-shield-typical"].life}, "13/20"),
        (Suite.HEAT, {"gear": GEAR["heat-shield-typical"].heat}, "3/20"),
        (Suite.TREMOR, {"gear": GEAR["quiet-boots-good"].tremor}, "1"),
        (Suite.TREMOR, {"gear": GEAR["quiet-boots-good"].tremor, "knows": True}, "4/25"),
        (Suite.CHEMICAL, {"distance_mm": 90 * METRE}, "1"),
        (Suite.CHEMICAL, {"distance_mm": 90 * METRE, "falloff": True}, "0"),
    ],
)
def test_ada_against_ordinary_sensors(suite, case, expected):
    assert odds(sensor_check(suite, **ADA | case)) == Fraction(expected)


@pytest.mark.parametrize(
    ("watcher", "intruder", "outcome", "working"),
    [
        (14, 7, "detected", "3x4 + roll 14 = 26 against 21 (stealth 4x3 + roll 7, range +2)"),
        (5, 7, "near_miss", "3x4 + roll 5 = 17 against 21 (stealth 4x3 + roll 7, range +2)"),
        (4, 7, "evaded", "3x4 + roll 4 = 16 against 21 (stealth 4x3 + roll 7, range +2)"),
        (
            1,
            1,
            "near_miss",
            "3x4 + roll 1 = 13 against 12 (base 10 as stealth rolled a natural 1, range +2), "
            "and a natural 1 always misses",
        ),
    ],
)
def test_a_verdict_shows_its_arithmetic(watcher, intruder, outcome, working):
    check = sensor_check(Suite.MOTION, distance_mm=4 * METRE, **ADA)
    verdict = check.explain({"watcher": watcher, "intruder": intruder})
    assert (verdict.outcome, verdict.working) == (outcome, working)


def test_routine_work_needs_no_roll_from_awareness_four():
    assert sensor_check(Suite.HEAT, perception=3, awareness=4).dice == {}
    assert odds(sensor_check(Suite.HEAT, perception=4, awareness=3)) == Fraction(19, 20)


@pytest.mark.parametrize(
    ("awareness", "degree"),
    [(19, "moderate"), (20, "good"), (30, "excellent"), (40, "superb"), (50, "fantastic"), (90, "amazing")],
)
def test_each_ten_points_of_margin_is_a_degree(awareness, degree):
    assert sensor_check(Suite.HEAT, perception=1, awareness=awareness).explain({}).degree == degree


def test_a_suite_does_not_exist_before_its_time():
    with pytest.raises(ValueError, match="life sensors exist from TL8"):
        sensor_check(Suite.LIFE, tl=7)


def test_only_the_best_item_of_a_family_counts():
    names = ["heat-shield-good", "heat-shield-typical", "quiet-boots-standard", "chameleon-suit", "ghosting"]
    assert best(GEAR[name] for name in names) == Gear(tremor=5, heat=50, camouflage=20, from_tl=8)
    assert best([]) == Gear()


@seeded
@given(st.sampled_from(Suite), st.integers(1, 12), st.integers(0, 6), st.integers(0, 30), st.integers(0, 30))
def test_gear_distance_and_sneaking_never_raise_a_sensors_odds(suite, awareness, stealth, gear, more):
    def chance(**change):
        case = {"awareness": awareness, "stealth": stealth, "gear": gear, "knows": True, "sneaking": True}
        return odds(sensor_check(suite, **case | change))

    assert chance(gear=gear + more) <= chance()
    assert chance(distance_mm=more * METRE) <= chance()
    assert chance() <= chance(knows=False) <= chance(sneaking=False)


@seeded
@given(st.integers(0, 500), st.integers(1, 10), st.integers(0, 10), st.booleans())
def test_camouflage_never_helps_a_sentry_and_looking_never_hinders(metres, camouflage, more, sneaking):
    def chance(**change):
        case = {"distance_mm": metres * METRE, "camouflage": camouflage, "sneaking": sneaking}
        return odds(sentry_check(Sentry(perception=5, awareness=5), Character(), **case | change))

    assert chance(camouflage=camouflage + more) <= chance() <= chance(looking=True)


def test_with_plenty_of_time_an_ordinary_person_makes_26_and_sees_to_300_m():
    near, far = (sentry_check(Sentry(patient=True), Character(), distance_mm=m * METRE) for m in (300, 301))
    assert near.explain({}).working == "3x2 + patience 20 = 26 against 20 (distance +20)"
    assert (odds(near), odds(far)) == (1, 0)


def test_each_distance_band_starts_on_its_edge():
    edges = [50, 100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_000, 50_000, 100_000, 200_000]
    penalties = [0, 5, *range(10, 130, 10)]
    assert [distance_penalty(edge * METRE) for edge in edges] == penalties[1:]
    assert [distance_penalty(edge * METRE - 1) for edge in edges] == penalties[:-1]


@pytest.mark.parametrize(
    ("cover", "calm", "looking"),
    [("minimal", 4, 2), ("poor", 9, 4), ("ordinary", 17, 9), ("half", 27, 14), ("most", 37, 19)],
)
def test_cover_and_its_lack_are_rounded_once_with_halves_up(cover, calm, looking):
    checks = [
        sentry_check(Sentry(cover=cover), Character(), sneaking=True, looking=on) for on in (False, True)
    ]
    assert [difficulty(check, intruder=11) for check in checks] == [calm, looking]


def test_full_cover_is_never_seen():
    assert odds(sentry_check(Sentry(cover="full", awareness=20), Character(), looking=True)) == 0


def test_a_search_halves_the_difficulty_and_time_can_stand_for_luck():
    assert odds(search_check(Character(), Hidden(difficulty=40))) == Fraction(7, 20)
    assert odds(search_check(Character(), Hidden(difficulty=52), patient=True)) == 1
    assert odds(search_check(Character(), Hidden(difficulty=53), patient=True)) == 0


@pytest.mark.parametrize(("kilometres", "expected"), [(10, 5), (15, 30)])
def test_radar_against_size_15(kilometres, expected):
    assert difficulty(long_range_check("radar", size=15, distance_mm=kilometres * KILOMETRE)) == expected


@pytest.mark.parametrize(
    ("kind", "sensor", "increment_mm"),
    [
        ("radar", {"volume": 40}, 2 * KILOMETRE),
        ("radar", {"volume": 0.1}, 100 * METRE),
        ("radar", {"volume": 20}, 1_414_214),
        ("radar", {"environment": "clean"}, 10 * KILOMETRE),
        ("thermal", {"environment": "clean"}, 100 * KILOMETRE),
        ("thermal", {"environment": "empty"}, 10_000 * KILOMETRE),
        ("thermal", {"environment": "very-noisy"}, 10 * METRE),
        ("radar", {"increment_mm": 50 * METRE, "environment": "noisy", "volume": 90}, 5 * METRE),
    ],
)
def test_the_first_increment_ends_on_the_millimetre(kind, sensor, increment_mm):
    checks = [long_range_check(kind, size=0, distance_mm=increment_mm - short, **sensor) for short in (1, 0)]
    assert [difficulty(check) for check in checks] == [0, 5]
