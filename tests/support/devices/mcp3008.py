"""An MCP3008 on gpiozero's mock pins, clocked bit by bit."""

from gpiozero.pins.mock import MockPin, MockSPIDevice


class MockMCP3008(MockSPIDevice):
    def __init__(self, factory):
        # gpiozero's SPI mock refuses to share a factory with pins that can do PWM.
        factory.pin_class = MockPin
        super().__init__(11, 10, 9, 8, pin_factory=factory)
        self.channels = [0] * 8
        self.plugged = True

    def on_start(self):
        super().on_start()
        self._answering = self.plugged
        if not self._answering:
            self.tx_buf = [1] * 24  # the pull-up on DOUT

    def on_bit(self):
        request = "".join(str(int(bit)) for bit in self.rx_buf).lstrip("0")
        # A start bit, a bit for single-ended, and three for the channel.
        if self._answering and len(request) == 5 and request[1] == "1":
            self.tx_word(self.channels[int(request[2:], 2)], 12)
