"""A certificate authority made with plain `openssl` commands, as Mosquitto's manual tells a user to."""

import socket
import ssl
import subprocess

import pytest

from support.daemons import tocsin
from support.games import hall
from support.network.brokers import Mosquitto
from support.waiting import program, wait_for
from tocsin.service.mqtt.login import Login
from tocsin.venue.loading import load_venue


@pytest.fixture
def broker(tmp_path):
    for command in (
        "req -new -x509 -days 2 -extensions v3_ca -nodes -subj /CN=ours -keyout ours.key -out ours.crt",
        "req -new -x509 -days 2 -extensions v3_ca -nodes -subj /CN=ours -keyout other.key -out other.crt",
        "req -new -nodes -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -days 2 -in server.csr -CA ours.crt -CAkey ours.key -CAcreateserial -out server.crt",
    ):
        subprocess.run([program("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True)
    settings = f"allow_anonymous true\ncertfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key"
    broker = Mosquitto(tmp_path, settings).start()
    yield broker
    broker.stop()


@pytest.fixture
def handshake(broker, tmp_path, monkeypatch):
    """Connects as Tocsin does, with the strict default of Python 3.13 on every version."""
    create_default_context = ssl.create_default_context

    def create_strict_context(**options):
        context = create_default_context(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", create_strict_context)

    def connect(authority, host):
        file = tmp_path / "tls.toml"
        file.write_text(hall(more=f'[mqtt]\nbroker = "mqtts://{host}"\nca_file = "{authority}.crt"'))
        context = Login.of(load_venue(file).mqtt).tls
        with (
            socket.create_connection(("127.0.0.1", broker.port)) as plain,
            context.wrap_socket(plain, server_hostname=host) as secure,
        ):
            return secure.getpeercert()

    return connect


def test_an_authority_with_no_key_usage_is_trusted(handshake):
    assert handshake("ours", "localhost")["subject"] == ((("commonName", "localhost"),),)


@pytest.mark.parametrize(("authority", "host"), [("other", "localhost"), ("ours", "127.0.0.1")])
def test_the_chain_and_the_name_are_still_checked(handshake, authority, host):
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(authority, host)


def test_a_game_is_played_through_it(site, broker):
    site.write(hall(more='[mqtt]\nca_file = "ours.crt"'))
    url = f"mqtts://localhost:{broker.port}"
    site.run(url)
    wait_for(
        lambda: tocsin("send", site.venue, "disarm", "--broker", url).stdout == "accepted\n", "an answer"
    )
