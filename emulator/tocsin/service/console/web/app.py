"""Every address on the console's port."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import TypeVar
from urllib.parse import parse_qs, urlencode

import msgspec
import segno
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route, Router

from tocsin.engine.event_buffer import Refusal
from tocsin.engine.events import Rejected
from tocsin.engine.messages import RefusedCommand
from tocsin.schema.errors import Unknown
from tocsin.schema.scope import Scope
from tocsin.service.console.broadcast import Broadcast, Channel
from tocsin.service.console.emulation import Emulation
from tocsin.service.console.jobs.runner import JobRunner
from tocsin.service.console.layout import layout
from tocsin.service.console.stale_presses import Seen
from tocsin.service.console.view import Json
from tocsin.service.console.web.access import Access
from tocsin.service.console.web.commands import WebCommands
from tocsin.service.console.web.guard import Guard, body_of, json_response, public, refusal_as_page
from tocsin.service.console.web.guesses import GuessLimiter
from tocsin.service.console.web.server import MOST_CONNECTIONS
from tocsin.service.console.web.sessions import Sessions
from tocsin.service.console.web.streams import Stream, Viewers
from tocsin.service.integrations.links import web as links
from tocsin.service.mqtt.topics import message_from
from tocsin.service.parts import Daemon
from tocsin.service.runtime.clock import wall_time
from tocsin.service.runtime.rate_limiter import RateLimiter
from tocsin.simulation.maps.situation import situation_of
from tocsin.simulation.plan.senses import Pace
from tocsin.venue.commands import LARGEST_COMMAND

T = TypeVar("T")

STATIC = Path(__file__).parents[1] / "static"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DEBRIEF_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def build(daemon: Daemon, access: Access, broadcast: Broadcast, emulation: Emulation | None) -> Router:
    viewers = Viewers(daemon.loop, broadcast)
    guard = Guard(access, Sessions(access, daemon.options.state))
    routes = Pages(daemon, guard, viewers).routes()
    routes += Api(daemon, guard, viewers, emulation).routes()
    return Router(routes + links.routes(daemon))


class Pages:
    """The pages hold nothing of the game, so anyone may have them."""

    def __init__(self, daemon: Daemon, guard: Guard, viewers: Viewers) -> None:
        self._screen_guesses = GuessLimiter()
        self._guard, self._access, self._viewers = guard, guard.access, viewers
        self._venue = daemon.referee.venue
        self._files = {
            path.relative_to(STATIC).as_posix(): path
            for path in STATIC.glob("*/*")
            if path.suffix in _MEDIA_TYPES
        }
        """A request's path is only ever looked up here, so it can reach no other file."""

    def routes(self) -> list[Route]:
        return [
            public("/", self._console),
            public("/api/sign-in", self._sign_in, "POST"),
            self._guard.private("/api/sign-out", self._sign_out, "POST"),
            public("/static/{name:path}", self._static),
            public("/screen", self._screen),
            public("/screen/events", self._screen_events),
            self._guard.private("/api/screen", self._screen_link),
        ]

    def _file(self, name: str) -> Response:
        if (path := self._files.get(name)) is None:
            raise HTTPException(404)
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    async def _static(self, request: Request) -> Response:
        return self._file(request.path_params["name"])

    async def _console(self, request: Request) -> Response:
        token = request.query_params.get("token")
        return self._file("frame/console.html") if token is None else await self._admit(request, token)

    async def _sign_in(self, request: Request) -> Response:
        form = parse_qs((await body_of(request, LARGEST_COMMAND)).decode(errors="replace"))
        return await self._admit(request, form.get("token", [""])[0])

    async def _admit(self, request: Request, token: str) -> Response:
        """The redirect takes the token out of the address bar."""
        try:
            if not await self._guard.is_token(request, token):
                return RedirectResponse("/?wrong", 303)
        except HTTPException:
            return RedirectResponse("/?wait", 303)
        response = RedirectResponse("/", 303)
        await self._guard.sessions.sign_in(request, response)
        return response

    async def _sign_out(self, request: Request) -> Response:
        response = json_response({})
        await self._guard.sessions.sign_out(request, response)
        return response

    def _zone_in(self, request: Request) -> str | None:
        """The one zone that a screen is to show, as the venue writes its name."""
        if not (zone := request.query_params.get("zone")):
            return None
        try:
            return Scope({"zone": self._venue.zones}).resolve("zone", zone)
        except Unknown:
            raise HTTPException(404, "this screen's link names a zone that the venue does not have") from None

    async def _screen_link(self, request: Request) -> Response:
        access, zone = self._access, self._zone_in(request)
        path = "/screen?" + urlencode({"key": access.screen_key} | ({"zone": zone} if zone else {}))
        url = access.url().removesuffix("/") + path
        code = None if access.address.is_loopback else segno.make(url).svg_data_uri(scale=5, light="#fff")
        return json_response({"path": path, "url": url, "qr": code})

    async def _screen(self, _request: Request) -> Response:
        return self._file("screen/screen.html")

    async def _screen_events(self, request: Request) -> Response:
        key = request.query_params.get("key")
        if not await self._screen_guesses.is_right(request, key, self._access.screen_key):
            raise HTTPException(401, "this screen needs its link: find it in the console, under Game")
        zone = self._zone_in(request)
        if "probe" in request.query_params:
            return json_response({})
        return Stream(self._viewers, Channel.SCREEN, zone=zone)


class Api:
    def __init__(self, daemon: Daemon, guard: Guard, viewers: Viewers, emulation: Emulation | None) -> None:
        self._commands, self._runner = WebCommands(daemon.referee), JobRunner()
        self._daemon, self._referee = daemon, daemon.referee
        self._guard, self._viewers, self._emulation = guard, viewers, emulation
        drawn = layout(self._referee.venue, mock=daemon.options.mock, scripted=bool(daemon.options.feed))
        self._layout = msgspec.json.encode(drawn)
        # Each connection waits for one call at most, so the limiter never has to drop one.
        self._calls: RateLimiter[Callable[[], object]] = RateLimiter(
            daemon.loop, lambda _, function: function(), hold=MOST_CONNECTIONS
        )

    def routes(self) -> list[Route]:
        route = self._guard.private
        page = partial(route, refuse=refusal_as_page)
        return [
            route("/api/state", self._state),
            route("/api/events", self._events),
            route("/api/command", self._command, "POST"),
            route("/api/venue", self._venue),
            route("/api/console", self._console),
            route("/api/room", self._room, "POST"),
            route("/api/odds", self._odds),
            route("/api/games", self._games),
            page("/debrief", partial(self._report, "debrief")),
            page("/debrief/{number:int}", partial(self._report, "debrief")),
            page("/season", partial(self._report, "season")),
        ]

    async def _on_loop(self, function: Callable[[], T]) -> T:
        """Run a function on the loop, because no other thread may touch the game."""
        result: Future[T] = Future()
        result.set_running_or_notify_cancel()  # a cancelled one would raise on the loop

        def run() -> None:
            try:
                result.set_result(function())
            except Refusal as refusal:
                result.set_exception(HTTPException(409, str(refusal)))

        self._calls.put(run)
        return await asyncio.wrap_future(result)

    async def _state(self, _request: Request) -> Response:
        return json_response(await self._on_loop(self._viewers.broadcast.state))

    async def _events(self, request: Request) -> Response:
        last_seen, signed_out = request.headers.get("last-event-id"), self._guard.sessions.resume(request)
        return Stream(self._viewers, Channel.EVENTS, last_seen=last_seen, until=signed_out)

    async def _console(self, request: Request) -> Response:
        return Stream(self._viewers, Channel.CONSOLE, until=self._guard.sessions.resume(request))

    async def _venue(self, _request: Request) -> Response:
        return Response(self._layout, media_type="application/json")

    async def _command(self, request: Request) -> Response:
        message = message_from(await body_of(request, LARGEST_COMMAND), self._referee.venue)
        text = request.query_params.get("seen")
        try:
            seen = None if text is None else msgspec.json.decode(text, type=Seen)
        except ValueError:
            raise HTTPException(400, "this page is out of date: load it again") from None
        event, outcome = await self._commands.ask(message, seen)
        assert event is not None
        status = 400 if isinstance(message, RefusedCommand) else 409 if isinstance(event, Rejected) else 200
        return json_response(event.to_dict(wall_time()) | ({"outcome": outcome} if outcome else {}), status)

    async def _room(self, request: Request) -> Response:
        if self._emulation is None:
            raise HTTPException(409, "the room is emulated only under --mock")
        body = await body_of(request, LARGEST_COMMAND)
        try:
            action = self._emulation.read_action(body)
        except ValueError as error:
            raise HTTPException(400, str(error)) from None
        await self._on_loop(partial(self._emulation.act, action))
        return json_response({})

    async def _odds(self, request: Request) -> Response:
        """A caller sends the `version` of its map. If that is still right, only the version comes back."""

        def situation() -> Json:
            self._referee.catch_up()
            return {"situation": msgspec.to_builtins(situation_of(self._referee.engine))}

        character = request.query_params.get("character")
        pace = request.query_params.get("pace", Pace.SNEAK)
        if character not in (None, *self._referee.venue.characters) or pace not in list(Pace):
            raise HTTPException(400, "give a `character` of the venue, and a `pace` of sneak, walk or run")
        job = await self._on_loop(situation) | {"character": character, "pace": pace}
        version = blake2b(msgspec.json.encode(job), digest_size=8).hexdigest()
        if version == request.query_params.get("version"):
            return json_response({"version": version})
        job |= {"name": "odds", "venue": dict(self._referee.venue.source), "version": version}
        return Response(await self._runner.run(job), media_type="application/json")

    async def _games(self, _request: Request) -> Response:
        games = await self._runner.run({"name": "past_games", "state": self._daemon.options.state})
        return Response(games, media_type="application/json")

    async def _report(self, name: str, request: Request) -> Response:
        job = {"name": name, "state": self._daemon.options.state, **request.path_params}
        page = await self._runner.run(job, refused=404)
        return HTMLResponse(page, headers={"content-security-policy": _DEBRIEF_POLICY})
