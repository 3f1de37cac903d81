"""The Feed in a real browser: its words, and rows that keep still for a reader."""

from typing import get_args

import pytest
from playwright.sync_api import expect

from support.browser.chromium import PHONE, open_tab
from support.consoles import BANK
from tocsin.venue.commands import AnyCommand

VENUE = f"""{BANK}
[objects.latch]
label = "a latch"
system = "new-era"
zone = "vault"
difficulty = 40
[characters.bob]
"""
ADA = {"character": "ada"}
TOLD = [
    ("ready", {}, "Checked the room: it is ready"),
    ("walk_test", {}, "Began a walk test"),
    ("walk_test", {"on": False}, "Ended the walk test"),
    ("trip", {"input": "hall_mic", "level": 2, "for": "90s"}, "Tripped hall_mic by hand, loudly, for 90 s"),
    ("trip", {"input": "hall_mic", "distance": "1.5m"}, "Tripped hall_mic by hand at 1.5 m"),
    ("trip", {"input": "hall_mic", "level": 0}, "Let go of hall_mic"),
    ("bypass", {"watcher": "heat", "for": "150s"}, "Bypassed Heat sensor for 2 min 30 s"),
    ("bypass", {"watcher": "heat", "on": False}, "Brought Heat sensor back"),
    ("mute", {}, "Muted the microphones for 10 s"),
    ("mute", {"on": False}, "Ended the mute"),
    ("place", ADA, "Ada may now be anywhere"),
    ("place", ADA | {"zone": "vault"}, "Placed Ada in Vault"),
    ("grant", ADA | {"gear": "heat-shield-good", "for": "5min"}, "Gave Heat shield good to Ada for 5 min"),
    ("revoke", ADA | {"gear": "heat-shield-good"}, "Took Heat shield good from Ada"),
    ("posture", ADA | {"sneaking": False}, "Ada now moves openly"),
    ("learn", ADA | {"sensor": "heat"}, "Ada now knows of Heat sensor"),
    ("roll", ADA | {"total": 7, "dice": "d20"}, "Ada rolled 7 on 1d20"),
    ("roll", ADA | {"on": False}, "Withdrew Ada's roll"),
    (
        "search",
        ADA | {"object": "latch", "action": "examine", "helpers": "bob"},
        "Had Ada examine a latch, helped by Bob",
    ),
    ("stench", {"dd": 3}, "Filled every zone with a stench of strength 3"),
    ("difficulty", {"preset": "kids"}, "Set the difficulty to Kids"),
    ("pause", {}, "Paused the game"),
    ("resume", {}, "Resumed the game"),
    ("arm", {"zone": "vault"}, "Armed Vault"),
    ("trigger", {"zone": "vault", "reason": "a shout"}, "Raised the alarm in Vault: a shout"),
    ("undo", {}, "Undid the alarm"),
    ("disarm", {}, "Disarmed every zone"),
    ("release", {}, "Released the room"),
    ("reset", {}, "Reset the game"),
]


@pytest.fixture
def console(unstarted, site, mosquitto):
    return unstarted.start(site, mosquitto, VENUE)


@pytest.fixture
def page(visit, console):
    page = visit(console, PHONE)
    open_tab(page, "Feed")
    return page


def test_each_command_reads_as_a_game_master_would_say_it(page, console):
    for command, fields, words in TOLD:
        assert console.send(command, **fields).status == 200, command
        expect(page.locator("#feed").get_by_text(words, exact=True)).to_be_attached()
    expect(page.locator("#feed")).to_contain_text("Vault is in alarm until it is disarmed")

    kinds = get_args(get_args(AnyCommand)[0])
    untold = {get_args(kind.__annotations__["command"])[0] for kind in kinds} - {row[0] for row in TOLD}
    assert untold == {"veto"}  # it needs a venue with a pending delay


def test_a_missed_search_is_headed_not_found(page, console):
    console.send("search", character="bob", zone="hall")
    console.send("search", character="bob", zone="vault")
    expect(page.locator("#feed .heading b")).to_have_text(["Not found", "Not found"])
    expect(page.locator("#feed .notice")).not_to_contain_text("odds")


def test_a_sentence_leaves_topics_paths_and_wired_names_alone(page):
    kept = [
        "tocsin/bank/x is silent",
        "hall_mic is active",
        "siren.wav is missing",
        "mqtt: lost",
        "beam is cut",
    ]
    said = page.evaluate(
        """async (texts) => {
            const { keepAsWritten, sentence } = await import("/static/common/words.js");
            keepAsWritten(["beam"]);
            return texts.map(sentence);
        }""",
        [*kept, "stuck: active for 5 s"],
    )
    assert said == [*kept, "Stuck: active for 5 s"]


@pytest.mark.parametrize("doing", ["scrolling", "pressing", "reading"])
def test_new_events_move_no_row_from_under_a_finger(page, console, doing):
    console.send("search", character="bob", zone="vault")
    for _ in range(40 if doing == "scrolling" else 1):
        console.send("posture", character="ada")
    console.send("mute")
    expect(page.locator("#feed")).to_contain_text("Muted")
    verdict = page.locator("#feed summary")
    if doing == "scrolling":
        verdict.scroll_into_view_if_needed()
    elif doing == "pressing":
        verdict.hover()
        page.mouse.down()
    else:
        verdict.press("Enter")
        expect(page.locator("#feed .working")).to_be_visible()
    before = verdict.bounding_box()

    console.send("pause")
    expect(page.locator("#feed").get_by_role("button", name="2 new")).to_be_in_viewport()
    assert verdict.bounding_box() == before

    page.mouse.up()
    page.locator("#feed .latest").dispatch_event("click")
    expect(page.get_by_text("Paused the game")).to_be_in_viewport()
    expect(page.locator("#feed .latest")).to_be_hidden()
