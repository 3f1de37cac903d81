import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.consoles import BANK, Console
from support.games import hall, venue_of
from support.journals import events_in, records_in
from support.recordings import record, step
from tocsin.engine.events import Undone
from tocsin.service.journal.archive import games_in
from tocsin.simulation.debrief.history import standing_alarms
from tocsin.simulation.debrief.page import debrief_page
from tocsin.simulation.debrief.recording import Recording
from tocsin.simulation.debrief.replay import WhatIf, replay
from tocsin.venue import BadFile

ADA = "[characters.ada]\nagility = 4\nstealth = 4\n"
HALL = hall('alarm_for = "5s"', more=ADA)
STEPS = [
    {"at": "1s", "input": "pir", "for": "100s"},
    {"at": "50s", "command": "grant", "character": "ada", "gear": "heat-shield-good", "for": "5s"},
]


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    return record(tmp_path_factory.mktemp("state"), venue_of(HALL), STEPS)


def copy_of(journal, content):
    path = journal.with_name("copy.txt")
    path.write_bytes(content)
    return Recording([path])


def test_a_replay_gives_the_same_events(journal):
    result = replay(Recording([journal]))
    assert standing_alarms(result.recorded)
    assert result.replayed == result.recorded


def test_a_forged_roll_is_found(journal):
    records = [json.loads(line) for line in journal.read_text().splitlines()]
    check = next(event for each in records for event in each.get("events", ()) if event["type"] == "check")
    check["dice"]["watcher"] += 1
    forged = copy_of(journal, "".join(json.dumps(each) + "\n" for each in records).encode())
    assert [change.was.id for change in replay(forged).discrepancies()] == [check["id"]]


@pytest.mark.parametrize(
    ("what_if", "text"),
    [
        (WhatIf(difficulty="kids"), HALL.replace("[game]", '[game]\ndifficulty = "kids"')),
        (None, HALL.replace("[game]", '[game]\ndifficulty = "expert"')),
        (None, HALL.replace("stealth = 4", "stealth = 9")),
    ],
)
def test_other_rules_give_the_game_that_they_would_have_given_live(journal, tmp_path, what_if, text):
    result = replay(Recording([journal]), what_if or WhatIf(venue_of(text)))
    live = replay(Recording([record(tmp_path, venue_of(text), STEPS)]))
    assert result.replayed == live.recorded
    assert result.changes()


def test_a_chosen_difficulty_holds_whatever_the_game_master_switched_to(journal, tmp_path):
    switched = record(
        tmp_path, venue_of(HALL), [*STEPS, {"at": "0s", "command": "difficulty", "preset": "kids"}]
    )
    assert replay(Recording([switched]), WhatIf(difficulty="normal")).changes()


def test_what_the_other_venue_lacks_is_left_out(journal):
    assert replay(Recording([journal]), WhatIf(venue_of(HALL.replace("ada", "bo")))).left_out == 1


def test_a_journal_saved_by_notepad_is_read(journal):
    recording = copy_of(journal, b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert replay(recording).replayed == replay(Recording([journal])).recorded
    assert recording.defects == []


@pytest.mark.parametrize(
    "damage",
    [
        b"\xff\x00junk",
        b"[]",
        b'{"kind":"step","at":1,"type":"reading","fields":{"input":"gone","level":1},"events":[]}',
        b'{"kind":"step","at":1,"type":"reading","fields":{"input":"pir","level":7},"events":[{"type":"alarm"}]}',
        b'{"kind":"step","at":-1,"type":"tick","fields":{},"events":[]}',
        b'{"kind":"start","format":99}',
    ],
)
def test_a_damaged_journal_is_read_up_to_the_line_named(journal, damage):
    lines = journal.read_bytes().splitlines(keepends=True)
    recording = copy_of(journal, b"".join([*lines[:8], damage + b"\n", *lines[8:]]))
    result = replay(recording)
    assert result.replayed == result.recorded != []
    assert len(recording.defects) == 1
    assert "up to line 9" in recording.defects[0]


def test_a_snapshot_with_impossible_suspicion_is_damage(journal):
    with pytest.raises(BadFile, match="line 2"):
        replay(copy_of(journal, journal.read_bytes().replace(b'"calm_at":null', b'"calm_at":0', 1)))


def test_the_next_game_is_no_part_of_what_is_shown(tmp_path):
    resets = [{"at": at, "command": "reset"} for at in ("0s", "200s")]
    result = replay(Recording([record(tmp_path, venue_of(HALL), [*STEPS, *resets])]))
    assert result.replayed == result.recorded
    assert result.replayed[-1].command == "reset"


@pytest.mark.parametrize(
    ("command", "kind", "other_rules"),
    [
        ("undo", "alarm", 'pending_for = "1s"'),
        ("undo", "alarm", 'pending_for = "60s"'),
        ("veto", "state", 'pending_for = "9s"'),
        ("veto", "state", ""),
    ],
)
def test_an_alarm_named_by_id_is_taken_back_under_other_rules_too(tmp_path, command, kind, other_rules):
    def venue(rules, more=""):
        return venue_of(hall(f'dice = "fixed"\n{rules}', more=f"[zones.yard]\n{more}"))

    played = venue('pending_for = "9s"' if command == "veto" else "")
    steps = [step("1s", "trigger", zone="yard"), step("2s")]
    record(tmp_path, played, steps)
    meant = next(event["id"] for event in events_in(tmp_path, kind) if event["zone"] == "hall")
    path = record(tmp_path, played, [*steps, step("5s", command, alarm=meant)])
    # The lamp's `limit` event moves every later id.
    other = venue(other_rules, '[outputs.lamp]\npin = 23\nwhen = ["alarm"]\nmax_on = "500ms"')
    result = replay(Recording([path]), WhatIf(other))
    assert [event.zone for event in result.replayed if isinstance(event, Undone)] == ["hall"]
    assert [alarm.first.zone for alarm in standing_alarms(result.replayed)] == ["yard"]


def test_under_other_rules_an_undo_of_an_earlier_alarm_leaves_the_later_one(tmp_path):
    text, steps = hall('dice = "fixed"\nalarm_for = "2s"'), [step("1s"), step("20s")]
    record(tmp_path, venue_of(text), steps)
    undo = step("21s", "undo", alarm=events_in(tmp_path, "alarm")[0]["id"])
    other = venue_of(text.replace("[game]", '[game]\npending_for = "500ms"'))
    result = replay(Recording([record(tmp_path, venue_of(text), [*steps, undo])]), WhatIf(other))
    assert [alarm.first.game_ms for alarm in standing_alarms(result.replayed)] == [20_500]


def test_a_real_game_with_a_link_and_a_screen_replays_exactly_across_a_kill(site, mosquitto):
    lamp = """
    [links.lamp]
    when = ["alarm"]
    topic = "props/lamp"
    payload = "ON"
    otherwise = "OFF"
    max_on = "50ms"
    """
    with closing(Console().start(site, mosquitto, BANK + lamp)) as console:
        screen = console.listen(console.screen_path().replace("?", "/events?"), {})
        console.send("trigger", zone="vault")
        screen.first(siren=True)
        console.dashboard.event("limit")
        console.daemon.kill()
    daemon, dashboard = site.play(BANK + lamp, mosquitto)
    assert dashboard.send("undo", alarm=events_in(site.state, "alarm")[0]["id"])["type"] == "accepted"
    dashboard.send("reset")
    daemon.stop()

    recording = Recording(games_in(site.state)[1])
    result = replay(recording)
    assert (result.replayed, recording.defects) == (result.recorded, [])
    assert "screen" in {each.get("type") for each in records_in(site.state)}
    assert {"limit", "undone"} <= {event.type for event in result.replayed}


@settings(max_examples=25)
@given(st.data())
def test_a_journal_cut_at_any_byte_opens(journal, data):
    whole = journal.read_bytes()
    checkpoint = len(b"".join(whole.splitlines(keepends=True)[:2]))
    recording = copy_of(journal, whole[: data.draw(st.integers(checkpoint, len(whole)))])
    assert replay(recording).discrepancies() == []
    assert "Debrief" in debrief_page(recording.files)


@pytest.mark.parametrize("content", [b"", b"name = 'hall'\n", b'{"kind":"start"'])
def test_a_file_with_no_game_is_refused(journal, content):
    with pytest.raises(BadFile, match=r"no game|line 1"):
        replay(copy_of(journal, content))
