import asyncio
import re
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from support.consoles import BANK, TOKEN
from support.daemons import tocsin
from support.waiting import wait_for
from tocsin.cli.commands.run import print_console_address
from tocsin.service.console.web import guesses
from tocsin.service.console.web.access import Access
from tocsin.service.errors import CannotRun
from tocsin.venue.console import Address, Console

READS = ["state", "events", "venue", "console", "odds", "games", "screen"]
PRIVATE = [
    *[(f"/api/{name}", None) for name in READS],
    *[(f"/api/{name}", "trigger") for name in ("command", "room", "sign-out")],
    ("/debrief", None),
    ("/debrief/1", None),
    ("/season", None),
]


def cookie_of(console):
    answer = console.request(f"/?token={console.token}", headers={})
    assert (answer.status, answer.headers["location"]) == (303, "/")
    return answer.headers["set-cookie"]


def test_nothing_of_the_game_is_served_without_the_token(console):
    key = console.screen_path().partition("=")[2]
    for headers in [
        {},
        {"Authorization": "Bearer"},
        {"Authorization": "Bearer sésame"},
        {"Authorization": f"Bearer {key}"},
        {"Cookie": f"tocsin-{console.port}={key}"},
    ]:
        for path, body in PRIVATE:
            assert console.request(path, body, headers).status == 401, (path, headers)
    assert console.request("/screen/events?key=wrong", headers={}).status == 401
    assert "set-cookie" not in console.request(f"/?token={key}", headers={}).headers
    assert "Bank" not in console.request("/", headers={}).text
    assert console.request("/static/..%2Faccess.py", headers={}).status == 404
    assert console.state()["state"] == "disarmed"


def test_the_cookie_works_for_the_consoles_own_page_alone(console):
    cookie = cookie_of(console)
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert TOKEN not in cookie
    signed_in = {"Cookie": cookie.partition(";")[0]}
    for elsewhere in [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1880"},
        {"Origin": console.url, "Sec-Fetch-Site": "same-site"},
    ]:
        assert console.request("/api/command", "trigger", signed_in | elsewhere).status == 403, elsewhere
    assert console.request("/api/command", "arm", signed_in | {"Origin": console.url}).status == 200
    state = console.request("/api/state", headers=signed_in)
    assert state.json["state"] == "armed"
    assert "access-control-allow-origin" not in state.headers


def test_the_seed_and_the_token_never_leave_the_daemon(unstarted, site, mosquitto):
    seed = "8675309112358"
    console = unstarted.start(site, mosquitto, BANK, "--seed", seed)
    streams = [console.listen("/api/console"), console.listen()]
    screen = console.listen(console.screen_path().replace("?", "/events?"), {})
    console.send("arm")
    console.daemon.drive(17, 1)
    screen.first(state="alarm")
    streams[1].first(type="alarm")
    pages = [console.request(path).text for path in ("/api/state", "/api/venue", "/api/screen", "/debrief")]
    served = "".join(pages + [line for stream in (*streams, screen) for line in stream.lines])
    assert seed not in served
    journals = "".join(path.read_text() for path in site.state.rglob("*.jsonl"))
    assert TOKEN not in served + journals + console.daemon.stderr + console.daemon.stdout
    assert not re.search("heat|vault_pir|ada|dice|reason|fault|strikes", "".join(screen.lines), re.I)


def test_a_generated_token_stays_out_of_a_log_and_outlives_a_restart(unstarted, site, mosquitto):
    console, file = unstarted, site.state / "console-token"
    console.token = None
    console.start(site, mosquitto, host="0.0.0.0")
    token = file.read_text().strip()
    wait_for(lambda: f"the token in {file}" in console.daemon.stderr, "where the token is kept")
    assert sys.platform == "win32" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert console.daemon.stop() == 0
    assert token not in console.daemon.stderr + console.daemon.stdout
    assert "█" not in console.daemon.stderr
    console.start(site, mosquitto, host="0.0.0.0")
    screen = console.request("/api/screen", headers={"Authorization": f"bearer {token}"})
    assert screen.json["qr"].startswith("data:image/svg+xml")


def test_a_terminal_gets_the_link_and_on_the_network_a_qr_code(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    print_console_address(Access(Address("0.0.0.0"), TOKEN))
    shown = capsys.readouterr().err
    assert re.search(rf"Console: http://(.+):8470/\?token={TOKEN}", shown)[1] not in ("0.0.0.0", "127.0.0.1")
    assert "█" in shown


def test_a_crowd_of_wrong_tokens_is_refused_and_the_game_master_is_not(console):
    def guess(_):
        return console.request("/api/state", headers={"Authorization": "Bearer wrong"}).status

    with ThreadPoolExecutor(60) as pool:
        statuses = pool.map(guess, range(300))
        assert [console.send("release").status for _ in range(10)] == [200] * 10
        assert set(statuses) == {401, 429}


def test_a_guesser_on_the_network_learns_nothing_once_its_guesses_are_used_up(monkeypatch):
    monkeypatch.setattr(guesses, "now_s", lambda: 100)
    guard = guesses.GuessLimiter()

    def is_right(address, given):
        request = Request({"type": "http", "client": (address, 1)})
        return asyncio.run(guard.is_right(request, given, TOKEN))

    assert is_right("192.0.2.1", TOKEN)
    for address in ("192.0.2.1", "192.0.2.2"):
        assert not any(is_right(address, "wrong") for _ in range(guesses.FREE_GUESSES))
    with pytest.raises(HTTPException, match="429"):
        is_right("192.0.2.2", TOKEN)
    assert is_right("192.0.2.1", TOKEN)
    assert is_right("192.0.2.3", TOKEN)
    monkeypatch.setattr(guesses, "now_s", lambda: 101)
    assert is_right("192.0.2.2", TOKEN)


def test_a_port_in_use_is_named(site, mosquitto):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        site.write(f'{BANK}[console]\nlisten = "127.0.0.1:{port}"')
        result = tocsin("run", site.venue, "--mock", "--broker", mosquitto.url, "--state", site.state)
    assert result.returncode == 1
    assert f"port {port} is in use" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_web_stack_is_not_imported_without_a_console(site, mosquitto):
    daemon, _ = site.play(BANK, mosquitto, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "paho" in daemon.stderr
    assert not re.search("uvicorn|starlette", daemon.stderr)


def test_room_software_needs_no_token_for_status(unstarted, site, mosquitto):
    console = unstarted.start(site, mosquitto, f"{BANK}[http]\npoll = true")
    answer = console.request("/status", headers={"Origin": "http://controller"})
    assert (answer.text, answer.headers["access-control-allow-origin"]) == ("not_triggered", "*")


def test_a_token_file_is_read_as_people_save_it(tmp_path, monkeypatch):
    monkeypatch.delenv("TOCSIN_TOKEN", raising=False)
    table = Console(token_file=tmp_path / "token")
    table.token_file.write_bytes("\ufeffa b&c\r\n".encode())
    assert Access.of(table, tmp_path).sign_in_url() == "http://127.0.0.1:8470/?token=a%20b%26c"
    table.token_file.write_text("\n")
    with pytest.raises(CannotRun, match="should hold the console's token"):
        Access.of(table, tmp_path)


def test_a_short_token_serves_this_machine_only(tmp_path, monkeypatch):
    monkeypatch.setenv("TOCSIN_TOKEN", "1234")
    assert Access.of(Console(), tmp_path).token == "1234"
    with pytest.raises(CannotRun, match="TOCSIN_TOKEN could be guessed"):
        Access.of(Console(), tmp_path, Address("0.0.0.0"))


@pytest.mark.parametrize(
    ("given", "address"),
    [
        (" 0.0.0.0:80 ", "0.0.0.0:80"),
        (9000, "127.0.0.1:9000"),
        (":9000", "127.0.0.1:9000"),
        ("LocalHost", "localhost:8470"),
        ("http://[::1]:9000/", "[::1]:9000"),
    ],
)
def test_addresses(given, address):
    assert str(Address.parse(given)) == address


@pytest.mark.parametrize(
    "given", ["", "host:0", "host:70000", "host:port", "a b:80", "::1", "https://a", "a..b"]
)
def test_bad_addresses(given):
    with pytest.raises(ValueError, match="HOST:PORT"):
        Address.parse(given)
