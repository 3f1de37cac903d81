"""A siren of every kind, each seen at its device and not in the daemon."""

import contextlib
import http.client
import threading

import numpy as np

from support.consoles import Console
from support.devices.pretend_pi import Header
from support.devices.serial_devices import Cable
from support.devices.sound_card import sound_cards
from support.devices.sounds import tone, write
from support.devices.uno import Uno
from support.network.endpoints import WebRelay
from support.waiting import wait_for

PIN, NODE_PIN, UNO_PIN = 27, 26, 8


class Sirens:
    """Add `tables` to the venue, then start daemons with `run`. They run on a pretend Pi."""

    def __init__(self, site, broker, dashboard, parts):
        self._site, self._broker, self._dashboard = site, broker, dashboard
        (self._card,) = parts.enter_context(sound_cards("hall"))
        self._uno = parts.enter_context(Uno(parts.enter_context(Cable(site.folder / "uno"))))
        self.web = parts.enter_context(contextlib.closing(WebRelay()))
        self.console = parts.enter_context(contextlib.closing(Console()))
        self._screen = self._daemon = self._node = None
        self._peak = 0
        self.pi = Header(site.folder / "pi")
        tap = parts.enter_context(self._card.tap())
        parts.callback(tap.kill)
        threading.Thread(target=self._listen, args=[tap.stdout], daemon=True).start()
        write(site.folder / "siren.wav", tone(1, -10))

    def tables(self):
        rule = 'when = "alarm"\nmax_on = "never"'
        link = 'payload = "ON"\notherwise = "OFF"'
        routes = {
            "outputs.pin": f"pin = {PIN}",
            "outputs.node": f'pin = {NODE_PIN}\nnode = "annex"',
            "outputs.uno": f'pin = {UNO_PIN}\nport = "{self._uno.path}"',
            "outputs.sound": f'sound = "siren.wav"\ndevice = "{self._card.speaker}"',
            "links.web": f'{link}\nurl = "{self.web.url}"\ntimeout = "500ms"',
            "links.plain": f'{link}\ntopic = "plain"',
            "links.kept": f'{link}\ntopic = "kept"\nretain = true',
        }
        return "".join(f"\n[{name}]\n{route}\n{rule}\n" for name, route in routes.items())

    def run(self):
        """Start a daemon, without waiting for it."""
        site, url = self._site, self._broker.url
        self._node = self._node or site.start("node", site.venue, "annex", "--mock", "--broker", url)
        env = {"TOCSIN_TOKEN": self.console.token}
        self._daemon = site.run(
            url, mock=False, console=f"127.0.0.1:{self.console.port}", env=env, pi=self.pi
        )
        self._screen = None
        return self._daemon

    def are_on(self):
        """What each device does now, or None if it has been told nothing."""

        def last(values):
            return values[-1] not in (0, "OFF") if values else None

        def heard(topic):
            return [each.payload for each in list(self._dashboard.heard) if each.topic == topic]

        return {
            "pin": bool(self.pi.level(PIN)),
            "node": last(self._node.history(NODE_PIN)),
            "uno": last(self._uno.driven[UNO_PIN]),
            "sound": self._peak > 0.01,
            "web": last([self.web.state] if self.web.state else []),
            "plain": last(heard("plain")),
            "kept": last(heard("kept")),
            "screen": last([panel["siren"] for panel in self._watch_screen()]),
        }

    def should_sound(self):
        """By the game's state alone. None while the daemon does not answer."""
        with contextlib.suppress(OSError, http.client.HTTPException):
            game = self.console.state()
            return game["state"] == "alarm" and not (game["paused"] or game["walk_test"] or game["released"])

    def settle(self):
        """Wait until every device does what the game says, or fail and name those that do not."""
        wrong = {}

        def agree():
            nonlocal wrong
            wanted = self.should_sound()
            wrong = {name: on for name, on in self.are_on().items() if wanted is None or on != wanted}
            return not wrong

        try:
            wait_for(agree, timeout=40)
        except AssertionError:
            raise AssertionError(
                f"the game says {self.should_sound()}, and the devices are {wrong}"
            ) from None

    def _watch_screen(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            if self._screen is None or self._screen.response.isclosed():
                path = self.console.screen_path().replace("/screen", "/screen/events")
                self._screen = self.console.listen(path)
            return self._screen.data()
        return []

    def _listen(self, sound):
        """Over the last fifth of a second, so that the seam of a loop is no silence."""
        recent = b""
        with contextlib.suppress(ValueError):  # the test has ended
            while chunk := sound.read(65536):
                recent += chunk
                if len(recent) >= 38_400:
                    self._peak, recent = (
                        float(abs(np.frombuffer(recent[:38_400], np.float32)).max()),
                        recent[38_400:],
                    )
