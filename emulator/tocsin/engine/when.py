"""The words of `when` for each event, which outputs and links share."""

from tocsin.engine import events
from tocsin.venue.game.zones import ZoneState


def when_words(event: events.Event) -> tuple[str, ...]:
    """The words of `when` that match an event."""
    match event:
        case events.Checked():
            return "check", event.outcome
        case events.StateChanged():
            # The alarm has an event of its own, which says who raised it.
            return ("state",) if event.state is ZoneState.ALARM else ("state", event.state)
        case events.Undone():
            # A vetoed alarm cost nothing, so it must not earn a refund.
            return ("undone",) if event.alarm else ("vetoed",)
        case events.GameChanged():
            return (event.change,)
        case events.Fault():
            return ("fault",) if event.active else ()
        case _:
            return (event.type,)
