"""The secret that a command by GET must carry."""

import re

from tocsin.service.errors import CannotRun
from tocsin.service.mqtt.login import SHORTEST_SECRET, secret
from tocsin.venue.links.settings import Http

VARIABLE = "TOCSIN_URL_SECRET"


def url_secret(http: Http) -> str:
    """It may hold only characters that need no escaping, so that it can be pasted into a URL."""
    key = (secret(VARIABLE, http.secret_file) or "").strip()
    if not re.fullmatch(rf"[\w.~-]{{{SHORTEST_SECRET},}}", key, re.ASCII):
        raise CannotRun(
            f"commands by GET need a secret of at least {SHORTEST_SECRET} letters, digits, - or _:"
            f" put one in {VARIABLE}, or in a file named by http.secret_file."
        )
    return key
