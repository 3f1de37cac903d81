"""A referee and its real journal in the test's own process, on a clock that the test moves."""

import errno
import os
import re
import resource
from contextlib import contextmanager

import pytest

from support.games import hall, venue_of
from support.journals import summary_of
from tocsin.engine.events import Event, OutputChanged
from tocsin.engine.messages import Reading
from tocsin.service.journal import downtime, outage, recorder
from tocsin.service.journal.archive import games_in
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.login import Login
from tocsin.service.runtime import clock, loop
from tocsin.service.runtime.referee import Referee
from tocsin.venue.broker import Broker
from tocsin.venue.commands import parse_command

SIREN = '[outputs.siren]\npin = 27\nwhen = ["alarm"]\nmax_on = "never"\n'
LATCHED = hall('dice = "fixed"\nstrikes = 1\nalarm_for = "latched"', more=SIREN, kind="heat")


class Room(clock.Clock):
    def __init__(self, folder, monkeypatch):
        self.state, self.referee, self.updates = folder / "state", None, []
        self._now_ms, self._monkeypatch = 10**6, monkeypatch
        monkeypatch.setattr(clock, "_clock", self)
        monkeypatch.setattr(outage, "_IN_MEMORY", folder)

    def monotonic_ns(self):
        return self._now_ms * 10**6

    uptime_ns = monotonic_ns

    def start(self, text=LATCHED, *, fresh=False, takes_s=0):
        self.loop, self.updates = loop.Loop(), []
        connection = Connection(self.loop, Login(Broker()))
        self.referee = Referee(self.loop, connection, venue_of(text), self.state, 1, fresh=fresh)
        self.referee.listen("test", lambda result: self.updates.extend(result.updates))
        self.away(takes_s)
        self.referee.begin()
        self.game = self.referee.engine.state
        self.wait(0.1)

    def stop(self):
        self.referee.close(crashed=False)

    def kill(self):
        self.referee.close(crashed=True)

    def away(self, seconds):
        """Time passes, and the daemon does nothing."""
        self._now_ms += seconds * 1000

    def reboot(self):
        self._monkeypatch.setattr(downtime, "boot_id", lambda: "another")
        self._monkeypatch.setattr(recorder, "boot_id", lambda: "another")

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self._now_ms += 100
            for _ in range(3):  # a timer, the step that it asks for, and what follows that
                self.loop.call(self.loop.stop)
                self.loop.run_forever()

    def send(self, *commands, **fields):
        """Write `for_` for `for`."""
        fields = {key.rstrip("_"): value for key, value in fields.items()}
        for command in commands:
            message = parse_command({"command": command, **fields}, self.referee.venue.scope)
            self.referee.handle(self._now_ms, message)

    def set(self, level):
        self.referee.handle(self._now_ms, Reading("pir", level))

    def events(self, kind=None):
        """Since the last start."""
        return [item for item in self.updates if isinstance(item, Event) and kind in (None, item.type)]

    @property
    def paused_for(self):
        """Why the last start paused the game, if it did."""
        reasons = (event.reason for event in self.events("game") if event.change == "paused")
        return next((re.search("reboot|long stop|not whole", reason)[0] for reason in reasons), None)

    @property
    def siren_sounded(self):
        """Since the last start."""
        return OutputChanged("siren", True) in self.updates

    @property
    def zone(self):
        return self.game.zones["hall"].state

    def games(self):
        """Each game's `(alarms, gap, end)` by its number."""
        return {number: summary_of(files) for number, files in games_in(self.state).items()}

    @contextmanager
    def full_disk(self):
        """No file of this process can grow."""
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    @contextmanager
    def read_only_disk(self):
        """The state folder takes no new name either."""
        real_open = os.open

        def refusing_open(path, flags, *mode):
            if str(path).startswith(str(self.state)) and flags & os.O_WRONLY:
                raise OSError(errno.EROFS, "Read-only file system")
            return real_open(path, flags, *mode)

        with self.full_disk(), pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "open", refusing_open)
            yield
