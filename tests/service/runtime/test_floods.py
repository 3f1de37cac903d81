"""No flood, on any way in, can drop a `release` or undo it."""

import contextlib
import socket

import pytest

from support.consoles import TOKEN, Console
from support.games import hall
from support.waiting import wait_for
from tocsin.engine.messages import RefusedCommand
from tocsin.service.runtime.commands import Commands
from tocsin.service.runtime.freezes import Freezes
from tocsin.service.runtime.loop import Loop
from tocsin.venue.commands import Arm, Release

SECRET = "a-secret-for-urls"
VENUE = hall(
    'alarm_for = "latched"',
    more="""
[outputs.siren]
pin = 27
when = ["alarm"]
[links.mute]
topic = "room/desk"
payload = "mute"
command = "mute"
[links.release]
topic = "room/desk"
payload = "release"
command = "release"
[links.mute_by_get]
path = "/mute"
command = "mute"
[links.release_by_get]
path = "/release"
command = "release"
""",
)
WORDS = ["mute"] * 2500 + ["release"] + ["mute"] * 2500


@pytest.fixture
def alarmed(site, mosquitto):
    console = Console().start(site, mosquitto, VENUE, env={"TOCSIN_URL_SECRET": SECRET})
    assert console.send("trigger").status == 200
    return console


def assert_released(console):
    console.dashboard.event("accepted", command="release")
    wait_for(lambda: console.daemon.history(27) == [0, 1, 0], "the siren to stop")


@pytest.mark.parametrize("topic", ["tocsin/test/command", "room/desk"])
def test_a_release_in_a_flood_of_messages_is_obeyed(alarmed, topic):
    for word in WORDS:
        alarmed.dashboard.client.publish(topic, word)
    assert_released(alarmed)
    assert len(alarmed.dashboard.events("accepted", command="mute")) < 5000


@pytest.mark.parametrize(
    "request_for",
    [
        lambda word: f"GET /{word}?key={SECRET} HTTP/1.1\r\nHost: x\r\n\r\n",
        lambda word: (
            f"POST /api/command HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"
            f"Content-Length: {len(word)}\r\n\r\n{word}"
        ),
    ],
    ids=["get", "api"],
)
def test_a_release_among_more_requests_than_the_port_has_room_for_is_obeyed(alarmed, request_for):
    with contextlib.ExitStack() as links:
        for word in WORDS[2200:2800]:
            link = links.enter_context(socket.create_connection(("127.0.0.1", alarmed.port)))
            link.sendall(request_for(word).encode())
        assert_released(alarmed)


def handled(*floods):
    """Each flood takes its own queue, and all arrive before the loop runs."""
    loop, messages = Loop(), []
    commands = Commands(loop, Freezes(loop), lambda _, message: messages.append(message) or [])
    for flood in floods:
        queue = commands.queue()
        for message in flood:
            queue.put(message, lambda _, last=message.ref == "last": last and loop.stop())
    loop.run_forever()
    return messages


def test_a_release_passes_the_backlog_of_another_source_and_nothing_in_it_undoes_it():
    arms, release = [Arm(command="arm")] * 199 + [Arm(command="arm", ref="last")], Release(command="release")
    messages = handled(arms, [release])
    assert messages.index(release) == 50
    assert all(
        isinstance(message, RefusedCommand) and "release" in message.reason for message in messages[51:]
    )
    assert len(messages) == 201


def test_a_flood_of_releases_is_bounded_and_its_last_is_obeyed():
    messages = handled([Release(command="release")] * 50_000 + [Release(command="release", ref="last")])
    assert (len(messages), messages[-1].ref) == (100, "last")
