"""Formatting rates, times and counts."""

import math

_Z_95 = 1.959964


def interval(count: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a rate. It stays accurate near 0 and 1, where our rates often are."""
    square = _Z_95**2
    middle = (count + square / 2) / (total + square)
    half = _Z_95 * math.sqrt(count * (total - count) / total + square / 4) / (total + square)
    return middle - half if count else 0.0, middle + half if count < total else 1.0


def rate(share: float) -> str:
    """Format a share to a tenth of a percent, but never round it to 0% or 100%."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def stopwatch(ms: int) -> str:
    """`4:07`, or `1:04:07`."""
    minutes, seconds = divmod(ms // 1000, 60)
    return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
