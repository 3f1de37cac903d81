"""The daemon on one host, and a phone's browser on another, which knows only what the QR codes say."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, chromium, open_tab, press, shows
from support.consoles import BANK
from support.network.namespaces import two_hosts
from support.waiting import program, wait_for


@pytest.fixture
def hosts():
    with two_hosts() as hosts:
        yield hosts


@pytest.fixture
def greeting(hosts, site):
    """What the daemon prints on a terminal, up to the end of its QR code."""
    site.write(BANK)
    ours, terminal = os.openpty()
    os.set_blocking(ours, False)
    run = ["run", site.venue, "--mock", "--state", site.state, "--broker", "embedded"]
    command = [*hosts[0].prefix, sys.executable, "-m", "tocsin", *run, "--console", "0.0.0.0:8470"]
    printed = bytearray()

    def whole_code():
        with suppress(BlockingIOError):
            printed.extend(os.read(ours, 65536))
        assert daemon.poll() is None, printed.decode()
        return re.search("▀{20}\r\n", printed.decode(errors="ignore"))

    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal) as daemon:
        try:
            wait_for(whole_code, "the QR code", timeout=60)
            yield printed.decode()
        finally:
            daemon.terminate()
    os.close(ours)
    os.close(terminal)


@pytest.fixture
def phone(hosts, tmp_path, monkeypatch):
    launcher = tmp_path / "chromium"
    command = shlex.join([*hosts[1].prefix, program("chromium"), "--no-proxy-server"])
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    faults = []
    with chromium() as browser:
        context = browser.new_context(**PHONE)
        context.on("weberror", lambda fault: faults.append(fault.error))
        yield context
    assert faults == []


def scan(picture):
    command = [program("zbarimg"), "--quiet", "--raw", "--nodbus", picture]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def photograph(printed, picture):
    """A terminal's light letters on a dark ground. Each letter is two squares of the code."""
    lines = re.findall("^[█▀▄ ]{20,}", printed, re.MULTILINE)
    rows = [[letter not in light for letter in line] for line in lines for light in ("█▀", "█▄")]
    dots = [" ".join(str(int(dark)) for dark in row for _ in range(6)) for row in rows for _ in range(6)]
    picture.write_text("\n".join([f"P1 {6 * len(rows[0])} {len(dots)}", *dots, ""]))
    return picture


def test_the_qr_codes_sign_a_phone_in_and_open_one_zones_screen(hosts, greeting, phone, tmp_path):
    page = phone.new_page()
    page.goto(scan(photograph(greeting, tmp_path / "terminal.pbm")))
    shows(page, "disarmed")
    assert page.url == f"http://{hosts[0].address}:8470/"
    open_tab(page, "Game")
    press(page, "Players' screen")
    page.get_by_role("combobox", name="Shows").select_option(label="Vault")
    expect(page.get_by_text("zone=vault")).to_be_visible()
    page.get_by_role("img", name="QR code").screenshot(path=tmp_path / "sheet.png")
    press(page, "Close")

    screen = phone.browser.new_page(**PHONE)
    screen.goto(scan(tmp_path / "sheet.png"))
    press(screen, "Touch to turn on sound")
    press(page, "Arm the room")
    expect(screen.get_by_role("heading", name="Armed", exact=True)).to_be_visible()
    expect(screen.locator("#zone")).to_have_text("Vault")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_phone_that_guesses_is_told_to_wait_and_can_then_sign_in(hosts, greeting, phone):
    page, url = phone.new_page(), f"http://{hosts[0].address}:8470/"
    phone.add_cookies([{"name": "tocsin-8470", "value": "signed-out-long-ago", "url": url}])
    page.goto(url)

    def answer_to(token):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            press(page, "Sign in")
        page.wait_for_selector("[data-page]")
        return "".join(page.locator("#wrong-token:visible").all_inner_texts())

    def told_to_wait():
        page.evaluate("Promise.all(Array.from({ length: 12 }, () => fetch('/?token=wrong')))")
        return answer_to("wrong").startswith("Too many wrong tokens")

    assert answer_to("wrong") == "That is not this room's token."
    wait_for(told_to_wait, "the guesses to be used up", timeout=60)
    assert page.url == url
    token = re.search(r"token=(\S+)", greeting)[1]
    wait_for(lambda: not answer_to(token), "the token to be taken")
    shows(page, "disarmed")
