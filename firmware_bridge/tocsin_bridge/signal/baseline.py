"""From a voltage to a level: gas sensors, piezos and thermopiles count by how far they stray."""

import math
from typing import Literal

from tocsin_bridge.port import Port
from tocsin_bridge.timers import WarmUp

Direction = Literal["up", "down", "both"]

FULL_SCALE = 1023
HOLD_S = 0.5
"""A level outlasts its cause by this, so a ringing piezo is one reading and not fifty."""
RELEASE = 0.8
"""A level holds down to this share of its threshold, so noise at the threshold does not chatter."""
RELUCTANCE = 10
"""How much slower the baseline drifts under a stimulus: it must not learn to ignore someone who
stays, nor stick for ever when the room has changed."""
SETTLE_S = 0.5
"""The baseline's time constant while the sensor warms up."""
DEAD = 0.3
"""Percent. A sensor that rests above ALIVE and stays under this for HOLD_S has lost a wire."""
ALIVE = 3.0


class Baseline:
    """Level 1 at `soft` from the baseline and 2 at `loud`, in percent of the converter's range.

    The baseline follows the signal with the time constant `drift_ms`.
    """

    def __init__(
        self,
        port: Port,
        *,
        soft: float = 5,
        loud: float | None = None,
        direction: Direction = "both",
        drift_ms: int = 60_000,
        warm_up_ms: int = 0,
    ) -> None:
        self._port = port
        self._thresholds = (soft, math.inf if loud is None else loud)
        self._direction = direction
        self._drift_s = drift_ms / 1000
        self._warm_up = WarmUp(port, warm_up_ms)
        self._baseline: float | None = None
        self._begun_at = self._sampled_at = 0.0
        self._level = 0
        self._held_at = 0.0
        self._cut = False

    def sample(self, seconds: float, lowest: int, highest: int) -> None:
        """The extremes that a 10-bit converter has read since the last call."""
        low, high = 100 * lowest / FULL_SCALE, 100 * highest / FULL_SCALE
        if self._cut and high <= DEAD:
            return
        if self._baseline is None:
            self._baseline = (low + high) / 2
            self._begun_at = self._sampled_at = seconds
            self._cut = False
            self._warm_up.begin()
        if self._baseline > ALIVE and low <= DEAD:
            # A wire that comes off must not be read as a plunge.
            if high <= DEAD:
                self._suspect_cut(seconds)
                return
            low = high
        rise = high - self._baseline if self._direction != "down" else 0
        fall = self._baseline - low if self._direction != "up" else 0
        change = max(rise, fall, 0)
        self._grade(seconds, 0 if self._warm_up.warming else change)
        self._port.meter(change)
        self._baseline += ((low + high) / 2 - self._baseline) * self._pull(seconds)
        self._sampled_at = seconds

    def forget(self) -> None:
        """The samples have stopped. The next one starts a new baseline, and a new warm-up."""
        self._warm_up.cancel()
        self._baseline = None
        self._level = 0
        self._cut = False

    def _pull(self, seconds: float) -> float:
        """The share of its distance to the signal that the baseline moves with this sample."""
        if self._warm_up.warming:
            lag_s = SETTLE_S
        elif self._level:
            lag_s = self._drift_s * RELUCTANCE
        else:
            # A young baseline is about the mean so far, so the noise in its first sample does not last.
            lag_s = min(self._drift_s, SETTLE_S + seconds - self._begun_at)
        return -math.expm1((self._sampled_at - seconds) / lag_s)

    def _suspect_cut(self, seconds: float) -> None:
        if seconds - self._sampled_at >= HOLD_S:
            self.forget()
            self._cut = True
            self._port.fault("the sensor has dropped to 0 V: check its power and its signal wire")

    def _grade(self, seconds: float, change: float) -> None:
        level = sum(
            change >= threshold * (RELEASE if self._level > index else 1)
            for index, threshold in enumerate(self._thresholds)
        )
        if level >= self._level or seconds - self._held_at >= HOLD_S:
            self._level, self._held_at = level, seconds
            self._port.level(level)
