"""What a microphone tells the daemon, whether it is live or a file."""

from typing import Protocol

from tocsin_bridge.audio.listening.listener import Listener, Moment
from tocsin_bridge.audio.meter import frames_in
from tocsin_bridge.audio.sound import METER_S

LOST = "Has not found its place in the soundtrack, so it hears only what stands out from it."
LOST_AFTER_S = 5
"""A change of track takes less than this, and is no news."""


class Reports(Protocol):
    """A part of `Port`."""

    def level(self, level: int) -> None: ...
    def meter(self, value: float) -> None: ...
    def loudness(self, percent: int) -> None: ...
    def note(self, text: str | None) -> None: ...


class Reporter:
    """It reports each change of level at once, and the peaks of the rest ten times a second."""

    def __init__(self, listener: Listener, reports: Reports) -> None:
        self._listener, self._reports = listener, reports
        self._moments: list[Moment] = []
        self._level = self._loudness = 0
        self._known_at = -LOST_AFTER_S * 1.0
        self._is_lost = False

    def add(self, moment: Moment) -> None:
        if moment.level != self._level:
            self._level = moment.level
            self._reports.level(moment.level)
        self._moments.append(moment)
        if len(self._moments) < frames_in(METER_S):
            return
        if self._listener.knows_soundtrack or not self._listener.soundtrack:
            self._known_at = moment.seconds
        if self._is_lost != (moment.seconds - self._known_at > LOST_AFTER_S):
            self._is_lost = not self._is_lost
            self._reports.note(LOST if self._is_lost else None)
        self._reports.meter(round(max(each.dbfs for each in self._moments), 1))
        was, self._loudness = self._loudness, max(each.loudness for each in self._moments)
        if was or self._loudness:
            self._reports.loudness(self._loudness)
        self._moments.clear()
