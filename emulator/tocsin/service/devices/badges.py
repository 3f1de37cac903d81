"""What a tag does when it is held to a reader: it becomes a `place` or a `grant` command."""

from collections.abc import Iterator

from tocsin.engine.messages import Message, RefusedCommand
from tocsin.service.devices.ports import Badge
from tocsin.venue import Venue
from tocsin.venue.commands import Grant, Place
from tocsin.venue.inputs.serial import Prop, Rfid, badges_of

BADGE_LASTS_MS = 30_000
"""A prop goes to whoever showed a badge to the same reader this recently."""


class Badges:
    def __init__(self, venue: Venue) -> None:
        self._venue = venue
        self._owners = badges_of(venue)
        self._last_shown: dict[str, tuple[str, int]] = {}

    def commands(self, stamp_ms: int, badge: Badge) -> Iterator[Message]:
        """An unknown tag is refused. The refusal shows its number, which is how users learn it."""
        reader = self._venue.inputs[badge.input]
        if not isinstance(reader, Rfid):
            return
        for tag in (badge.tag, _as_printed(badge.tag)):
            if character := self._owners.get(tag):
                self._last_shown[badge.input] = character, stamp_ms
                if reader.zone:
                    yield Place(command="place", character=character, zone=reader.zone)
                return
            if prop := reader.props.get(tag):
                yield from self._grants(stamp_ms, badge.input, prop)
                return
        yield RefusedCommand(f"{badge.input} does not know the tag {badge.tag}")

    def _grants(self, stamp_ms: int, reader: str, prop: Prop) -> Iterator[Message]:
        holder, shown_ms = self._last_shown.get(reader, (None, 0))
        if prop.character:
            characters = [prop.character]
        elif not self._owners:
            characters = list(self._venue.characters)
        else:
            characters = [holder] if holder and stamp_ms - shown_ms <= BADGE_LASTS_MS else []
        for character in characters:
            yield Grant(command="grant", character=character, gear=prop.gear, for_ms=prop.for_ms)
        if not characters:
            yield RefusedCommand(
                f"nobody gains {prop.gear}: show a character's badge to {reader} first", "grant"
            )


def _as_printed(tag: str) -> str:
    """The number printed on most cards and fobs is their last four bytes, in decimal."""
    return f"{int(tag[2:], 16):010d}"
