import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, SMALL_PHONE, open_tab, press
from support.consoles import palace

SIZES = [(320, 480), (390, 780), (340, 844), (820, 1100), (1080, 1920)]
MICROPHONE = '[inputs.mic]\ntype = "microphone"\n[sensors.ear]\nkind = "sound"\nzone = "z0"\ninputs = "mic"\n'
HARD_TO_READ = """zones => zones.filter((zone) => {
  const list = zone.parentNode.getBoundingClientRect(), box = zone.getBoundingClientRect();
  const inView = box.top >= Math.max(0, list.top) - 1 && box.bottom <= Math.min(innerHeight, list.bottom) + 1
    && box.left >= 0 && box.right <= innerWidth;
  const whole = [...zone.children].every((part) => part.scrollWidth <= part.clientWidth);
  return !(inView && whole && parseFloat(getComputedStyle(zone).fontSize) >= 12);
}).map((zone) => zone.textContent)"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


@pytest.mark.parametrize("count", [4, 12])
def test_every_zone_is_legible_on_every_display_either_way_up(unstarted, site, mosquitto, visit, count):
    venue = palace().partition(f"[zones.z{count}]")[0] + MICROPHONE
    console = unstarted.start(site, mosquitto, venue)
    page = visit(console, PHONE, console.screen_path())
    console.send("trigger", zone=f"z{count - 1}")
    zones = page.locator(".sector")
    expect(zones).to_have_count(count)
    expect(zones.last).to_have_text(f"Long gallery of the northern wing {count}Alarm")
    for size in [*SIZES, *(size[::-1] for size in SIZES)]:
        resize(page, *size)
        assert zones.evaluate_all(HARD_TO_READ) == [], size
        expect(page.get_by_role("heading", name="Alarm")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("meter", name="Noise")).to_be_in_viewport(ratio=1)


def test_when_not_all_zones_fit_the_one_in_alarm_is_shown(unstarted, site, mosquitto, visit):
    console = unstarted.start(site, mosquitto, palace() + "".join(f"[zones.cell{n}]\n" for n in range(30)))
    page = visit(console, SMALL_PHONE, console.screen_path())
    last = page.locator(".sector", has_text="cell29")
    expect(last).to_contain_text("Disarmed")
    expect(last).not_to_be_in_viewport()
    console.send("trigger", zone="cell29")
    expect(last).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("spelling", ["Vault", "VAULT"])
def test_a_screen_for_one_zone_names_it(console, visit, spelling):
    page = visit(console, PHONE, f"{console.screen_path()}&zone={spelling}")
    console.send("trigger", zone="vault")
    expect(page.get_by_role("heading", name="Alarm")).to_be_visible()
    expect(page.get_by_text("Vault").filter(visible=True)).to_have_count(1)
    console.send("pause")
    expect(page.get_by_role("heading", name="Standby")).to_be_visible()
    expect(page.get_by_text("Vault")).to_be_visible()


def test_a_device_is_handed_over_with_the_chosen_zone(console, visit):
    page = visit(console, PHONE)
    open_tab(page, "Game")
    press(page, "Players' screen")
    page.get_by_role("combobox", name="Shows").select_option(label="Vault")
    expect(page.get_by_role("link", name="Open it")).to_have_attribute(
        "href", f"{console.screen_path()}&zone=vault"
    )
    press(page, "Sign out, and make this device the screen")
    expect(page.locator("#zone")).to_have_text("Vault")


def test_a_screen_says_what_is_wrong_with_its_link(console, visit):
    for path, reason in [("/screen", "needs its link"), (f"{console.screen_path()}&zone=x", "names a zone")]:
        expect(visit(console, SMALL_PHONE, path).get_by_text(reason)).to_be_in_viewport(ratio=1)
