"""The outcome of an accepted command, in a game master's words."""

from collections.abc import Iterable

from tocsin.engine import Engine, events
from tocsin.engine.clock import TimerKind
from tocsin.engine.detection.watchers import Watcher
from tocsin.engine.events import Update
from tocsin.engine.messages import Message
from tocsin.engine.zones import RAISED, WATCHING
from tocsin.schema.units import rounded_duration
from tocsin.venue import commands

_MOST_NAMED = 3
_EXPLAINED = (events.Checked, events.Found, events.Searched, events.Searching, events.GearChanged)


def outcome_of(command: Message, updates: list[Update], engine: Engine) -> str:
    """The command's own effect, and then any verdicts that it led to."""
    verdicts = [item.reason for item in updates if isinstance(item, _EXPLAINED)]
    if isinstance(command, commands.Trip) and command.level and not verdicts:
        return f"Tripped, but no new verdict: {_why_no_verdict(command.input, engine)}."
    effect = (
        _on_zones(command, updates, engine) or _on_settings(command, engine) or _on_the_game(command, engine)
    )
    said = [part for part in (effect, *verdicts[:_MOST_NAMED]) if part]
    return ". ".join(part[0].upper() + part[1:] for part in said or ["Done"]) + "."


def _on_zones(command: Message, updates: list[Update], engine: Engine) -> str | None:
    def where(kind: type[events.StateChanged | events.Undone]) -> str:
        return _listed(_label(engine, "zones", item.zone) for item in updates if isinstance(item, kind))

    changed = where(events.StateChanged)
    match command:
        case commands.Arm():
            return f"Armed: {changed}" if changed else "It was armed already"
        case commands.Disarm():
            return f"Disarmed: {changed}" if changed else "It was disarmed already"
        case commands.Trigger():
            return f"Alarm raised: {changed}" if changed else "It was in alarm already"
        case commands.Veto() | commands.Undo():
            return f"Alarm taken back: {where(events.Undone)}"
        case commands.Stench():
            return "A stench fills the air" if command.dd else "The air is clear"
    return None


def _on_settings(command: Message, engine: Engine) -> str | None:
    match command:
        case commands.Bypass(on=False):
            return f"{_subject(command, engine)} is back in the game"
        case commands.Bypass():
            timer = TimerKind.WATCHER_BYPASS if command.watcher else TimerKind.INPUT_BYPASS
            left = engine.clock.left(timer, command.watcher or command.input or "")
            lasting = "until the reset" if left is None else f"for {rounded_duration(left)}"
            return f"{_subject(command, engine)} is bypassed {lasting}"
        case commands.Mute():
            left = engine.clock.left(TimerKind.MUTE, "")
            return (
                f"Microphones are muted for {rounded_duration(left)}" if left else "Microphones count again"
            )
        case commands.Trip(level=0):
            return "Let go"
        case commands.Place():
            where = f"in {_label(engine, 'zones', command.zone)}" if command.zone else "anywhere"
            return f"{_label(engine, 'characters', command.character)} is {where}"
        case commands.Posture():
            manner = "is sneaking" if command.sneaking else "moves openly"
            return f"{_label(engine, 'characters', command.character)} {manner}"
        case commands.Learn():
            sensor = _label(engine, "watchers", command.sensor)
            return f"{_label(engine, 'characters', command.character)} knows of {sensor}"
        case commands.Roll():
            who = _label(engine, "characters", command.character)
            own = engine.state.own_rolls.get(command.character)
            if own is None:
                return f"{who} holds no roll now"
            use = "search" if engine.roller.is_kept_for_search(own) else "next check"
            return f"{who} holds that roll for their {use}"
    return None


def _on_the_game(command: Message, engine: Engine) -> str | None:
    match command:
        case commands.Release():
            return "Released: every output is off, and every zone disarmed"
        case commands.Reset():
            return "A new game"
        case commands.Pause():
            return "Paused"
        case commands.Resume():
            return "The game goes on"
        case commands.Ready():
            return "Ready for players"
        case commands.Difficulty():
            return f"The difficulty is {_label(engine, 'presets', command.preset)}"
        case commands.WalkTest(on=True):
            return "Walk the room: each input is ticked off as it trips"
        case commands.WalkTest():
            missed = _listed(name for name, record in engine.state.inputs.items() if record.untested)
            return (
                f"The walk test has ended without {missed}" if missed else "The walk test has missed nothing"
            )
    return None


def _why_no_verdict(name: str, engine: Engine) -> str:
    state = engine.state
    if state.paused:
        return "the game is paused"
    if state.walk_test:
        return "a walk test makes no checks, and ticks off only devices"
    reasons = dict.fromkeys(_why_idle(watcher, engine) for watcher in engine.rounds.by_input[name])
    return "; ".join(list(reasons)[:_MOST_NAMED]) or "no sensor or sentry reads this input"


def _why_idle(watcher: Watcher, engine: Engine) -> str:
    zone, record = engine.state.zones[watcher.zone], engine.state.watchers[watcher.name]
    where, who = _label(engine, "zones", watcher.zone), _label(engine, "watchers", watcher.name)
    if zone.state not in WATCHING:
        return f"{where} is {'in alarm already' if zone.state in RAISED else zone.state}"
    if zone.in_grace:
        return f"{where} has a few seconds' grace"
    if record.bypassed:
        return f"{who} is bypassed"
    if record.open:
        left = engine.clock.left(TimerKind.ROUND, watcher.name)
        until = f" for {rounded_duration(left)} more" if left else ""
        return f"{who} keeps its dice{until}, and this is no worse for the players"
    return f"{who} cannot sense anybody from that"


def _subject(command: commands.Bypass, engine: Engine) -> str:
    return _label(engine, "watchers", command.watcher) if command.watcher else f"The input {command.input}"


def _label(engine: Engine, table: str, name: str) -> str:
    """The label that the page shows. If the venue gives none, it is made from the name."""
    label: str | None = getattr(engine.venue, table)[name].label
    return label or name[0].upper() + name[1:].replace("_", " ").replace("-", " ")


def _listed(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    if len(listed) > _MOST_NAMED + 1:
        return f"{', '.join(listed[:_MOST_NAMED])} and {len(listed) - _MOST_NAMED} more"
    return ", ".join(listed)
