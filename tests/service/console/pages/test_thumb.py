"""A game master's thumb, in a hurry: every control is in reach, and does what it said."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from support.browser.chromium import (
    DESKTOP,
    PHONE,
    PHONE_ON_ITS_SIDE,
    SMALL_PHONE,
    TABLET,
    open_tab,
    press,
    shows,
)
from support.consoles import BANK, palace
from support.waiting import wait_for

SHORT_PHONE = {**PHONE, "viewport": {"width": 375, "height": 553}}
SIZES = [SMALL_PHONE, SHORT_PHONE, PHONE_ON_ITS_SIDE, TABLET, DESKTOP]
ARMED = BANK.replace('"disarmed"', '"armed"')
PENDING = ARMED.replace("[game]", '[game]\npending_for = "5min"')
LONG_CAUSE = "Motion sensor above the door detected the Contessa: 3x4 + roll 14 = 26 against 20 (base 10)"


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def assert_in_reach(page, name, within="body"):
    """All of it is on the screen, large enough, and the first thing that a finger there would meet."""
    button = page.locator(within).get_by_role("button", name=name, exact=True)
    box, size = button.bounding_box(), page.viewport_size
    assert 0 <= box["x"] <= size["width"] - box["width"]
    assert 0 <= box["y"] <= size["height"] - box["height"]
    assert min(box["width"], box["height"]) >= 43.5
    meets = "(node, [x, y]) => node.contains(document.elementFromPoint(x, y))"
    wait_for(lambda: button.evaluate(meets, list(middle(button))), f"{name} to be uppermost")


def commands(console, kind="accepted"):
    console.dashboard.send("ready")
    return [event["command"] for event in console.dashboard.events(kind) if event["command"] != "ready"]


def test_release_is_in_reach_on_every_tab_and_over_a_sheet(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, palace())
    for rounds, device in enumerate(SIZES):
        page = visit(console, device)
        release_over_a_sheet(console, page)
        assert commands(console) == ["trigger", "release", "reset"] * rounds + ["trigger", "release"]
        page.close()
        console.send("reset")


def release_over_a_sheet(console, page):
    console.send("trigger", zone="z11", reason=LONG_CAUSE)
    shows(page, "alarm")
    for name in ("Arm", "Disarm", "Trigger", "Undo", "Pause", "Mute", "Reset"):
        assert_in_reach(page, name, "#dock")
    for part in page.locator("#situation :is(.words, h2, p)").all():
        assert part.evaluate("node => node.scrollHeight <= node.clientHeight + 1"), "the cause is cut"
    last_card = page.locator("[data-zone=z11]")
    last_card.scroll_into_view_if_needed()
    assert last_card.bounding_box()["y"] + 44 <= page.locator("#dock").bounding_box()["y"]
    for tab in ("Feed", "Party", "Game", "Sensors"):
        open_tab(page, tab)
        assert_in_reach(page, "Release")
    page.locator("#sensors [data-input=pir0]").click()
    for name in ("Release", "Undo alarm"):
        assert_in_reach(page, name)
    page.mouse.click(*middle(page.locator("#release")))
    shows(page, "released")
    console.dashboard.until("state", "disarmed")


def test_release_drops_an_output_pin_and_veto_works_over_a_sheet(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, PENDING)
    page = visit(console, PHONE)
    press(page, "Mute")
    console.daemon.drive(17, 1, 0)
    press(page, "Veto", "#situation")
    assert console.dashboard.event("undone")["alarm"] is None
    console.send("trigger")
    wait_for(lambda: console.daemon.history(27) == [0, 1], "the siren")
    page.get_by_role("button", name="Release").tap()
    wait_for(lambda: console.daemon.history(27) == [0, 1, 0], "the pin to drop")


@pytest.mark.parametrize(
    ("before", "label", "command"),
    [
        ("walk_test", "End test", "walk_test"),
        ("pause", "Resume", "resume"),
        ("trigger", "Undo alarm", "undo"),
    ],
)
def test_a_double_tap_is_one_command(console, visit, before, label, command):
    console.send(before)
    page = visit(console, PHONE, hurry=False)
    spot = middle(page.locator("#situation").get_by_role("button", name=label))
    # The page's clock stands still, so the second tap is in time however slow this machine is.
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    page.touchscreen.tap(*spot)
    expect(page.get_by_role("button", name="Arm the room")).to_be_visible()
    page.touchscreen.tap(*spot)
    page.evaluate("fetch('/api/state')")
    assert commands(console) == [before, command]


def test_a_bypass_moves_no_button_under_the_finger(console, visit):
    page = visit(console, PHONE)
    open_tab(page, "Sensors")
    page.locator("#sensors [data-input=vault_pir]").click()
    button = page.get_by_role("button", name="Until reset")
    button.click(trial=True)
    spot = middle(button)
    button.tap()
    expect(page.locator("#toast")).to_have_text("The input vault_pir is bypassed until the reset.")
    expect(page.get_by_role("button", name="Bring it back")).to_be_enabled()
    assert middle(button) == spot


def hold(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).hover()
    page.mouse.down()


def test_of_two_game_masters_who_pause_together_neither_resumes(console, visit):
    first, second = visit(console), visit(console)
    hold(second, "Pause")
    press(first, "Pause")
    expect(second.locator("#dock")).to_contain_text("Resume")
    second.mouse.up()
    second.evaluate("fetch('/api/state')")
    assert commands(console) == ["pause"]


def test_a_press_that_began_before_a_release_cannot_lift_it(console, visit):
    page = visit(console)
    hold(page, "Arm", "#dock")
    console.send("release")
    expect(page.locator("#situation h2")).to_have_text("Released")
    page.mouse.up()
    expect(page.locator("#toast")).to_have_text("Nothing was done, because the room has just been released")
    assert console.state()["released"]


def test_a_reset_that_was_asked_for_in_the_last_game_is_refused(console, visit):
    console.daemon.skip(10)
    page = visit(console)
    press(page, "Reset", "#dock")
    page.get_by_role("button", name="Reset the game").click(trial=True)
    console.send("reset")
    console.send("pause")
    expect(page.locator("#situation h2")).to_have_text("Paused")
    press(page, "Reset the game")
    expect(page.locator("#toast")).to_contain_text("a new game has just begun")


@pytest.mark.parametrize(
    ("command", "stale", "status"),
    [
        ("trigger", {"now_ms": -60_000}, 409),
        ("trigger", {"run": "an earlier one"}, 409),
        ("arm", {"state": "alarm"}, 409),
        ("resume", {"paused": True}, 409),
        ("release", {"now_ms": -60_000, "run": "an earlier one"}, 200),
        ("trigger", {}, 200),
    ],
)
def test_a_late_request_is_refused_unless_it_is_a_release(console, command, stale, status):
    seen = {key: value for key, value in console.state().items() if not isinstance(value, dict)} | stale
    assert console.request(f"/api/command?seen={quote(json.dumps(seen))}", command).status == status
    assert console.request("/api/command?seen=nonsense", command).status == 400


def test_undo_takes_the_alarm_that_sounds_and_the_strip_gives_both_causes(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, PENDING)
    page = visit(console)
    console.send("trigger", zone="hall", reason="a dropped vase")
    console.daemon.drive(17, 1, 0)
    for cause in ("A dropped vase", "Pending in Vault too: Heat sensor detected"):
        expect(page.locator("#situation")).to_contain_text(cause)
    button = page.get_by_role("button", name="Undo alarm")
    expect(button).to_be_enabled()
    button.press("Enter")
    expect(page.get_by_role("button", name="Veto")).to_be_focused()
    assert [event["zone"] for event in console.dashboard.events("undone")] == ["hall"]


def test_the_greyed_page_of_a_frozen_daemon_sends_only_release(console, visit):
    page = visit(console, PHONE)
    press(page, "Mute")
    with console.daemon.frozen():
        lost = page.locator("#lost")
        wait_for(lambda: page.clock.fast_forward("09") or lost.is_visible(), "the page to give up")
        assert lost.evaluate("node => getComputedStyle(node).zIndex") > "3"  # over the sheet's shade
        press(page, "Close")
        press(page, "Trigger")
        expect(page.locator("#toast")).to_contain_text("Nothing was sent")
        press(page, "Release")
    expect(page.locator("#situation h2")).to_have_text("Released")
    assert console.dashboard.events("alarm") == console.dashboard.events("alarm", under="late") == []


def test_a_mute_can_be_ended_and_offers_no_time_that_would_do_nothing(console, visit):
    page = visit(console, PHONE)
    press(page, "Mute")
    press(page, "2 min")
    expect(page.locator("#toast")).to_have_text("Microphones are muted for 2 min.")
    press(page, "Mute")
    expect(page.get_by_role("button", name="10 s")).to_be_disabled()
    press(page, "End the mute")
    wait_for(lambda: console.state()["mute_ms"] is None)
