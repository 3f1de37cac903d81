"""A microphone on the pages: the players' noise meter, and the game master's bar and notes."""

from playwright.sync_api import expect

from support.browser.chromium import PHONE, open_tab
from support.consoles import BANK
from support.waiting import wait_for

METER = "input/hall_mic/meter"
NOTE = "Has lost its <b>place</b>."
WITHOUT_THRESHOLDS = BANK.replace("soft = -20\nloud = -15\n", "")


def test_a_screen_shows_the_noise_of_its_own_zones(console, visit):
    whole, hall, vault = (
        visit(console, PHONE, console.screen_path() + zone) for zone in ("", "&zone=hall", "&zone=vault")
    )
    console.daemon.report("hall_mic", "loudness", 35)
    for page in (whole, hall):
        expect(page.get_by_role("meter", name="Noise")).to_have_attribute("aria-valuenow", "35")
    expect(vault.get_by_role("heading", name="Disarmed")).to_be_visible()
    expect(vault.locator("#noise")).to_be_hidden()

    console.send("mute")
    expect(hall.get_by_role("meter", name="Noise")).to_have_attribute("aria-valuenow", "0")
    console.send("pause")
    expect(hall.locator("#noise")).to_be_hidden()


def test_a_note_and_the_loudness_come_from_a_node(unstarted, site, mosquitto, visit):
    venue = WITHOUT_THRESHOLDS.replace('"microphone"', '"microphone"\nnode = "loft"')
    console = unstarted.start(site, mosquitto, venue)
    node = site.start("node", site.venue, "loft", "--mock", "--broker", mosquitto.url)
    wait_for(lambda: "the referee answers" in node.stderr, "the node", timeout=60)
    node.report("hall_mic", "note", NOTE)
    node.report("hall_mic", "loudness", 25)
    page = visit(console)
    open_tab(page, "Sensors")
    card = page.locator("#sensors [data-input=hall_mic]")
    expect(card).to_contain_text(NOTE)
    expect(card.locator(".meter i")).to_have_css("scale", "0.25 1")
    expect(card.locator(".meter u")).to_have_count(2)
    open_tab(page, "Game")
    expect(page.locator(".blockers")).to_contain_text(f"hall_mic: {NOTE}")
    assert console.send("ready").status == 200
    console.send("arm")
    expect(page.locator("#situation")).to_contain_text(f"hall_mic: {NOTE}")

    node.report("hall_mic", "note", None)
    expect(page.get_by_text(NOTE)).to_have_count(0)


def test_a_walk_test_names_a_microphone_that_trips_alone(console, visit):
    page = visit(console)
    console.send("walk_test")
    for _ in range(2):
        for level in (1, 0):
            console.daemon.report("hall_mic", "level", level)
            console.dashboard.until("input/hall_mic/level", str(level))
        console.daemon.skip(6)
    expect(page.locator("#situation")).to_contain_text("no other sign of anybody: hall_mic")
    console.send("walk_test", on=False)
    open_tab(page, "Game")
    expect(page.locator(".blockers")).to_contain_text("give it the soundtrack or run tocsin calibrate")


def test_a_walker_in_the_emulated_room_moves_the_meter_before_being_heard(console):
    console.request("/api/room", {"action": "walk", "character": "ada", "path": [[1, 4]]})
    wait_for(lambda: any(0 < int(value) < 50 for value in console.dashboard.values(METER)), "footsteps")
    console.dashboard.until(METER, "0")
    console.request("/api/room", {"action": "noise", "character": "ada"})
    wait_for(lambda: "100" in console.dashboard.values(METER), "a shout")
