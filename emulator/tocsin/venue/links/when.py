"""The words that a link's `when` may have, and the fields that each gives to its templates."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from tocsin.venue.game.zones import ZoneState

GAME_FIELDS = ("venue", "state", "suspicion", "game", "difficulty", "time", "game_ms")
"""Every template has these."""

_EVENT = ("id", "type", "reason")
_STATE = (*_EVENT, "zone", "was")
_CHECK = (*_EVENT, "zone", "watcher", "character", "input", "outcome", "probability", "level", "distance_m")
_UNDONE = (*_EVENT, "zone", "watcher", "alarm")

FIELDS_BY_WORD: dict[str, tuple[str, ...]] = {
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
    WhenWord = str
else:
    WhenWord = Literal[tuple(FIELDS_BY_WORD)]

STATE_WORDS = (*map(str, ZoneState), "active")
"""The words for states. A state lasts for a while, so its link may have an `otherwise`."""


def shared_fields(words: Iterable[str]) -> list[str]:
    """The fields that every one of these words has."""
    first, *others = [FIELDS_BY_WORD[word] for word in words] or [()]
    return [name for name in first if all(name in fields for fields in others)]
