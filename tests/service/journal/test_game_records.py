"""Where each game begins and ends, its gaps, and which games are deleted."""

import os
import resource
import shutil
import threading

import psutil
import pytest

from support.rooms import LATCHED, Room
from support.waiting import wait_for
from tocsin.service.journal import files as journal
from tocsin.service.journal.archive import games_containing, games_in, latest_game

WAITING = (0, False, None)
bad_disks = pytest.mark.parametrize("bad_disk", [Room.full_disk, Room.read_only_disk])


@pytest.fixture
def room(tmp_path, monkeypatch):
    return Room(tmp_path, monkeypatch)


def numbers_in(state):
    return {game: [int(path.name[:6]) for path in files] for game, files in games_in(state).items()}


def test_a_reset_while_an_input_is_active_makes_two_games(room):
    room.start()
    room.set(1)
    room.send("reset", "reset")
    assert latest_game(room.state) == games_in(room.state)[1]
    room.set(0)
    room.send("arm")
    assert latest_game(room.state) == games_in(room.state)[2]
    room.send("reset")
    assert room.games() == {1: (1, False, "reset"), 2: (0, False, "reset"), 3: WAITING}


def test_a_start_with_a_feed_ends_the_game(room):
    room.start()
    room.send("trigger")
    room.kill()
    room.start(fresh=True)
    assert (room.games(), room.game.paused) == ({1: (1, False, "new_game"), 2: WAITING}, False)


@pytest.mark.parametrize("lines_unwritten", [0, 1])
def test_a_kill_in_the_middle_of_a_reset_still_makes_two_games(room, lines_unwritten):
    room.start()
    room.send("trigger", "reset")
    room.kill()
    (first,), (second,) = games_in(room.state).values()
    second.unlink()
    lines = first.read_bytes().splitlines(keepends=True)
    first.write_bytes(b"".join(lines[: len(lines) - lines_unwritten]))
    room.start()
    assert (room.games(), room.game.paused) == ({1: (1, False, "reset"), 2: WAITING}, False)


def test_journals_of_format_1_are_grouped_into_their_games(tmp_path, request):
    """Written by the first release. 2 opens with its reset's own check, 4 only waited, 5 holds a new game,
    7 goes on after damage, and 8 began while the disk was full."""
    shutil.copytree(request.path.with_name("format-1-games"), tmp_path / "games")
    assert numbers_in(tmp_path) == {1: [1], 2: [2, 3], 4: [4], 5: [5], 6: [6, 7], 8: [8, 9]}
    games = games_in(tmp_path)
    assert (latest_game(tmp_path), games_containing(games[2][1:])) == (games[8], [games[2]])
    games[2][1].unlink()  # that release deleted these first
    games[4][0].unlink()
    assert numbers_in(tmp_path) == {1: [1], 2: [2], 5: [5], 6: [6, 7], 8: [8, 9]}


@bad_disks
@pytest.mark.parametrize("end", [Room.stop, Room.kill])
def test_an_alarm_that_was_reset_on_a_bad_disk_does_not_come_back(room, bad_disk, end):
    room.start()
    room.send("trigger")
    with bad_disk(room):
        room.send("release", "reset")
        end(room)
    room.start()
    assert (room.zone, room.paused_for, room.siren_sounded) == ("armed", "not whole", False)
    room.send("reset")
    room.stop()
    assert [*room.games().values()] == [(1, True, "reset"), (0, True, "reset"), WAITING]
    room.start()
    assert not room.game.paused


def test_the_daemon_does_not_sound_an_alarm_that_was_reset_past_its_file_size_limit(site, mosquitto):
    daemon, dashboard = site.play(LATCHED, mosquitto)
    dashboard.send("trigger")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    dashboard.send("release")
    dashboard.send("reset")
    daemon.stop()
    daemon, dashboard = site.play(LATCHED, mosquitto)
    dashboard.until("game", "paused")
    dashboard.send("resume")
    dashboard.until("state", "armed")
    assert daemon.history(27) == [0]


@bad_disks
def test_a_start_on_a_disk_that_is_still_bad_pauses(room, bad_disk):
    room.start()
    room.send("trigger")
    room.kill()
    with bad_disk(room):
        room.start()
    assert (room.paused_for, room.siren_sounded) == ("not whole", False)


@bad_disks
@pytest.mark.parametrize("recovers", ["before the reset", "before the stop", "later", "in a reboot"])
def test_an_alarm_that_the_disk_missed_is_a_gap_in_its_game(room, bad_disk, recovers):
    room.start()
    room.send("arm")
    with bad_disk(room):
        room.send("trigger")
        room.wait(10)
        if recovers in ("later", "in a reboot"):
            room.stop()
    if recovers == "in a reboot":
        room.reboot()
        for mark in room.state.parent.glob("tocsin-*"):
            mark.unlink()
    if recovers == "before the reset":
        room.wait(6)
    else:
        if recovers == "before the stop":
            room.stop()
        room.start()
    room.send("reset")
    assert room.games() == {1: (0, True, "reset"), 2: WAITING}


@bad_disks
def test_games_of_an_outage_are_kept_apart_and_each_has_its_gap(room, bad_disk):
    room.start()
    room.send("arm")
    with bad_disk(room):
        room.send("trigger", "reset", "trigger", "reset", "trigger")
    room.wait(6)
    room.send("reset")
    assert [*room.games().values()] == [*[(0, True, "reset")] * 3, WAITING]
    wait_for(lambda: room.wait(1) or not room.game.troubles, "the fault to clear")


@bad_disks
def test_an_outage_that_missed_no_play_is_no_gap(room, bad_disk):
    room.start()
    room.send("trigger")
    with bad_disk(room):
        room.send("reset", "ready")
    room.wait(6)
    room.send("trigger", "reset")
    assert [*room.games().values()] == [(1, False, "reset"), (1, False, "reset"), WAITING]


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(journal, "LARGEST_FILE", 10_000)
    monkeypatch.setattr(journal, "LARGEST_TOTAL", 160_000)


def fill_files(room, count):
    last = room.referee.journal.end.file + count
    while room.referee.journal.end.file < last:
        room.send(*["ready"] * 3)
        room.wait(1)


@pytest.mark.usefixtures("small_limits")
def test_the_oldest_whole_games_are_deleted(room):
    room.start()
    for _ in range(12):
        room.send("trigger")
        fill_files(room, 2)
        room.send("reset")
    room.stop()
    games = numbers_in(room.state)
    assert 5 < len(games) < 10
    assert games == {game: [game, game + 1, game + 2] for game in range(min(games), 37, 3)} | {37: [37]}
    assert sum(path.stat().st_size for path in (room.state / "games").iterdir()) <= 160_000


@pytest.mark.usefixtures("small_limits")
def test_an_endless_game_loses_its_middle_and_pushes_out_no_other(room):
    room.start()
    room.send("trigger", "reset", "trigger")
    fill_files(room, 7)
    assert room.games()[2] == (1, False, None)
    fill_files(room, 30)
    room.stop()
    assert numbers_in(room.state) == {1: [1], 2: [2, *range(33, 40)]}
    assert room.games() == {1: (1, False, "reset"), 2: (1, True, None)}


def test_thousands_of_games_need_no_more_descriptors_and_no_folder_scans(room, monkeypatch):
    room.start()
    disk_answers, scans = threading.Event(), []
    monkeypatch.setattr(os, "fsync", lambda _: disk_answers.wait())
    descriptors = psutil.Process().num_fds()
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scans.append)
        room.send(*["trigger", "reset"] * 3200)
        assert psutil.Process().num_fds() <= descriptors + 1
        disk_answers.set()
        room.stop()
    assert scans == []
    assert [*room.games().values()] == [*[(1, False, "reset")] * 3200, WAITING]
