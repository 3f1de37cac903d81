"""A scenario in a running daemon, on a clock that the test moves."""

import pytest

from support.games import hall
from support.rooms import Room
from tocsin.engine.messages import Reading
from tocsin.service.devices.feed import Feed
from tocsin.service.devices.local import Devices
from tocsin.service.devices.ports import InputPort
from tocsin.service.devices.stand_in import StandIn
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.simulation.scenario import parse_scenario
from tocsin.venue.commands import Reset


@pytest.fixture
def room(tmp_path, monkeypatch):
    room = Room(tmp_path, monkeypatch)
    room.start(hall())
    lane = RateLimiter(room.loop, room.referee.handle)
    ports = {"pir": InputPort("pir", lane.put, lane.put)}
    room.devices = Devices(room.referee.venue, ports, room.referee.report_fault, mock=True)
    room.devices.start()
    yield room
    room.devices.close()
    room.stop()


def playing(room, *steps):
    feed = Feed(room.referee, room.devices, parse_scenario({"step": list(steps)}, room.referee.venue))
    feed.begin()
    return feed


def obeyed(room):
    return [event.command for event in room.events("accepted")]


@pytest.mark.parametrize("command", ["reset", "pause", "release"])
def test_the_game_master_stops_a_scenario_and_it_lets_go_of_its_inputs(room, command):
    later = [{"at": "5s", "command": "arm"}, {"at": "6s", "expect": {"alarms": 99}}]
    feed = playing(room, {"at": "0s", "input": "pir"}, *later)
    room.wait(1)
    assert room.game.inputs["pir"].level == 1
    room.send(command)
    room.wait(10)
    assert (obeyed(room), room.game.inputs["pir"].level, feed.unmet) == ([command], 0, 0)


def test_its_own_steps_do_not_stop_it(room):
    commands = ["pause", "resume", "reset", "release", "arm"]
    playing(room, *({"at": f"{at}s", "command": command} for at, command in enumerate(commands)))
    room.wait(10)
    assert obeyed(room) == commands


def test_what_is_on_its_way_at_a_reset_never_reaches_the_new_game(room):
    stand_in = StandIn(room.referee, room.devices)
    room.referee.listen("room", lambda result: result.is_reset and stand_in.withdraw())
    room.referee.submit(Reset(command="reset"))
    stand_in.drive(Reading("pir", 1))
    stand_in.send(Reset(command="reset"))
    room.wait(1)
    assert (obeyed(room), room.events("check")) == (["reset"], [])
    stand_in.drive(Reading("pir", 1))
    room.wait(1)
    assert len(room.events("check")) == 1
