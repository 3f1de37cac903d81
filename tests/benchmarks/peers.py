"""Two bare scripts, and unmodified mqtt-io and Node-RED, set up to do the nearest thing to Tocsin's job."""

import json
import subprocess
import sys
import time

from rig import CHIP, HERE, PINS, Contender, OnPi

from support.waiting import free_port

SCRATCH = HERE.parents[1] / ".scratch"
D20 = "msg.payload = {pin: msg.topic, roll: 1 + Math.floor(Math.random() * 20)}; return msg;"
PACKAGES = ["mqtt-io==2.7.*", "gpiozero", "lgpio"]
ON_LGPIO = {"GPIOZERO_PIN_FACTORY": "lgpio"}


def peers_python():
    """The Python of an environment that has the peers' packages, which Tocsin's own must not have."""
    home = SCRATCH / "mqtt-io"
    installed, wanted = home / "installed", " ".join(PACKAGES)
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PACKAGES], check=True)
        installed.write_text(wanted)
    return home / "bin/python"


def bare_gpiod(bench):
    command = [sys.executable, HERE / "bare_gpiod.py", bench.broker.port, CHIP, *PINS]
    return OnPi(bench, "gpiod", command, status="gpiod/status", verdicts="gpiod/check")


def bare_gpiozero(bench):
    command = [peers_python(), HERE / "bare_gpiozero.py", bench.broker.port, *PINS]
    return OnPi(bench, "gpiozero", command, env=ON_LGPIO, status="gpiozero/status", verdicts="gpiozero/check")


def mqtt_io(bench, *, best):
    """At its best it takes interrupts, and logs only warnings."""
    name = "mqtt-io-best" if best else "mqtt-io"
    tuning = {"interrupt": "both"} if best else {}
    config = {
        "mqtt": {"host": "127.0.0.1", "port": bench.broker.port, "topic_prefix": name},
        "gpio_modules": [{"name": "pi", "module": "gpiozero"}],
        "digital_inputs": [
            {"name": f"pir{pin}", "module": "pi", "pin": pin, "class": "DigitalInputDevice", **tuning}
            for pin in PINS
        ],
    }
    if best:
        config["logging"] = {"version": 1, "root": {"level": "WARNING"}}
    (bench.folder / f"{name}.yml").write_text(json.dumps(config))  # JSON is YAML
    command = [peers_python(), "-m", "mqtt_io", bench.folder / f"{name}.yml"]
    topics = {"status": f"{name}/status", "verdicts": f"{name}/input/+"}
    return OnPi(bench, name, command, env=ON_LGPIO, online=b"running", payloads=[b"ON"], **topics)


def node_red(bench, *, best):
    """MQTT in, a d20, MQTT out at QoS 0. At its best it subscribes at QoS 0 and serves no editor."""
    name = "node-red-best" if best else "node-red"
    home = bench.folder / name
    home.mkdir(exist_ok=True)
    broker = {"broker": "127.0.0.1", "port": bench.broker.port, "cleansession": True, "keepalive": 60}
    birth = {"birthTopic": f"{name}/status", "birthPayload": "online"}
    incoming = {"topic": f"{name}/pir/+", "qos": "0" if best else "2", "datatype": "utf8"}
    only_on = 'if (msg.payload !== "ON") return null; '
    nodes = [
        {"id": "in", "type": "mqtt in", "broker": "broker", "wires": [["d20"]], **incoming},
        {"id": "d20", "type": "function", "func": only_on + D20, "outputs": 1, "wires": [["out"]]},
        {"id": "out", "type": "mqtt out", "broker": "broker", "topic": f"{name}/check", "wires": []},
    ]
    flows = [{"id": "tab", "type": "tab"}, {"id": "broker", "type": "mqtt-broker", **broker, **birth}]
    (home / "flows.json").write_text(json.dumps(flows + [{**node, "z": "tab"} for node in nodes]))
    settings = {
        "uiHost": "127.0.0.1",
        "uiPort": free_port(),
        "flowFile": "flows.json",
        "telemetry": {"enabled": False, "updateNotification": False},
        "nodesExcludes": ["@flowfuse/node-red-dashboard"],
        "externalModules": {"palette": {"denyList": ["*"], "allowList": []}},
        **({"httpAdminRoot": False, "httpNodeRoot": False} if best else {}),
    }
    (home / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
    command = ["node", SCRATCH / "node-red/node_modules/node-red/red.js", "--no-telemetry", "--userDir", home]
    return Contender(bench, command, status=f"{name}/status", verdicts=f"{name}/check")


def by_mqtt(contender, publisher, prefix, pins):
    """A trial: milliseconds from a device's `ON`, at QoS 0, to the last verdict at a subscriber."""

    def trial():
        contender.verdicts.drain()
        began = time.monotonic()
        for pin in pins:
            publisher.publish(f"{prefix}/pir/{pin}", "ON")
        arrived = [contender.verdicts.next(timeout=5) for _ in pins][-1]
        for pin in pins:
            publisher.publish(f"{prefix}/pir/{pin}", "OFF")
        return 1000 * (arrived - began)

    return trial
