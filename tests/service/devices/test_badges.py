from support.games import hall, venue_of
from tocsin.engine.messages import RefusedCommand
from tocsin.service.devices.badges import BADGE_LASTS_MS, Badges
from tocsin.service.devices.ports import Badge

ADA, CLOAK, BOOTS = "0A00123456", "0B00000001", "0B00000002"
READERS = f"""
[characters.ada]
[characters.bo]
[inputs.locker]
type = "rfid"
port = "COM3"
props.{CLOAK} = {{ gear = "heat-shield-good", for = "90s" }}
props.{BOOTS} = {{ gear = "quiet-boots-good", character = "bo" }}
[inputs.door]
type = "rfid"
port = "COM4"
zone = "hall"
"""


def reader_with(badges):
    tags = Badges(venue_of(hall(more=READERS + badges)))

    def show(reader, tag, at=0):
        messages = tags.commands(at, Badge(reader, tag))
        return [item.reason if isinstance(item, RefusedCommand) else item.to_dict() for item in messages]

    return show


def cloak_for(character):
    return {"command": "grant", "character": character, "gear": "heat-shield-good", "for": "90s"}


def test_a_badge_may_be_given_as_it_is_printed_or_in_any_spelling():
    for spelling in ("0001193046", '"0a:00:12:34:56"'):
        show = reader_with(f'badges.{spelling} = "ada"')
        assert show("door", ADA) == [{"command": "place", "character": "ada", "zone": "hall"}]


def test_a_prop_goes_to_whoever_has_just_shown_a_badge_to_that_reader():
    show = reader_with(f'badges.{ADA} = "ada"')
    nobody = ["nobody gains heat-shield-good: show a character's badge to locker first"]
    show("door", ADA)
    assert show("locker", CLOAK) == nobody
    assert show("locker", ADA) == []
    assert show("locker", CLOAK, at=BADGE_LASTS_MS) == [cloak_for("ada")]
    assert show("locker", BOOTS)[0]["character"] == "bo"
    assert show("locker", CLOAK, at=BADGE_LASTS_MS + 1) == nobody


def test_with_no_badges_a_prop_is_for_everyone_and_works_only_at_its_own_reader():
    show = reader_with("")
    assert show("locker", CLOAK) == [cloak_for("ada"), cloak_for("bo")]
    assert show("door", CLOAK) == [f"door does not know the tag {CLOAK}"]
