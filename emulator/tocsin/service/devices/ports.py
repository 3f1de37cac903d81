"""Where drivers report: each input's port turns a change into a message, and drops a repeat."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from tocsin.engine.messages import Health, HealthReport, Reading


class Badge(Struct, frozen=True):
    """A tag was held to a reader."""

    input: str
    tag: str


class InputPort:
    """Readings and other notices go separately, so that a flood of readings cannot displace a fault."""

    def __init__(
        self,
        name: str,
        readings: Callable[[Reading, int], object],
        notices: Callable[[HealthReport | Badge], object],
    ) -> None:
        self.name, self._readings, self._notices = name, readings, notices
        self.reading = Reading(name, 0)
        self.condition = HealthReport(name, Health.OK)
        self.measure: float | None = None
        """The latest raw value, such as dBFS."""
        self.positions_mm: Sequence[tuple[int, int]] = ()
        self.percent: int | None = None
        """The latest loudness. None if the driver has given none, as under --mock or after a fault."""
        self.remark: str | None = None
        """The driver's note for the game master."""
        self.on_display: Callable[[], object] = lambda: None
        """Called on the driver's thread when it has changed either of these two."""

    def level(self, level: int, distance_mm: int | None = None, age_ms: int = 0) -> None:
        reading = Reading(self.name, level, distance_mm)
        if reading != self.reading:
            self.reading = reading
            self._readings(reading, age_ms)

    def badge(self, tag: str) -> None:
        self._notices(Badge(self.name, tag))

    def ok(self) -> None:
        self._set_health(Health.OK)

    def warming(self) -> None:
        self._set_health(Health.WARMING)

    def fault(self, reason: str) -> None:
        self._set_health(Health.FAULT, reason)  # First, or the game would take level 0 for a still room.
        self.level(0)
        self.measure, self.positions_mm = None, ()
        self.percent = self.remark = None

    def meter(self, value: float) -> None:
        self.measure = value

    def loudness(self, percent: int) -> None:
        if percent != self.percent:
            self.percent = percent
            self.on_display()

    def note(self, text: str | None) -> None:
        if text != self.remark:
            self.remark = text
            self.on_display()

    def targets(self, positions_mm: Sequence[tuple[int, int]]) -> None:
        self.positions_mm = positions_mm

    def _set_health(self, health: Health, reason: str | None = None) -> None:
        report = HealthReport(self.name, health, reason)
        if report != self.condition:
            self.condition = report
            self._notices(report)
