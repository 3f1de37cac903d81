"""The emulated room and the game agree, and the plan can be read and pressed."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from support.browser.chromium import DESKTOP, PHONE, PHONE_ON_ITS_SIDE, SMALL_PHONE, TABLET, press, shows
from support.consoles import BANK, palace
from support.plans import MUSEUM
from support.waiting import wait_for

MUSEUM_TEXT = (MUSEUM / "venue.toml").read_text()
INTO_THE_VAULT = '[[step]]\nat = "0s"\nwalk = "ada"\npath = [[6.2, 9.5], [3, 9.5], [5, 8], [3, 8], [5, 11]]\n'
LONG_HEIST = f'{INTO_THE_VAULT}pace = "sneak"\n[[step]]\nat = "10min"\ncommand = "disarm"\n'
MAT = """
[inputs.mat]
type = "switch"
pin = 5
area = [[1, 2], [3, 2], [3, 4], [1, 4]]
[sensors.floor]
kind = "tremor"
zone = "hall"
inputs = "mat"
"""


def scenes_of(console):
    stream = console.listen("/api/console")

    def latest():
        return [data for data in stream.data() if "walkers" in data][-1:]

    wait_for(latest, "the room")
    return lambda: latest()[0]


def run(console, *path):
    order = {"action": "walk", "character": "ada", "path": path, "pace": "run"}
    assert console.request("/api/room", order).status == 200
    console.daemon.skip(1)


def zone_of(console, name="ada"):
    return console.state()["characters"][name]["zone"]


def active(console):
    return [name for name, record in console.state()["inputs"].items() if record["level"]]


def checks_after(console, answer):
    console.dashboard.send("ready")  # everything before its answer has then been heard
    since = number_of(answer.json)
    return [check for check in console.dashboard.events("check") if number_of(check) > since]


def number_of(event):
    return int(re.search(r"\d+$", event["id"])[0])


def boxes(page, selector):
    script = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON()).filter(box => box.width)"
    return page.locator(selector).evaluate_all(script)


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drawn_at(page, width_m=9):
    """How far along BANK's plan Ada's token is, in metres."""
    (board,), (token,) = boxes(page, ".board"), boxes(page, "[data-walker=ada]")
    return (middle(token)[0] - board["x"]) * width_m / board["width"]


@pytest.fixture
def heist(unstarted, site, mosquitto):
    """Ada is in the museum's vault, in the middle of a scenario."""
    feed = site.folder / "heist.toml"
    feed.write_text(LONG_HEIST)
    console = unstarted.start(site, mosquitto, MUSEUM_TEXT, "--feed", feed, "--seed", "1")
    wait_for(lambda: zone_of(console) == "vault" and "vault_radar" in active(console), "Ada in the vault")
    return console


def test_reset_stops_a_scenario_and_the_new_game_is_quiet(heist, visit):
    page = visit(heist)
    expect(page.locator(".hint")).to_contain_text("A scenario is playing")
    reset = heist.send("reset")
    expect(page.locator(".hint")).to_contain_text("Drag a character")
    wait_for(lambda: not active(heist), "every input to let go")
    assert scenes_of(heist)()["walkers"]["ada"] == {"at": [0.9, 3.9], "pace": None, "ahead": []}
    assert (zone_of(heist), checks_after(heist, reset)) == ("lobby", [])
    shows(page, "armed")


def test_pause_stops_a_scenario_where_it_is_and_nobody_becomes_a_stranger(heist):
    scene, pause = scenes_of(heist), heist.send("pause")
    wait_for(lambda: not scene()["scripted"], "the scenario to stop")
    ada = scene()["walkers"]["ada"]
    assert (ada["pace"], ada["at"][0] < 6) == (None, True)
    wait_for(lambda: active(heist) == ["vault_radar"], "only the radar to sense her, since she stands still")
    for command in ("disarm", "resume", "arm"):
        heist.send(command)
    assert {check["character"] for check in checks_after(heist, pause)} == {"ada"}
    assert (scene()["walkers"]["ada"], zone_of(heist)) == (ada, "vault")


def test_a_place_takes_a_character_out_of_a_scenario(heist):
    scene, placed = scenes_of(heist), heist.send("place", character="ada", zone="court")
    wait_for(lambda: not scene()["scripted"] and not active(heist), "the scenario to stop")
    x, y = scene()["walkers"]["ada"]["at"]
    assert (x > 9, y < 7, zone_of(heist), checks_after(heist, placed)) == (True, True, "court", [])


def test_a_reset_with_a_dragged_character_on_a_sensor_gives_a_quiet_game(unstarted, site, mosquitto):
    console = unstarted.start(site, mosquitto, MUSEUM_TEXT)
    console.send("place", character="ada", zone="vault")
    run(console, [4, 10.5])
    wait_for(lambda: "vault_radar" in active(console), "the radar")
    reset = console.send("reset")
    wait_for(lambda: not active(console), "every input to let go")
    assert (console.state()["state"], checks_after(console, reset)) == ("armed", [])


def test_the_token_follows_a_place_and_a_restart(console, site, mosquitto, visit):
    page = visit(console)
    console.send("place", character="ada", zone="vault")
    wait_for(lambda: boxes(page, ".token") and drawn_at(page) > 4, "her token in the vault")
    run(console, [2, 3])
    wait_for(lambda: zone_of(console) == "hall", "her to walk out")
    run(console, [5, 3])
    wait_for(lambda: zone_of(console) == "vault", "her to walk in")
    console.daemon.stop()
    page = visit(console.start(site, mosquitto))
    wait_for(lambda: boxes(page, ".token") and drawn_at(page) > 4, "her token in the vault again")
    console.send("arm")
    run(console, [8, 3])
    assert console.dashboard.event("check", watcher="heat")["character"] == "ada"


def test_someone_who_starts_outside_the_door_is_on_the_page(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, BANK.replace("position = [2, 3]", "position = [-2, 1.4]"))
    page = visit(console, PHONE)
    expect(page.locator("[data-walker=ada]")).to_be_in_viewport(ratio=0.9)
    assert console.request("/api/venue").json["bounds"] == [-2, 0, 9, 6]
    assert drawn_at(page, 11) == pytest.approx(0, abs=0.05)


def test_someone_who_starts_on_a_mat_is_sensed(unstarted, site, mosquitto):
    console = unstarted.start(site, mosquitto, BANK + MAT)
    console.dashboard.until("input/mat/level", "1")
    console.send("arm")
    assert console.dashboard.event("check", watcher="floor")["character"] == "ada"


def test_a_drag_along_the_plans_edge_stops_at_the_vaults_wall(console, visit):
    page, scene = visit(console), scenes_of(console)
    press(page, "Run")
    page.locator("[data-walker=ada]").hover()
    (board,) = boxes(page, ".board")
    page.mouse.down()
    for across in (0.3, 0.7):
        page.mouse.move(board["x"] + across * board["width"], board["y"] - 10)
    page.mouse.up()
    wait_for(lambda: (ada := scene()["walkers"]["ada"])["at"][0] > 3.5 and not ada["pace"], "her to stop")
    assert (scene()["walkers"]["ada"]["at"][0] < 4, zone_of(console)) == (True, "hall")


def test_on_a_phone_the_middle_of_a_token_is_that_token(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, MUSEUM_TEXT)
    for device in (PHONE, SMALL_PHONE):
        page = visit(console, device)
        for name in ("bram", "ada", "bram"):
            token = page.locator(f"[data-walker={name}]")
            token.scroll_into_view_if_needed()
            page.touchscreen.tap(*middle(token.bounding_box()))
            expect(token).to_have_attribute("aria-pressed", "true")


HIDDEN_TOKENS = """nodes => nodes.filter(node => {
  node.scrollIntoView({block: "center"});
  const {x, y, width, height} = node.getBoundingClientRect();
  return !node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}).map(node => node.title)"""


@pytest.mark.parametrize("mock", [True, False], ids=["emulated", "real"])
def test_a_large_plan_is_legible_on_every_device(unstarted, site, mosquitto, visit, mock):
    venue = palace() if mock else re.sub(r'"pir"\npin = \d+', '"virtual"', palace())
    console = unstarted.start(site, mosquitto, venue, mock=mock)
    for device in (SMALL_PHONE, PHONE, PHONE_ON_ITS_SIDE, TABLET, DESKTOP):
        page = visit(console, device)
        expect(page.locator(".token:visible")).to_have_count(40)
        signs = boxes(page, ".sign")
        assert len(signs) == 12
        for one, other in combinations(signs, 2):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert min(across, down) < 0.5
        names = page.locator(".sign b").all_text_contents()
        assert [name.split()[-1] for name in names] == [str(number) for number in range(1, 13)]
        assert len(set(page.locator(".token").all_text_contents())) == 40
        assert page.locator(".token").evaluate_all(HIDDEN_TOKENS) == []
        page.close()


def test_the_museums_siren_and_lamp_are_seen_to_follow(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, MUSEUM_TEXT)
    page = visit(console, SMALL_PHONE)
    lamps = page.locator("[data-lamp] b")
    expect(lamps).to_have_text(["Off", "On"])
    console.send("trigger", zone="vault")
    expect(lamps).to_have_text(["On", "On"])
    expect(page.locator(".lamps")).to_be_in_viewport(ratio=1)
    console.send("disarm")
    expect(lamps).to_have_text(["Off", "Off"])
