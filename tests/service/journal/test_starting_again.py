"""Whether a game goes on after a stop, and how much of its time it keeps."""

import json
import os
import random
import re
import shutil

import pytest

from support.games import hall, venue_of
from support.journals import records_in
from support.rooms import LATCHED, SIREN, Room
from tocsin.engine.clock import TimerKind
from tocsin.service.journal.recovery import recover

DELAYED = hall('dice = "fixed"\nstrikes = 1\npending_for = "2s"', more=SIREN, kind="heat")


@pytest.fixture
def room(tmp_path, monkeypatch):
    return Room(tmp_path, monkeypatch)


def move_times(path, year):
    path.write_text(re.sub(r'"time":"\d{4}', f'"time":"{year}', path.read_text()))


@pytest.mark.parametrize("lines_lost", [0, 2])
def test_after_a_reboot_the_game_is_paused_before_any_timer_and_uses_no_old_id(room, lines_lost):
    room.start(DELAYED)
    room.set(1)
    room.send("ready", "ready")
    assert room.zone == "pending"
    room.kill()
    published, path = {event.id for event in room.events()}, room.referee.journal.path
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: len(lines) - lines_lost]))
    room.reboot()
    room.start(DELAYED, takes_s=30)
    room.wait(10)
    assert [event.type for event in room.events()] == ["game"]
    assert (room.paused_for, room.zone, room.siren_sounded) == ("reboot", "pending", False)
    assert published.isdisjoint(event.id for event in room.events())


@pytest.mark.parametrize(("end", "gap"), [(Room.stop, False), (Room.kill, True)])
def test_a_power_cut_in_a_game_is_a_gap_and_a_clean_shutdown_is_not(room, end, gap):
    room.start()
    room.send("arm")
    end(room)
    room.reboot()
    room.start()
    room.send("reset")
    assert room.games() == {1: (0, gap, "reset"), 2: (0, False, None)}


def test_switching_off_at_the_wall_after_the_players_have_won_is_no_gap(room):
    room.start()
    room.send("arm")
    room.send("disarm")
    room.kill()
    room.reboot()
    room.start()
    room.send("reset")
    assert room.games()[1] == (0, False, "reset")


@pytest.mark.parametrize("end", [Room.stop, Room.kill])
@pytest.mark.parametrize(("away_s", "why"), [(15, None), (85, None), (121, "long stop")])
@pytest.mark.parametrize("quiet_s", [0, 4000])
def test_a_quick_restart_goes_on_and_a_long_stop_pauses(room, end, away_s, why, quiet_s):
    room.start()
    room.send("trigger")
    room.wait(quiet_s)
    end(room)
    room.away(away_s)
    room.start()
    assert (room.paused_for, room.siren_sounded, room.zone) == (why, why is None, "alarm")
    assert room.games() == {1: (1, False, None)}


def test_a_room_that_waits_for_a_game_is_not_paused_by_a_long_stop(room):
    room.start()
    room.stop()
    room.away(10_000)
    room.start()
    assert not room.game.paused


@pytest.mark.parametrize("year", [2001, 2999])
def test_a_wall_clock_that_disagrees_pauses_the_daemons_game(site, mosquitto, year):
    daemon, dashboard = site.play(LATCHED, mosquitto)
    dashboard.send("trigger")
    daemon.stop()
    move_times(*(site.state / "games").iterdir(), year)
    daemon, dashboard = site.play(LATCHED, mosquitto)
    dashboard.until("game", "paused")
    dashboard.send("ready")
    assert daemon.history(27) == [0]


def test_a_start_that_dies_before_its_first_step_does_not_hide_a_long_stop(room):
    room.start()
    room.send("trigger")
    room.stop()
    room.away(10_000)
    room.start()
    room.kill()
    path = room.referee.journal.path
    text = path.read_text()
    path.write_text(text[: text.rindex("\n", 0, text.rindex('"started"')) + 1])
    room.start()
    assert (room.paused_for, room.siren_sounded) == ("long stop", False)


def test_a_kill_gives_a_mute_at_most_a_second_back(room):
    room.start()
    room.send("mute", for_="2min")
    room.wait(70.5)
    room.kill()
    played_ms = room.game.game_ms
    room.start()
    assert 49_000 <= room.referee.engine.clock.left(TimerKind.MUTE, "") <= 50_500
    assert played_ms - room.game.game_ms <= 1000


def test_a_game_with_no_countdown_keeps_its_clock_with_no_sync(room, monkeypatch):
    room.start()
    room.send("trigger")
    room.set(1)  # which starts the timer for a stuck input
    room.wait(20)
    room.stop()
    room.start()
    room.set(1)
    room.wait(20)
    monkeypatch.setattr(room.referee.journal, "sync_soon", lambda: pytest.fail("it synced"))
    room.wait(100)
    room.kill()
    played_ms = room.game.game_ms
    room.start()
    assert played_ms - room.game.game_ms <= 3000


def test_a_game_that_is_left_armed_writes_little(room):
    room.start()
    room.send("arm")
    room.wait(3700)
    before = room.referee.journal.size
    room.wait(3600)
    assert room.referee.journal.size - before < 30_000


def test_a_room_that_waits_writes_nothing_even_with_an_input_held(room):
    room.start()
    room.send("disarm")
    room.set(1)
    room.wait(2)
    before = room.referee.journal.size
    room.wait(600)
    assert room.referee.journal.size == before


@pytest.mark.parametrize("left", [b"", bytes(4096)])
@pytest.mark.parametrize("earlier_games", [0, 1])
def test_an_empty_journal_is_kept_and_reported_and_the_game_is_paused(room, caplog, left, earlier_games):
    room.start()
    room.send(*["trigger", "reset"] * earlier_games, "trigger")
    room.kill()
    (lost := room.referee.journal.path).write_bytes(left)
    recover(room.state, room.referee.venue)  # as a start that then fails does
    room.start()
    assert (room.paused_for, room.zone) == ("not whole", "armed")
    assert lost.with_suffix(".jsonl.damaged").read_bytes() == left
    assert lost.name in caplog.text
    assert lost.name in room.events("fault")[0].reason
    room.send("reset")
    assert [*room.games().values()] == [
        *[(1, False, "reset")] * earlier_games,
        (0, True, "reset"),
        (0, False, None),
    ]


def test_a_torn_last_line_is_cut_off_and_is_a_gap(room):
    room.start()
    room.send("arm", "trigger")
    room.kill()
    os.truncate(room.referee.journal.path, room.referee.journal.size - 5)
    room.start()
    assert (room.paused_for, room.games()) == ("not whole", {1: (0, True, None)})


def snapshots_in(data):
    return [match.span() for match in re.finditer(rb'\{"kind":"snapshot".*', data)]


def flipped(data, chance, span):
    spoilt = bytearray(data)
    spoilt[chance.randrange(*span)] ^= 1 << chance.randrange(8)
    return spoilt


def test_any_flipped_bit_in_a_snapshot_sets_the_file_aside(room):
    room.start(DELAYED)
    room.send("trigger")
    room.stop()
    path, chance = room.referee.journal.path, random.Random(1)
    sound = path.read_bytes()
    for _ in range(150):
        shutil.rmtree(path.parent)
        path.parent.mkdir()
        path.write_bytes(spoilt := flipped(sound, chance, snapshots_in(sound)[-1]))
        room.start(DELAYED)
        room.stop()
        assert (room.paused_for, room.siren_sounded, room.games()) == (
            "not whole",
            False,
            {1: (1, True, None)},
        )
        assert path.with_suffix(".jsonl.damaged").read_bytes() == spoilt


@pytest.fixture
def format_1(room, request):
    """The opening of a file of format 1, which was stopped in an alarm."""
    (room.state / "games").mkdir(parents=True)
    (source,) = request.path.with_name("format-1-games").glob("000007-*")
    lines = source.read_bytes().splitlines(keepends=True)
    assert json.loads(lines[1])["state"]["game_timers"]
    return room.state / "games" / source.name, b"".join(lines[:2])


def test_a_format_1_snapshot_with_a_wrong_timer_is_set_aside(room, format_1):
    path, sound = format_1
    path.write_bytes(sound.replace(b'"phase/', b'"phasd/'))
    room.start()
    assert (room.paused_for, room.siren_sounded) == ("not whole", False)
    assert path.with_suffix(".jsonl.damaged").exists()


def test_no_flipped_bit_in_a_format_1_snapshot_crashes_the_game(room, format_1):
    (path, sound), chance = format_1, random.Random(1)
    for _ in range(150):
        shutil.rmtree(path.parent)
        path.parent.mkdir()
        path.write_bytes(flipped(sound, chance, snapshots_in(sound)[0]))
        room.start()
        room.send("resume")
        room.away(100)
        room.send("trigger")
        room.stop()
        assert room.zone == "alarm"


def test_a_format_1_folder_goes_on_as_the_same_game(room, request):
    shutil.copytree(request.path.with_name("format-1-games"), room.state / "games")
    before = room.games()
    room.start()
    assert (room.paused_for, room.zone, room.games()) == ("reboot", "disarmed", before)
    room.send("reset")
    assert [record["game"] for record in records_in(room.state) if record.get("format") == 3] == [8, 10]
    assert recover(room.state, venue_of(LATCHED)).damage == []
