import pytest

from support.browser.chromium import DESKTOP, chromium
from support.consoles import Console

SETTLE_MS = 600
"""How long the page ignores presses after something has changed under the finger."""


@pytest.fixture
def unstarted():
    console = Console()
    yield console
    console.close()


@pytest.fixture
def console(unstarted, site, mosquitto):
    return unstarted.start(site, mosquitto)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page on a device of its own. Any script error, or any request that leaves, fails the test.

    The page's clock runs as usual, but `page.clock` can move it on. Unless `hurry` is False, it is moved
    past each moment in which the page ignores presses.
    """
    faults, contexts = [], []

    def visit(console, device=DESKTOP, path=None, *, hurry=True):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda asked: asked.url.startswith(console.url) or faults.append(asked.url))
        page.clock.install()
        if hurry:
            guard = page.locator("#shield:visible, .settling, button[aria-disabled=true]").first
            page.add_locator_handler(guard, lambda: page.clock.fast_forward(SETTLE_MS), no_wait_after=True)
        page.goto(console.url + (path or f"/?token={console.token}"))
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
