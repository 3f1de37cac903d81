"""Venue files as people write them, right and wrong."""

import pytest

from support.games import hall, venue_of
from tocsin.schema.errors import MOST_LONG_SEARCHES
from tocsin.schema.units import parse_distance, parse_duration
from tocsin.venue import BadFile, load_venue
from tocsin.venue.broker import Broker
from tocsin.venue.commands import parse_command
from tocsin.venue.model import VenueFile


def errors(text):
    with pytest.raises(BadFile) as caught:
        venue_of(text)
    return [str(problem) for problem in caught.value.problems]


def test_every_error_comes_at_once_with_its_path():
    found = errors("""
name = "my vault/1"
[game]
round = 10
dice = "fixd"
[zones.hall]
lable = "Hall"
[inputs.pir]
type = "pir"
pin = 17
[inputs.door]
type = "switch"
pin = 17
colour = "red"
[inputs.mic]
type = "mikrophone"
[sensors.life]
kind = "life"
tl = 7
zone = "hall"
inputs = ["pir"]
[sensors.eye]
kind = "motion"
zone = "hal"
inputs = ["mic", "pri"]
awareness = "god"
distance = "4"
[characters.ada]
gear = ["heat-sheild-good"]
""")
    expected = [
        ("name:", "cannot be part of a topic"),
        ("game.round:", "needs a unit"),
        ("game.dice:", "did you mean 'fixed'"),
        ("zones.hall.lable:", "did you mean 'label'"),
        ("inputs.door.colour:", "unknown key"),
        ("inputs.door.pin:", "GPIO17 is already used by inputs.pir"),
        ("inputs.mic.type:", "did you mean 'microphone'"),
        ("sensors.life.tl:", "needs TL8"),
        ("sensors.eye.zone:", "did you mean 'hall'"),
        ("sensors.eye.inputs[2]:", "did you mean 'pir'"),
        ("sensors.eye.awareness:", "did you mean 'good'"),
        ("sensors.eye.distance:", '"4m"'),
        ("characters.ada.gear[1]:", "did you mean 'heat-shield-good'"),
    ]
    for path, words in expected:
        assert any(error.startswith(path) and words in error for error in found), (path, found)
    assert len(found) == len(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "name: is required"),
        ('name = "x"', "at least one zone"),
        ('name = "x"\nzones = 3', "zones: should be a table"),
        (hall().replace("[zones.hall]", "[[zones]]"), "zones: should be a table"),
        (hall(more='[zones."a+b"]'), "cannot be part of a topic"),
        (hall(more='[zones.attic]\n[zones." attic"]'), "zones.' attic':"),
        (hall("strikes = true"), "should be a whole number from 1 to 100, not true"),
        (hall("strikes = 1.5"), "game.strikes: should be"),
        (hall('round = "0s"'), "more than zero"),
        (hall('round = "2m"'), "did you mean"),
        (hall('alarm_for = "forever"'), 'or write "latched"'),
        (hall("tl = 8\nTL = 9"), "given twice"),
        (hall("TL = 9\ntl = 8\nstrikes = 0"), "game.strikes: should be"),
        (hall(more='[inputs.mic]\ntype = "mic"'), "did you mean 'microphone'"),
        (hall(more='[mqtt]\npassword_file = "a\\u0000b"'), "control character"),
        (hall(more="[mqtt]\npassword_file = 3"), "should be a file's path"),
        (hall("tl = 7", more='[characters.ada]\ngear = "quiet-boots-good"'), "needs a TL8 game"),
        (hall(sensor='detects = ["gas"]'), "only a chemical sensor"),
        (hall(sensor='distance = "1,5m"'), "decimals with a point"),
        (
            hall().replace("pin = 17", "pin = 40"),
            "inputs.pir.pin: should be a whole number from 0 to 27, not 40",
        ),
        (hall().replace("pin = 17", "pin = 2"), "fixed pull-up"),
        (hall(more='[outputs.siren]\npin = 17\nwhen = "alarm"'), "already used by inputs.pir"),
        (hall(more="[outputs.siren]\npin = 27"), "outputs.siren.when: is required"),
        (hall(more="[difficulty.old.sensors.eye]\ntl = 6"), "difficulty.old.sensors.eye.tl"),
        (hall(more='[mqtt]\nbroker = "localhost"'), "mqtt://HOST:PORT"),
        (hall(more='[mqtt]\npassword = "hunter2"'), "did you mean 'password_file'"),
        (hall(more='[mqtt]\nbroker = "mqtt://me:hunter2@host"'), "keep the login out"),
    ],
)
def test_a_mistake_is_named(text, words):
    found = "\n".join(errors(text))
    assert words in found
    assert "hunter2" not in found


def test_case_spaces_a_byte_order_mark_and_crlf_give_the_clean_result(tmp_path):
    clean = hall(
        'dice = "fixed"', 'awareness = "top-end"\ndistance = "4m"', '[characters.ada]\ngear = ["ghosting"]'
    )
    typed = clean
    for plain, as_typed in {
        "[game]": "[Game]",
        'dice = "fixed"': 'Dice = "FIXED "',
        '"top-end"': '"Top End"',
        '"4m"': '" 4 M"',
        'type = "pir"': 'Type = "PIR"',
        "pin = 17": 'pin = "GPIO17"',
        'zone = "hall"': 'zone = "Hall"',
        '["pir"]': '"pir"',
        '["ghosting"]': '["Ghosting"]',
    }.items():
        typed = typed.replace(plain, as_typed)
    (tmp_path / "venue.toml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    loaded, expected = load_venue(tmp_path / "venue.toml"), venue_of(clean)
    for key in VenueFile.__struct_fields__:
        assert getattr(loaded, key) == getattr(expected, key)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        (hall().encode("utf-16"), "UTF-8"),
        ("name = \u201cvault\u201d".encode(), "line 1.*left double quotation mark"),
        ('name =\u00a0"vault"'.encode(), "no-break space"),
        (b"[game]\nround = 10s", "line 2.*'round'.*in quotes"),
        (b'wav = "C:\\sounds\\steps.wav"', "single quotes"),
        (b"a = " + b"[" * 5000, "nested more than"),
        (b"a = " + b"[" * 50 + b"]" * 50, "nested more than"),
        (b"a." * 500_000 + b"a = 1", "nested more than"),
        (b"name = 0x" + b"f" * 6000, "more than 64 bits"),
        (b"```toml\nname = 'a'", "line 1.*a key = value"),
        (b"#" * 5_000_000, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, words):
    if content is not None:
        (tmp_path / "venue.toml").write_bytes(content)
    with pytest.raises(BadFile, match=words):
        load_venue(tmp_path / "venue.toml")


@pytest.mark.parametrize("line", ["broker = mqtt://me:hunter2@host", "token = hunter2", '  "hunter2'])
def test_a_line_that_is_not_toml_is_not_repeated(tmp_path, line):
    (tmp_path / "venue.toml").write_text(line)
    with pytest.raises(BadFile, match=r"line 1|end of document") as caught:
        load_venue(tmp_path / "venue.toml")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("a" * 5000, "there is no file"),
        ("~nobody-at-all/a.wav", "there is no file"),
        (r"cues\new.wav", "single quotes"),
    ],
    ids=["too long", "no such user", "a backslash"],
)
def test_an_impossible_path_is_an_error_like_any_other(tmp_path, path, words):
    with pytest.raises(BadFile, match=words):
        venue_of(hall(more=f'[inputs.mic]\ntype = "microphone"\nwav = "{path}"'), folder=tmp_path)


@pytest.mark.parametrize(("right", "wrong"), [("inputs = ", "input = "), ("[zones.hall]", "[[zones]]")])
def test_one_slip_is_not_also_a_missing_key(right, wrong):
    assert not [
        error for error in errors(hall().replace(right, wrong)) if "required" in error or "at least" in error
    ]


def test_a_label_is_one_line_and_keeps_its_emoji_whole():
    mechanic = "\U0001f469\u200d\U0001f527"
    assert venue_of(hall(sensor=f'label = "a\\n{mechanic}"')).sensors["eye"].label == f"a {mechanic}"


def test_a_level_may_be_a_word():
    venue = venue_of(hall().replace("pin = 17", 'pin = 17\nlevel = "Loud"'))
    trip = parse_command({"command": "trip", "input": "pir", "level": "still"}, venue.scope)
    assert (venue.inputs["pir"].level, trip.level) == (2, 0)


def test_each_of_many_wrong_names_is_told_but_only_the_first_few_are_guessed_at():
    pair = '[zones.zone_{0}]\n[sensors.s{0}]\nkind = "motion"\nzone = "zome_{0}"\ninputs = "pir"\n'
    found = errors(hall(more="".join(map(pair.format, range(300)))))
    assert (len(found), sum("did you mean" in error for error in found)) == (300, MOST_LONG_SEARCHES)


def test_paths_start_at_the_file(tmp_path):
    (tmp_path / "venue.toml").write_text(hall(more='[inputs.mic]\ntype = "microphone"\nwav = "steps.wav"'))
    with pytest.raises(BadFile, match=r"inputs\.mic\.wav: there is no file"):
        load_venue(tmp_path / "venue.toml")
    (tmp_path / "steps.wav").touch()
    assert load_venue(tmp_path / "venue.toml").inputs["mic"].wav == tmp_path / "steps.wav"


def test_units_are_exact_and_halves_round_up():
    assert [parse_distance(text) for text in ("4m", "13ft", "1.5km", "0.0005 m", "10 feet")] == [
        4000,
        3962,
        1_500_000,
        1,
        3048,
    ]
    assert [parse_duration(text) for text in ("250ms", "10s", "2min", "1.5 h")] == [
        250,
        10_000,
        120_000,
        5_400_000,
    ]


@pytest.mark.parametrize(
    ("text", "broker"),
    [
        ("Embedded", Broker()),
        ("embedded:1999", Broker("embedded", "127.0.0.1", 1999)),
        ("mqtts://pi.local", Broker("mqtts", "pi.local", 8883)),
        ("MQTT://[::1]:1884/", Broker("mqtt", "::1", 1884)),
    ],
)
def test_broker_addresses(text, broker):
    assert Broker.parse(text) == broker
