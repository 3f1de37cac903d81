import re

from playwright.sync_api import expect

from support.browser.chromium import PHONE, SMALL_PHONE, open_tab, press


def follow(page, link):
    with page.expect_popup() as opened:
        link.click()
    return opened.value


def test_a_past_game_has_its_debriefs_result_and_time_and_leads_to_the_season(
    unstarted, site, mosquitto, visit
):
    console = unstarted.start(site, mosquitto, env={"TZ": "Asia/Kathmandu"})
    for command in ("arm", "trigger", "reset"):
        console.send(command)
    page = visit(console, SMALL_PHONE | {"timezone_id": "America/Lima"})
    open_tab(page, "Game")
    press(page, "Past games")
    game = page.get_by_role("link", name=re.compile(r"Caught at \d:\d\d"))
    result, began = game.locator("b").inner_text(), game.locator("small").inner_text().partition(" · ")[2]
    assert re.fullmatch(r"\d+ \w+ \d{4}, \d\d:\d\d", began)
    debrief = follow(page, game).locator("body")
    expect(debrief).to_contain_text(began)
    expect(debrief).to_contain_text(result)
    season = follow(page, page.get_by_role("link", name="Season's summary")).locator("body")
    expect(season).to_contain_text(result)


def test_a_report_that_cannot_be_shown_is_a_page_in_words(console, visit):
    page = visit(console, PHONE, "/debrief")
    expect(page.get_by_role("heading")).to_have_text("Sign in to the console to see this page.")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(console.token)
    press(page, "Sign in")
    open_tab(page, "Game")
    for path, words in [
        ("/debrief/99", "There is no record of that game."),
        ("/season", "No game has been played yet."),
    ]:
        assert page.goto(console.url + path).status == 404
        expect(page.get_by_role("heading")).to_have_text(words)
