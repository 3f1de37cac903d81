"""The time of day, which is only ever a label: a Pi has no clock battery."""

from datetime import UTC, datetime

from tocsin.engine.events import iso_time


def wall_time() -> str:
    return iso_time(datetime.now(UTC))
