"""How Tocsin checks the certificate of a server."""

import ssl
from pathlib import Path


def client_context(ca_file: Path | None = None) -> ssl.SSLContext:
    """Checks the host's name and the chain, up to `ca_file` or to one of the system's authorities."""
    context = ssl.create_default_context(cafile=ca_file)
    # From Python 3.13 the default also refuses an authority with no keyUsage, as mosquitto-tls(7) makes it.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
