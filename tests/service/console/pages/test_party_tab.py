"""The Party tab in a real browser."""

import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, SMALL_PHONE, open_tab, press
from support.consoles import BANK, palace

SEARCHABLE = f"""{BANK}
[objects.latch]
label = "a latch"
system = "new-era"
zone = "hall"
difficulty = 40
[objects.note]
label = "a note"
system = "yags"
zone = "hall"
[characters.bob]
"""


@pytest.fixture
def console(unstarted, site, mosquitto):
    return unstarted.start(site, mosquitto, SEARCHABLE)


def party_tab(visit, console, device=PHONE):
    page = visit(console, device)
    open_tab(page, "Party")
    return page


def test_a_failed_request_leaves_each_control_as_the_game_has_it(visit, console):
    page = party_tab(visit, console)
    ada = page.locator("[data-character=ada]")
    page.route("**/api/command*", lambda route: route.abort())
    with page.expect_event("requestfailed"):
        ada.get_by_label("Where Ada is").select_option("vault")
    with page.expect_event("requestfailed"):
        press(page, "Openly", "[data-character=ada]")
    assert ada.get_by_label("Where Ada is").input_value() == "hall"
    expect(ada.get_by_role("button", name="Sneaking")).to_have_attribute("aria-pressed", "true")
    console.send("place", character="ada", zone="vault")
    expect(ada.get_by_label("Where Ada is")).to_have_value("vault")


def test_a_roll_is_kept_for_a_search_and_can_be_withdrawn(visit, console):
    page = party_tab(visit, console)
    ada = page.locator("[data-character=ada]")
    press(page, "Roll", "[data-character=ada]")
    expect(page.get_by_role("button", name="No roll is held")).to_be_disabled()
    page.get_by_role("spinbutton").fill("17")
    press(page, "Use it for the next check")
    expect(ada).to_contain_text("Holds a roll of 17")

    press(page, "Search", "[data-character=ada]")
    page.get_by_role("combobox", name="Action").select_option("examine")
    page.get_by_role("combobox", name="Helped").select_option("bob")
    press(page, "Search", "dialog")
    expect(ada).to_contain_text("Will use a roll of 17")
    expect(page.locator("[data-character=bob]")).to_contain_text("Searching")

    press(page, "Roll", "[data-character=ada]")
    press(page, "Withdraw the roll of 17")
    expect(ada).not_to_contain_text("a roll of")
    assert console.state()["characters"]["ada"]["roll"] is None


def test_what_is_found_or_known_is_not_offered_again(visit, console):
    console.send("search", character="ada", object="note")
    console.send("learn", character="ada", sensor="ears")
    page = party_tab(visit, console)
    press(page, "Search", "[data-character=ada]")
    expect(page.get_by_role("combobox", name="Object").locator("option")).to_have_text(
        ["Anything", "a latch"]
    )
    expect(page.get_by_role("combobox", name="Helped")).to_be_disabled()
    press(page, "Close")
    press(page, "Learn", "[data-character=ada]")
    expect(page.get_by_role("combobox", name="Sensor").locator("option")).to_have_text(["Heat sensor"])


def test_a_party_of_forty_is_short_and_can_be_searched(visit, unstarted, site, mosquitto):
    console = unstarted.start(site, mosquitto, palace())
    page = party_tab(visit, console, SMALL_PHONE)
    rows, box = page.locator("#party summary:visible"), page.get_by_role("searchbox")
    expect(rows).to_have_count(40)
    assert all(
        44 <= height <= 66 for height in rows.evaluate_all("rows => rows.map(row => row.offsetHeight)")
    )

    box.fill("WING 12")
    expect(rows).to_have_count(3)
    box.fill("nobody")
    expect(page.locator("#party")).to_contain_text("Nobody has that name", use_inner_text=True)
    box.fill("wilhelmina 37")
    expect(rows).to_have_count(1)
    rows.click()
    page.get_by_label("Where Contessa Wilhelmina Featherstone 37 is").select_option("z4")
    expect(rows).to_contain_text("northern wing 5")
    assert console.state()["characters"]["c36"]["zone"] == "z4"
