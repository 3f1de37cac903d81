"""The checks that every request must pass, and the security headers of every response."""

import asyncio
import html
from collections.abc import Awaitable, Callable
from pathlib import Path
from string import Template

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tocsin.service.console.web.access import Access
from tocsin.service.console.web.guesses import GuessLimiter
from tocsin.service.console.web.server import TIMEOUT_S
from tocsin.service.console.web.sessions import Sessions

Endpoint = Callable[[Request], Awaitable[Response]]
Refuse = Callable[[HTTPException], Response]

_REFUSAL_PAGE = Path(__file__).with_name("refusal.html")
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def json_response(data: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(data), status, media_type="application/json")


async def body_of(request: Request, largest: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > largest:
                    raise HTTPException(413, f"a request's body is at most {largest} bytes")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the request's body never arrived") from None
    return bytes(body)


def _refusal_as_json(refusal: HTTPException) -> Response:
    return json_response({"reason": refusal.detail}, refusal.status_code)


def refusal_as_page(refusal: HTTPException) -> Response:
    """For an address that a person opens."""
    signed_out = refusal.status_code == 401
    reason = "sign in to the console to see this page" if signed_out else refusal.detail
    page = Template(_REFUSAL_PAGE.read_text(encoding="utf-8")).substitute(
        reason=html.escape(f"{reason[:1].upper()}{reason[1:].removesuffix('.')}."),
        action="Sign in" if signed_out else "Go to the console",
    )
    return HTMLResponse(page, refusal.status_code)


def public(path: str, endpoint: Endpoint, method: str = "GET", *, refuse: Refuse = _refusal_as_json) -> Route:
    async def respond(request: Request) -> Response:
        try:
            response = await endpoint(request)
        except HTTPException as refusal:
            response = refuse(refusal)
            response.headers.update(refusal.headers or {})
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return Route(path, respond, methods=[method])


class Guard:
    """Recognises the game master, by the token or by a browser's session."""

    def __init__(self, access: Access, sessions: Sessions) -> None:
        self.access, self.sessions, self._guesses = access, sessions, GuessLimiter()

    async def is_token(self, request: Request, given: str) -> bool:
        """Raises HTTPException 429 for one guess too many."""
        return await self._guesses.is_right(request, given.strip(), self.access.token)

    def private(
        self, path: str, endpoint: Endpoint, method: str = "GET", *, refuse: Refuse = _refusal_as_json
    ) -> Route:
        """A route that only the game master may use."""

        async def admit(request: Request) -> Response:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            by_token = scheme.lower() == "bearer" and await self.is_token(request, token)
            # A wrong cookie is not counted as a guess, or a page with an old one would use them all up.
            if not (by_token or self.sessions.resume(request)):
                reason = "this needs the token: send `Authorization: Bearer TOKEN`, or sign in to the console"
                raise HTTPException(401, reason, {"www-authenticate": "Bearer"})
            if _is_cross_origin(request, has_token=by_token):
                raise HTTPException(403, "another site's page may not use the console")
            return await endpoint(request)

        return public(path, admit, method, refuse=refuse)


def _is_cross_origin(request: Request, *, has_token: bool) -> bool:
    """SameSite is not enough: a page on another port of this host is the same site, and sends our cookie."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):  # browsers send it only to loopback and HTTPS
        return site not in ("same-origin", "none")
    if origin := headers.get("origin"):
        return origin.partition("://")[2] != headers.get("host")
    return request.method == "POST" and not has_token
