"""The machine's own Firefox, driven by Marionette, since Playwright drives only a build of its own."""

from contextlib import contextmanager, suppress

from marionette_driver import By, errors
from marionette_driver.marionette import Marionette

from support.waiting import free_port, program, wait_for

_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,",
}
_ERRORS = """return Services.console.getMessageArray()
  .filter((each) => each instanceof Ci.nsIScriptError && each.sourceName.startsWith(arguments[0]))
  .filter((each) => !(each.flags & (each.warningFlag | each.infoFlag)))
  .filter((each) => /javascript|CSP/i.test(each.category))
  .map((each) => each.errorMessage)"""


class Firefox:
    """Finds things by the words that they show."""

    def __init__(self, driver):
        self.driver = driver

    def press(self, name):
        path = f'//*[self::button or self::a][normalize-space()="{name}" or @aria-label="{name}"]'

        def pressed():
            for element in self.driver.find_elements(By.XPATH, path):
                with suppress(
                    errors.ElementClickInterceptedException,
                    errors.ElementNotInteractableException,
                    errors.StaleElementException,
                ):
                    element.click()
                    return True
            return False

        wait_for(pressed, f"a button named {name}")

    def shows(self, words):
        def text():
            return self.driver.execute_script("return document.body?.innerText") or ""

        wait_for(lambda: words.lower() in text().lower(), f"the words {words!r}")

    def script_errors(self, url):
        with self.driver.using_context(self.driver.CONTEXT_CHROME):
            return self.driver.execute_script(_ERRORS, [url])


@contextmanager
def firefox(folder):
    driver = Marionette(
        bin=program("firefox-esr"),
        port=free_port(),
        headless=True,
        prefs=_OFFLINE,
        app_args=["--remote-allow-system-access"],  # to read its log of errors
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        driver.start_session()
        yield Firefox(driver)
    finally:
        driver.cleanup()
