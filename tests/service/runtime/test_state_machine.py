"""The whole service as a seeded state machine: commands, readings and faults, in any order.

Two things must hold. Once things settle, every output of every kind is what the game says. And in
the end the debriefs are what was published. `make faults` runs more steps, from more seeds.
"""

import contextlib
import json
import random
import resource
import signal
import threading

import pytest

from support.every_output import Sirens
from support.games import hall
from support.waiting import wait_for
from tocsin.service.journal.archive import games_in
from tocsin.service.runtime.freezes import LATE_AFTER_MS
from tocsin.simulation.debrief.results import game_results

VENUE = hall(
    'round = "100ms"\npending_for = "100ms"\nalarm_for = "300ms"\ngrace = "50ms"',
    more="""
[zones.vault]
alarm_for = "latched"
[inputs.door]
type = "mqtt"
topic = "door"
[sensors.seal]
kind = "motion"
zone = "vault"
inputs = "door"
""",
).replace("pin = 17", 'pin = 17\nwarm_up = "0s"')
COMMANDS = [
    *["trigger", "trigger", "reset", "reset", "undo", "veto", "arm", "disarm", "release"],
    *["pause", "resume", "resume", "walk_test"],
]
FULL_DISK = 1500
"""Bytes in any one file: too few for a journal, and enough for the test's own log of the pins."""


def pause(seconds):
    threading.Event().wait(seconds)


class Machine:
    def __init__(self, site, broker, parts, seed):
        self.site, self.chance, self.trail = site, random.Random(seed), []
        site.write(VENUE)
        self.dashboard = site.dashboard(broker.port)
        self.sirens = Sirens(site, broker, self.dashboard, parts)
        site.write(VENUE + self.sirens.tables())
        self.disk_is_full = self.disk_has_failed = False
        self.runs = []
        self.start()

    def step(self):
        weights = {
            self.command: 14,
            self.movement: 3,
            self.door: 3,
            self.settle: 4,
            self.kill: 2,
            self.stop: 1,
            self.freeze: 1,
            self.disk: 1,
            self.slow_link: 1,
            self.failing_link: 1,
        }
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        self.trail.append(action.__name__)
        action()

    def start(self):
        heard = len(self.dashboard.values("status"))
        self.daemon, self.disk_is_full = self.sirens.run(), False
        wait_for(lambda: "online" in self.dashboard.values("status")[heard:], "the daemon", timeout=60)
        self.runs.append(self.dashboard.send("ready")["id"].split("-")[0])

    def command(self):
        word = self.chance.choice(COMMANDS)
        fields = {"on": self.chance.random() < 0.3} if word == "walk_test" else {}
        if word in ("trigger", "arm", "disarm") and self.chance.random() < 0.6:
            fields["zone"] = self.chance.choice(["hall", "vault", "vault"])
        self.trail[-1] = f"{word} {fields}"
        self.dashboard.send(word, **fields)

    def movement(self):
        self.daemon.drive(17, *[1, 0] * self.chance.choice([1, 1, 40]))
        pause(self.chance.uniform(0, 0.3))

    def door(self):
        for payload in ("ON", "OFF"):
            self.dashboard.publish("door", payload)

    def kill(self, how=signal.SIGKILL):
        self.daemon.stop(how)
        assert "Traceback" not in self.daemon.stderr
        self.dashboard.until("status", "offline")
        self.start()

    def stop(self):
        self.kill(signal.SIGTERM)

    def freeze(self):
        with self.daemon.frozen(self.chance.choice([0.2, 1.5, LATE_AFTER_MS / 1000 + 1.5])):
            self.door()
        self.settle()

    def disk(self):
        self.disk_is_full, self.disk_has_failed = not self.disk_is_full, True
        limit = FULL_DISK if self.disk_is_full else resource.RLIM_INFINITY
        resource.prlimit(self.daemon.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def slow_link(self):
        self.sirens.web.delay_s = self.chance.choice([0.03, 0.3, 0.7])

    def failing_link(self):
        self.sirens.web.refusals = self.chance.randint(1, 3)

    def settle(self):
        self.sirens.web.delay_s = 0
        self.sirens.settle()
        wait_for(lambda: "mqtt" not in self.sirens.console.state()["troubles"], "the broker")

    def published_games(self):
        """For each game, in order, the ids of its alarms that stood, if any did."""
        events = {}
        for heard in list(self.dashboard.heard):
            if "/event/" in heard.topic or "/late/" in heard.topic:
                events.setdefault((event := json.loads(heard.payload))["id"], event)
        runs = self.runs
        games = [set()]
        for name in sorted(
            events, key=lambda name: (runs.index(name.split("-")[0]), int(name.split("-")[1]))
        ):
            event = events[name]
            if event.get("change") == "reset":
                games.append(set())
            elif event["type"] == "alarm":
                games[-1].add(name)
            elif event["type"] == "undone":
                for alarms in games:
                    alarms.discard(event["alarm"])
        return [alarms for alarms in games if alarms]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))


@pytest.mark.timeout(900)
def test_outputs_are_what_the_game_says_and_debriefs_what_was_published(site, mosquitto, request, seed):
    with contextlib.ExitStack() as parts:
        machine = Machine(site, mosquitto, parts, seed)
        parts.callback(lambda: print(*machine.trail, sep="\n"))
        for _ in range(request.config.getoption("steps")):
            machine.step()
        machine.settle()
        machine.dashboard.send("release")
        machine.settle()
        assert not any(machine.sirens.are_on().values())
        machine.stop()  # which sends whatever is still owed
        machine.dashboard.send("reset")

        def recorded():
            results = [result for files in games_in(site.state).values() for result in game_results(files)]
            return [(result, {name for alarm in result.alarms for name in alarm.ids}) for result in results]

        def whole_games_agree():
            published = machine.published_games()
            return all(alarms in published for result, alarms in recorded() if alarms and not result.defects)

        wait_for(whole_games_agree, "each whole debrief to have the alarms that were published")
        results, published = recorded(), machine.published_games()
    for result, alarms in results:
        assert (result.outcome == "caught") == bool(alarms)
        assert not (result.defects and result.outcome == "got_through")
    # Only a disk fault may lose an alarm, and then some record must say that it is not whole.
    flawed = [result for result, _ in results if result.defects]
    assert machine.disk_has_failed or not flawed
    assert flawed or [alarms for _, alarms in results if alarms] == published
