"""Where drivers report: each input's port turns changes, and only changes, into messages."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from tocsin.engine.messages import Health, HealthReport, Reading


class Badge(Struct, frozen=True):
    """A tag was held to a reader."""

    input: str
    tag: str


class InputPort:
    """Readings have a way of their own, so that a flood of them cannot push out word of a fault."""

    def __init__(
        self,
        name: str,
        readings: Callable[[Reading], object],
        notices: Callable[[HealthReport | Badge], object],
    ) -> None:
        self._name, self._readings, self._notices = name, readings, notices
        self.reading = Reading(name, 0)
        self.condition = HealthReport(name, Health.OK)
        self.measure: float | None = None
        """The latest raw value, such as dBFS."""
        self.positions_mm: Sequence[tuple[int, int]] = ()
        self._plain = [Reading(name, level) for level in range(3)]

    def level(self, level: int, distance_mm: int | None = None) -> None:
        last = self.reading
        if level != last.level or distance_mm != last.distance_mm:
            self.reading = (
                self._plain[level] if distance_mm is None else Reading(self._name, level, distance_mm)
            )
            self._readings(self.reading)

    def badge(self, tag: str) -> None:
        self._notices(Badge(self._name, tag))

    def ok(self) -> None:
        self._become(Health.OK)

    def warming(self) -> None:
        self._become(Health.WARMING)

    def fault(self, reason: str) -> None:
        self._become(Health.FAULT, reason)  # first, or the game would take the next line for stillness
        self.level(0)
        self.measure, self.positions_mm = None, ()

    def meter(self, value: float) -> None:
        self.measure = value

    def targets(self, positions_mm: Sequence[tuple[int, int]]) -> None:
        self.positions_mm = positions_mm

    def _become(self, health: Health, reason: str | None = None) -> None:
        if health is not self.condition.health or reason != self.condition.reason:
            self.condition = HealthReport(self._name, health, reason)
            self._notices(self.condition)
