"""The address that gives the odds map. A child process works it out: see `odds_errand`."""

from collections.abc import Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tocsin.service.console.errands import Errands
from tocsin.service.console.view import Json
from tocsin.service.referee import Referee
from tocsin.simulation.plan.senses import Pace

Ask = Callable[[Callable[[], Json]], Awaitable[Json]]
"""Runs a job on the loop."""


async def odds_map(request: Request, referee: Referee, ask: Ask, errands: Errands) -> Response:
    def snapshot() -> Json:
        referee.catch_up()
        return referee.engine.snapshot()

    character, pace = request.query_params.get("character"), request.query_params.get("pace", Pace.SNEAK)
    if character not in (None, *referee.venue.characters) or pace not in list(Pace):
        raise HTTPException(400, "give a `character` of the venue, and a `pace` of sneak, walk or run")
    order = {
        "errand": "odds",
        "venue": dict(referee.venue.source),
        "game": await ask(snapshot),
        "character": character,
        "pace": pace,
    }
    return Response(await errands.run(order), media_type="application/json")
