"""The journal, and going on from it."""

import errno
import json
import os
import resource
import shutil

import pytest

from support.games import hall, venue_of
from support.journals import events_in, records_in
from support.waiting import wait_for
from tocsin.engine.events import Fault
from tocsin.engine.messages import Reading
from tocsin.engine.storage.records import Step, read_record, step_line
from tocsin.service.journal.downtime import boot_id
from tocsin.service.journal.recovery import recover
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.topics import message_from
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.loop import Loop, Timer
from tocsin.service.runtime.referee import Referee
from tocsin.venue.broker import Broker
from tocsin.venue.commands import parse_command

PARTY = "[zones.attic]\n[characters.ada]\n"
VENUE = hall('dice = "fixed"\nstrikes = 2\ncalm_after = "1h"', more=PARTY, kind="heat")


def only_journal(site):
    (path,) = (site.state / "games").glob("*.jsonl")
    return path


def referee_in(state, text=VENUE):
    loop = Loop()
    referee = Referee(loop, Connection(loop, Login(Broker())), venue_of(text), state, 1, fresh=False)
    referee.begin()
    return referee


def faults_in(referee, seconds):
    heard = []
    referee.listen("test", lambda result: heard.extend(result.updates))
    Timer(referee.loop, referee.loop.stop).after(seconds * 1000)
    referee.loop.run_forever()
    return [(item.source, item.active) for item in heard if isinstance(item, Fault)]


def order(referee, **fields):
    referee.handle(now_ms(), parse_command(fields, referee.venue.scope))


def test_a_killed_game_goes_on_with_its_gear_and_timers(site, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("disarm", zone="attic")
    granted = dashboard.send("grant", character="ada", gear="heat-shield-good", for_="3s")
    daemon.drive(17, 1)
    dashboard.event("check", outcome="evaded")
    daemon.kill()

    daemon, dashboard = site.play(VENUE, mosquitto)
    daemon.drive(17, 1)
    dashboard.event("game", change="recovered")
    detected = dashboard.event("check", outcome="detected")
    assert detected["game_ms"] >= dashboard.event("gear", held=False)["game_ms"] == granted["game_ms"] + 3000
    assert (detected["round"], dashboard.latest("zone/attic/state")) == (1, "disarmed")
    ids = [event["id"] for event in events_in(site.state)]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("played", [True, False])
def test_after_a_reboot_only_a_game_under_way_comes_back_paused(site, mosquitto, played):
    venue = VENUE + '[outputs.lamp]\npin = 27\nwhen = ["armed", "suspicious"]'
    daemon, dashboard = site.play(venue, mosquitto)
    dashboard.send("trip", input="pir", level=int(played))
    daemon.kill()
    path = only_journal(site)
    path.write_text(path.read_text().replace(boot_id(), boot_id()[::-1]))
    assert site.run(mosquitto.url, mock=False).process.wait(30) == 1  # a device that is not up yet

    daemon, dashboard = site.play(venue, mosquitto)
    dashboard.send("ready")
    assert dashboard.latest("game") == ("paused" if played else "running")
    assert daemon.history(27) == ([0] if played else [0, 1])
    assert bool(dashboard.events("game", change="paused")) == played


def test_an_edited_venue_keeps_what_still_applies(tmp_path):
    referee = referee_in(tmp_path, VENUE + "[characters.bram]")
    order(referee, command="trigger", zone="attic")
    order(referee, command="place", character="ada", zone="attic")
    for character in ("ada", "bram"):
        order(referee, **{"command": "grant", "character": character, "gear": "ghosting", "for": "1s"})
    order(referee, command="trip", input="pir")
    referee.close(crashed=True)

    edited = VENUE.replace("attic", "cellar").replace("pir", "beam").replace('type = "beam"', 'type = "pir"')
    engine = recover(tmp_path, venue_of(edited)).game.engine
    assert {name: zone.state for name, zone in engine.zones.records.items()} == {
        "hall": "suspicious",
        "cellar": "armed",
    }
    assert (engine.roster.zone_of("ada"), engine.roster.intruder("ada").gear) == (None, ("ghosting",))
    engine.handle(10**7, Reading("beam", 0))
    assert (engine.roster.intruder("ada").gear, engine.deadline()) == ((), None)


@pytest.mark.parametrize("ref", ["true", "1.5", '"\\ud83d\\ude00"', "1" + "0" * 30, "[]"])
def test_whatever_ref_a_bad_command_has_its_step_reads_back(ref):
    venue = venue_of(hall())
    message = message_from(b'{"command": "dance", "ref": %b}' % ref.encode(), venue)
    assert read_record(step_line(0, message, [])).message(venue) == message


def test_a_journal_cut_at_any_byte_opens(tmp_path):
    referee = referee_in(tmp_path / "whole")
    order(referee, command="disarm", zone="attic")
    order(referee, command="trip", input="pir")
    referee.close(crashed=False)
    whole = referee.journal.path.read_bytes()
    disarmed_at = whole.index(b"\n", whole.index(b'"disarm"')) + 1
    path = tmp_path / "cut" / "games" / referee.journal.path.name
    path.parent.mkdir(parents=True)
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length] + b"\0" * (length % 3))  # a power cut can leave zeros too
        found = recover(tmp_path / "cut", referee.venue).game
        assert (bool(found) and found.engine.zones.records["attic"].state == "disarmed") == (
            length >= disarmed_at
        )
        assert found is None or found.end.offset == whole.rfind(b"\n", 0, length) + 1
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("spoilt", "kept"), [(b'"trip"', "disarmed"), (b'"format"', "armed")])
def test_a_damaged_journal_is_set_aside_and_its_sound_part_used(tmp_path, spoilt, kept):
    referee = referee_in(tmp_path)
    order(referee, command="disarm", zone="attic")
    order(referee, command="trip", input="pir")
    referee.close(crashed=True)
    damaged = referee.journal.path.read_bytes().replace(spoilt, b"\xff" * len(spoilt))
    referee.journal.path.write_bytes(damaged)

    again = referee_in(tmp_path)
    again.close(crashed=False)
    assert again.engine.zones.records["attic"].state == kept
    assert [path.read_bytes() for path in tmp_path.rglob("*.damaged")] == [damaged]


def test_a_journal_from_a_later_release_is_left_alone(site, mosquitto):
    daemon, _ = site.play(VENUE, mosquitto)
    daemon.stop()
    later = only_journal(site).read_text().replace('"format":3', '"format":4')
    only_journal(site).write_text(later)
    daemon = site.run(mosquitto.url)
    assert daemon.process.wait(30) == 1
    assert "later Tocsin" in daemon.stderr
    assert only_journal(site).read_text() == later


def test_a_journal_of_format_1_opens_whole(tmp_path, request):
    shutil.copytree(request.path.with_name("format-1"), tmp_path / "games")
    engine = recover(tmp_path, venue_of(VENUE)).game.engine
    assert [zone.state for zone in engine.zones.records.values()] == ["suspicious", "disarmed"]
    assert engine.roster.intruder("ada").gear == ("ghosting",)
    assert not list(tmp_path.rglob("*.damaged"))
    (path,) = (tmp_path / "games").iterdir()
    steps = [
        record for record in map(read_record, path.read_bytes().splitlines()) if isinstance(record, Step)
    ]
    assert len({type(step.message(engine.venue)) for step in steps}) == 10


def test_each_game_has_one_file_and_a_second_reset_does_no_harm(site, mosquitto):
    _, dashboard = site.play(VENUE + '[mqtt]\nusername = "private"', mosquitto)
    for command in ("trigger", "reset", "reset", "ready"):
        dashboard.send(command)
    first, second = (path.read_text() for path in sorted((site.state / "games").iterdir()))
    assert json.loads(second.partition("\n")[0])["format"] == 3
    assert ('"alarm"' in first, '"type":"alarm"' in second, "private" in first) == (True, False, False)


def test_a_second_daemon_on_the_state_folder_is_refused(site, mosquitto):
    site.play(VENUE, mosquitto)
    second = site.run(mosquitto.url)
    assert second.process.wait(30) == 1
    assert "another Tocsin is using the state folder" in second.stderr


def test_a_full_disk_is_a_fault_and_play_goes_on_and_is_recorded_again_later(site, mosquitto):
    daemon, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("ready")
    pid, unlimited = daemon.process.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (only_journal(site).stat().st_size + 10, unlimited))
    assert dashboard.send("disarm")["type"] == "accepted"
    assert "play goes on" in dashboard.event("fault", source="journal", active=True)["reason"]
    dashboard.until("state", "disarmed")

    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    dashboard.event("fault", source="journal", active=False)
    daemon.kill()
    assert [record["kind"] for record in records_in(site.state)].count("start") == 2
    _, dashboard = site.play(VENUE, mosquitto)
    dashboard.until("state", "disarmed")


def test_a_disk_that_takes_nothing_from_the_start(site, mosquitto):
    site.state.mkdir()
    (site.state / "games").touch()
    daemon, dashboard = site.play(VENUE, mosquitto)
    daemon.drive(17, 1)
    dashboard.event("check")
    wait_for(lambda: len(dashboard.events("fault", source="journal")) == 1, "one fault")


def test_a_read_only_journal_still_owes_its_events_and_lends_no_old_id(tmp_path, monkeypatch):
    referee = referee_in(tmp_path)
    order(referee, command="trigger")
    owed = referee.outbox.delivered()
    referee.close(crashed=True)

    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "open", read_only)
    again = referee_in(tmp_path)
    assert again.engine.state.run != referee.engine.state.run
    assert faults_in(again, 2) == [("journal", True)]
    assert again.outbox.delivered() <= owed


def test_a_sync_that_keeps_failing_is_one_fault(tmp_path, monkeypatch):
    def failing(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", failing)
    assert faults_in(referee_in(tmp_path), 3) == [("journal", True)]


def test_an_idle_daemon_with_no_broker_leaves_the_disk_alone(tmp_path, monkeypatch):
    syncs = []
    monkeypatch.setattr(os, "fsync", syncs.append)
    referee = referee_in(tmp_path)
    referee.report_fault("mqtt", "away")
    faults_in(referee, 4)
    assert len(syncs) <= 3  # the new file, its folder, and its first steps


def test_a_stored_venue_that_no_longer_parses_damages_nothing(tmp_path):
    referee = referee_in(tmp_path)
    order(referee, command="disarm")
    referee.close(crashed=False)
    path = referee.journal.path
    path.write_text(path.read_text().replace('"pin":17', '"pin":99'))
    assert recover(tmp_path, referee.venue).game.engine.zones.worst() == "disarmed"
    assert list(path.parent.iterdir()) == [path]
