from marionette_driver import By

from support.browser.firefox import firefox
from support.waiting import wait_for

TABS = {"Feed": "Armed", "Sensors": "Heat sensor", "Party": "Ada", "Game": "Ready check", "Room": "Vault"}


def test_the_main_screens_work_in_firefox(console, tmp_path):
    with firefox(tmp_path) as page:
        page.driver.set_window_rect(width=500, height=900)
        page.driver.navigate(console.url)
        page.shows("enter its token")
        page.driver.find_element(By.NAME, "token").send_keys(console.token)
        page.press("Sign in")
        page.press("Arm the room")
        console.dashboard.until("state", "armed")
        for tab, words in TABS.items():
            page.press(tab)
            page.shows(words)

        console.daemon.drive(17, 1, 0)
        page.shows("Undo alarm")
        wait_for(lambda: console.daemon.history(27)[-1] == 1, "the siren")
        page.press("Game")
        page.press("Players' screen")
        page.shows("Open it")
        page.press("Release")
        wait_for(lambda: console.daemon.history(27)[-1] == 0, "the siren to stop")
        page.shows("Released")

        page.press("Sign out, and make this device the screen")
        page.press("Touch to turn on sound")
        page.shows("Disarmed")
        console.send("reset")
        console.send("trigger", zone="vault")
        page.shows("Alarm")

        assert page.script_errors(console.url) == []

        # An error on purpose shows that one would have been seen.
        page.driver.execute_script("document.getElementById('needle').remove()")
        wait_for(lambda: page.script_errors(console.url), "the error")
