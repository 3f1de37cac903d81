"""What each game command does."""

from collections.abc import Iterable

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
    buffer = game.buffer
    stamp, place = buffer.stamp(), len(buffer.updates)
    reply: Event
    try:
        concerned = _obey(game, command)
    except Refusal as refusal:
        reply = Rejected(*stamp, command.command, command.ref, str(refusal))
    else:
        game.rounds.review(concerned)
        fields = {key: value for key, value in command.to_dict().items() if key not in ("command", "ref")}
        reply = Accepted(*stamp, command.command, command.ref, fields)
    buffer.updates.insert(place, reply)  # ahead of its consequences


def _obey(game: Game, command: AnyCommand) -> Iterable[Watcher]:
    """Gives the watchers that may have to react: all, except after the two commands that come in streams."""
    match command:
        case commands.Place():
            zones = dict.fromkeys((game.roster.zone_of(command.character), command.zone))
            game.roster.place(command.character, command.zone)
            game.searches.arrive(command.character)
            return [watcher for zone in zones for watcher in game.rounds.guarding(zone)]
        case commands.Trip():
            game.inputs.trip(command.input, command.level, command.distance, command.for_ms)
            return game.rounds.by_input[command.input]
        case commands.ZoneCommand():
            _command_zones(game, command)
        case commands.CharacterCommand():
            _command_character(game, command)
        case commands.Bypass(watcher=str(watcher)):
            game.rounds.bypass(watcher, command.on, command.for_ms)
        case commands.Bypass(input=str(name)):
            game.inputs.bypass(name, command.on, command.for_ms)
        case commands.Mute():
            game.inputs.mute(command.for_ms if command.on else None)
        case _:
            _command_game(game, command)
    return game.rounds.guarding(None)


def _command_zones(game: Game, command: commands.ZoneCommand) -> None:
    state = game.state
    match command:
        case commands.Arm():
            game.zones.arm(command.zone)
            game.inputs.let_count(_inputs_in(game, command.zone))
            state.released = False
            if not state.begun:
                state.armed_ms = state.game_ms
        case commands.Disarm():
            _disarm(game, command.zone, "disarmed by command")
        case commands.Trigger():
            if state.paused:
                raise Refusal("the game is paused: resume it first")
            if state.walk_test:
                raise Refusal("a walk test is on: end it first")
            game.zones.trigger(command.zone, command.reason or "triggered by command")
            state.released = False
        case commands.Veto() | commands.Undo():
            take_back = game.zones.veto if isinstance(command, commands.Veto) else game.zones.undo
            for zone in take_back(command.zone, command.alarm):
                game.effects.stand_down(zone)
        case commands.Stench():
            game.effects.of(Stenches).start(command.zone, command.dd)


def _command_character(game: Game, command: commands.CharacterCommand) -> None:
    match command:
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
        case commands.Roll(on=False):
            game.roller.withdraw(command.character, command.total)
        case commands.Roll(total=int(total)):
            who = game.roster.intruder(command.character)
            possible = game.rounds.dice_of(who) | game.searches.dice_of(who)
            game.roller.hold(OwnRoll(command.character, total, command.dice), possible)


def _command_game(game: Game, command: commands.Command) -> None:
    state = game.state
    match command:
        case commands.Reset():
            game.new_game()
        case commands.Pause() if not state.paused:
            state.paused = True
            game.announce("paused", "the game is paused")
        case commands.Resume() if state.paused:
            state.paused = False
            game.announce("resumed", "the game goes on")
        case commands.Release():
            state.released = True
            game.announce("released", "every output is off and every zone disarmed")
            _disarm(game, None, "released")
        case commands.Ready():
            if blockers := readiness.blockers(game.venue, state):
                raise Refusal(f"not ready: {'; '.join(blockers)}")
        case commands.WalkTest() if command.on != state.walk_test:
            state.walk_test = command.on
            game.announce("walk_test", readiness.turn_walk_test(game.venue, state))
            if not command.on:
                game.inputs.start_clean()
            for zone in game.zones.call_off_pending():
                game.effects.stand_down(zone)
        case commands.Difficulty():
            game.play_at(command.preset)
            game.announce("difficulty", f"the difficulty is {label(game.venue, 'presets', command.preset)}")


def _inputs_in(game: Game, zone: str | None) -> Iterable[str]:
    if zone is None:
        return game.inputs.records
    return (name for watcher in game.rounds.guarding(zone) for name in watcher.inputs)


def _disarm(game: Game, zone: str | None, reason: str) -> None:
    game.zones.disarm(zone, reason)
    game.rounds.end_in(zone)
    game.effects.stand_down(zone)
