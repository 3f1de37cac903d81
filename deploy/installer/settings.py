"""The settings of an instance's daemon: its command, its console, and its broker and login."""

import itertools
import secrets
import socket
import sys
from dataclasses import dataclass

import click

from installer.instance import Instance
from installer.mosquitto import Mosquitto
from tocsin.cli.common import BadInput
from tocsin.venue import Venue
from tocsin.venue.broker import Broker
from tocsin.venue.console import Address

OURS = "BROKER_IS_OURS"
"""Marks an instance that uses the Mosquitto that is set up here."""

_BROKER, _USERNAME, _PASSWORD = "TOCSIN_BROKER", "TOCSIN_MQTT_USERNAME", "TOCSIN_MQTT_PASSWORD"
_OUR_BROKER = Broker("mqtt")


@dataclass(frozen=True)
class BrokerOptions:
    """The options from the command line. They are saved, and apply until others are given."""

    broker: Broker | None
    login: str | None


def settings_for(instance: Instance, venue: Venue, options: BrokerOptions) -> dict[str, str]:
    """Return the new settings without saving them. Any other keys in the settings file are kept."""
    settings = instance.settings()
    if instance.node:
        settings |= {"TOCSIN_COMMAND": "node", "TOCSIN_NODE": instance.node}
    else:
        settings |= {"TOCSIN_COMMAND": "run", "TOCSIN_CONSOLE": str(_console(instance, venue))}
        settings.setdefault("TOCSIN_TOKEN", secrets.token_urlsafe(24))
        if venue.console.token_file:
            del settings["TOCSIN_TOKEN"]
        if venue.http.secret_file:
            settings.pop("TOCSIN_URL_SECRET", None)
        elif set(venue.http.paths(venue)) - {"/status"}:
            settings.setdefault("TOCSIN_URL_SECRET", secrets.token_urlsafe(24))
    if settings.pop(OURS, None) or options.broker:
        settings = {
            key: value for key, value in settings.items() if key not in (_BROKER, _USERNAME, _PASSWORD)
        }
    if options.broker:
        settings[_BROKER] = str(options.broker)
    broker = options.broker or (Broker.parse(settings[_BROKER]) if _BROKER in settings else venue.mqtt.broker)
    if not (options.login or _USERNAME in settings) and _is_ours(instance, venue, broker):
        login = instance.name if instance.node else "referee"
        return settings | {OURS: "yes", _BROKER: str(_OUR_BROKER), _USERNAME: login}
    if broker.scheme == "embedded":
        raise BadInput("--login is for a broker of your own: give that with --broker.")
    return settings | _foreign_login(instance, venue, settings, options.login)


def with_our_password(settings: dict[str, str], mosquitto: Mosquitto) -> dict[str, str]:
    return settings | {_PASSWORD: mosquitto.password(settings[_USERNAME])}


def _console(instance: Instance, venue: Venue) -> Address:
    """A board has no screen, so by default the console is on the network, at a port of its own."""
    if "listen" in venue.console.written:
        return venue.console.listen
    consoles = {
        other.name: Address.parse(address)
        for other in Instance.all_on(instance.machine)
        if (address := other.settings().get("TOCSIN_CONSOLE"))
    }
    taken = {address.port for address in consoles.values()}
    port = next(port for port in itertools.count(Address().port) if port not in taken)
    return consoles.get(instance.name, Address("0.0.0.0", port))


def _is_ours(instance: Instance, venue: Venue, broker: Broker) -> bool:
    """Whether to use the Mosquitto that is set up here. It also replaces the embedded broker."""
    embedded = broker.scheme == "embedded"
    if not embedded and not (
        broker.scheme == "mqtt" and broker.port == _OUR_BROKER.port and _is_here(broker)
    ):
        return False
    if instance.node and not Instance(instance.machine, venue.name).settings_file.exists():
        raise BadInput("a node needs the referee's broker: add --broker mqtt://ITS-HOST:1883.")
    theirs = Mosquitto(instance.machine).set_up_by_someone_else()
    if theirs and embedded:
        raise BadInput(
            f"Mosquitto is already set up here, in {theirs}. To use it as it is, add --broker {_OUR_BROKER}"
            " and, if it needs one, --login USER. To have it set up for Tocsin, take those settings out."
        )
    return not theirs


def _is_here(broker: Broker) -> bool:
    if broker.host.removesuffix(".local") == socket.gethostname().lower():
        return True
    try:
        socket.create_server((broker.host, 0)).close()
    except OSError:
        return False
    return True


def _foreign_login(
    instance: Instance, venue: Venue, settings: dict[str, str], given_login: str | None
) -> dict[str, str]:
    if not given_login and (_PASSWORD in settings or venue.mqtt.password_file):
        return {}
    login = given_login or venue.mqtt.username or (instance.name if instance.node else None)
    if login is None:
        return {}
    if sys.stdin.isatty():
        password = click.prompt(f"The password of {login}", hide_input=True)
    elif not (password := sys.stdin.readline().strip()):
        raise BadInput(f"the login {login} needs a password: give it on standard input.")
    return {_USERNAME: login, _PASSWORD: password.strip()}
