"""The topic table under `tocsin/<name>/`: retained state going out, and commands coming in."""

from tocsin.engine.events import GameChanged, HealthChanged, LevelChanged, StateChanged, SuspicionChanged
from tocsin.engine.messages import Message, RefusedCommand
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.session import LARGEST_MESSAGE
from tocsin.service.runtime.commands import RetainedCommands
from tocsin.service.runtime.loop import Timer
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.service.runtime.referee import Referee, StepResult
from tocsin.venue import Venue
from tocsin.venue.commands import LARGEST_COMMAND, BadCommand, read_command

FADE_EVERY_MS = 500


def message_from(payload: bytes, venue: Venue) -> Message:
    """Return the command in a payload or, if it is bad, a message that rejects it."""
    if len(payload) > LARGEST_MESSAGE:  # it has been cut, so its length is not known
        return RefusedCommand(f"a command is at most {LARGEST_COMMAND} bytes, and this one has over 1 MiB")
    try:
        return read_command(payload, venue.scope)
    except BadCommand as bad:
        return RefusedCommand(str(bad), bad.command, bad.ref)


class Topics:
    def __init__(self, referee: Referee, connection: Connection) -> None:
        self._referee, self._engine, self._outbox = referee, referee.engine, referee.outbox
        self._prefix = prefix = f"tocsin/{referee.venue.name}/"
        self._commands = referee.command_queue()
        self._fading: set[str] = set()
        self._fade = Timer(referee.loop, self._show_fading)
        self._retained_commands = RetainedCommands()
        self._wills: RateLimiter[None] = RateLimiter(
            referee.loop, lambda *_: self._outbox.resend_state(), hold=1
        )
        connection.subscribe(f"{prefix}command", self._receive_command)
        connection.subscribe(f"{prefix}status", self._receive_status)
        for topic in ("zone/+/+", "input/+/+", "output/+/+"):
            connection.read_retained(prefix + topic, self._receive_retained)
        connection.on_up.insert(0, self._show_all)
        connection.on_up.append(lambda: referee.report_fault("mqtt", None))
        connection.on_down.append(lambda reason: referee.report_fault("mqtt", reason))
        referee.listen("topics", self._publish_updates)

    def _receive_command(self, topic: str, payload: bytes, retained: bool) -> None:
        if not payload.strip():  # props send empty ones as they connect
            return
        if retained:
            self._retained_commands.report(topic)
        else:
            self._commands.put(message_from(payload, self._referee.venue))

    def _receive_status(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload == b"offline" and not retained:  # This is the will of a rival or of our last run.
            self._wills.put(None)

    def _publish_updates(self, result: StepResult) -> None:
        states_changed = False
        for item in result.updates:
            match item:
                case LevelChanged():
                    self._show(f"input/{item.input}/level", item.level)
                case HealthChanged():
                    self._show(f"input/{item.input}/health", item.health)
                case StateChanged():
                    self._show(f"zone/{item.zone}/state", item.state)
                    states_changed = True
                case SuspicionChanged():
                    self._show_suspicion(item.zone)
                case GameChanged():
                    self._show_all()
                    if item.change == "reset":
                        self._outbox.resend_state()
        if states_changed:
            self._show("state", self._engine.zones.worst())
        self._outbox.flush_soon()

    def _show(self, topic: str, value: object) -> None:
        self._outbox.retain(self._prefix + topic, str(value))

    def _show_all(self) -> None:
        engine, state = self._engine, self._engine.state
        self._show("state", engine.zones.worst())
        self._show("game", state.mode)
        self._show("difficulty", state.difficulty)
        for name, zone in engine.zones.records.items():
            self._show(f"zone/{name}/state", zone.state)
            self._show_suspicion(name)
        for name, record in engine.inputs.records.items():
            self._show(f"input/{name}/level", engine.inputs.level(name))
            self._show(f"input/{name}/health", record.health)
        self._show("status", "online")

    def _show_suspicion(self, zone: str) -> None:
        self._show(f"zone/{zone}/suspicion", self._engine.zones.suspicion(zone))
        if self._engine.zones.records[zone].calm_at is not None and not self._engine.state.paused:
            self._fading.add(zone)
            self._fade.within(FADE_EVERY_MS)

    def _show_fading(self) -> None:
        self._referee.catch_up()
        fading, self._fading = self._fading, set()
        for zone in fading:
            self._show_suspicion(zone)
        self._outbox.flush()

    def _receive_retained(self, topic: str, payload: bytes, retained: bool) -> None:
        """Clear what an earlier run retained for a zone, input or output that the venue no longer has."""
        is_state = topic.rpartition("/")[2] in ("state", "suspicion", "level", "health", "meter")
        if retained and payload and is_state and not self._outbox.retains(topic):
            self._outbox.retain(topic, "")
            self._outbox.flush()
