"""What must hold for any game at all."""

import json

from hypothesis import given
from hypothesis import strategies as st

from support.games import hall, venue_of
from tocsin.engine import Engine
from tocsin.engine.detection.watchers import Scene, mean_rolls
from tocsin.engine.events import Event, Rejected
from tocsin.engine.messages import Reading, Tick
from tocsin.engine.roster import intruder
from tocsin.engine.systems.adapters import watchers_of
from tocsin.rules import odds
from tocsin.venue.commands import parse_command

VENUE = venue_of(
    hall(
        'strikes = 2\npending_for = "2s"\nexit_delay = "1s"\nalarm_for = "4s"\nround = "3s"',
        'distance = "4m"',
        """
[zones.vault]
[inputs.mic]
type = "microphone"
[sensors.heat]
kind = "heat"
zone = "vault"
inputs = ["pir", "mic"]
[characters.ada]
agility = 4
stealth = 3
gear = ["heat-shield-typical"]
[characters.bram]
zone = "vault"
gear = ["heat-shield-good"]
[outputs.siren]
pin = 27
when = ["pending", "alarm", "near_miss"]
max_on = "3s"
[outputs.lock]
pin = 22
when = "armed"
mode = "blink"
period = "3s"
blanks = "pir"
in_pause = "keep"
"""
        + "".join(
            f'[sentries.{system}]\nsystem = "{system}"\nzone = "vault"\ninputs = "mic"\n'
            f'[objects.{system}]\nsystem = "{system}"\nzone = "hall"\ngrants = "ghosting"\n'
            for system in ("yags", "new-era", "go-action", "palladium", "urutsk")
        ),
    )
)
COMMANDS = [
    *({"command": word} for word in ("arm", "disarm", "trigger", "undo", "veto", "release")),
    *({"command": word} for word in ("reset", "pause", "resume", "mute", "ready", "walk_test")),
    {"command": "walk_test", "on": False},
    {"command": "trip", "input": "mic", "level": 2, "for": "2s"},
    {"command": "place", "character": "bram", "zone": "hall"},
    {"command": "revoke", "character": "ada", "gear": "heat-shield-typical", "for": "3s"},
    {"command": "bypass", "watcher": "eye", "for": "2s"},
    {"command": "place", "character": "ada", "zone": "vault"},
    {"command": "search", "character": "ada", "zone": "hall"},
    {"command": "search", "character": "bram", "object": "new-era", "action": "examine", "helpers": "ada"},
    {"command": "roll", "character": "ada", "total": 17},
    {"command": "posture", "character": "ada", "sneaking": False},
    {"command": "stench", "dd": 2},
    {"command": "difficulty", "preset": "kids"},
]
readings = st.builds(Reading, st.sampled_from(["pir", "mic"]), st.integers(0, 2))
commands = st.sampled_from([parse_command(fields, VENUE.scope) for fields in COMMANDS])
stories = st.lists(st.tuples(st.integers(0, 4000), st.one_of(readings, readings, commands)), max_size=40)
seeds = st.integers(0, 2**64 - 1)


def events_of(engine, story):
    updates = [item for wait, message in story for item in engine.handle(engine.state.now_ms + wait, message)]
    return [item for item in updates if isinstance(item, Event)]


@given(stories, seeds)
def test_extra_ticks_repeats_and_bounces_change_nothing(story, seed):
    story_so_far, noisy = [], []
    for wait, message in story:
        story_so_far.append((wait, message))
        noisy += [(wait // 2, Tick()), (wait - wait // 2, message)]
        if isinstance(message, Reading):
            noisy += [(0, message), (0, Reading(message.input, 0)), (0, message)]
        elif message.command in (
            "reset",
            "walk_test",
        ):  # or a bounce would be the stillness that they wait for
            for each in (story_so_far, noisy):
                each += [(0, Reading("pir", 0)), (0, Reading("mic", 0))]
    assert events_of(Engine(VENUE, seed), noisy) == events_of(Engine(VENUE, seed), story_so_far)


@given(stories, stories, seeds)
def test_a_restored_snapshot_plays_on_the_same(before, after, seed):
    original = Engine(VENUE, seed)
    events_of(original, before)
    restored = Engine.restore(VENUE, json.loads(json.dumps(original.snapshot())))
    after.append((60_000, Tick()))
    assert events_of(restored, after) == events_of(original, after)


@given(stories, commands, seeds)
def test_every_command_is_answered_and_a_rejected_one_changes_nothing(story, command, seed):
    engine = Engine(VENUE, seed)
    events_of(engine, [*story, (0, Tick())])
    before = engine.snapshot()
    answer, *rest = events_of(engine, [(0, command)])
    assert answer.type in ("accepted", "rejected")
    if isinstance(answer, Rejected):
        assert (rest, engine.snapshot()) == ([], {**before, "events": before["events"] + 1})


@given(st.sampled_from(["eye", "heat"]), st.integers(1, 2), st.integers(0, 30_000))
def test_another_member_never_lowers_the_odds(name, level, distance_mm):
    watcher, scene = watchers_of(VENUE)[name], Scene(level, distance_mm)
    party = (intruder(VENUE, "ada"), intruder(VENUE, "bram"))
    assert watcher.contest(party, scene).odds == max(watcher.contest((one,), scene).odds for one in party)


@given(
    st.lists(st.tuples(st.integers(-8, 8), st.booleans(), st.booleans()), min_size=1, max_size=5),
    st.sampled_from([1, 3, 20]),
    st.integers(-3, 12),
    st.sampled_from(["rolled", "fixed"]),
)
def test_a_go_action_sentry_takes_the_likeliest_of_a_party_and_on_a_tie_the_first(members, core, dd, dice):
    text = '[sentries.dog]\nsystem = "go-action"\nzone = "hall"\ninputs = "pir"\nsense = "smell"\n'
    text += f"core = {core}\ndd = {dd}\n"
    for number, (dexterity, sneaking, odourless) in enumerate(members):
        text += f"[characters.c{number}]\nsneaking = {json.dumps(sneaking)}\n"
        text += f"go-action = {{ dexterity = {dexterity}, odourless = {json.dumps(odourless)} }}\n"
    venue = venue_of(hall(f'dice = "{dice}"', more=text))
    dog, scene = watchers_of(venue)["dog"], Scene(1, 0)

    def danger(who):
        check = dog.check(who, scene)
        return check.judge(mean_rolls(check)).rank * (dice == "fixed"), odds(check)

    party = tuple(intruder(venue, name) for name in venue.characters)
    assert dog.contest(party, scene).intruder == max(party, key=danger)
