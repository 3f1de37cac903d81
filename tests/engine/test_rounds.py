"""When a watcher rolls, against whom, and when the same dice are judged again."""

import pytest

from support.games import Game, hall
from tocsin.engine.messages import Blank, Health, HealthReport

ADA = "[characters.ada]\nagility = 4\nstealth = 3\n"
FIXED = 'dice = "fixed"\nstrikes = 9'
FAR = 'distance = "100m"'
GHOST = ADA + 'gear = ["heat-shield-excellent", "microwave-shield-excellent"]\n'


def dice_of(game):
    return [(check.round, check.dice) for check in game.events("check")]


def test_stillness_makes_no_check():
    game = Game(hall())
    game.wait("1min")
    assert game.updates == []
    assert game.engine.deadline() is None


def test_a_chattering_contact_gets_the_same_rolls_as_a_clean_one():
    clean, chattering = Game(hall(sensor=FAR, more=ADA)), Game(hall(sensor=FAR, more=ADA))
    clean.set("pir")
    clean.wait("35s")
    for _ in range(3500):
        chattering.pulse("pir")
        chattering.wait("10ms")
    assert dice_of(chattering) == dice_of(clean)
    assert [check.game_ms for check in clean.events("check")] == [0, 10_000, 20_000, 30_000]
    assert len({str(dice) for _, dice in dice_of(clean)}) > 1


def test_a_whisper_buys_no_immunity_for_a_shout():
    game = Game(hall(FIXED, 'distance = "12m"', ADA))
    game.pulse("pir", 1)
    game.pulse("pir", 2)
    game.pulse("pir", 1)
    game.pulse("pir", 2)
    assert game.outcomes == ["evaded", "detected"]
    assert {check.round for check in game.events("check")} == {1}


def test_coming_nearer_is_judged_on_the_same_dice():
    game = Game(hall("strikes = 9", "perception = 5", ADA), seed=3)
    for metres in range(100, -1, -1):
        game.set("pir", 1, metres * 1000)
    assert game.outcomes == ["evaded", "near_miss", "detected"]
    assert len({str(dice) for dice in dice_of(game)}) == 1


def test_gear_that_runs_out_mid_visit_is_noticed_at_that_moment():
    game = Game(hall(FIXED, more=ADA, kind="heat"))
    game.send("grant", character="ada", gear="heat-shield-good", for_="90s")
    game.set("pir")
    game.wait("5min")
    assert [(check.game_ms, check.outcome) for check in game.events("check")] == [
        (0, "evaded"),
        (90_000, "detected"),
    ]


@pytest.mark.parametrize("kind", ["heat", "life"])
def test_presence_is_rolled_once_a_visit(kind):
    game = Game(hall(more=GHOST, kind=kind))
    for _ in range(10):
        game.set("pir")
        game.wait("30s")
        game.set("pir", 0)
        game.wait("9s")
    assert len(game.outcomes) == 1
    game.wait("1s")
    game.set("pir")
    assert [check.round for check in game.events("check")] == [1, 2]


def test_a_party_is_as_good_as_its_worst_member_and_gets_one_check():
    game = Game(hall(sensor='distance = "4m"', more=ADA + "[characters.zed]\n[characters.bram]\n"))
    game.set("pir")
    assert [check.character for check in game.events("check")] == ["bram"]


def test_only_those_in_the_zone_or_nowhere_are_checked_and_else_a_stranger():
    game = Game(hall(FIXED, FAR, "[zones.attic]\n" + ADA + 'zone = "attic"'))
    for place in ({"zone": "attic"}, {"zone": "hall"}, {}):
        game.send("place", character="ada", **place)
        game.pulse("pir")
        game.wait("10s")
    assert [check.character for check in game.events("check")] == [None, "ada", "ada"]


def test_someone_who_joins_is_judged_on_the_same_dice():
    game = Game(
        hall(FIXED, 'distance = "12m"', ADA + '[zones.attic]\n[characters.oaf]\nstealth = 0\nzone = "attic"')
    )
    game.set("pir")
    game.send("place", character="oaf", zone="hall")
    assert [(check.character, check.outcome) for check in game.events("check")] == [
        ("ada", "evaded"),
        ("oaf", "detected"),
    ]


def test_a_suite_rolls_once_from_its_strongest_then_nearest_input():
    venue = hall(FIXED, more='[inputs.b]\ntype = "virtual"\n[inputs.c]\ntype = "virtual"')
    game = Game(venue.replace('["pir"]', '["pir", "b", "c"]'))
    game.send("pause")
    game.set("pir", 1, 1000)
    game.set("b", 2, 9000)
    game.set("c", 2, 5000)
    game.send("resume")
    assert [(check.input, check.level, check.distance_m) for check in game.events("check")] == [("c", 2, 5)]


def test_stealth_counts_against_tremors_only_once_the_sensor_is_known():
    game = Game(hall(FIXED, more=ADA + 'gear = ["quiet-boots-good"]', kind="tremor"))
    game.pulse("pir")
    game.wait("10s")
    game.send("learn", character="ada", sensor="eye")
    game.pulse("pir")
    game.send("posture", character="ada", sneaking=False)
    game.pulse("pir")
    assert game.outcomes == ["detected", "evaded", "detected"]


@pytest.mark.parametrize(("tl", "identified"), [(8, ()), (9, ("ada", "bram"))])
def test_a_sniffer_checks_only_carriers_and_from_tl9_names_everyone(tl, identified):
    party = ADA + '[zones.attic]\n[characters.bram]\ncarries = ["Explosives"]\nzone = "attic"'
    game = Game(hall(f"tl = {tl}", 'detects = ["explosives"]', party, kind="chemical"))
    game.set("pir")
    assert game.outcomes == []
    game.send("place", character="bram", zone="hall")
    assert [(check.character, check.identified) for check in game.events("check")] == [("bram", identified)]


def test_another_sensor_leaves_the_dice_alone():
    other = f'[sensors.aaa]\nkind = "sound"\nzone = "hall"\ninputs = ["pir"]\n{FAR}\n'
    alone, joined = Game(hall(sensor=FAR, more=ADA)), Game(hall(sensor=FAR, more=other + ADA))
    for game in (alone, joined):
        game.set("pir")
        game.wait("1min")
    assert [check.dice for check in joined.events("check") if check.watcher == "eye"] == [
        check.dice for check in alone.events("check")
    ]


def test_live_rolls_come_out_at_the_stated_odds():
    game = Game(hall('round = "1s"\nalarm_for = "1ms"', 'distance = "4m"', ADA))
    for _ in range(4000):
        game.pulse("pir")
        game.wait("1s")
    assert {check.probability for check in game.events("check")} == {0.43}
    assert game.outcomes.count("detected") / 4000 == pytest.approx(0.43, abs=0.025)


def test_each_game_has_its_own_dice():
    game = Game(hall(sensor=FAR, more=ADA))
    for _ in range(5):
        game.pulse("pir")
        game.send("reset")
    assert len({str(dice) for dice in dice_of(game)}) > 3


class TestInputsThatDoNotCount:
    @pytest.mark.parametrize("health", [Health.WARMING, Health.FAULT])
    def test_an_unhealthy_one(self, health):
        game = Game(hall())
        game.handle(HealthReport("pir", health))
        game.pulse("pir")
        game.handle(HealthReport("pir", Health.OK))
        assert game.outcomes == []
        assert [fault.active for fault in game.events("fault")] == [True, False] * (health is Health.FAULT)

    def test_a_stuck_one_until_it_lets_go(self):
        game = Game(hall(sensor=FAR))
        game.set("pir")
        game.wait("2h")
        assert game.events("check")[-1].game_ms < 1_800_000
        assert "stuck" in game.events("fault")[0].reason
        game.set("pir", 0)
        assert [fault.active for fault in game.events("fault")] == [True, False]

    def test_a_blanked_one(self):
        game = Game(hall())
        game.handle(Blank("pir", True))
        game.set("pir")
        assert game.outcomes == []
        game.handle(Blank("pir", False))
        assert game.outcomes == ["detected"]

    def test_a_muted_microphone_but_no_other(self):
        venue = hall(FIXED, more='[inputs.mic]\ntype = "microphone"').replace('["pir"]', '["pir", "mic"]')
        game = Game(venue)
        game.send("mute", for_="20s")
        game.send("mute", for_="1s")
        game.wait("2s")
        game.set("mic", 2)
        game.pulse("pir")
        game.wait("20s")
        assert [(check.input, check.game_ms) for check in game.events("check")] == [
            ("pir", 2000),
            ("mic", 20_000),
        ]

    def test_a_dead_one_can_be_bypassed_and_tripped_by_hand(self):
        game = Game(hall())
        game.send("bypass", input="pir")
        game.set("pir")
        assert game.outcomes == []
        game.send("trip", input="pir", for_="1s")
        assert game.outcomes == ["detected"]

    @pytest.mark.parametrize("target", [{"input": "pir"}, {"watcher": "eye"}])
    def test_a_timed_bypass_ends(self, target):
        game = Game(hall())
        game.send("bypass", for_="1min", **target)
        game.set("pir")
        game.wait("61s")
        assert [check.game_ms for check in game.events("check")] == [60_000]
