"""What each game command does. A handler raises Refusal before it changes anything, or else succeeds."""

from collections.abc import Iterable
from typing import assert_never

from tocsin.engine import readiness
from tocsin.engine.detection.watchers import Watcher
from tocsin.engine.event_buffer import Refusal
from tocsin.engine.events import Accepted, Event, Rejected
from tocsin.engine.game import Game
from tocsin.engine.labels import label
from tocsin.engine.state import OwnRoll
from tocsin.engine.systems.go_action import Stenches
from tocsin.venue import commands
from tocsin.venue.commands import AnyCommand


def answer(game: Game, command: AnyCommand) -> None:
    """Carry out a command, and put its `accepted` or `rejected` event ahead of its consequences."""
    buffer = game.buffer
    stamp, position = buffer.stamp(), len(buffer.updates)
    reply: Event
    try:
        watchers = _carry_out(game, command)
    except Refusal as refusal:
        reply = Rejected(*stamp, command.command, command.ref, str(refusal))
    else:
        game.rounds.review(watchers)
        fields = {key: value for key, value in command.to_dict().items() if key not in ("command", "ref")}
        reply = Accepted(*stamp, command.command, command.ref, fields)
    buffer.updates.insert(position, reply)


def _carry_out(game: Game, command: AnyCommand) -> Iterable[Watcher]:  # noqa: C901 (a case for each command)
    """Returns the watchers that may have to react. `place` and `trip` come often, so they name only a few."""
    match command:
        case commands.Place():
            return _place(game, command)
        case commands.Trip():
            game.inputs.trip(command.input, command.level, command.distance, command.for_ms)
            return game.rounds.by_input[command.input]
        case commands.Arm():
            _arm(game, command.zone)
        case commands.Disarm():
            _disarm(game, command.zone, "disarmed by command")
        case commands.Trigger():
            _trigger(game, command)
        case commands.Veto():
            _calm_down(game, game.zones.veto(command.zone, command.alarm))
        case commands.Undo():
            _calm_down(game, game.zones.undo(command.zone, command.alarm))
        case commands.Stench():
            game.effects.of(Stenches).start(command.zone, command.dd)
        case commands.Bypass():
            if command.watcher:
                game.rounds.bypass(command.watcher, command.on, command.for_ms)
            if command.input:
                game.inputs.bypass(command.input, command.on, command.for_ms)
        case commands.Mute():
            game.inputs.mute(command.for_ms if command.on else None)
        case commands.Grant():
            game.roster.grant(command.character, command.gear, command.for_ms)
        case commands.Revoke():
            game.roster.revoke(command.character, command.gear, command.for_ms)
        case commands.Posture():
            game.roster.posture(command.character, command.sneaking)
        case commands.Learn():
            game.roster.learn(command.character, command.sensor)
        case commands.Search():
            game.searches.search(command)
        case commands.Roll():
            _roll(game, command)
        case commands.Reset():
            game.new_game()
        case commands.Pause() | commands.Resume():
            _pause(game, isinstance(command, commands.Pause))
        case commands.Release():
            game.state.released = True
            game.announce("released", "every output is off and every zone disarmed")
            _disarm(game, None, "released")
        case commands.Ready():
            if blockers := readiness.blockers(game.venue, game.state):
                raise Refusal(f"not ready: {'; '.join(blockers)}")
        case commands.WalkTest():
            _walk_test(game, command.on)
        case commands.Difficulty():
            game.play_at(command.preset)
            game.announce("difficulty", f"the difficulty is {label(game.venue, 'presets', command.preset)}")
        case _:
            assert_never(command)
    return game.rounds.guarding(None)


def _place(game: Game, command: commands.Place) -> list[Watcher]:
    zones = dict.fromkeys((game.roster.zone_of(command.character), command.zone))
    game.roster.place(command.character, command.zone)
    game.searches.arrive(command.character)
    return [watcher for zone in zones for watcher in game.rounds.guarding(zone)]


def _arm(game: Game, zone: str | None) -> None:
    game.zones.arm(zone)
    inputs_there = [name for watcher in game.rounds.guarding(zone) for name in watcher.inputs]
    game.inputs.let_count(inputs_there if zone else game.inputs.records)
    game.state.released = False
    if not game.state.begun:
        game.state.armed_ms = game.state.game_ms


def _disarm(game: Game, zone: str | None, reason: str) -> None:
    game.zones.disarm(zone, reason)
    game.rounds.end_in(zone)
    game.effects.stand_down(zone)


def _trigger(game: Game, command: commands.Trigger) -> None:
    if game.state.paused:
        raise Refusal("the game is paused: resume it first")
    if game.state.walk_test:
        raise Refusal("a walk test is on: end it first")
    game.zones.trigger(command.zone, command.reason or "triggered by command")
    game.state.released = False


def _calm_down(game: Game, zones: Iterable[str | None]) -> None:
    """Sentries in these zones stop following anybody."""
    for zone in zones:
        game.effects.stand_down(zone)


def _roll(game: Game, command: commands.Roll) -> None:
    if not command.on or command.total is None:
        game.roller.withdraw(command.character, command.total)
        return
    character = game.roster.intruder(command.character)
    possible = game.rounds.dice_of(character) | game.searches.dice_of(character)
    game.roller.hold(OwnRoll(command.character, command.total, command.dice), possible)


def _pause(game: Game, paused: bool) -> None:
    if paused != game.state.paused:
        game.state.paused = paused
        game.announce(
            "paused" if paused else "resumed", "the game is paused" if paused else "the game goes on"
        )


def _walk_test(game: Game, on: bool) -> None:
    if on != game.state.walk_test:
        game.state.walk_test = on
        game.announce("walk_test", readiness.begin_or_end_walk_test(game.venue, game.state))
        if not on:
            game.inputs.start_clean()
        _calm_down(game, game.zones.call_off_pending())
