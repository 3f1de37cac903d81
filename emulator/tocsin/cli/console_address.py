"""Printing the console's address when the daemon starts."""

import sys

import click
import segno

from tocsin.service.console.web.access import Access


def print_console_address(access: Access) -> None:
    if not sys.stderr.isatty():  # a log is stored and other people read it, so it gets no token
        where = f"the token in {access.kept_in}" if access.kept_in else "a token: set TOCSIN_TOKEN"
        click.echo(f"Console: {access.url()} (sign in with {where})", err=True)
        return
    click.echo(f"Console: {access.sign_in_url()}", err=True)
    if not access.address.is_loopback:
        click.echo("Scan this with the game master's phone, and keep it from the players:", err=True)
        segno.make_qr(access.sign_in_url()).terminal(sys.stderr, compact=True, border=2)
