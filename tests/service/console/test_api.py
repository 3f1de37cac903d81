import socket
from contextlib import ExitStack

from support.consoles import BANK
from support.waiting import wait_for
from tocsin.service.console.web.server import MOST_CONNECTIONS
from tocsin.service.console.web.streams import MOST_VIEWERS


def test_a_command_is_answered_as_it_is_on_mqtt(console):
    answer = console.send("arm", zone="vault", ref=7)
    assert answer.status == 200
    assert answer.json["id"] == console.dashboard.event("accepted", ref=7)["id"]
    zones = console.state()["zones"]
    assert (zones["vault"]["state"], zones["hall"]["state"]) == ("armed", "disarmed")
    assert console.request("/api/command", "\ufeff PAUSE\r\n".encode()).status == 200
    assert console.state()["paused"]


def test_a_bad_command_gets_a_4xx_with_the_reason(console):
    for path, body, status, reason in [
        ("/api/command", {"command": "arm", "zone": "valt"}, 400, "vault"),
        ("/api/command", b'{"command": ', 400, "not valid JSON"),
        ("/api/command", b"\xff\xfe", 400, "unknown"),
        ("/api/command", {"command": "undo"}, 409, "no alarm to undo"),
        ("/api/command", b"x" * 5000, 413, "4096 bytes"),
        ("/api/room", b"[", 400, "JSON"),
        ("/api/room", {"action": "walk", "character": "ada", "path": [[1]]}, 400, "point"),
        ("/api/room", {"action": "noise", "character": "bob"}, 409, "no such character"),
        ("/api/room", {"action": "replay"}, 409, "--feed"),
        ("/api/odds?pace=fly", None, 400, "pace"),
        ("/api/screen?zone=attic", None, 404, "zone"),
    ]:
        answer = console.request(path, body)
        assert (answer.status, reason in answer.json["reason"]) == (status, True), answer
    assert "Traceback" not in console.daemon.stderr


def test_events_stream_and_catch_up_from_the_last_id(console):
    stream = console.listen()
    armed = console.send("arm").json
    console.daemon.drive(17, 1)
    assert stream.first(type="alarm") == console.dashboard.event("alarm")
    again = console.listen(headers={"Authorization": f"Bearer {console.token}", "Last-Event-ID": armed["id"]})
    again.first(type="alarm")
    wait_for(lambda: again.data() == stream.data()[1:], "everything after that id")
    assert console.listen().data() == []


def test_the_feed_outlives_a_crash(console, site, mosquitto):
    console.send("trigger", zone="vault")
    alarm = console.dashboard.event("alarm")
    console.daemon.kill()
    stream = console.start(site, mosquitto).listen("/api/console")
    (history,) = wait_for(lambda: [data for data in stream.data() if isinstance(data, list)], "the history")
    assert history.count(alarm) == 1


def test_a_bypass_that_ends_with_no_event_still_reaches_the_page(console):
    stream = console.listen("/api/console")
    console.send("bypass", watcher="heat", for_="1s")

    def bypassed():
        return [data["watchers"]["heat"]["bypassed"] for data in stream.data() if "watchers" in data]

    wait_for(lambda: True in bypassed(), "the bypass to begin")
    console.daemon.skip(1)
    wait_for(lambda: bypassed()[-2:] == [True, False], "the bypass to end")


def test_viewers_are_capped_and_screens_cannot_crowd_the_console_out(console):
    path = console.screen_path().replace("?", "/events?")
    screens = [console.listen(path, {}) for _ in range(MOST_VIEWERS)]
    refused = console.request(path, headers={})
    assert (refused.status, "limit" in refused.json["reason"]) == (429, True)
    assert console.listen("/api/console").status == 200
    screens[0].close()
    wait_for(lambda: console.listen(path, {}).status == 200, "the place to be free again")


def test_idle_connections_give_way_to_the_game_master(console):
    stream = console.listen()
    with ExitStack() as idle:
        for _ in range(MOST_CONNECTIONS + 10):
            idle.enter_context(socket.create_connection(("127.0.0.1", console.port)))
        assert console.send("arm").status == 200
        assert stream.first(type="accepted")["command"] == "arm"


def test_a_viewer_that_never_reads_holds_nobody_up(unstarted, site, mosquitto):
    spares = "".join(f'[inputs.spare{number}]\ntype = "virtual"\n' for number in range(1500))
    console = unstarted.start(site, mosquitto, BANK + spares)
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", console.port))
        deaf.sendall(
            f"GET /api/console HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {console.token}\r\n\r\n".encode()
        )
        stream = console.listen()
        for ref in range(40):  # each sends the deaf viewer the whole state, which fills every buffer
            console.send("arm", ref=ref)
            stream.first(ref=ref)
        console.daemon.drive(17, 1)
        assert stream.first(type="alarm")["zone"] == "vault"
        assert console.daemon.stop() == 0


def test_a_walk_drives_the_mock_pin_and_a_wall_stops_it(console):
    stream = console.listen("/api/console")

    def run(*path):
        console.request("/api/room", {"action": "walk", "character": "ada", "path": path, "pace": "run"})

    def ada():
        return [data["walkers"]["ada"] for data in stream.data() if "walkers" in data]

    console.send("arm")
    run([2, 1], [8, 1])
    console.daemon.skip(2)
    wait_for(lambda: ada() and ada()[-1]["at"][0] > 3 and not ada()[-1]["pace"], "her to stop")
    assert ada()[-1]["at"][0] < 4
    run([3, 3], [8, 3])
    assert console.dashboard.event("alarm")["character"] == "ada"
    assert console.state()["characters"]["ada"]["zone"] == "vault"
    console.send("reset")
    wait_for(lambda: ada()[-1]["at"] == [2, 3], "her to be back at the start")
    console.dashboard.until("input/vault_pir/level", "0")


def test_a_feed_is_shown_on_the_plan_and_can_be_replayed(unstarted, site, mosquitto):
    feed = site.folder / "heist.toml"
    feed.write_text(
        '[[step]]\nat = "0s"\ncommand = "arm"\n'
        '[[step]]\nat = "0s"\nwalk = "ada"\npath = [[2, 3], [8, 3]]\npace = "run"\n'
    )
    console = unstarted.start(site, mosquitto, BANK, "--feed", feed)
    stream = console.listen("/api/console")
    assert stream.first(scripted=False)["walkers"]["ada"]["at"][0] > 7.5
    assert console.request("/api/room", {"action": "replay"}).status == 200
    wait_for(lambda: len(console.dashboard.events("alarm")) == 2, "the second heist's alarm")
    assert len(console.dashboard.events("accepted", command="place")) == 2


def test_a_real_room_cannot_be_emulated(unstarted, site, mosquitto):
    venue = 'name = "a"\n[zones.z]\n[inputs.i]\ntype = "virtual"\n'
    console = unstarted.start(
        site, mosquitto, f'{venue}[sensors.s]\nkind = "heat"\nzone = "z"\ninputs = "i"', mock=False
    )
    assert console.request("/api/room", {"action": "press", "input": "i"}).status == 409
    refused = console.request("/api/odds")
    assert (refused.status, "position" in refused.json["reason"]) == (409, True)


def test_the_odds_map_follows_the_bypasses_and_gear_in_play(console):
    def worst():
        rows = console.request("/api/odds?character=ada").json["percent"]
        return max(cell or 0 for row in rows for cell in row)

    assert worst() == 100
    for subject in ({"watcher": "heat"}, {"input": "vault_pir"}):
        console.send("bypass", **subject)
        assert worst() == 0
        console.send("bypass", on=False, **subject)
    console.send("grant", character="ada", gear="heat-shield-excellent")
    assert worst() == 0


def test_the_present_and_past_games_have_debriefs(console):
    console.send("trigger", zone="vault", reason="the first game's alarm")
    console.send("reset")
    (past,) = console.request("/api/games").json
    debrief = console.request(f"/debrief/{past['number']}")
    assert "the first game" in debrief.text
    assert "default-src 'none'" in debrief.headers["content-security-policy"]
    present = console.request("/debrief")
    assert (present.status, "the first game" in present.text) == (200, False)


def test_a_screens_siren_blanks_microphones_only_while_it_is_there(console):
    def blanked():
        return console.state()["meters"]["hall_mic"]["blanked"]

    console.send("trigger", zone="vault")
    assert not blanked()
    screen = console.listen(console.screen_path().replace("?", "/events?"), {})
    screen.first(siren=True)
    wait_for(blanked, "the microphone to be blanked")
    screen.close()
    wait_for(lambda: not blanked(), "the microphone to listen again")


def test_a_screen_can_follow_one_zone(console):
    path = console.screen_path().replace("?", "/events?")
    console.send("trigger", zone="vault")
    assert console.listen(f"{path}&zone=hall", {}).first(state="disarmed")["siren"] is False
    assert console.request(f"{path}&zone=attic", headers={}).status == 404
