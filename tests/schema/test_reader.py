"""The reader of tables: what it forgives, what it refuses, and that nothing written can crash it."""

import copy
import datetime
import random
import tomllib
from typing import Annotated, Literal

import pytest
from msgspec import Meta, field

from support.games import hall, venue_of
from tocsin.cli.common import examples
from tocsin.schema.errors import ValidationError
from tocsin.schema.reader import read
from tocsin.schema.table import Table
from tocsin.schema.validators import After
from tocsin.venue import BadFile, parse_venue
from tocsin.venue.commands import AnyCommand, BadCommand, read_command
from tocsin.venue.fields import Many


class Door(Table):
    side: Literal["north-east", "south"]
    locks: Annotated[int, Meta(ge=0, le=9)] = 1
    width: float = 1
    open: bool = False
    keys: Annotated[Many[str], Meta(max_length=2)] = ()
    codes: dict[Annotated[str, After(str.lower)], int] = {}
    for_ms: int | None = field(default=None, name="for")


def errors(**keys):
    with pytest.raises(ValidationError) as caught:
        read(Door, keys)
    return list(map(str, caught.value.problems()))


def test_keys_words_numbers_and_flags_may_be_typed_any_way():
    typed = {
        "Side": "North East",
        "LOCKS": " 03 ",
        "width": "1.5",
        "open": "Yes",
        "keys": "brass",
        "For": 2.0,
    }
    door = read(Door, typed)
    assert door == Door(side="north-east", locks=3, width=1.5, open=True, keys=("brass",), for_ms=2)
    assert type(door.locks) is type(door.for_ms) is int


def test_a_key_given_at_its_default_counts_as_written_but_is_not_spelt_back():
    assert read(Door, {"side": "south", "locks": 1}).written == {"side", "locks"}
    assert read(AnyCommand, {"command": "mute", "for": "10s"}).to_dict() == {"command": "mute"}


def test_every_error_is_given_once_with_its_place():
    assert errors(locks=2.5, width="nan", open=2, keys=["brass", 7], sid="south") == [
        "locks: should be a whole number from 0 to 9, not 2.5",
        "width: should be a number, not 'nan'",
        "open: should be true or false, not 2",
        "keys[2]: should be text, not 7",
        "sid: unknown key; did you mean 'side'? (choose from side, locks, width, open, keys, codes, for)",
    ]
    assert errors(keys=["a", "b", "c"]) == ["keys: has more than the limit of 2", "side: is required"]


def test_two_spellings_of_one_key_do_not_overwrite_each_other():
    assert errors(Side="south", side="south", codes={"A": 1, "a": 2}) == [
        "codes.a: 'a' is given twice, in two spellings",
        "Side: 'side' is given twice, in two spellings",
    ]


def test_what_stands_in_a_tables_place_is_not_repeated():
    assert errors(side="south", codes="a password") == ["codes: should be a table of keys and values"]


@pytest.mark.parametrize("depth", [40, 990, 2000])
def test_a_command_nested_too_deep_is_refused(depth):
    payload = b'{"command": "arm", "zone": %b}' % (b"[" * depth + b"]" * depth)
    with pytest.raises(BadCommand, match="nested more than 32 deep"):
        read_command(payload, venue_of(hall()).scope)


def places_in(part):
    for key, value in part.items() if isinstance(part, dict) else enumerate(part):
        yield part, key
        if isinstance(value, dict | list):
            yield from places_in(value)


@pytest.mark.parametrize("path", sorted(examples().glob("*/venue.toml")), ids=lambda path: path.parent.name)
def test_any_value_in_any_place_is_taken_or_refused_in_words(path):
    junk = [True, -1, 2.5, 1e300, float("nan"), "", " 3", "é\n", "a" * 300, [], [[]], {}, {"a": 1}]
    junk.append(datetime.date(2030, 1, 1))
    chance, sound, refused = random.Random(1), tomllib.loads(path.read_text()), 0
    for _ in range(100):
        tables = copy.deepcopy(sound)
        part, key = chance.choice(list(places_in(tables)))
        part[key] = chance.choice(junk)
        try:
            parse_venue(tables, folder=path.parent)
        except BadFile:
            refused += 1
    assert refused > 50
