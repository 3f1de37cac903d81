"""The browsers that are signed in. Each has a cookie of its own, so that it can sign out alone."""

import asyncio
import logging
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from tocsin.service.console.web.access import Access

log = logging.getLogger(__name__)

SESSIONS_FILE = "console-sessions.json"
MOST_SESSIONS = 100
"""Past this, the browser that was used longest ago is signed out."""
SIGNED_IN_FOR_S = 400 * 24 * 3600
"""The longest that a browser keeps a cookie."""
_WAIT_FOR_DISK_S = 2


class _Stored(msgspec.Struct):
    format: Literal[1]
    sessions: list[str]


class Sessions:
    """Only the web thread uses this.

    A session is known by a digest of its cookie and the token. So a copy of the file is of no use
    for signing in, and a new token ends every session.
    """

    def __init__(self, access: Access, state: Path) -> None:
        self._access, self._file = access, state / SESSIONS_FILE
        self._ended = {session: asyncio.Event() for session in self._read()}
        self._disk = ThreadPoolExecutor(1, "sessions")

    def resume(self, request: Request) -> asyncio.Event | None:
        """If this browser is signed in, the event that is set when it signs out."""
        session = self._session_of(request)
        if ended := self._ended.pop(session, None):
            self._ended[session] = ended  # this keeps the sessions in the order of their last use
        return ended

    async def sign_in(self, request: Request, response: Response) -> None:
        """A browser that is signed in keeps its session, which its other windows share."""
        name = self._access.cookie_name
        cookie = request.cookies[name] if self.resume(request) else secrets.token_urlsafe(24)
        self._ended.setdefault(self._digest(cookie), asyncio.Event())
        while len(self._ended) > MOST_SESSIONS:
            self._ended.pop(next(iter(self._ended))).set()
        response.set_cookie(name, cookie, SIGNED_IN_FOR_S, httponly=True, samesite="strict")
        await self._save()

    async def sign_out(self, request: Request, response: Response) -> None:
        response.delete_cookie(self._access.cookie_name)
        if ended := self._ended.pop(self._session_of(request), None):
            ended.set()
            await self._save()

    def _session_of(self, request: Request) -> str:
        return self._digest(request.cookies.get(self._access.cookie_name, ""))

    def _digest(self, cookie: str) -> str:
        return self._access.derived(f"session {cookie}")

    def _read(self) -> list[str]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_Stored).sessions[-MOST_SESSIONS:]
        except FileNotFoundError:
            return []
        except (OSError, ValueError, msgspec.DecodeError) as error:
            log.warning("cannot read %s (%s): every browser must sign in again", self._file, error)
            return []

    async def _save(self) -> None:
        """A slow disk delays this one answer a little, and no other."""
        written = asyncio.wrap_future(self._disk.submit(self._write, list(self._ended)))
        await asyncio.wait([written], timeout=_WAIT_FOR_DISK_S)

    def _write(self, sessions: list[str]) -> None:
        try:
            _replace(self._file, msgspec.json.encode(_Stored(1, sessions)))
        except OSError as error:
            log.warning(
                "cannot write %s (%s): signing in or out lasts until Tocsin stops", self._file, error.strerror
            )
            # An older list would let a browser that has signed out back in, at the next start.
            if not set(self._read()) <= set(sessions):
                with suppress(OSError):
                    self._file.unlink()


def _replace(file: Path, contents: bytes) -> None:
    """A power cut leaves the old contents or the new."""
    draft = file.with_suffix(".tmp")
    with draft.open("wb") as written:
        written.write(contents)
        written.flush()
        os.fsync(written.fileno())
    draft.replace(file)
