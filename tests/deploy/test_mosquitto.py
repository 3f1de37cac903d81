"""A real Mosquitto on the files that the installer made."""

import threading

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.waiting import wait_for

VENUE = """
name = "vault"
game.dice = "fixed"
[zones.hall]
[inputs.cellar]
type = "mqtt"
topic = "esp/cellar door/motion"
availability = "esp/cellar door/status"
[inputs.mat]
type = "switch"
pin = 17
node = "attic"
[inputs.hatch]
type = "switch"
pin = 17
node = "roof"
[sensors.floor]
kind = "tremor"
zone = "hall"
inputs = ["cellar", "mat", "hatch"]
[links.keypad]
topic = "props/keypad/solved"
command = "disarm"
[links.controller]
preset = "m3"
[home_assistant]
"""
COMMAND, STATE, STATUS = (f"tocsin/vault/{topic}" for topic in ("command", "state", "status"))
REPORT, ORDER = "tocsin/vault/node/attic/report", "tocsin/vault/node/attic/order"
OTHER_NODES = {"tocsin/vault/node/roof/report", "tocsin/vault/node/roof/order"}
INPUTS = {"esp/cellar door/motion", "esp/cellar door/status"}
ELSEWHERE = {"homeassistant/status", "zigbee2mqtt/lamp/set"}
OWN_LINK, PRESET_LINK = "props/keypad/solved", "vault/set/reset"
ALL = {COMMAND, STATE, STATUS, REPORT, ORDER, OWN_LINK, PRESET_LINK} | OTHER_NODES | INPUTS | ELSEWHERE
ALL_BUT_NODES = ALL - {REPORT, ORDER} - OTHER_NODES

RIGHTS = {  # what each login may read, and what it may write
    "referee": (ALL, ALL),
    "game-master": (ALL_BUT_NODES, ALL_BUT_NODES),
    "dashboard": (ALL, set()),
    "prop": (ALL, INPUTS | {OWN_LINK}),
    "device": (INPUTS | ELSEWHERE, INPUTS | ELSEWHERE),
    "vault.attic": ({ORDER, STATUS}, {REPORT}),
    "lobby": ({STATE}, set()),
}


@pytest.fixture(scope="module")
def installed(shared_pi):
    (shared_pi.root / "etc/tocsin/logins").mkdir(parents=True)
    (shared_pi.root / "etc/tocsin/logins/lobby").touch()
    (shared_pi.root / "etc/tocsin/acl").write_text(f"user lobby\ntopic read {STATE}\n")
    shared_pi.install(VENUE)
    shared_pi.start_mosquitto()
    return shared_pi


@pytest.fixture
def connect(installed):
    """A client that hears everything that it may: `answer` is the broker's, and `heard` a set."""
    clients = []

    def connect(login, transport="tcp"):
        clients.append(
            client := Client(CallbackAPIVersion.VERSION2, transport=transport, reconnect_on_failure=False)
        )
        client.max_inflight_messages = 0
        client.heard, client.answer, client.settled = set(), None, threading.Event()

        def answered(_client, _data, _flags, answer, _properties):
            client.answer = answer
            client.settled.set() if answer.is_failure else client.subscribe("#", 1)

        client.on_connect, client.on_subscribe = answered, lambda *_: client.settled.set()
        client.on_message = lambda _client, _data, message: client.heard.add((message.topic, message.payload))
        client.username_pw_set(*login)
        client.connect("127.0.0.1", installed.port if transport == "tcp" else installed.websocket_port)
        client.loop_start()
        assert client.settled.wait(20)
        return client

    yield connect
    for client in clients:
        client.disconnect()
        client.loop_stop()


def delivered(sender, receiver):
    """The topics that get through. An acknowledgement comes behind all that the broker sent before it."""
    mark = str(id(sender)).encode()
    for topic in ALL:
        sender.publish(topic, mark, 0)
    for client in (sender, receiver):
        (last := client.publish("flush", "", 1)).wait_for_publish(20)
        assert last.is_published()
    return {topic for topic, payload in list(receiver.heard) if payload == mark}


@pytest.mark.parametrize("transport", ["tcp", "websockets"])
@pytest.mark.parametrize("name", RIGHTS)
def test_each_login_reads_and_writes_what_it_should(installed, connect, name, transport):
    referee, client = connect(installed.login("referee")), connect(installed.login(name), transport)
    assert (delivered(referee, client), delivered(client, referee)) == RIGHTS[name]


@pytest.mark.parametrize("transport", ["tcp", "websockets"])
@pytest.mark.parametrize("login", [(None,), ("game-master", "wrong")], ids=["anonymous", "a wrong password"])
def test_nobody_gets_in_without_a_login(connect, login, transport):
    assert connect(login, transport).answer == "Not authorized"


def test_a_huge_message_ends_its_senders_connection(installed, connect):
    device, dropped = connect(installed.login("device")), threading.Event()
    device.on_disconnect = lambda *_: dropped.set()
    device.publish("zigbee2mqtt/bridge/devices", b"x" * 2**20, 0)
    wait_for(lambda: device.heard, "a large message")
    device.publish("zigbee2mqtt/bridge/devices", b"x" * 5 * 2**20, 0)
    assert dropped.wait(20)


def test_a_dashboard_gets_every_retained_topic_of_a_large_venue(installed, connect):
    referee, topics = connect(installed.login("referee")), {f"tocsin/big/{number}" for number in range(2500)}
    for payload in ("ok", ""):  # and then clear them
        sent = [referee.publish(topic, payload, 1, retain=True) for topic in topics]
        sent[-1].wait_for_publish(20)
        if payload:
            dashboard = connect(installed.login("dashboard"))
            wait_for(lambda heard=dashboard.heard: topics <= {topic for topic, _ in list(heard)}, "them all")


def test_a_referee_and_a_node_play_with_their_installed_logins(installed, connect, site):
    site.write(VENUE)
    broker = f"mqtt://127.0.0.1:{installed.port}"
    master = site.dashboard(installed.port, login=installed.login("game-master"))
    site.run(broker, env=installed.settings("vault"))
    login = dict(
        zip(["TOCSIN_MQTT_USERNAME", "TOCSIN_MQTT_PASSWORD"], installed.login("vault.attic"), strict=True)
    )
    node = site.start("node", site.venue, "attic", "--mock", "--broker", broker, env=login)
    master.until("input/mat/health", "ok")
    wait_for(
        lambda: any(heard.topic.startswith("homeassistant/device/") for heard in master.heard), "discovery"
    )

    node.drive(17, 1)
    master.event("check", input="mat")
    prop = connect(installed.login("prop"))
    prop.publish(COMMAND, "pause", 1)
    prop.publish(OWN_LINK, "yes", 1)
    master.until("state", "disarmed")
    assert "paused" not in master.values("game")
    assert master.send("pause")["type"] == "accepted"
