"""The page says what the game holds, and what came of each action."""

import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, open_tab, press
from support.consoles import BANK, palace
from support.games import VAULT
from support.waiting import wait_for

ARMED = BANK.replace('"disarmed"', '"armed"')


@pytest.mark.parametrize("mode", ["ready", "pause", "walk_test"])
def test_a_released_room_says_so_in_every_mode_and_offers_reset(console, visit, mode):
    page = visit(console, PHONE)
    console.send(mode)
    console.send("release")
    expect(page.locator("#situation h2")).to_have_text("Released")
    expect(page.locator("#situation button")).to_have_text("Reset")


def test_a_blind_room_says_so(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, ARMED)
    page = visit(console)
    open_tab(page, "Game")
    expect(page.locator("#situation p")).to_have_text("Watching <img src=x onerror=alert(1)> and Vault.")
    console.send("bypass", watcher="heat")
    expect(page.locator("#situation p")).to_contain_text("Blind in Vault.")
    expect(page.locator("[data-zone=vault]")).to_contain_text("Armed, blind")
    expect(page.locator("#game .blockers")).to_have_text("No sensor can watch: Vault.")
    console.send("bypass", input="hall_mic")
    expect(page.locator("#situation")).to_contain_text("No sensor is watching the room.")
    assert "the room is blind" in console.send("ready").json["reason"]


def test_inputs_that_a_walk_test_missed_are_named_until_they_trip(unstarted, site, mosquitto, visit):
    reader = (
        '[inputs.reader]\ntype = "rfid"\nport = "/dev/null"\nzone = "hall"\nbadges = { 0A00123456 = "ada" }'
    )
    console = unstarted.start(site, mosquitto, BANK + reader)
    page = visit(console, PHONE)
    open_tab(page, "Game")
    press(page, "Walk test")
    expect(page.locator("#situation")).to_contain_text("0 of 2 inputs")
    press(page, "End walk test")
    expect(page.locator("#toast")).to_have_text("The walk test has ended without vault_pir, hall_mic.")
    console.send("reset")
    console.daemon.drive(17, 1, 0)
    blockers = page.locator("#game .blockers")
    expect(blockers).to_have_text("the walk test missed hall_mic: trip or bypass each")
    press(page, "Ready check")
    expect(page.locator("#toast")).to_have_text("Not ready: see the list.")
    box = blockers.bounding_box()
    assert page.locator("#toast").bounding_box()["y"] > box["y"] + box["height"]
    expect(page.locator("#sensors [data-input=hall_mic]")).to_contain_text("Untested")


def test_a_venue_with_no_devices_has_none_to_tick_off(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, VAULT)
    console.send("walk_test")
    expect(visit(console).locator("#situation")).to_contain_text("no devices to tick off")


def test_ratings_and_strikes_are_those_of_this_difficulty(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, ARMED.replace("[game]", '[game]\nround = "10ms"\nstrikes = 3'))
    page = visit(console)
    for _ in range(2):
        tripped = console.send("trip", input="vault_pir", for_="1ms").json["game_ms"]
        wait_for(lambda: console.state()["game_ms"] > tripped + 20, "the round to end")  # noqa: B023
    expect(page.locator("[data-zone=vault] .strikes")).to_have_attribute("title", "2 of 3 strikes")
    expect(page.locator("[data-watcher=heat]")).to_contain_text("3x4")
    console.send("difficulty", preset="expert")
    expect(page.locator("[data-watcher=heat]")).to_contain_text("3x5")
    expect(page.locator("[data-zone=vault] .strikes")).to_have_attribute("title", "0 of 1 strike")


@pytest.mark.parametrize(
    ("before", "said"),
    [
        ("ready", "Heat sensor detected a stranger"),
        ("walk_test", "a walk test makes no checks"),
        ("disarm", "Vault is disarmed"),
        ("trip", "Heat sensor keeps its dice"),
    ],
)
def test_a_trip_by_hand_says_what_came_of_it(unstarted, site, mosquitto, visit, before, said):
    console = unstarted.start(site, mosquitto, ARMED.replace("[game]", '[game]\nround = "1h"\nstrikes = 3'))
    console.send(before, **({"input": "vault_pir", "for": "1ms"} if before == "trip" else {}))
    page = visit(console)
    open_tab(page, "Sensors")
    page.locator("#sensors [data-input=vault_pir]").click()
    press(page, "Soft, 2 s")
    expect(page.locator("#toast")).to_contain_text(said)


def test_the_fault_count_leads_to_the_fault(unstarted, site, mosquitto, visit):
    stuck = BANK.replace("pin = 17", 'pin = 17\nstuck_after = "1ms"')
    console = unstarted.start(site, mosquitto, stuck)
    page = visit(console, PHONE)
    console.daemon.drive(17, 1)
    press(page, "1 fault")
    expect(page.locator("dialog [data-input=vault_pir]")).to_contain_text("Stuck")


def test_each_tab_keeps_its_own_place(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, palace())
    for command in ("arm", "disarm"):
        console.send(command)
    page = visit(console, PHONE)
    open_tab(page, "Sensors")
    page.locator("#sensors [data-input=pir11]").scroll_into_view_if_needed()
    open_tab(page, "Feed")
    expect(page.locator("#feed .entry").first).to_be_in_viewport()
