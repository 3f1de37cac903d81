import sys
import threading

import pytest

from support.devices.loop import advance
from tocsin_bridge.gpio.mock_pins import HISTORY
from tocsin_bridge.gpio.pins import MAX_EDGES, Board, EdgeQueue, PinInput
from tocsin_bridge.port import DeviceError
from tocsin_bridge.signal.contact import Contact


@pytest.mark.parametrize("pull", ["up", "down", "none"])
@pytest.mark.parametrize("active_low", [False, True])
def test_a_mock_input_starts_at_rest_and_follows_its_polarity(board, port, started, pull, active_low):
    switch = started(PinInput(board, port, pin=17, pull=pull, active_low=active_low, level=2))
    assert port.levels == [0]
    switch.drive(True)
    assert board.factory.pin(17).state == (not active_low)
    switch.drive(False)
    assert port.levels == [0, 2, 0]


def test_no_pulse_is_too_short_by_default(board, port, started):
    pir = started(PinInput(board, port, pin=17))
    for _ in range(100):
        pir.drive(True)
        pir.drive(False)
    assert port.levels == [0] + [1, 0] * 100


def test_an_input_warms_up(board, port, started):
    started(PinInput(board, port, pin=17, warm_up_ms=60_000))
    advance(50)
    assert port.health == "warming"
    advance(10)
    assert port.healths == ["ok", "warming", "ok"]


def test_a_held_contact_counts_after_its_minimum_pulse(board, port, started):
    started(PinInput(board, port, pin=17, min_pulse_ms=60_000)).drive(True)
    advance(50)
    assert port.levels == [0]
    advance(10)
    assert port.levels == [0, 1]


def test_edges_that_overflow_their_queue_do_not_join_into_one_long_pulse(port):
    contact = Contact(port, active_low=False, level=1, min_pulse_ms=60_000)
    queue = EdgeQueue(contact.edge, contact.reset)
    queue.put(0, True)
    advance()
    for second in range(1, 2 * MAX_EDGES + 1):
        queue.put(second, second % 2 == 0)
    advance()
    assert port.levels == [0]
    advance(60)
    assert port.levels == [0, 1]


def test_pulses_are_measured_by_the_times_of_their_edges(port):
    contact = Contact(port, active_low=False, level=1, min_pulse_ms=60_000)
    for seconds, high in [(0, True), (59, False), (100, True), (160, False), (161, True), (162, False)]:
        contact.edge(seconds, high)
    contact.reset()
    assert port.levels == [0, 1, 0]


def test_a_floating_pin_grows_neither_threads_nor_history(board, port, started):
    before = threading.active_count()
    switch = started(PinInput(board, port, pin=17, min_pulse_ms=60_000))
    for _ in range(3 * HISTORY):
        switch.drive(True)
        switch.drive(False)
    advance()
    assert threading.active_count() <= before
    assert len(board.factory.pin(17).states) <= 2 * HISTORY
    assert port.levels == [0]


def test_an_error_in_a_callback_is_a_fault_and_stays_out_of_the_pin_thread(board, port, started):
    pir = started(PinInput(board, port, pin=17))
    port.level = lambda level: 1 / (1 - level)
    pir.drive(True)
    assert port.health == "fault"


def test_a_closed_input_is_silent(board, port, started):
    started(PinInput(board, port, pin=17)).close()
    board.factory.pin(17).drive_high()
    assert port.levels == [0]


@pytest.mark.parametrize(("pin", "advice"), [(2, 'set pull = "up"'), (40, "GPIO numbers")])
def test_a_pin_that_cannot_be_used_says_why(board, port, pin, advice):
    with pytest.raises(DeviceError, match=advice):
        PinInput(board, port, pin=pin).start()


def test_without_gpiod_nothing_falls_back_to_a_mock(port, monkeypatch):
    monkeypatch.setitem(sys.modules, "gpiod", None)
    pir = PinInput(Board(mock=False), port, pin=17)
    with pytest.raises(DeviceError, match=r"--mock.*`pi` extra"):
        pir.start()
