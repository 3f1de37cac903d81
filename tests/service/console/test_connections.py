"""Pages whose network fails without a word, and pages that sleep."""

import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import psutil
from playwright.sync_api import expect

from support.browser.chromium import PHONE, shows
from support.browser.sirens import turn_on_sound
from support.network.relay import Relay
from support.waiting import wait_for

SILENCE_S = 8
"""A page gives up on its stream after this long."""
RECORD_STATES = """(selector) => {
  const node = document.querySelector(selector);
  window.states = [];
  const record = (changes) => states.push(...changes.map((change) => change.oldValue), node.dataset.state);
  new MutationObserver(record).observe(node, { attributeFilter: ["data-state"], attributeOldValue: true });
}"""
BLOCK_UNTIL_SILENT = """() => {
  const deadline = Date.now() + 30000;
  while (loudness() >= 0.01 && Date.now() < deadline);
  return loudness();
}"""


def reads(screen, word):
    expect(screen.get_by_role("heading", name=word, exact=True)).to_be_visible()


@contextmanager
def asleep(browser):
    """Stops the processes of this browser's pages, for the block and until all that it sent is old."""
    listed = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    pages = [psutil.Process(each["id"]) for each in listed if each["type"] == "renderer"]
    try:
        for page in pages:
            page.suspend()
        yield
        time.sleep(SILENCE_S + 0.5)
    finally:
        for page in pages:
            page.resume()


def test_a_connection_that_is_cut_and_not_closed_is_noticed_and_mended(console, visit):
    with closing(Relay(console.port)) as network:
        far = SimpleNamespace(url=network.url.replace("mqtt", "http"), token=console.token)
        page, screen = visit(far, PHONE), visit(far, PHONE, console.screen_path())
        turn_on_sound(screen)
        console.send("trigger", zone="vault")
        shows(page, "alarm")
        wait_for(lambda: screen.evaluate("loudness()") > 0.2, "the siren")

        network.swallow()
        console.send("trigger", zone="hall", reason="while the network was down")
        expect(page.get_by_text("No connection")).to_be_visible()
        reads(screen, "Standby")
        assert screen.get_by_text("No signal").is_visible()
        wait_for(lambda: screen.evaluate("loudness()") < 0.01, "silence")

        network.mend()
        expect(page.get_by_text("No connection")).to_be_hidden()
        expect(page.get_by_label("Feed")).to_contain_text("while the network was down")
        reads(screen, "Alarm")
        expect(screen.get_by_text("No signal")).to_be_hidden()
        wait_for(lambda: screen.evaluate("loudness()") > 0.2, "the siren again")


def test_a_page_that_wakes_shows_the_present_and_not_what_it_slept_through(console, browser, visit):
    page, screen = visit(console, PHONE), visit(console, PHONE, console.screen_path())
    shows(page, "disarmed")
    reads(screen, "Disarmed")
    page.evaluate(RECORD_STATES, "#situation")
    screen.evaluate(RECORD_STATES, "body")
    witness = console.listen(console.screen_path().replace("?", "/events?"), {})
    with asleep(browser):
        console.send("trigger", zone="vault", reason="while the page slept")
        witness.first(state="alarm")
        console.send("disarm")
        console.send("arm")
    shows(page, "armed")
    reads(screen, "Armed")
    expect(page.get_by_label("Feed")).to_contain_text("while the page slept")
    for woken in (page, screen):
        assert set(woken.evaluate("states")) == {"disarmed", "armed"}


def test_the_siren_ends_by_itself_if_the_screens_scripts_stop(console, visit):
    screen = visit(console, PHONE, console.screen_path())
    turn_on_sound(screen)
    console.send("trigger", zone="vault")
    wait_for(lambda: screen.evaluate("loudness()") > 0.2, "the siren")
    assert screen.evaluate(BLOCK_UNTIL_SILENT) < 0.01
    wait_for(lambda: screen.evaluate("loudness()") > 0.2, "the siren again")
