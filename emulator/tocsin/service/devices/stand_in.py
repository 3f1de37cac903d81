"""How a scenario or the emulated room acts on the game, in place of real players."""

from collections.abc import Callable, Container

from tocsin.engine.messages import Health, HealthReport, Reading
from tocsin.service.devices.local import Devices
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.referee import Referee
from tocsin.venue.commands import AnyCommand


class StandIn:
    """What it does reaches the game in order, through the loop's queue. Until then it can be taken back."""

    def __init__(self, referee: Referee, devices: Devices) -> None:
        self._referee, self._devices = referee, devices
        self._active: set[str] = set()
        self._withdrawals = 0
        self.is_sending = False
        """Whether the news that listeners hear now comes of its own command."""

    def drive(self, reading: Reading) -> None:
        (self._active.add if reading.level else self._active.discard)(reading.input)
        self._devices.drive(reading)

    def send(self, command: AnyCommand) -> None:
        stamp_ms = now_ms()

        def hand_over() -> None:
            self.is_sending = True
            self._referee.handle(stamp_ms, command)
            self.is_sending = False

        self.queue(hand_over)

    def queue(self, job: Callable[[], object]) -> None:
        """Run a job after all that it has done so far, unless it withdraws first."""
        withdrawals = self._withdrawals
        self._referee.loop.call(lambda: withdrawals == self._withdrawals and job())

    def withdraw(self, keep: Container[str] = ()) -> None:
        """Take back what has not reached the game, and let go of every input but those to `keep`."""
        self._withdrawals += 1
        for name in sorted(name for name in self._active if name not in keep):
            record = self._referee.engine.inputs.records[name]
            is_on_its_way = not record.level and record.health is Health.OK
            if is_on_its_way:  # a reading cannot be recalled, but that of a warming input does not count
                self._referee.handle(now_ms(), HealthReport(name, Health.WARMING))
            self.drive(Reading(name, 0))
            if is_on_its_way:
                self._referee.submit(HealthReport(name, Health.OK))
