"""What the terminal says about the console as the daemon starts."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from tocsin.service.console.web.access import Access


def print_console_address(access: "Access") -> None:
    if not sys.stderr.isatty():  # a log is kept, and is read by more people
        where = f"the token in {access.kept_in}" if access.kept_in else "a token: set TOCSIN_TOKEN"
        click.echo(f"Console: {access.url()} (sign in with {where})", err=True)
        return
    click.echo(f"Console: {access.sign_in_url()}", err=True)
    if not access.address.is_loopback:
        import segno

        click.echo("Scan this with the game master's phone, and keep it from the players:", err=True)
        segno.make_qr(access.sign_in_url()).terminal(sys.stderr, compact=True, border=2)
