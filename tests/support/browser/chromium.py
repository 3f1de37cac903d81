"""The machine's own Chromium, driven by Playwright."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.waiting import program

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}
SMALL_PHONE = {"viewport": {"width": 320, "height": 480}, "has_touch": True}
PHONE_ON_ITS_SIDE = {"viewport": {"width": 844, "height": 340}, "has_touch": True}
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True}
DESKTOP = {"viewport": {"width": 1440, "height": 900}}
_OFFLINE = ("gpu", "quic", "background-networking", "component-update", "sync")


@contextmanager
def chromium():
    path = program("chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[f"--disable-{what}" for what in _OFFLINE]
        )


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    if name != "Room" or page.viewport_size["width"] < 960:
        press(page, name, "#tabs")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def shows(page, state):
    expect(page.locator("#situation")).to_have_attribute("data-state", state)


def drag(page, character, *path):
    """Through points in metres, on BANK's plan of 9 by 6."""
    page.locator(f"[data-walker={character}]").hover()
    board = page.locator(".board").bounding_box()
    page.mouse.down()
    for x, y in path:
        page.mouse.move(
            board["x"] + board["width"] * x / 9, board["y"] + board["height"] * (6 - y) / 6, steps=4
        )
    page.mouse.up()
