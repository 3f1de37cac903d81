"""The address that gives the odds map. A child process works it out: see `odds_errand`."""

from collections.abc import Awaitable, Callable
from hashlib import blake2b

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tocsin.service.console.jobs.runner import Errands
from tocsin.service.console.view import Json
from tocsin.service.console.web.guard import answer
from tocsin.service.runtime.referee import Referee
from tocsin.simulation.maps.situation import situation_of
from tocsin.simulation.plan.senses import Pace

Ask = Callable[[Callable[[], Json]], Awaitable[Json]]
"""Runs a job on the loop."""


async def odds_map(request: Request, referee: Referee, ask: Ask, errands: Errands) -> Response:
    """A caller who has a map gives its `version`, and gets only that back while the map still holds."""

    def standing() -> Json:
        referee.catch_up()
        return {"standing": msgspec.to_builtins(situation_of(referee.engine))}

    character, pace = request.query_params.get("character"), request.query_params.get("pace", Pace.SNEAK)
    if character not in (None, *referee.venue.characters) or pace not in list(Pace):
        raise HTTPException(400, "give a `character` of the venue, and a `pace` of sneak, walk or run")
    order = await ask(standing) | {"character": character, "pace": pace}
    version = blake2b(msgspec.json.encode(order), digest_size=8).hexdigest()
    if version == request.query_params.get("version"):
        return answer({"version": version})
    order |= {"errand": "odds", "venue": dict(referee.venue.source), "version": version}
    return Response(await errands.run(order), media_type="application/json")
