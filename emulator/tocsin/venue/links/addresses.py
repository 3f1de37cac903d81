"""Where a link sends or listens. A URL may hold a secret, so no message repeats its path or query."""

import re
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import quote, unquote, urlsplit

from tocsin.schema.validators import After, Parsed
from tocsin.venue.links.templates import FIELD

_PORTS = {"http": 80, "https": 443, "osc": None}
_FORMS = "write http://HOST:PORT/PATH, https://HOST/PATH or osc://HOST:PORT/ADDRESS"
_CONSOLE_PATHS = ("api", "static", "screen", "debrief", "status")


@dataclass(frozen=True)
class Url:
    scheme: str
    host: str
    port: int
    target: str = field(repr=False)
    """A template: the path and query, or the OSC address."""
    login: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, given: object) -> "Url":
        try:
            url = urlsplit(given.strip() if isinstance(given, str) else "")
            host, usual_port = (url.hostname or "").encode("idna").decode(), _PORTS[url.scheme]
            port = usual_port if url.port is None else url.port
        except (ValueError, KeyError):
            raise ValueError(_FORMS) from None
        if FIELD.search(url.netloc):
            raise ValueError("a field can go in the path or the query, but not in the host")
        if not re.fullmatch(r"[\w.:%-]+", host) or not port:
            raise ValueError(_FORMS)
        if url.fragment:
            raise ValueError("what follows # is never sent: write %23 for it")
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        if url.scheme != "osc":
            login = f"{url.username}:{url.password or ''}" if url.username else None
            return cls(url.scheme, host, port, _encoded(target), login and unquote(login))
        if not re.fullmatch(r"/[!-~]+", FIELD.sub("_", target)):
            raise ValueError("an OSC address is ASCII with no spaces, as in osc://HOST:53000/cue/1/start")
        return cls(url.scheme, host, port, target)

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


def _encoded(target: str) -> str:
    """Encodes spaces and accents as a browser would, and leaves the fields alone."""
    parts = FIELD.split(target)
    return "".join(
        f"{{{part}}}" if index % 2 else quote(part, safe="%/?:@!$&'()*+,;=[]")
        for index, part in enumerate(parts)
    )


def _path(path: str) -> str:
    name = path.strip().strip("/")
    if not re.fullmatch(r"[\w-]+(/[\w-]+)*", name, re.ASCII):
        raise ValueError('a path is letters, digits, _, - and /, as in "/reset"; callers add ?key=SECRET')
    if name.startswith(_CONSOLE_PATHS):
        raise ValueError(f"paths that start with /{', /'.join(_CONSOLE_PATHS)} are Tocsin's own")
    return f"/{name}"


Endpoint = Annotated[Url, Parsed(Url.parse)]
UrlPath = Annotated[str, After(_path)]
