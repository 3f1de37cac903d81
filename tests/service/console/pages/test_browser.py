import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from support.browser.chromium import DESKTOP, PHONE, drag, open_tab, press, shows
from support.browser.sirens import turn_on_sound
from support.consoles import BANK
from support.waiting import wait_for


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_game_from_arming_to_undo_and_reset(console, visit, device):
    page, dashboard = visit(console, device), console.dashboard
    shows(page, "disarmed")
    assert "token" not in page.url
    expect(page.locator("h1#venue")).to_have_text("Bank <b>& Trust</b>")
    expect(page.locator("[data-zone=hall]")).to_contain_text("<img src=x onerror=alert(1)>")
    press(page, "Arm", "#dock")
    dashboard.until("state", "armed")

    press(page, "Run")
    drag(page, "ada", (5, 3), (8, 2.5))
    alarm = dashboard.event("alarm", zone="vault", character="ada")
    shows(page, "alarm")
    expect(page.locator("#situation")).to_contain_text(alarm["reason"])
    expect(page.locator("[data-zone=vault]")).to_contain_text("Alarm")
    wait_for(lambda: console.daemon.history(27)[-1] == 1, "the siren")

    open_tab(page, "Feed")
    verdict = page.locator("details", has_text="Heat sensor detected Ada")
    verdict.locator("summary").click()
    terms = dashboard.event("check", watcher="heat")["terms"]
    expect(verdict.locator("dl").first.locator("dd")).to_have_text([str(value) for value in terms.values()])

    press(page, "Undo alarm")
    assert dashboard.event("undone")["alarm"] == alarm["id"]
    shows(page, "armed")
    open_tab(page, "Room")
    press(page, "Undo", "#dock")
    expect(page.locator("#toast")).to_have_text("There is no alarm to undo")

    press(page, "Reset", "#dock")
    press(page, "Cancel")
    press(page, "Reset", "#dock")
    press(page, "Reset the game")
    shows(page, "disarmed")
    dashboard.until("state", "disarmed")
    assert len(dashboard.events("accepted", command="reset")) == 1


def test_the_game_masters_day_on_a_phone(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, BANK.replace("[game]", '[game]\npending_for = "5min"'))
    page, dashboard = visit(console, PHONE), console.dashboard
    open_tab(page, "Game")
    press(page, "Kids")
    dashboard.until("difficulty", "kids")
    press(page, "Walk test")
    expect(page.locator("#situation")).to_contain_text("0 of 2")
    press(page, "Ready check")
    expect(page.locator("#toast")).to_contain_text("Not ready")
    expect(page.locator("#game .blockers")).to_contain_text("a walk test is on")
    open_tab(page, "Sensors")
    console.daemon.drive(17, 1, 0)
    pir = page.locator("#sensors [data-input=vault_pir]")
    expect(pir).to_contain_text("Ticked off")
    press(page, "End test")
    expect(pir).to_contain_text("Quiet")

    pir.click()
    press(page, "5 min")
    press(page, "Close")
    expect(pir).to_contain_text(re.compile(r"Bypassed [45]:\d\d"))

    open_tab(page, "Party")
    press(page, "Grant")
    page.get_by_role("combobox", name="Gear").select_option("quiet-boots-good")
    page.get_by_role("combobox", name="For").select_option("5min")
    press(page, "Grant", "dialog")
    expect(page.locator(".gear")).to_contain_text(re.compile(r"Quiet boots good[45]:\d\d"))
    page.get_by_label("Where Ada is").select_option("vault")
    dashboard.event("accepted", command="place")

    console.send("difficulty", preset="normal")
    press(page, "Arm the room")
    open_tab(page, "Sensors")
    pir.click()
    press(page, "Hold")
    press(page, "Close")
    press(page, "Veto", "#situation")
    assert dashboard.event("undone")["alarm"] is None


def test_a_keyboard_signs_in_and_plays(console, visit):
    page = visit(console, path="/")
    for token in ("wrong", console.token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#wrong-token" if token == "wrong" else "#console")).to_be_visible()
    for name in ("Release", "Arm the room"):
        page.keyboard.press("Tab")
        expect(page.get_by_role("button", name=name)).to_be_focused()
    page.keyboard.press("Enter")
    shows(page, "armed")
    ada = page.locator("[data-walker=ada]")
    wait_for(
        lambda: ada.press("ArrowRight") or console.dashboard.events("alarm", character="ada"), timeout=60
    )


def test_a_lost_connection_shows_and_mends_itself(console, site, mosquitto, visit):
    page = visit(console)
    screen = visit(console, PHONE, console.screen_path())
    console.send("arm")
    shows(page, "armed")
    expect(screen.locator("#face h2")).to_have_text("Armed")
    console.daemon.stop()
    expect(page.locator("#lost")).to_be_visible()
    expect(screen.locator("#face h2")).to_have_text("Standby")
    console.start(site, mosquitto)
    console.dashboard.send("trigger", zone="vault", reason="while the page was away")
    expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#feed .notice", has_text="while the page was away")).to_have_count(1)
    expect(screen.locator("#face h2")).to_have_text("Alarm")


def test_a_device_handed_to_the_players_sounds_the_siren_and_commands_nothing(console, visit):
    page = visit(console)
    open_tab(page, "Game")
    press(page, "Players' screen")
    press(page, "Sign out, and make this device the screen")
    expect(page.locator("#face h2")).to_have_text("Disarmed")
    assert page.context.cookies() == []
    assert page.evaluate("fetch('/api/command', {method: 'POST', body: 'arm'}).then(r => r.status)") == 401

    turn_on_sound(page)
    console.send("trigger", zone="vault")
    wait_for(lambda: page.evaluate("loudness()") > 0.2, "the siren")
    console.send("pause")
    wait_for(lambda: page.evaluate("loudness()") < 0.01, "silence")
    console.send("resume")
    wait_for(lambda: page.evaluate("loudness()") > 0.2, "the siren again")
    console.daemon.kill()
    wait_for(lambda: page.evaluate("loudness()") < 0.01, "silence with the daemon gone")


def test_a_page_on_another_port_can_neither_read_nor_command(console, visit, tmp_path):
    page = visit(console)
    shows(page, "disarmed")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        Thread(target=other.serve_forever, daemon=True).start()
        neighbour = page.context.new_page()
        neighbour.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    attempt = "([url, how]) => fetch(url, {credentials: 'include', ...how}).then(r => r.text(), () => '')"
    command = {"method": "POST", "body": "arm", "mode": "no-cors"}
    assert neighbour.evaluate(attempt, [f"{console.url}/api/state", {}]) == ""
    assert neighbour.evaluate(attempt, [f"{console.url}/api/command", command]) == ""
    assert console.state()["state"] == "disarmed"


def test_a_noise_and_the_odds_map(console, visit):
    page = visit(console)
    press(page, "Make a noise")
    wait_for(lambda: "2" in console.dashboard.values("input/hall_mic/level"), "the microphone to hear it")
    press(page, "Odds map")
    expect(page.locator(".heat image")).to_be_visible(timeout=90_000)
    expect(page.locator(".legend")).to_contain_text("Ada at a walk")


def test_a_venue_with_no_geometry_gets_cards(unstarted, site, mosquitto, visit):
    bare = re.sub(r"(?m)^(outline|position|facing|walls) = .*", "", BANK).replace('"disarmed"', '"armed"')
    console = unstarted.start(site, mosquitto, bare)
    page = visit(console, PHONE)
    page.locator("#zones [data-input=vault_pir]").click()
    expect(page.locator("#plan")).to_be_hidden()
    press(page, "Press")
    console.dashboard.event("check", input="vault_pir")
    console.dashboard.until("input/vault_pir/level", "0")
