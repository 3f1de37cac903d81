"""What a link can wait for, and the fields that its templates then have."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from tocsin.venue.game.zones import ZoneState

GAME_FIELDS = ("venue", "state", "suspicion", "game", "difficulty", "time", "game_ms")
"""Every template has these."""

_EVENT = ("id", "type", "reason")
_STATE = (*_EVENT, "zone", "was")
_CHECK = (*_EVENT, "zone", "watcher", "character", "input", "outcome", "probability", "level", "distance_m")
_UNDONE = (*_EVENT, "zone", "watcher", "alarm")

MOMENT_FIELDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys([*map(str, ZoneState), "state"], _STATE),
    "alarm": (*_EVENT, "zone", "watcher", "character"),
    **dict.fromkeys(["check", "detected", "near_miss", "evaded"], _CHECK),
    **dict.fromkeys(["undone", "vetoed"], _UNDONE),
    **dict.fromkeys(["reset", "paused", "resumed", "released", "difficulty"], _EVENT),
    **dict.fromkeys(["found", "searched"], (*_EVENT, "zone", "character", "object", "action")),
    "watched": (*_EVENT, "zone", "watcher", "character"),
    "gear": (*_EVENT, "character", "gear", "held"),
    "fault": (*_EVENT, "source", "input"),
    "limit": (*_EVENT, "output"),
    "active": (),
}
if TYPE_CHECKING:
    Moment = str
else:
    Moment = Literal[tuple(MOMENT_FIELDS)]

LASTING = (*map(str, ZoneState), "active")
"""Moments that go on for a while, and so have an `otherwise`."""


def shared_fields(moments: Iterable[str]) -> list[str]:
    """The fields that every one of these moments has."""
    first, *others = [MOMENT_FIELDS[moment] for moment in moments] or [()]
    return [name for name in first if all(name in fields for fields in others)]
