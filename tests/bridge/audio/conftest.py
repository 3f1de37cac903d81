import pytest

from support.devices.loop import wait_for
from support.devices.ports import RecordingPort
from support.devices.sound_card import sound_cards
from tocsin_bridge.audio.microphone import Microphone


@pytest.fixture
def card():
    with sound_cards("hall") as (card,):
        yield card


@pytest.fixture
def listen(started):
    """The port of a microphone on a card, once it is ready."""

    def listen(card, soft=-40, loud=-20):
        port = RecordingPort()
        started(Microphone(port, device=card.microphone, soft=soft, loud=loud))
        wait_for(lambda: port.meters, "the microphone to be ready")
        return port

    return listen
