"""The endpoint for the odds map, which a child process calculates."""

from collections.abc import Awaitable, Callable
from hashlib import blake2b

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tocsin.service.console.jobs.runner import JobRunner
from tocsin.service.console.view import Json
from tocsin.service.console.web.guard import json_response
from tocsin.service.runtime.referee import Referee
from tocsin.simulation.maps.situation import situation_of
from tocsin.simulation.plan.senses import Pace

OnLoop = Callable[[Callable[[], Json]], Awaitable[Json]]
"""Runs a function on the loop."""


async def odds_map(request: Request, referee: Referee, on_loop: OnLoop, runner: JobRunner) -> Response:
    """A caller who has a map sends its `version`. If that map is still right, only the version comes back."""

    def situation() -> Json:
        referee.catch_up()
        return {"situation": msgspec.to_builtins(situation_of(referee.engine))}

    character = request.query_params.get("character")
    pace = request.query_params.get("pace", Pace.SNEAK)
    if character not in (None, *referee.venue.characters) or pace not in list(Pace):
        raise HTTPException(400, "give a `character` of the venue, and a `pace` of sneak, walk or run")
    job = await on_loop(situation) | {"character": character, "pace": pace}
    version = blake2b(msgspec.json.encode(job), digest_size=8).hexdigest()
    if version == request.query_params.get("version"):
        return json_response({"version": version})
    job |= {"name": "odds", "venue": dict(referee.venue.source), "version": version}
    return Response(await runner.run(job), media_type="application/json")
