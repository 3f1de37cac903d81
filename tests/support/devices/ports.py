"""A port that remembers what a driver reported."""


class RecordingPort:
    """Keeps changes only, as the daemon's ports do."""

    def __init__(self):
        self.readings = [(0, None)]
        self.healths = ["ok"]
        self.reasons = []
        self.badges = []
        self.meters = []
        self.loudnesses = []
        self.notes = []
        self.positions = []

    @property
    def levels(self):
        return [level for level, _ in self.readings]

    @property
    def health(self):
        return self.healths[-1]

    def level(self, level, distance_mm=None, age_ms=0):
        if self.readings[-1] != (level, distance_mm):
            self.readings.append((level, distance_mm))

    def badge(self, tag):
        self.badges.append(tag)

    def ok(self):
        self._become("ok")

    def warming(self):
        self._become("warming")

    def fault(self, reason):
        self.reasons.append(reason)
        self.level(0)
        self._become("fault")

    def meter(self, value):
        self.meters.append(value)

    def loudness(self, percent):
        self.loudnesses.append(percent)

    def note(self, text):
        self.notes.append(text)

    def targets(self, positions_mm):
        self.positions = list(positions_mm)

    def _become(self, health):
        if self.health != health:
            self.healths.append(health)
