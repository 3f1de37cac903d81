"""The topic table, against Mosquitto and the embedded broker."""

import json
import re
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
import trustme

from support.daemons import tocsin
from support.games import hall
from support.network.brokers import Mosquitto
from support.waiting import free_port, listening, program, wait_for

VENUE = hall()


@pytest.fixture(params=["mosquitto", "embedded"])
def game(request, site):
    site.write(VENUE)
    if request.param == "mosquitto":
        port = request.getfixturevalue("mosquitto").port
        daemon = site.run(f"mqtt://127.0.0.1:{port}")
    else:
        daemon = site.run(f"embedded:{(port := free_port())}")
    dashboard = site.dashboard(port)
    dashboard.until("status", "online")
    return daemon, dashboard, port


def test_a_pin_edge_raises_one_explained_alarm(game, site):
    daemon, dashboard, port = game
    daemon.drive(17, 1, 0, 1, 0)
    alarm, check = dashboard.event("alarm"), dashboard.event("check")
    assert (alarm["zone"], alarm["watcher"], alarm["character"]) == ("hall", "eye", None)
    assert alarm["reason"] == check["reason"]
    assert (check["outcome"], check["probability"], check["terms"]["perception"]) == ("detected", 1, 3)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", alarm["time"])
    wait_for(lambda: dashboard.values("input/pir/level") == ["0", "1", "0", "1", "0"], "every edge")
    assert len(dashboard.events("alarm")) == 1
    wait_for(lambda: "ALARM" in daemon.stdout, "the terminal's line")
    assert "\x1b" not in daemon.stdout

    latecomer = site.dashboard(port)
    retained = {
        "status": "online",
        "state": "alarm",
        "zone/hall/state": "alarm",
        "zone/hall/suspicion": "100",
        "input/pir/level": "0",
        "input/pir/health": "ok",
    }
    for topic, value in retained.items():
        latecomer.until(topic, value)
    assert latecomer.events("alarm") == []


def test_every_command_is_answered(game):
    _, dashboard, _ = game
    assert dashboard.send("disarm")["type"] == "accepted"
    dashboard.until("state", "disarmed")
    dashboard.publish("tocsin/test/command", " ARM\r\n")
    dashboard.until("state", "armed")
    assert "did you mean 'hall'" in dashboard.send("disarm", zone="hal")["reason"]
    for payload in (
        "explode",
        "{broken",
        "[1]",
        b"\xff\xfe",
        json.dumps({"command": "disarm", "ref": "x" * 5000}),
    ):
        dashboard.publish("tocsin/test/command", payload)
    wait_for(lambda: len(dashboard.events("rejected")) == 6, "six refusals")
    assert dashboard.latest("state") == "armed"


def test_a_command_from_a_prop_that_hangs_up_at_once_is_heard(game):
    _, dashboard, port = game
    for _ in range(5):
        subprocess.run(
            [program("mosquitto_pub"), "-p", str(port), "-t", "tocsin/test/command", "-m", "pause"],
            check=True,
        )
    wait_for(lambda: len(dashboard.events("accepted")) == 5, "five answers")


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_the_status_goes_offline_however_the_daemon_ends(game, end):
    daemon, dashboard, _ = game
    assert getattr(daemon, end)() == (0 if end == "stop" else -9)
    dashboard.until("status", "offline")
    assert "Traceback" not in daemon.stderr


def test_retained_and_empty_commands_are_ignored(site, mosquitto):
    site.write(VENUE)
    site.dashboard(mosquitto.port).publish("tocsin/test/command", "trigger", retain=True)
    daemon, dashboard = site.play(VENUE, mosquitto)
    dashboard.publish("tocsin/test/command", "")
    dashboard.send("ready")
    assert [answer["command"] for answer in dashboard.events("accepted")] == ["ready"]
    assert dashboard.events("rejected") == []
    assert daemon.stderr.count("A retained command on tocsin/test/command is ignored") == 1


def test_after_the_broker_restarts_state_is_back_and_commands_are_heard(site, mosquitto):
    _, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("disarm")
    mosquitto.stop()
    mosquitto.start()
    fresh = site.dashboard(mosquitto.port)
    fresh.until("status", "online")
    assert fresh.values("zone/hall/state") == ["disarmed"]
    assert fresh.send("arm")["type"] == "accepted"


def test_a_reset_sends_every_state_again(site, mosquitto):
    _, dashboard = site.play(VENUE, mosquitto)
    dashboard.send("reset")
    wait_for(lambda: dashboard.values("input/pir/health") == ["ok", "ok"], "unchanged state too")


def test_topics_of_a_removed_zone_are_cleared(site, mosquitto):
    daemon, _ = site.play(hall(more="[zones.attic]"), mosquitto)
    daemon.stop()
    _, dashboard = site.play(VENUE, mosquitto)
    dashboard.until("zone/attic/state", "")
    assert dashboard.latest("zone/hall/state") == "armed"


def test_suspicion_is_seen_to_fall(site, mosquitto):
    daemon, dashboard = site.play(hall('strikes = 2\ncalm_after = "4s"'), mosquitto)
    daemon.drive(17, 1, 0)
    dashboard.event("state", state="armed")
    dashboard.until("zone/hall/suspicion", "0")
    shown = [int(value) for value in dashboard.values("zone/hall/suspicion")[1:]]
    assert shown[0] == 50
    assert len(shown) > 2
    assert shown == sorted(shown, reverse=True)


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def publish_giant(port, *options):
    command = [program("mosquitto_pub"), "-p", str(port), "-t", "tocsin/test/command", "-s", *options]
    subprocess.run(command, input=b"x" * 50 * 2**20, check=False, capture_output=True)


def test_a_giant_message_is_refused_cheaply_even_if_it_is_retained(site, mosquitto):
    publish_giant(mosquitto.port, "-r", "-q", "1")
    site.write(VENUE)
    dashboard = site.dashboard(mosquitto.port, topic="tocsin/test/event/#")
    daemon = site.run(mosquitto.url)
    wait_for(lambda: "A retained command" in daemon.stderr, "the retained one to be ignored")
    publish_giant(mosquitto.port, "-q", "1")
    assert "over 1 MiB" in dashboard.event("rejected")["reason"]
    assert dashboard.send("pause")["type"] == "accepted"
    assert dashboard.events("fault") == []
    assert peak_mib(daemon.process.pid) < 70


def test_a_login_over_tls(site, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "passwords", "gm", "s3cret!"], check=True
    )
    settings = (
        f"certfile {tmp_path}/server.pem\nkeyfile {tmp_path}/server.pem\npassword_file {tmp_path}/passwords"
    )
    broker = Mosquitto(tmp_path, settings).start()
    url = broker.url.replace("mqtt:", "mqtts:")
    try:
        site.write(hall(more='[mqtt]\nusername = "gm"'))
        untrusting = site.run(url)
        wait_for(lambda: "not trusted" in untrusting.stdout, "advice on the certificate")
        untrusting.stop()

        site.write(hall(more='[mqtt]\nusername = "gm"\nca_file = "ca.pem"\npassword_file = "secret.txt"'))
        (tmp_path / "secret.txt").write_bytes(b"\xef\xbb\xbfs3cret!\r\n")
        mistaken = site.run(url, env={"TOCSIN_MQTT_PASSWORD": "wr0ng"})
        wait_for(lambda: "refused the login" in mistaken.stdout, "advice on the login")
        mistaken.stop()

        daemon = site.run(url)
        dashboard = site.dashboard(broker.port, login=("gm", "s3cret!"), ca_file=tmp_path / "ca.pem")
        dashboard.until("status", "online")
        daemon.drive(17, 1)
        dashboard.event("alarm")
        assert tocsin("send", site.venue, "disarm", "--broker", url).stdout == "accepted\n"
    finally:
        broker.stop()
    written = "".join(path.read_text() for path in site.state.rglob("*.jsonl"))
    assert not re.search("s3cret|wr0ng", written + daemon.stdout + daemon.stderr + mistaken.stdout)


def test_a_wrong_port_is_named_and_play_goes_on(site):
    site.write(VENUE)
    daemon = site.run(f"mqtt://127.0.0.1:{free_port()}")
    wait_for(lambda: "start the broker, or check the port" in daemon.stdout, "the advice")
    daemon.drive(17, 1)
    wait_for(lambda: "ALARM" in daemon.stdout, "the alarm")
    assert daemon.stdout.count("FAULT") == 1


def test_a_port_that_is_no_broker_is_named(site):
    site.write(VENUE)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        daemon = site.run(f"mqtt://127.0.0.1:{mute.getsockname()[1]}")
        wait_for(lambda: "no MQTT broker" in daemon.stdout, "the advice")


class TestEmbeddedBroker:
    @pytest.fixture
    def running(self, site):
        site.write(VENUE)
        daemon = site.run(f"embedded:{(port := free_port())}")
        dashboard = site.dashboard(port)
        dashboard.until("status", "online")
        (child,) = psutil.Process(daemon.process.pid).children()
        return daemon, dashboard, port, child

    def test_it_listens_on_loopback_only_and_ends_with_a_killed_daemon(self, running):
        daemon, _, port, child = running
        assert [link.laddr.ip for link in child.net_connections() if link.status == "LISTEN"] == ["127.0.0.1"]
        daemon.kill()
        wait_for(lambda: not listening(port), "the broker to end")

    def test_a_client_gets_only_what_it_subscribed_to(self, running, site):
        narrow = site.dashboard(running[2], topic="tocsin/test/state")
        narrow.until("state", "armed")
        assert {heard.topic for heard in narrow.heard} == {"tocsin/test/state"}

    def test_it_is_started_again_if_it_dies(self, running):
        _, dashboard, _, child = running
        child.kill()
        wait_for(lambda: len(dashboard.values("status")) > 1, "the daemon to be back")
        assert dashboard.send("pause")["type"] == "accepted"

    def test_it_is_replaced_if_it_freezes(self, running):
        daemon, dashboard, _, child = running
        child.suspend()
        daemon.drive(17, 1, 0)
        wait_for(lambda: len(dashboard.values("status")) > 1, "the daemon to be back", timeout=40)
        assert not child.is_running()
        assert dashboard.send("pause")["type"] == "accepted"

    def test_it_hangs_up_on_a_giant_message(self, running):
        _, dashboard, port, child = running
        before = peak_mib(child.pid)
        publish_giant(port)
        assert dashboard.send("pause")["type"] == "accepted"
        assert peak_mib(child.pid) < before + 10

    def test_a_taken_port_says_how_to_use_the_broker_there(self, site, mosquitto):
        site.write(VENUE)
        daemon = site.run(f"embedded:{mosquitto.port}")
        assert daemon.process.wait(30) == 1
        assert f"--broker {mosquitto.url}" in daemon.stderr
