"""The console's map shows the odds that the game would roll now."""

import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, press
from support.plans import MUSEUM
from support.waiting import wait_for

GUARDED = """
name = "guarded"
[game]
strikes = 9
calm_after = "10min"
[zones.hall]
outline = [[0, 0], [5, 0], [5, 5], [0, 5]]
[zones.yard]
outline = [[5, 0], [10, 0], [10, 5], [5, 5]]
[inputs.hall_eye]
type = "virtual"
area = [[0, 0], [5, 0], [5, 5], [0, 5]]
[inputs.yard_eye]
type = "virtual"
area = [[5, 0], [10, 0], [10, 5], [5, 5]]
[inputs.plate]
type = "virtual"
[sensors.plate]
kind = "heat"
zone = "hall"
inputs = "plate"
[sentries.hall_guard]
zone = "hall"
inputs = "hall_eye"
{sentry}
[sentries.yard_guard]
zone = "yard"
inputs = "yard_eye"
{sentry}
[characters.ada]
agility = 4
stealth = 3
"""
YAGS = 'system = "yags"\ndistance = "3m"'


def figure(console, x, y, query="character=ada"):
    drawn = console.request(f"/api/odds?{query}").json
    left, bottom, right, top = drawn["bounds"]
    row, column = (top - y) / (top - bottom) * drawn["rows"], (x - left) / (right - left) * drawn["columns"]
    return drawn["percent"][int(row)][int(column)]


def rolled(console, name):
    console.send("trip", input=name, for_="1s")
    return round(100 * console.dashboard.event("check", input=name)["probability"])


def test_each_zone_has_its_own_suspicion(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, GUARDED.format(sentry=YAGS))
    page, calm = visit(console), figure(console, 2, 2)
    press(page, "Odds map")
    expect(page.locator(".chance").first).to_have_text(f"{calm}%")
    console.send("trip", input="plate", for_="1s")
    console.dashboard.until("zone/hall/state", "suspicious")
    hall, yard = figure(console, 2, 2), figure(console, 7, 2)
    assert hall > yard == calm
    wait_for(
        lambda: set(page.locator(".chance").all_text_contents()) == {f"{hall}%", f"{yard}%"}, "new figures"
    )
    assert (rolled(console, "hall_eye"), rolled(console, "yard_eye")) == (hall, yard)


@pytest.mark.parametrize(
    ("sentry", "command", "fields"),
    [
        (YAGS, "posture", {"character": "ada", "sneaking": False}),
        ('system = "go-action"\nsense = "smell"', "stench", {"zone": "hall", "dd": 3}),
    ],
)
def test_the_map_follows_what_changes_a_roll(unstarted, site, mosquitto, sentry, command, fields):
    console = unstarted.start(site, mosquitto, GUARDED.format(sentry=sentry))
    before = figure(console, 2, 2)
    assert console.send(command, **fields).status == 200
    assert before != figure(console, 2, 2) == rolled(console, "hall_eye")


def test_the_map_follows_the_difficulty(unstarted, site, mosquitto):
    console = unstarted.start(site, mosquitto, (MUSEUM / "venue.toml").read_text())
    before = figure(console, 1.5, 5.5)
    console.send("difficulty", preset="expert")
    assert before < figure(console, 1.5, 5.5) == rolled(console, "lobby_pir")


def test_a_muted_microphone_hears_nobody_and_an_unchanged_map_is_not_sent_again(unstarted, site, mosquitto):
    console = unstarted.start(site, mosquitto, (MUSEUM / "venue.toml").read_text())
    assert figure(console, 13, 9.5) > 0
    version = console.request("/api/odds").json["version"]
    assert console.request(f"/api/odds?version={version}").json == {"version": version}
    console.send("mute", for_="5min")
    assert "percent" in console.request(f"/api/odds?version={version}").json
    assert figure(console, 13, 9.5) == 0


def test_adas_map_agrees_with_the_verdict_at_the_arch_and_says_why(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, (MUSEUM / "venue.toml").read_text())
    page = visit(console, PHONE)
    press(page, "Odds map")
    expect(page.locator(".rule")).to_contain_text("Sniffer arch, the check and the figure are Bram's")
    board = page.locator(".board").bounding_box()
    page.mouse.move(board["x"] + board["width"] * 8 / 18, board["y"] + board["height"] * (1 - 0.8 / 12))
    shown = page.locator(".probe").text_content()

    console.send("bypass", watcher="motion")
    console.request(
        "/api/room", {"action": "walk", "character": "ada", "path": [[2, 2], [8.4, 1.6]], "pace": "run"}
    )
    check = console.dashboard.event("check", watcher="sniffer")
    assert (check["character"], f"{check['probability']:.0%}") == ("bram", shown)

    page.get_by_label("Whose odds").select_option("")
    expect(page.locator(".legend")).to_contain_text("The party at a walk")
    console.send("place", character="bram", zone="court")
    assert figure(console, 8.4, 1.6) == 0 < figure(console, 8.4, 1.6, "pace=sneak")


def test_a_finger_reads_the_odds_and_moves_nobody(console, visit):
    page, walks = visit(console, PHONE), []
    page.on("request", lambda asked: "/api/room" in asked.url and walks.append(asked))
    press(page, "Odds map")
    expect(page.locator(".chance").first).to_have_text("100%")
    board = page.locator(".board").bounding_box()
    for across, shown in ((0.8, "100%"), (0.55, "0%")):
        page.touchscreen.tap(board["x"] + across * board["width"], board["y"] + board["height"] / 2)
        expect(page.locator(".probe")).to_have_text(shown)
    assert walks == []
