"""What every request of ours must pass, and what every answer tells the browser."""

import asyncio
from collections.abc import Awaitable, Callable

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tocsin.service.console.access import Access
from tocsin.service.console.guesses import Guesses
from tocsin.service.console.server import PATIENCE_S

Endpoint = Callable[[Request], Awaitable[Response]]

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def answer(data: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(data), status, media_type="application/json")


async def body_of(request: Request, largest: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(PATIENCE_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > largest:
                    raise HTTPException(413, f"a request's body is at most {largest} bytes")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the request's body never arrived") from None
    return bytes(body)


def public(path: str, endpoint: Endpoint, method: str = "GET") -> Route:
    async def respond(request: Request) -> Response:
        try:
            response = await endpoint(request)
        except HTTPException as refusal:
            response = answer({"reason": refusal.detail}, refusal.status_code)
            response.headers.update(refusal.headers or {})
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return Route(path, respond, methods=[method])


def private(access: Access, guesses: Guesses, path: str, endpoint: Endpoint, method: str = "GET") -> Route:
    """For the game master alone."""

    async def admit(request: Request) -> Response:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else None
        by_token = await guesses.is_right(request, bearer, access.token)
        cookie = request.cookies.get(access.cookie_name)
        if not (by_token or await guesses.is_right(request, cookie, access.cookie)):
            reason = "this needs the token: send `Authorization: Bearer TOKEN`, or sign in to the console"
            raise HTTPException(401, reason, {"www-authenticate": "Bearer"})
        if _is_from_elsewhere(request, vouched=by_token):
            raise HTTPException(403, "another site's page may not use the console")
        return await endpoint(request)

    return public(path, admit, method)


def _is_from_elsewhere(request: Request, *, vouched: bool) -> bool:
    """SameSite is not enough: a page on another port of this host is the same site, and sends our cookie."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):  # browsers send it only to loopback and HTTPS
        return site not in ("same-origin", "none")
    if origin := headers.get("origin"):
        return origin.partition("://")[2] != headers.get("host")
    return request.method == "POST" and not vouched
