import json

import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, open_tab, press, shows
from support.waiting import wait_for
from tocsin.service.console.web.sessions import MOST_SESSIONS, SESSIONS_FILE


def sign_in(console, headers=None):
    """The headers with which that browser would ask."""
    cookie = console.request(f"/?token={console.token}", headers=headers or {}).headers["set-cookie"]
    return {"Cookie": cookie.partition(";")[0], "Origin": console.url}


def sign_out(console, browser):
    assert console.request("/api/sign-out", {}, browser).status == 200


def signed_in(console, *browsers):
    return [console.request("/api/venue", headers=browser).status == 200 for browser in browsers]


def test_signing_out_ends_every_window_of_that_browser_and_no_other(console, visit):
    page, phone = visit(console), visit(console, PHONE)
    second = page.context.new_page()
    second.goto(f"{console.url}/?token={console.token}")
    open_tab(second, "Game")
    press(second, "Players' screen")
    open_tab(page, "Game")
    press(page, "Sign out")
    for window in (page, second):
        expect(window.get_by_label("Token")).to_be_visible()
        expect(window.get_by_role("dialog")).to_have_count(0)
        assert "Vault" not in window.content()
    console.send("arm")
    shows(phone, "armed")


def test_who_is_signed_in_and_out_outlives_a_kill_but_not_the_token(console, site, mosquitto):
    leaver, stayer = sign_in(console), sign_in(console)
    assert sign_in(console, leaver) == leaver
    streams = [console.listen(path, leaver) for path in ("/api/console", "/api/events")]
    sign_out(console, leaver)
    wait_for(lambda: all(stream.response.isclosed() for stream in streams), "its streams to end")
    assert signed_in(console, leaver, stayer) == [False, True]
    assert sign_in(console, leaver) != leaver
    console.daemon.kill()
    assert signed_in(console.start(site, mosquitto), leaver, stayer) == [False, True]
    stored = (site.state / SESSIONS_FILE).read_text()
    assert json.loads(stored)["format"] == 1
    assert stayer["Cookie"].partition("=")[2] not in stored
    console.daemon.stop()
    console.token = "another-long-token"
    assert signed_in(console.start(site, mosquitto), stayer) == [False]


def test_the_browser_that_was_used_longest_ago_makes_room(console, site):
    used, unused = sign_in(console), sign_in(console)
    assert signed_in(console, used) == [True]
    for _ in range(MOST_SESSIONS - 1):
        sign_in(console)
    assert signed_in(console, used, unused) == [True, False]
    assert len(json.loads((site.state / SESSIONS_FILE).read_text())["sessions"]) == MOST_SESSIONS


def test_a_bad_disk_stops_no_sign_in_and_undoes_no_sign_out(console, site, mosquitto):
    before = sign_in(console)
    (site.state / SESSIONS_FILE).with_suffix(".tmp").mkdir()  # now no write succeeds
    during = sign_in(console)
    assert signed_in(console, before, during) == [True, True]
    assert "cannot write" in console.daemon.stderr
    sign_out(console, before)
    assert signed_in(console, before, during) == [False, True]
    console.daemon.kill()
    assert signed_in(console.start(site, mosquitto), before) == [False]


@pytest.mark.parametrize("stored", [b'{"format": 1, "sess\xff', b'{"format": 2, "sessions": []}'])
def test_a_list_of_sessions_that_cannot_be_read_is_begun_again(unstarted, site, mosquitto, stored):
    site.state.mkdir()
    (site.state / SESSIONS_FILE).write_bytes(stored)
    console = unstarted.start(site, mosquitto)
    assert signed_in(console, sign_in(console)) == [True]
    assert "every browser must sign in again" in console.daemon.stderr


def test_a_wrong_token_is_said_once_and_leaves_the_address_clean(console, visit):
    page = visit(console, PHONE, "/?token=wrong")
    expect(page.get_by_text("That is not this room's token.")).to_be_visible()
    assert page.url == f"{console.url}/"
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()
    expect(page.get_by_text("That is not this room's token.")).to_be_hidden()
