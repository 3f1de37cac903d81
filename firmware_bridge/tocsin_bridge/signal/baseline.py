"""From a voltage to a level: gas sensors, piezos and thermopiles count by how far they are from rest."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from tocsin_bridge.port import Port
from tocsin_bridge.timers import WarmUp

Direction = Literal["up", "down", "both"]

FULL_SCALE = 1023
HOLD_S = 0.5
"""A level lasts this much longer than its cause, so a ringing piezo is one reading and not fifty."""
RELEASE = 0.8
"""A level holds down to this share of its threshold, so noise at the threshold does not chatter."""
STIMULUS_SLOWDOWN = 10
"""The baseline drifts this many times slower during a stimulus. So it does not learn to ignore someone
who stays, but it still adapts in the end when the room has changed."""
SETTLE_S = 0.5
"""The baseline's time constant while the sensor warms up."""
DEAD = 0.3
"""A sensor that rests above ALIVE percent and then stays under DEAD percent for HOLD_S has lost a wire."""
ALIVE = 3.0


@dataclass(eq=False)
class Baseline:
    """Level 1 at `soft` from the baseline and 2 at `loud`, in percent of the converter's range.

    The baseline follows the signal with the time constant `drift_ms`.
    """

    port: Port
    _: KW_ONLY
    soft: float = 5
    loud: float | None = None
    direction: Direction = "both"
    drift_ms: int = 60_000
    warm_up_ms: int = 0

    def __post_init__(self) -> None:
        self._thresholds = (self.soft, math.inf if self.loud is None else self.loud)
        self._drift_s = self.drift_ms / 1000
        self._warm_up = WarmUp(self.port, self.warm_up_ms)
        self._baseline: float | None = None
        self._begun_at = self._sampled_at = 0.0
        self._level = 0
        self._held_at = 0.0
        self._wire_is_cut = False

    def sample(self, seconds: float, lowest: int, highest: int) -> None:
        """Handle the extremes that a 10-bit converter has read since the last call."""
        low, high = 100 * lowest / FULL_SCALE, 100 * highest / FULL_SCALE
        if self._wire_is_cut and high <= DEAD:
            return
        if self._baseline is None:
            self._baseline = (low + high) / 2
            self._begun_at = self._sampled_at = seconds
            self._wire_is_cut = False
            self._warm_up.begin()
        if self._baseline > ALIVE and low <= DEAD:
            # A wire that comes off must not be read as a sudden fall.
            if high <= DEAD:
                self._check_for_cut(seconds)
                return
            low = high
        rise = high - self._baseline if self.direction != "down" else 0
        fall = self._baseline - low if self.direction != "up" else 0
        change = max(rise, fall, 0)
        self._update_level(seconds, 0 if self._warm_up.warming else change)
        self.port.meter(change)
        self._baseline += ((low + high) / 2 - self._baseline) * self._drift_share(seconds)
        self._sampled_at = seconds

    def reset(self) -> None:
        """The samples have stopped. The next one starts a new baseline, and a new warm-up."""
        self._warm_up.cancel()
        self._baseline = None
        self._level = 0
        self._wire_is_cut = False

    def _drift_share(self, seconds: float) -> float:
        """The share of its distance to the signal that the baseline moves with this sample."""
        if self._warm_up.warming:
            lag_s = SETTLE_S
        elif self._level:
            lag_s = self._drift_s * STIMULUS_SLOWDOWN
        else:
            # A new baseline is about the mean so far, so the noise in its first sample soon fades.
            lag_s = min(self._drift_s, SETTLE_S + seconds - self._begun_at)
        return -math.expm1((self._sampled_at - seconds) / lag_s)

    def _check_for_cut(self, seconds: float) -> None:
        if seconds - self._sampled_at >= HOLD_S:
            self.reset()
            self._wire_is_cut = True
            self.port.fault("the sensor has dropped to 0 V: check its power and its signal wire")

    def _update_level(self, seconds: float, change: float) -> None:
        level = sum(
            change >= threshold * (RELEASE if self._level > index else 1)
            for index, threshold in enumerate(self._thresholds)
        )
        if level >= self._level or seconds - self._held_at >= HOLD_S:
            self._level, self._held_at = level, seconds
            self.port.level(level)
