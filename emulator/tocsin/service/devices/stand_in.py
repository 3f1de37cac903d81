"""How a scenario or the emulated room acts on the game, in place of real players."""

from collections.abc import Callable, Container

from tocsin.engine.messages import Health, HealthReport, Reading
from tocsin.service.devices.local import Devices
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.referee import Referee
from tocsin.venue.commands import AnyCommand


class StandIn:
    """Its actions reach the game in order, through the loop's queue. Until then they can be withdrawn."""

    def __init__(self, referee: Referee, devices: Devices) -> None:
        self._referee, self._devices = referee, devices
        self._active: set[str] = set()
        self._withdrawals = 0
        self.is_sending = False
        """Whether the updates that listeners receive now were caused by its own command."""

    def drive(self, reading: Reading) -> None:
        if reading.level:
            self._active.add(reading.input)
        else:
            self._active.discard(reading.input)
        self._devices.drive(reading)

    def send(self, command: AnyCommand) -> None:
        stamp_ms = now_ms()

        def handle() -> None:
            self.is_sending = True
            self._referee.handle(stamp_ms, command)
            self.is_sending = False

        self.queue(handle)

    def queue(self, job: Callable[[], object]) -> None:
        """Run a job after all that it has done so far, unless it withdraws first."""
        withdrawals = self._withdrawals

        def run_unless_withdrawn() -> None:
            if withdrawals == self._withdrawals:
                job()

        self._referee.loop.call(run_unless_withdrawn)

    def withdraw(self, keep: Container[str] = ()) -> None:
        """Cancel what has not reached the game yet, and make every input still, except those in `keep`."""
        self._withdrawals += 1
        for name in sorted(name for name in self._active if name not in keep):
            record = self._referee.engine.inputs.records[name]
            is_queued = not record.level and record.health is Health.OK
            if is_queued:  # A queued reading cannot be cancelled, but a warming input's does not count.
                self._referee.handle(now_ms(), HealthReport(name, Health.WARMING))
            self.drive(Reading(name, 0))
            if is_queued:
                self._referee.submit(HealthReport(name, Health.OK))
