import pytest

from support.browser.chromium import DESKTOP, chromium
from support.consoles import Console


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
    """Opens a page on a device of its own. Any script error, or any request that leaves, fails the test."""
    faults, contexts = [], []

    def visit(console, device=DESKTOP, path=None):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda asked: asked.url.startswith(console.url) or faults.append(asked.url))
        page.goto(console.url + (path or f"/?token={console.token}"))
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
