"""The fault run: a busy game through random kills of the daemon and outages of its broker.

`make faults` gives it 200 kills and 50 outages; the default is a short form.
"""

import contextlib
import json
import random
import signal
import threading
import time
from collections import defaultdict
from datetime import datetime

import pytest

from support.every_output import PIN, Sirens
from support.games import hall
from support.journals import events_in
from support.network.brokers import Mosquitto
from support.waiting import wait_for
from tocsin.service.runtime.freezes import LATE_AFTER_MS

VENUE = hall(
    'round = "30ms"\nstrikes = 2\npending_for = "40ms"\nalarm_for = "100ms"\ncalm_after = "1s"',
    'distance = "4m"',
    '[characters.ada]\nagility = 4\nstealth = 3\n[zones.vault]\nalarm_for = "latched"',
).replace("pin = 17", 'pin = 17\nwarm_up = "0s"')
LATE_S = LATE_AFTER_MS / 1000


@pytest.fixture
def parts():
    with contextlib.ExitStack() as parts:
        yield parts


@pytest.fixture
def broker(tmp_path):
    """It keeps the dashboard's session over a restart, so that whatever is lost, we lost."""
    settings = f"allow_anonymous true\npersistence true\npersistence_location {tmp_path}/"
    broker = Mosquitto(tmp_path, settings).start()
    yield broker
    broker.stop()


class Run:
    def __init__(self, site, broker, chance, parts):
        self.site, self.broker, self.chance = site, broker, chance
        self.dashboard = site.dashboard(broker.port, lasting=True)
        self.alarm_ages = {}
        self.dashboard.client.message_callback_add("tocsin/test/event/alarm", self._note_age)
        self.restarts = []
        self.killed_while_on = 0
        self.sirens = Sirens(site, broker, self.dashboard, parts)
        site.write(VENUE + self.sirens.tables())
        self.daemon = self.sirens.run()

    def play(self, seconds):
        """Edges for this long, once the daemon reads them."""
        wait_for(
            lambda: self.daemon.stdout or "runs" in self.daemon.stderr, "the daemon to start", timeout=60
        )
        ends = time.monotonic() + seconds
        while time.monotonic() < ends:
            self.daemon.drive(17, self.chance.random() < 0.6)
            threading.Event().wait(self.chance.uniform(0, 0.01))

    def kill(self):
        self._kill_and_start()
        if self.chance.random() < 0.2:  # again, in the middle of recovering
            threading.Event().wait(self.chance.uniform(0.1, 0.5))
            self._kill_and_start()

    def _kill_and_start(self):
        """A Pi keeps a pin as it was, so the siren must be off before the next daemon starts."""
        self.killed_while_on += self.sirens.pi.level(PIN)
        self.daemon.kill()
        wait_for(lambda: self.sirens.pi.level(PIN) == 0, "the siren's pin to go off after the kill")
        self.daemon = self.sirens.run()

    def outage(self, frozen, seconds):
        began = time.time()
        self.broker.freeze() if frozen else self.broker.stop(signal.SIGTERM)
        self.play(seconds)
        if self.chance.random() < 0.3:
            self.kill()
        self.broker.thaw() if frozen else self.broker.start()
        self.restarts.append(began)

    def check_outputs(self, *, on):
        """Come to rest, in a latched alarm or with none, and see that every kind of output follows."""
        self.play(0)
        self.daemon.drive(17, 0)
        wait_for(lambda: self.sirens.should_sound() is not None, "the console", timeout=60)
        self.sirens.console.send("trigger" if on else "disarm", zone="vault")
        if on:
            wait_for(lambda: self.sirens.pi.level(PIN), "the siren")
        if on or self.chance.random() < 0.5:
            self.kill()
        wait_for(lambda: self.sirens.should_sound() is on, "the game to come to rest", timeout=60)
        self.sirens.settle()

    def _note_age(self, client, data, message):
        alarm = json.loads(message.payload)
        raised = datetime.fromisoformat(alarm["time"]).timestamp()
        self.alarm_ages[alarm["id"]] = (raised, time.time() - raised)
        client.on_message(client, data, message)

    def arrived(self):
        copies = defaultdict(list)
        for heard in list(self.dashboard.heard):
            if "/event/" in heard.topic or "/late/" in heard.topic:
                event = json.loads(heard.payload)
                copies[event["id"]].append(event)
        return copies


@pytest.mark.timeout(3600)  # each wait in it has a limit of its own
def test_no_event_is_lost_no_id_reused_no_alarm_stale_and_no_output_left_on(site, broker, parts, request):
    kills, outages = request.config.getoption("kills"), request.config.getoption("outages")
    chance = random.Random(7)
    faults = [None] * kills + [(count % 2 == 0, count % 4 < 2) for count in range(outages)]
    chance.shuffle(faults)
    site.write(VENUE)
    run, daemons = Run(site, broker, chance, parts), []
    for count, fault in enumerate(faults):
        run.play(chance.uniform(0.05, 1.5))
        daemons.append(run.daemon)
        if fault is None:
            run.kill()
        else:
            frozen, long = fault
            run.outage(frozen, chance.uniform(LATE_S + 1.5, LATE_S + 3) if long else chance.uniform(0.1, 2))
        if count % 5 == 0:
            run.check_outputs(on=count % 10 == 0)
    run.check_outputs(on=False)
    run.play(0.5)
    run.daemon.drive(17, 0)
    run.dashboard.until("state", "armed")
    run.dashboard.send("disarm")

    journalled = events_in(site.state)
    assert sum(event["type"] == "check" for event in journalled) > kills
    ids = {event["id"] for event in journalled}
    wait_for(lambda: ids <= run.arrived().keys(), "every journalled event", timeout=120)
    assert len(ids) == len(journalled)
    arrived = run.arrived()
    assert all(copy == event for event in journalled for copy in arrived[event["id"]])

    # An alarm that the broker took just before it stopped is held by the broker, not by us.
    ages = [
        age
        for raised, age in run.alarm_ages.values()
        if not any(0 < at - raised + 0.1 < 0.6 for at in run.restarts)
    ]
    assert max(ages) < LATE_S + 1

    run.sirens.settle()
    assert not any(run.sirens.are_on().values())
    assert run.killed_while_on
    assert not run.sirens.pi.has_floated(PIN)
    assert not any("Traceback" in daemon.stderr for daemon in daemons)
    assert not list(site.state.rglob("*.damaged"))
    late = sum("/late/" in heard.topic for heard in run.dashboard.heard)
    print(
        f"\n{kills} kills, {outages} outages: {len(ids)} events, none lost, {late} sent late;"
        f" {run.killed_while_on} kills with the siren on;"
        f" {len(run.alarm_ages)} alarms on event/, the oldest {max(ages):.1f} s"
    )
