"""Pages whose network fails without a word, and pages that sleep."""

from contextlib import closing, contextmanager
from types import SimpleNamespace

from playwright.sync_api import expect

from support.browser.chromium import PHONE, shows
from support.browser.sirens import turn_on_sound
from support.network.relay import Relay
from support.waiting import wait_for

PAST_SILENCE_MS = 8500
"""A little longer than a page waits before it gives up on its stream."""
SLEEP = """(ms) => void setTimeout(() => {
  const request = new XMLHttpRequest();
  request.open("GET", "/wake", false);
  request.send();
  const now = Date.now;
  Date.now = () => now() + ms;
})"""
RECORD_STATES = """(selector) => {
  const node = document.querySelector(selector);
  window.states = [];
  const record = (changes) => states.push(...changes.map((change) => change.oldValue), node.dataset.state);
  new MutationObserver(record).observe(node, { attributeFilter: ["data-state"], attributeOldValue: true });
}"""
BLOCK_UNTIL_SILENT = """() => {
  if (loudness() < 0.2) return false;
  const deadline = Date.now() + 30000;
  while (loudness() >= 0.01 && Date.now() < deadline);
  return loudness() < 0.01;
}"""


def reads(screen, word):
    expect(screen.get_by_role("heading", name=word, exact=True)).to_be_visible()


@contextmanager
def asleep(page):
    """A blocking request stops the page's scripts for the block. Its time of day is then much later."""
    held = []
    page.route("**/wake", lambda route: held.append(route))  # noqa: PLW0108
    page.evaluate(SLEEP, PAST_SILENCE_MS)
    wait_for(lambda: page.context.cookies() is not None and held, "the page to sleep")  # lets Playwright run
    yield
    held[0].fulfill()


def skip_until(page, condition, what):
    """Move the page's clock past each wait for the network."""
    wait_for(lambda: condition() or page.clock.fast_forward(PAST_SILENCE_MS), what)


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
        skip_until(page, page.get_by_text("No connection").is_visible, "the console to notice")
        skip_until(screen, screen.get_by_text("No signal").is_visible, "the screen to notice")
        reads(screen, "Standby")
        wait_for(lambda: screen.evaluate("loudness()") < 0.01, "silence")

        network.mend()
        expect(page.get_by_text("No connection")).to_be_hidden()
        expect(page.get_by_label("Feed")).to_contain_text("while the network was down")
        reads(screen, "Alarm")
        expect(screen.get_by_text("No signal")).to_be_hidden()
        wait_for(lambda: screen.evaluate("loudness()") > 0.2, "the siren again")


def test_a_page_that_wakes_shows_the_present_and_not_what_it_slept_through(console, visit):
    page, screen = visit(console, PHONE), visit(console, PHONE, console.screen_path())
    shows(page, "disarmed")
    reads(screen, "Disarmed")
    page.evaluate(RECORD_STATES, "#situation")
    screen.evaluate(RECORD_STATES, "body")
    witness = console.listen(console.screen_path().replace("?", "/events?"), {})
    with asleep(page), asleep(screen):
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
    # Nothing can move the audio clock on, so this page gets a shorter limit.
    script = console.request("/static/common/connection.js").text
    assert "SILENCE_MS = 8000" in script
    script = script.replace("SILENCE_MS = 8000", "SILENCE_MS = 1000")
    screen.route("**/connection.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))
    screen.reload()
    turn_on_sound(screen)
    console.send("trigger", zone="vault")
    wait_for(lambda: screen.evaluate(BLOCK_UNTIL_SILENT), "the siren to sound, and to end with no script")
    wait_for(lambda: screen.evaluate("loudness()") > 0.2, "the siren again")
