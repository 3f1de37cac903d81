"""Each preset from end to end, against a local stand-in for its software; and the HTTP side of links."""

from contextlib import closing

import pytest

from support.daemons import tocsin
from support.games import hall
from support.network.endpoints import OscListener, WebServer, call
from support.waiting import free_port, listening, wait_for

SECRET = "correct-horse-battery"


def preset(name, keys="", game=""):
    return hall(game, more=f'[links.room]\npreset = "{name}"\n{keys}')


@pytest.fixture
def served(site, mosquitto):
    port = free_port()

    def play(venue):
        """`venue` may hold PORT, for the console's."""
        text, secret = venue.replace("PORT", str(port)), {"TOCSIN_URL_SECRET": SECRET}
        daemon, dashboard = site.play(text, mosquitto, console=f"127.0.0.1:{port}", env=secret)
        wait_for(lambda: listening(port), "the console")
        return daemon, dashboard, lambda *request: call(port, *request)

    return play


def test_m3(site, mosquitto):
    site.prefix = "laser/"
    m3 = site.dashboard(mosquitto.port)
    daemon, dashboard = site.play(preset("m3", 'prop = "laser"'), mosquitto)
    m3.until("heartbeat", "armed")
    daemon.drive(17, 1, 0)
    wait_for(lambda: m3.values("input1") == ["No", "Yes", "No"])
    assert m3.values("solve") == ["No", "Yes"]
    for word, state in [("disable", "disarmed"), ("enable", "armed")]:
        m3.publish(f"laser/set/{word}", "1")
        dashboard.until("state", state)
    m3.publish("laser/set/reset", "Yes")
    wait_for(lambda: m3.values("solve") == ["No", "Yes", "No", "No"], "a reset to say it again")

    dashboard.send("walk_test")
    daemon.drive(17, 1)
    dashboard.until("input/pir/level", "1")
    dashboard.send("ready")
    assert dashboard.heard.count(("laser/input1", "Yes", False)) == 1


def test_houdini(served):
    with closing(WebServer()) as houdini:
        keys = f'host = "127.0.0.1"\nport = {houdini.port}\nprop = "laser grid"\ncommands = "disable"'
        daemon, dashboard, get = served(preset("houdini", keys))
        daemon.drive(17, 1, 0)
        houdini.request("/laser%20grid_alarm")
        dashboard.send("undo")
        assert get(f"/disable?key={SECRET}")[:2] == (200, "ok")
        houdini.request("/laser%20grid_disarmed")
        assert houdini.targets == [f"/laser%20grid_{term}" for term in ("alarm", "undone", "disarmed")]
    assert get(f"/reset?key={SECRET}")[0] != 200
    assert get("/status")[0] != 200


def test_escape_room_master(served):
    keys = 'commands = ["reset", "enable", "disable", "trigger"]'
    daemon, dashboard, get = served(preset("escape-room-master", keys))
    status, text, headers = get("/status")
    assert (status, text, headers["Access-Control-Allow-Origin"]) == (200, "not_triggered", "*")
    assert headers["Content-Type"].startswith("text/plain")
    daemon.drive(17, 1, 0)
    dashboard.event("alarm")
    assert get("/status")[1] == "triggered"
    status, text, _ = get(f"/enable?key={SECRET}")
    assert (status, "the alarm is up" in text) == (409, True)
    for path, state in [
        ("reset", "armed"),
        ("trigger", "disarmed"),
        ("enable", "armed"),
        ("disable", "disarmed"),
    ]:
        assert get(f"/{path}?key={SECRET}")[:2] == (200, "ok")
        dashboard.until("state", state)
        assert get("/status")[1] == "not_triggered"
    assert len(dashboard.events("alarm")) == 1


def test_qlab(site, mosquitto):
    with closing(OscListener()) as qlab:
        keys = f'host = "localhost"\nport = {qlab.port}\ncues = {{ alarm = 12, Reset = "1.5" }}'
        daemon, dashboard = site.play(preset("QLab", keys), mosquitto)
        daemon.drive(17, 1, 0)
        assert qlab.next() == ("/cue/12/start", [])
        dashboard.send("reset")
        assert qlab.next() == ("/cue/1.5/start", [])


def test_xcape(site, mosquitto):
    site.prefix = prop = "Room/The Vault/Props/Laser Grid/"
    room = site.dashboard(mosquitto.port)
    daemon, dashboard = site.play(preset("xcape", 'room = "The Vault"\nprop = "Laser Grid"'), mosquitto)
    data = "DATA state={} suspicion={} game=running difficulty={}".format
    wait_for(lambda: {"CONNECTED", data("armed", 0, "normal")} <= set(room.values("outbox")))

    def ask(question, answer):
        room.heard.clear()
        room.publish(f"{prop}inbox", question)
        wait_for(lambda: answer in room.values("outbox"), answer)

    ask("@PING", "PONG")
    ask("app:startup", data("armed", 0, "normal"))
    ask("blink:1", "OMIT blink:1")
    ask("alarm:undo", "MESG alarm:undo was refused: there is no alarm to undo")
    daemon.drive(17, 1, 0)
    room.until("outbox", data("alarm", 100, "normal"))
    assert f"MESG alarm in hall: {dashboard.event('alarm')['reason']}" in room.values("outbox")
    ask("game:reset", "DONE game:reset")
    ask("difficulty:kids", "DONE difficulty:kids")
    ask("app:data", data("armed", 0, "kids"))

    site.prefix = prop
    newcomer = site.dashboard(mosquitto.port)
    assert wait_for(lambda: newcomer.values("outbox"))[0] == "CONNECTED"
    daemon.kill()
    room.until("outbox", "DISCONNECTED")
    site.dashboard(mosquitto.port).until("outbox", "DISCONNECTED")


def test_status_holds_a_short_alarm_for_a_slow_poller_until_it_is_undone(served):
    _, dashboard, get = served(hall('alarm_for = "10ms"', more='[http]\npoll = true\nhold = "1h"'))
    dashboard.send("trigger")
    dashboard.event("state", was="alarm")
    assert get("/status")[1] == "triggered"
    dashboard.send("undo")
    wait_for(lambda: get("/status")[1] == "not_triggered")


def test_status_lets_go_after_the_hold(served):
    _, dashboard, get = served(hall(more='[http]\npoll = true\nhold = "50ms"'))
    dashboard.send("trigger")
    assert get("/status")[1] == "triggered"
    dashboard.send("disarm")
    wait_for(lambda: get("/status")[1] == "not_triggered")


def test_only_a_get_with_the_secret_runs_a_command_and_never_our_own(served):
    echo = f'[links.echo]\nwhen = "paused"\nurl = "http://127.0.0.1:PORT/off?key={SECRET}"'
    daemon, dashboard, get = served(hall(more=f'[links.off]\npath = "/off"\ncommand = "disarm"\n{echo}'))
    for query in ("", "?key=", "?key=wrong", "?key=%C3%A9%FF"):
        assert get(f"/off{query}")[0] == 403
    for method in ("HEAD", "OPTIONS", "POST"):
        get(f"/off?key={SECRET}", method)
    dashboard.send("pause")
    assert "508" in dashboard.event("fault", source="links.echo")["reason"]
    assert dashboard.events("accepted", command="disarm") == []
    assert get(f"/off?key={SECRET}")[1] == "ok"
    dashboard.event("accepted", ref="links.off")
    assert SECRET not in daemon.stdout + daemon.stderr


@pytest.mark.parametrize(
    ("more", "console", "message"),
    [
        ("[http]\npoll = true", False, "serves /status on the console's port: run it without --no-console"),
        ('[links.a]\npath = "/go"\ncommand = "arm"', True, "TOCSIN_URL_SECRET"),
    ],
)
def test_a_venue_that_cannot_serve_its_paths_says_why(site, mosquitto, more, console, message):
    site.write(hall(more=more))
    where = ["--console", f"127.0.0.1:{free_port()}"] if console else ["--no-console"]
    run = tocsin("run", site.venue, "--mock", "--broker", mosquitto.url, "--state", site.state, *where)
    assert (run.returncode, message in run.stderr, "Traceback" in run.stderr) == (1, True, False)
