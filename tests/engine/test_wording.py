"""The engine's reasons are for people: labels, and durations as they are said."""

import pytest

from support.games import Game
from tocsin.engine.messages import Health, HealthReport
from tocsin.schema.units import readable_duration, rounded_duration

HOUSE = """
name = "house"
game = { dice = "fixed", tl = 7 }
zones = { z1.label = "Study", z2.label = "Yard" }
inputs.step = { type = "virtual", label = "Doormat" }
sensors.s1 = { label = "the tracker", kind = "motion", zone = "z1", inputs = ["step"] }
objects.o1 = { label = "a note", system = "yags", zone = "z1", reveals = ["s1"] }
objects.o2 = { label = "a latch", system = "new-era", zone = "z1", difficulty = 40 }
gear.g1 = { label = "a cloak", heat = 5 }
difficulty.d1.label = "Gentle"
characters = { c1 = { label = "Ada", zone = "z1" }, c2.label = "Bob" }
"""
ADA = {"character": "c1"}


@pytest.mark.parametrize(
    ("commands", "ending"),
    [
        ([("search", {"character": "c2"})], "Bob is not placed in a zone: say which zone to search"),
        ([("search", ADA | {"zone": "z2"})], "Ada is in Study: move them to Yard first"),
        ([("search", ADA | {"zone": "z2", "object": "o1"})], "a note is hidden in Study, not in Yard"),
        ([("search", ADA | {"object": "o1"})], "; it reveals the tracker"),
        ([("search", ADA | {"object": "o1"})] * 2, "Ada has already found a note"),
        (
            [("search", ADA | {"object": "o2", "action": "examine"})] * 2,
            "Ada is still searching, for another 4 min 59 s",
        ),
        ([("roll", ADA | {"total": 99})], "no check can use a total of 99: Ada rolls 1d20 here"),
        ([("grant", ADA | {"gear": "g1", "for": "150s"})], "Ada gains a cloak for 2 min 30 s"),
        ([("revoke", ADA | {"gear": "heat-shield-good"})], "Ada loses heat shield good"),
        (
            [("grant", ADA | {"gear": "quiet-boots-good"})],
            "quiet boots good needs a TL8 game, and this one is TL7",
        ),
        ([("trigger", {}), ("arm", {})], "the alarm is up in Study, Yard: disarm or undo it first"),
        ([("undo", {"zone": "z1", "alarm": "x"})], "or there was no such alarm in Study"),
        ([("difficulty", {"preset": "d1"})], "the difficulty is Gentle"),
    ],
)
def test_a_reason_uses_labels(commands, ending):
    game = Game(HOUSE)
    for command, fields in commands:
        game.wait("1912ms")
        game.send(command, **fields)
    assert [item.reason for item in game.updates if hasattr(item, "reason")][-1].endswith(ending)


def test_a_fault_uses_the_inputs_label():
    game = Game(HOUSE)
    game.handle(HealthReport("step", Health.FAULT, "unplugged"))
    assert [(fault.input, fault.reason) for fault in game.events("fault")] == [("step", "Doormat: unplugged")]


@pytest.mark.parametrize(
    ("ms", "exactly", "roughly"),
    [
        (250, "0.25 s", "1 s"),
        (60_000, "1 min", "1 min"),
        (90_000, "90 s", "90 s"),
        (150_000, "2 min 30 s", "2 min 30 s"),
        (299_088, "4 min 59.088 s", "5 min"),
    ],
)
def test_durations(ms, exactly, roughly):
    assert (readable_duration(ms), rounded_duration(ms)) == (exactly, roughly)
