from support.waiting import wait_for
from tocsin_bridge.signal.pulses import MOST_EDGES, Burst, PulseInput


def shake(pin, pulses):
    for _ in range(pulses):
        pin.drive_high()
        pin.drive_low()


def test_a_burst_is_graded_by_its_edges(board, port, started):
    started(PulseInput(board, port, Burst(port, soft=4, loud=10, window_ms=60_000), pin=22))
    pin = board.factory.pin(22)
    for pulses, level in [(1, 0), (1, 1), (2, 1), (1, 2), (MOST_EDGES, 2)]:
        shake(pin, pulses)
        assert port.levels[-1] == level
    assert max(port.meters) == MOST_EDGES


def test_a_module_that_settles_at_the_other_level_is_still(board, port, started):
    started(PulseInput(board, port, Burst(port), pin=22))
    board.factory.pin(22).drive_high()
    assert port.levels == [0]


def test_a_burst_subsides(port):
    Burst(port, loud=10, window_ms=20).count(10)
    wait_for(lambda: port.levels == [0, 2, 0])
    assert port.meters[-1] == 0
