"""The daemon: every part, put together in order and taken apart in reverse."""

import gc
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from tocsin.service.console import start as console
from tocsin.service.devices.badges import Badges
from tocsin.service.devices.feed import Feed
from tocsin.service.devices.input_gate import InputGate, Notice
from tocsin.service.devices.local import Devices
from tocsin.service.devices.meters import Meters
from tocsin.service.devices.mqtt_inputs.driver import MqttDriver
from tocsin.service.devices.nodes.remote import join_nodes
from tocsin.service.devices.outputs import Outputs, WiredOutput
from tocsin.service.devices.ports import Badge, InputPort
from tocsin.service.integrations import home_assistant, links
from tocsin.service.journal import files as journal
from tocsin.service.mqtt.connection import Connection
from tocsin.service.mqtt.embedded import EmbeddedBroker
from tocsin.service.mqtt.login import Login
from tocsin.service.mqtt.rivals import Rivals
from tocsin.service.mqtt.session import Will
from tocsin.service.mqtt.topics import Topics
from tocsin.service.parts import Daemon, Options
from tocsin.service.runtime.loop import Loop
from tocsin.service.runtime.referee import Referee
from tocsin.service.runtime.systemd import report_to_systemd
from tocsin.venue import Venue

log = logging.getLogger(__name__)


@contextmanager
def build_daemon(venue: Venue, options: Options) -> Iterator[Daemon]:
    """A daemon whose loop is ready to run. Raises CannotRun, also at the end if it has stood down."""
    loop = Loop()
    stop_on_signals(loop)
    with ExitStack() as parts:
        login = Login.of(venue.mqtt, options.broker)
        if (lock := journal.try_lock(options.state)) is not None:
            parts.callback(os.close, lock)
        embedded = None
        if options.broker.scheme == "embedded":
            embedded = EmbeddedBroker(options.broker.port)
            parts.callback(embedded.close)

        connection = Connection(loop, login, Will(f"tocsin/{venue.name}/status", "offline"))
        referee = Referee(
            loop, connection, venue, options.state, options.seed, fresh=options.feed is not None
        )
        loop.call(referee.begin)
        parts.push(lambda error, *_: referee.close(crashed=error is not None))
        parts.callback(connection.close)
        show_dead_workers(referee.report_fault)
        Topics(referee, connection)

        ports = _ports(referee)
        meters = Meters(referee, ports)
        parts.callback(meters.close)
        mqtt_driver = partial(MqttDriver, loop, connection, referee.freezes)
        devices = Devices(venue, ports, referee.report_fault, mock=options.mock, mqtt_driver=mqtt_driver)
        parts.callback(devices.close)
        setters: dict[str, Callable[[float], None]] = {name: out.set for name, out in devices.outputs.items()}
        setters |= join_nodes(referee, connection, ports, awaited=not (options.mock and options.feed))
        feed = Feed(referee, devices, options.feed) if options.feed else None
        if feed:  # It begins once the broker has been tried, so that its first events are not late.
            connection.on_up.append(feed.begin)
            connection.on_down.append(lambda _: feed.begin())
        outputs = Outputs(referee, meters)
        daemon = Daemon(options, loop, connection, referee, ports, meters, devices, outputs, feed)
        parts.callback(outputs.close)
        for name, set_value in setters.items():
            outputs.add(name, WiredOutput(referee, outputs, name, set_value))
        links.attach(daemon, parts)
        home_assistant.attach(daemon)
        if options.console:
            console.attach(daemon, parts)

        def restate() -> None:
            outputs.restate()
            referee.outbox.resend_state()

        rivals = Rivals(loop, connection, venue.name, restate)
        if embedded:
            embedded.wait()
            connection.on_down.append(lambda _: embedded.check_soon())
        devices.start()
        connection.start()
        rivals.wait_for_decision()
        report_to_systemd(loop)
        gc.freeze()  # all this lives for ever, and a garbage collection that went through it would be slow
        yield daemon
    rivals.raise_if_stood_down()


def stop_on_signals(loop: Loop) -> None:
    """By default a signal ends the process at once, and would skip the clean-up that turns outputs off."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: loop.stop_soon())


def _ports(referee: Referee) -> dict[str, InputPort]:
    loop, badges = referee.loop, Badges(referee.venue)

    def deliver(stamp_ms: int, notice: Notice) -> None:
        for message in badges.commands(stamp_ms, notice) if isinstance(notice, Badge) else [notice]:
            referee.handle(stamp_ms, message)

    tables = referee.venue.inputs.items()
    return {name: InputGate(loop, referee.freezes, name, table, deliver).port for name, table in tables}


def show_dead_workers(report_fault: Callable[[str, str | None], object]) -> None:
    def died(death: threading.ExceptHookArgs) -> None:
        name = death.thread.name if death.thread else "worker"
        log.error("the %s thread died", name, exc_info=death.exc_value)
        report_fault(name, f"its thread died of {death.exc_type.__name__}: restart Tocsin")

    threading.excepthook = died
