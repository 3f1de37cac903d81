"""Links in the real daemon, against local servers."""

import json
import signal
import ssl
from base64 import b64encode
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from support.games import hall
from support.network.endpoints import OscListener, WebServer
from support.waiting import free_port, wait_for
from tocsin.service.runtime.freezes import LATE_AFTER_MS

AWKWARD = 'a "b" & c/d?#+ é {zone}'


@pytest.fixture
def server():
    with closing(WebServer()) as server:
        yield server


def links(game="", more="", **tables):
    return hall(game, more=more + "".join(f"\n[links.{name}]\n{table}" for name, table in tables.items()))


def on_alarm(url, more=""):
    return f'when = "alarm"\nurl = "{url}"\n{more}'


def payloads(dashboard, topic):
    return [heard.payload for heard in list(dashboard.heard) if heard.topic == topic]


def test_an_alarm_goes_out_every_way_with_its_text_escaped(site, mosquitto, server):
    with closing(OscListener()) as osc:
        form = 'headers = { content-type = "application/x-www-form-urlencoded" }\npayload = "why={reason}"'
        venue = links(
            get=on_alarm(server.url.replace("//", "//gm:p%40ss@") + "/get/{zone}?why={reason}"),
            post=on_alarm(
                f"{server.url}/post", """payload = '{"why": "so: {reason}", "n": "{suspicion}"}'"""
            ),
            form=on_alarm(f"{server.url}/form", form),
            osc=on_alarm(
                f"osc://127.0.0.1:{osc.port}/{{zone}}", 'payload = ["{reason}", "{suspicion}", 0.5]'
            ),
            mqtt='when = "alarm"\ntopic = "out/{reason}"',
        )
        _, dashboard = site.play(venue, mosquitto)
        dashboard.send("trigger", reason=AWKWARD)
        assert osc.next() == ("/hall", [AWKWARD, 100, 0.5])
    get, post = server.request("/get/hall?"), server.request("/post")
    assert (get.method, parse_qs(urlsplit(get.target).query)) == ("GET", {"why": [AWKWARD]})
    assert get.headers["Authorization"] == f"Basic {b64encode(b'gm:p@ss').decode()}"
    assert (post.method, post.headers["Content-Type"]) == ("POST", "application/json")
    assert json.loads(post.body) == {"why": f"so: {AWKWARD}", "n": 100}
    assert parse_qs(server.request("/form").body) == {"why": [AWKWARD]}
    (told,) = wait_for(lambda: payloads(dashboard, 'out/a "b" & c_d?__ é {zone}'))
    assert json.loads(told).items() >= {"id": dashboard.event("alarm")["id"], "state": "alarm"}.items()


def test_filters_choose_by_zone_and_outcome(site, mosquitto):
    def say(word, when):
        return f'{when}\ntopic = "out"\npayload = "{word}"'

    venue = links(
        more="[zones.roof]",
        a=say("{outcome} by {watcher}", 'when = "detected"\nwatcher = "eye"'),
        b=say("evaded", 'when = "evaded"'),
        c=say("roof {state}", 'when = ["alarm", "reset"]\nzone = "roof"'),
        d=say("{zone} {was} to {state}", 'when = "state"'),
    )
    daemon, dashboard = site.play(venue, mosquitto)
    daemon.drive(17, 1, 0)
    dashboard.until("input/pir/level", "0")
    dashboard.event("alarm")
    dashboard.send("reset")
    wait_for(lambda: len(payloads(dashboard, "out")) >= 4)
    expected = ["detected by eye", "hall armed to alarm", "roof armed", "hall alarm to armed"]
    assert payloads(dashboard, "out") == expected


def test_one_cause_is_one_penalty_and_a_veto_earns_no_refund(site, mosquitto, server):
    url = f'url = "{server.url}/{{type}}"'
    venue = links('pending_for = "1h"', "[zones.roof]", a=f'when = ["alarm", "undone", "reset"]\n{url}')
    daemon, dashboard = site.play(venue, mosquitto)
    daemon.drive(17, 1, 0)
    dashboard.until("state", "pending")
    for command in ("veto", "trigger", "undo", "reset"):
        assert dashboard.send(command)["type"] == "accepted"
    server.request("/game")
    assert len(dashboard.events("alarm")) == 2
    assert server.targets == ["/alarm", "/undone", "/game"]


def test_bad_endpoints_are_faults_that_delay_nothing_leak_nothing_and_repeat_nothing(site, mosquitto, server):
    def failing(path, timeout="300ms"):
        return on_alarm(f"{server.url}/{path}/hunter2?key=hunter2", f'timeout = "{timeout}"')

    expected = {
        "slow": "gave no HTTP answer within 0.3 s",
        "trickle": "gave no HTTP answer within 0.3 s",
        "hangup": "not sent again",
        "error": "answered 500",
        "moved": "redirects are not followed",
        "dead": "nothing listens",
        "osc": "nothing listens",
    }
    venue = links(
        stuck=failing("hang/long", "30s"),
        slow=failing("hang"),
        trickle=failing("trickle"),
        hangup=failing("hangup"),
        error=failing("code/500", "20s"),
        moved=failing("code/302", "20s"),
        dead=on_alarm(f"http://gm:hunter2@127.0.0.1:{free_port()}/hunter2"),
        osc=on_alarm(f"osc://127.0.0.1:{free_port()}/hunter2"),
        good=on_alarm(f"{server.url}/good"),
    )
    daemon, dashboard = site.play(venue, mosquitto)
    daemon.drive(17, 1)
    server.request("/good")
    for name, reason in expected.items():
        assert reason in dashboard.event("fault", source=f"links.{name}")["reason"]
    assert dashboard.events("fault", source="links.stuck") == []
    assert daemon.stop() == 0
    assert len(server.targets) == len(set(server.targets)) == 7
    written = "".join(file.read_text() for file in site.state.rglob("*") if file.is_file())
    assert "links.dead" in written
    assert "hunter2" not in written + daemon.stdout + daemon.stderr + str(dashboard.heard)


def test_a_request_that_never_left_is_tried_again_and_ends_the_fault(site, mosquitto):
    port = free_port()
    _, dashboard = site.play(links(a=on_alarm(f"http://127.0.0.1:{port}/penalty")), mosquitto)
    dashboard.send("trigger")
    dashboard.event("fault", source="links.a", active=True)
    with closing(WebServer(port)) as server:
        dashboard.event("fault", source="links.a", active=False)
        assert server.targets == ["/penalty"]


def test_a_reset_does_not_hide_an_endpoint_that_refuses(site, mosquitto, server):
    _, dashboard = site.play(links(a=on_alarm(f"{server.url}/code/404")), mosquitto)
    dashboard.send("trigger")
    dashboard.event("fault", source="links.a")
    dashboard.send("reset")
    assert "answered 404" in dashboard.send("ready")["reason"]
    assert dashboard.events("fault", active=False) == []


def test_https_trusts_only_a_known_authority(site, mosquitto, tmp_path):
    def server_of(authority):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        return closing(WebServer(tls=tls))

    (known := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    with server_of(known) as good, server_of(trustme.CA()) as bad:
        venue = links(good=on_alarm(f"{good.url}/a"), bad=on_alarm(f"{bad.url}/a"))
        _, dashboard = site.play(venue, mosquitto, env={"SSL_CERT_FILE": str(tmp_path / "ca.pem")})
        dashboard.send("trigger")
        good.request("/a")
        assert "is not trusted" in dashboard.event("fault", source="links.bad")["reason"]
        assert bad.requests == []


def test_a_late_alarm_fires_nothing_but_an_output_is_true(site, mosquitto, server):
    lamp = 'when = "alarm"\npayload = "on"\notherwise = "off"\n'
    venue = links(
        'pending_for = "1s"\nalarm_for = "latched"',
        web=f'when = ["alarm", "paused"]\nurl = "{server.url}/{{type}}"',
        event='when = "alarm"\ntopic = "event"',
        follower=f'{lamp}topic = "follower"',
        retained=f'{lamp}topic = "retained"\nretain = true',
    )
    daemon, dashboard = site.play(venue, mosquitto)
    daemon.drive(17, 1)
    dashboard.until("state", "pending")
    with daemon.frozen(1.2 + LATE_AFTER_MS / 1000):
        pass
    dashboard.event("alarm", under="late")
    wait_for(lambda: payloads(dashboard, "retained")[-1] == payloads(dashboard, "follower")[-1] == "on")
    dashboard.send("pause")
    server.request("/game")
    assert server.targets == ["/game"]
    assert payloads(dashboard, "event") == []


def test_what_waited_too_long_for_a_broker_or_an_endpoint_is_dropped(site, mosquitto):
    port, when = free_port(), 'when = ["alarm", "paused"]\n'
    venue = links(web=f'{when}url = "http://127.0.0.1:{port}/{{type}}"', mqtt=f'{when}topic = "out/{{type}}"')
    daemon, dashboard = site.play(venue, mosquitto)
    mosquitto.stop()
    wait_for(lambda: "mqtt:" in daemon.stdout + daemon.stderr, "the broker to be missed")
    daemon.drive(17, 1)
    wait_for(lambda: "ALARM" in daemon.stdout)
    daemon.skip(0.1 + LATE_AFTER_MS / 1000)
    daemon.process.send_signal(signal.SIGSTOP)  # so that the dashboard is back first
    mosquitto.start()
    wait_for(dashboard.subscribed.is_set)
    with closing(WebServer(port)) as server:
        daemon.process.send_signal(signal.SIGCONT)
        dashboard.event("alarm", under="late")
        daemon.skip(2)
        wait_for(lambda: "links.web: it works again" in daemon.stdout, "the endpoint to be found with no cue")
        dashboard.send("pause")
        server.request("/game")
        assert server.targets == ["/game"]
    wait_for(lambda: payloads(dashboard, "out/game"))
    assert payloads(dashboard, "out/alarm") == []


def test_a_heartbeat_goes_on_with_no_events(site, mosquitto, server):
    site.play(links(a=f'every = "100ms"\nurl = "{server.url}/{{venue}}/{{state}}"'), mosquitto)
    wait_for(lambda: server.targets[:3] == ["/test/armed"] * 3)


def test_a_message_becomes_a_command_unless_retained_empty_or_another(site, mosquitto):
    grant = '{ command = "grant", character = "ada", gear = "heat-shield-good", for = "90s" }'
    venue = links(
        "tl = 12",
        "[characters.ada]\n[zones.roof]",
        shield=f'topic = "props/shield"\npayload = "Yes"\ncommand = {grant}',
        key='topic = "props/key"\nzone = "roof"\ncommand = "disarm"',
    )
    site.write(venue)
    site.dashboard(mosquitto.port).publish("props/key", "stale", retain=True)
    _, dashboard = site.play(venue, mosquitto)
    for topic, payload in [("key", ""), ("shield", "No"), ("shield", "\ufeffYES\r\n"), ("key", b"\xff")]:
        dashboard.publish(f"props/{topic}", payload)
    assert dashboard.event("accepted", ref="links.key")["fields"] == {"zone": "roof"}
    assert [event["ref"] for event in dashboard.events("accepted")] == ["links.shield", "links.key"]
    assert dashboard.event("gear")["held"]


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ('{"said": "{payload}"}', {"said": AWKWARD}),
        ('[1, "{payload}"]', [1, AWKWARD]),
        ('{"{payload}": 1}', {AWKWARD: 1}),
    ],
)
def test_a_reply_in_json_is_escaped(site, mosquitto, reply, meant):
    _, dashboard = site.play(links(echo=f"topic = 'in'\nreply_topic = 'out'\nreply = '{reply}'"), mosquitto)
    dashboard.publish("in", AWKWARD)
    assert json.loads(wait_for(lambda: payloads(dashboard, "out"))[0]) == meant
