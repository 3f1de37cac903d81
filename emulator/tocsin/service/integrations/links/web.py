"""What room software may ask over HTTP without the console's token: `/status`, and the listed commands."""

import asyncio
from concurrent.futures import Future

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from tocsin.engine.events import Alarm, Rejected, Undone
from tocsin.service.console.web.commands import WebCommands
from tocsin.service.console.web.guard import Endpoint
from tocsin.service.console.web.guesses import GuessLimiter
from tocsin.service.integrations.links.endpoints import user_agent
from tocsin.service.integrations.links.incoming import message_of, url_secret
from tocsin.service.parts import Daemon
from tocsin.service.runtime.clock import now_ms
from tocsin.service.runtime.referee import Referee, StepResult
from tocsin.venue.game.zones import ZoneState
from tocsin.venue.links.link_types import Incoming, incoming

# Escape Room Master calls from a web page. A browser needs the first two to let it read the answer.
HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Private-Network": "true",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def routes(daemon: Daemon) -> list[Route]:
    """Any thread may call this."""
    referee, http = daemon.referee, daemon.referee.venue.http
    found = [_route("/status", Status(referee).get)] if http.is_polled(referee.venue) else []
    guesses = GuessLimiter()
    for name, link in incoming(referee.venue):
        if link.path:
            command = CommandPath(referee, f"links.{name}", link, url_secret(http), guesses)
            found.append(_route(link.path, command.get))
    return found


def _text(text: str, status: int = 200) -> Response:
    return PlainTextResponse(text, status, HEADERS)


def _route(path: str, get: Endpoint) -> Route:
    async def answer(request: Request) -> Response:
        """A preflight or a link preview's HEAD must not run a command."""
        try:
            return await get(request) if request.method == "GET" else _text("")
        except HTTPException as refusal:
            return _text(refusal.detail, refusal.status_code)

    return Route(path, answer, methods=["GET", "OPTIONS"])


class Status:
    """Whether an alarm is up, or began so lately that a slow poller may not have seen it."""

    def __init__(self, referee: Referee) -> None:
        self._referee, self._http = referee, referee.venue.http
        self._zones = [self._http.zone] if self._http.zone else list(referee.venue.zones)
        self._held_until: dict[str, int] = {}
        self._latest_hold = 0
        self._begun = Future[None]()
        self._begun.set_running_or_notify_cancel()  # so that a caller who hangs up cannot cancel it
        referee.loop.call(self._begin)

    def _begin(self) -> None:
        """The web server starts after the game does, so there may have been an alarm already."""
        self._referee.catch_up()
        state = self._referee.engine.state
        self._held_until = {
            name: now_ms() - (state.game_ms - cause.game_ms) + self._http.hold
            for name in self._zones
            if (cause := state.zones[name].cause) and cause.alarm
        }
        self._latest_hold = max(self._held_until.values(), default=0)
        self._referee.listen("http", self._handle_step)
        self._begun.set_result(None)

    async def get(self, _request: Request) -> Response:
        await asyncio.wrap_future(self._begun)
        zones = self._referee.engine.state.zones
        in_alarm = any(zones[name].state is ZoneState.ALARM for name in self._zones)
        return _text("triggered" if in_alarm or now_ms() < self._latest_hold else "not_triggered")

    def _handle_step(self, result: StepResult) -> None:
        if result.is_reset:
            self._held_until.clear()
        for item in result.updates:
            match item:
                case Alarm() if item.zone in self._zones:
                    self._held_until[item.zone] = result.born_ms + self._http.hold
                case Undone(alarm=str()):
                    self._held_until.pop(item.zone, None)
        self._latest_hold = max(self._held_until.values(), default=0)


class CommandPath:
    """A path that runs one command when it gets a GET with the secret."""

    def __init__(
        self, referee: Referee, source: str, link: Incoming, secret: str, guesses: GuessLimiter
    ) -> None:
        self._referee, self._source, self._link, self._secret = referee, source, link, secret
        self._guesses, self._commands = guesses, WebCommands(referee)

    async def get(self, request: Request) -> Response:
        if not await self._guesses.is_right(request, request.query_params.get("key"), self._secret):
            return _text("add the venue's secret to the URL, as ?key=SECRET", 403)
        if request.headers.get("user-agent") == user_agent(self._referee.venue.name):
            return _text("a link of this venue's own made this request, and would feed itself", 508)
        answer, _ = await self._commands.ask(message_of(self._link, self._source))
        return _text(answer.reason, 409) if isinstance(answer, Rejected) else _text("ok")
