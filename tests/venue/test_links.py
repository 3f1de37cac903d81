"""What a venue file may and may not say under [links]."""

import json
from typing import get_args
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.games import hall, venue_of
from tocsin.engine.events import AnyEvent, GameChange
from tocsin.rules.check import Outcome
from tocsin.schema.errors import BadFile
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.links import templates
from tocsin.venue.links.when import FIELDS_BY_WORD

ALARM = 'when = "alarm"\n'
RESET = 'command = "reset"\n'
LISTENER = f'[links.b]\ntopic = "props/hall/done"\n{RESET}'


def venue_with(link):
    return venue_of(hall(more=f"[links.a]\n{link}"))


def errors_of(link):
    with pytest.raises(BadFile) as caught:
        venue_with(link)
    return [str(problem) for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("link", "error"),
    [
        ("", "links.a.when: is required"),
        (ALARM, "give either `topic` or `url`"),
        ('when = "alram"\ntopic = "t"', "did you mean 'alarm'"),
        (ALARM + 'topic = "t/{zoen}"', "links.a.topic: there is no field {zoen} here; did you mean 'zone'"),
        (ALARM + 'url = "http://pc/{outcome}"', "links.a.url: there is no field {outcome}"),
        (ALARM + 'topic = "t"\npayload = { a = ["{nope}"] }', "links.a.payload: there is no field {nope}"),
        ('when = ["alarm", "reset"]\ntopic = "t/{zone}"', "no field {zone}"),
        ('every = "1s"\ntopic = "t"\npayload = "{reason}"', "no field {reason}"),
        (ALARM + 'topic = "t"\npayload = \'{"a": {suspicion}}\'', "put each field in quotes"),
        (ALARM + 'topic = "t"\npayload = 2020-01-01', "should be text, a number"),
        (ALARM + f'topic = "t"\npayload = "{"x" * 5000}"', "over the limit"),
        (ALARM + 'topic = "https://hooks.example/secret"', "this is a URL"),
        (ALARM + 'topic = "t/#"', "no + or #"),
        (ALARM + 'topic = "t"\nretain = true', "a retained alarm would never end"),
        (ALARM + 'topic = "t"\nmethod = "post"', "only for an http"),
        (ALARM + 'url = "http://{zone}.local/"', "not in the host"),
        (ALARM + 'url = "osc://mac/cue"', "osc://HOST:PORT"),
        (ALARM + 'url = "osc://mac:1/cue"\npayload = { a = 1 }', "OSC takes text"),
        (ALARM + 'url = "http://pc/"\nmethod = "get"\npayload = "x"', "a GET has none"),
        ('when = "check"\ntopic = "t"\npayload = "1"\notherwise = "0"', "needs a `when` that lasts"),
        ('when = "active"\ntopic = "t"', "needs an `input`"),
        ('when = "reset"\nwatcher = "eye"\ntopic = "t"', "has a watcher to compare"),
        ('every = "1ms"\ntopic = "t"', "at least 100 ms"),
        ('topic = "t"\ncommand = "rest"', "did you mean 'reset'"),
        ('topic = "t"\ncommand = { command = "arm", zone = "hal" }', "links.a.command.zone: no zone"),
        (RESET + 'path = "/api/state"', "Tocsin's own"),
        (RESET + 'path = "/go"\n[links.b]\npath = "go/"\n' + RESET, "links.b.path: /go is already used by"),
        pytest.param(
            "\n".join(f'{ALARM}topic = "t"\n[links.n{n}]' for n in range(200)) + f'\n{ALARM}topic = "t"',
            "at most 200 links",
            id="too many",
        ),
        ('preset = "qlb"', "did you mean 'qlab'"),
        ('preset = "qlab"\nhost = "mac"\ncues = { alarm = "a b" }', "a cue number"),
        ('preset = "houdini"\nhost = "http://pc:14999"', "the port goes in `port`"),
        ('preset = "m3"\nprop = "a/#"', "no + or #"),
    ],
)
def test_a_bad_link_is_a_venue_error(link, error):
    (found,) = errors_of(link)
    assert error in found


@pytest.mark.parametrize(
    "link",
    [
        ALARM + 'topic = "tocsin/test/command"\npayload = "trigger"',
        ALARM + 'topic = "tocsin/{venue}/command"',
        RESET + 'topic = "tocsin/test/event/game"',
        ALARM + 'topic = "props/hall/done"\n' + LISTENER,
        ALARM + 'topic = "props/{zone}/done"\n' + LISTENER,
        ALARM + 'topic = "props/{reason}/done"\n' + LISTENER,
        RESET + 'topic = "in"\nreply_topic = "in"\nreply = "done"',
        ALARM + 'topic = "esp/door"\n[inputs.door]\ntype = "mqtt"\ntopic = "esp/door"',
        'preset = "m3"\n[links.b]\ntopic = "test/solve"\n' + RESET,
        ALARM + 'url = "http://localhost:8470/api/command"',
    ],
)
def test_a_link_may_not_feed_itself(link):
    (found,) = errors_of(link)
    assert "feed itself" in found


def test_what_only_looks_like_a_loop_is_allowed():
    assert venue_with(ALARM + 'topic = "props/{zone}"\n[links.b]\ntopic = "props/reset"\n' + RESET)
    assert venue_with(ALARM + 'topic = "tocsin/next-room/command"\npayload = "arm"')


@pytest.mark.parametrize(
    "line",
    [
        'url = "htp://pc/hunter2"',
        'url = ["http://pc/hunter2"]',
        'url = "http://pc:port/hunter2"',
        'url = "http://pc/a#hunter2"',
        'url = "http://pc/hunter2/{nope}"',
        'uri = "http://pc/hunter2"',
        'url = "http://pc/"\nheaders = "Bearer hunter2"',
        'url = "http://pc/"\nheaders = { Authorization = "hunter2\\n" }',
    ],
)
def test_errors_keep_a_secret(line):
    assert "hunter2" not in " ".join(errors_of(ALARM + line))


def test_a_link_is_read_as_people_type_it_and_shown_without_its_secrets():
    venue = venue_with(
        'When = "Near Miss"\nURL = " HTTP://gm:hunter2@PC:81/é x/{ Zone }?k=hunter2 "\n'
        'headers.Key = "hunter2"'
    )
    link = venue.links["a"]
    assert link.url.target == "/%C3%A9%20x/{Zone}?k=hunter2"
    assert link.wiring() == "on near_miss: GET to http://pc:81"
    assert "hunter2" not in repr(venue) + repr(venue.links) + str(venue.source)


def test_check_warns_of_what_other_machines_cannot_reach():
    venue = venue_with('preset = "Escape Room Master"\n[links.b]\npreset = "M3"')
    warnings = " ".join(map(str, venue.warnings()))
    assert "only this machine can call /status" in warnings
    assert "links.b: only this machine can reach the embedded broker" in warnings


@given(st.text())
def test_any_text_stays_text_where_it_lands(text):
    values = {"reason": text}
    assert json.loads(templates.fill_payload({"a": "<{reason}>"}, values)) == {"a": f"<{text}>"}
    in_url = templates.for_url(text)
    assert not set(in_url) & set("/?&#= \r\n")
    assert unquote(in_url) == (text if text.strip(".") else "_" * len(text))
    assert not set(templates.for_topic(text)) & set("/+#\0")
    assert not set(templates.for_osc(text)) & set(" #*,/?[]{}\0")


def test_every_field_on_offer_is_one_that_its_event_has():
    fields = {kind.type: {"type", *kind.__struct_fields__} for kind in get_args(AnyEvent)}
    kinds = dict.fromkeys(ZoneState, "state") | dict.fromkeys(Outcome, "check") | {"vetoed": "undone"}
    kinds |= dict.fromkeys(get_args(GameChange), "game")
    for word in FIELDS_BY_WORD.keys() - {"active"}:
        assert set(FIELDS_BY_WORD[word]) <= fields[word if word in fields else kinds[word]], word
