from support.devices.loop import advance
from tocsin_bridge.gpio.pins import MAX_EDGES
from tocsin_bridge.signal.pulses import Burst, PulseInput


def shake(pin, pulses):
    for _ in range(pulses):
        pin.drive_high()
        pin.drive_low()
    advance()


def test_a_burst_is_graded_by_its_edges(board, port, started):
    started(PulseInput(board, port, Burst(port, soft=4, loud=10, window_ms=60_000), pin=22))
    pin = board.factory.pin(22)
    for pulses, level in [(1, 0), (1, 1), (2, 1), (1, 2), (MAX_EDGES, 2)]:
        shake(pin, pulses)
        assert port.levels[-1] == level
    assert max(port.meters) == MAX_EDGES
    assert port.levels == [0, 1, 2]


def test_a_module_that_settles_at_the_other_level_is_still(board, port, started):
    started(PulseInput(board, port, Burst(port), pin=22))
    board.factory.pin(22).drive_high()
    advance()
    assert port.levels == [0]


def test_edges_that_wait_for_a_busy_loop_keep_their_own_times(loop, board, port, started):
    started(PulseInput(board, port, Burst(port), pin=22))
    board.factory.pin(22).drive_high()
    loop.skipped_s += 1
    board.factory.pin(22).drive_low()
    advance()
    assert (port.levels, port.meters) == ([0], [1, 1])


def test_a_burst_subsides(loop, port):
    Burst(port, loud=10).count(loop.time(), 10)
    advance(1)
    assert port.levels == [0, 2, 0]
    assert port.meters[-1] == 0
