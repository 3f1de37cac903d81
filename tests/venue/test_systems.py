"""Each game's tables in the venue file."""

from typing import get_args

import pytest

from support.games import hall, venue_of
from tocsin.rules import new_era, palladium
from tocsin.venue import BadFile
from tocsin.venue.commands import BadCommand, SearchAction, parse_command


def sentry(system, keys=""):
    return f'[sentries.guard]\nsystem = "{system}"\nzone = "hall"\ninputs = ["pir"]\n{keys}\n'


def errors(more, **tables):
    with pytest.raises(BadFile) as caught:
        venue_of(hall(more=more, **tables))
    return [str(problem) for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("more", "start", "names"),
    [
        (sentry("gurps"), "sentries.guard.system:", "yags, new-era, go-action, palladium, urutsk"),
        (sentry("urutsk", "iq = 12"), "sentries.guard.iq: unknown key", "roll, modifier, stake"),
        (sentry("urutsk", "stake = 7"), "sentries.guard.stake:", "from 1 to 6, not 7"),
        (sentry("urutsk", "stake = true"), "sentries.guard.stake:", "should be a whole number from 1 to 6"),
        (sentry("yags", 'cover = "haf"'), "sentries.guard.cover:", "did you mean 'half'?"),
        (sentry("palladium", 'powers = ["x-ray"]'), "sentries.guard.powers[1]:", "advanced-sight"),
        (
            sentry("new-era", 'perception = 3\nfeats = "distant-search"'),
            "sentries.guard.feats:",
            "allows alert-1",
        ),
        (sentry("go-action", "core = 99\nperception = 2"), "sentries.guard.core:", "a pool of 101 dice"),
        (sentry("go-action", 'sense = "hearing"\ndistance = "1km"'), "sentries.guard:", "1 to 100 dice"),
        (sentry("go-action", "dd = 98") + "[characters.ada]", "sentries.guard: against ada", "not 101"),
        ("[characters.ada.palladium]\nprowl = 99", "characters.ada.palladium.prowl:", "from 0 to 98"),
        ("[characters.ada.palladium]\nwisdom = 9", "characters.ada.palladium.wisdom: unknown key", "prowl"),
        ("[characters.ada]\npalladium = 45", "characters.ada.palladium:", "should be a table"),
        ("[characters.ada]\nagility = -1", "characters.ada.agility:", "from 0 to 100"),
        ('[objects.key]\nsystem = "yags"\nzone = "hall"\nreveals = "ey"', "objects.key.reveals[1]:", "'eye'"),
        ('[objects.key]\nsystem = "go-action"\nzone = "hall"\ndd = 99', "objects.key:", "not 101"),
        (
            '[gear.cloak]\nfrom_tl = 9\n[objects.key]\nsystem = "yags"\nzone = "hall"\ngrants = "cloak"',
            "objects.key.grants[1]:",
            "needs a TL9 game",
        ),
    ],
)
def test_an_error_gives_its_key_and_what_is_allowed(more, start, names):
    [error] = errors(more)
    assert error.startswith(start)
    assert names in error


def test_a_long_range_sensor_has_its_own_grades_and_keys():
    radar = venue_of(hall(kind="Radar", sensor='perception = "Military"\nenvironment = "very noisy"'))
    assert (radar.sensors["eye"].perception, radar.sensors["eye"].environment) == (5, "very-noisy")
    assert "civilian, military, scientific" in errors("", kind="thermal", sensor='perception = "complete"')[0]
    assert "no tech level" in errors("[difficulty.hard.sensors.eye]\ntl = 9", kind="radar")[0]


def test_words_and_keys_ignore_case_and_spacing():
    more = sentry("Palladium", 'IQ = 12\nGrade = "Very Easy"\nskills = "Detect_Ambush"')
    venue = venue_of(hall(more=more + "[characters.ada.New_Era]\nStealth = 4"))
    assert venue.sentries["guard"].sheet == palladium.Sentry(
        iq=12, grade="very-easy", skills=("detect-ambush",)
    )
    assert venue.characters["ada"].sheet_for(new_era.Character).stealth == 4
    assert venue.characters["ada"].sheet_for(palladium.Character) == palladium.Character()


def test_a_palladium_sentry_faces_in_the_rules_and_has_a_heading_on_the_plan():
    guard = venue_of(
        hall(more=sentry("palladium", "facing = false\nheading = 90\nposition = [0, 0]"))
    ).sentries["guard"]
    assert (guard.sheet.facing, guard.facing) == (False, 90)


def test_own_gear_can_take_a_built_in_items_place():
    assert venue_of(hall(more="[gear.ghosting]\ncamouflage = 10")).item("ghosting").camouflage == 10


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"command": "search", "action": "examine"}, "object: is required"),
        ({"command": "search", "helpers": "ada"}, "help only to examine"),
        ({"command": "roll", "total": 3, "dice": "a few"}, "should be dice"),
    ],
)
def test_a_senseless_command_is_refused(command, reason):
    with pytest.raises(BadCommand, match=reason):
        parse_command({"character": "ada", **command}, venue_of(hall(more="[characters.ada]")).scope)


def test_the_search_command_has_new_eras_actions():
    assert get_args(SearchAction) == get_args(new_era.Action)
