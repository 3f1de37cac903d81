"""Every parser finds exactly the frames that were sent, however they are split and whatever lies between."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.devices import serial_devices as wire
from tocsin_bridge.arduino import protocol as bridge_protocol
from tocsin_bridge.arduino.protocol import Analog, Digital, Heartbeat, Refused, line
from tocsin_bridge.serial import ld2410, ld2450, rdm6300
from tocsin_bridge.serial.ld2410 import Echo, Presence
from tocsin_bridge.serial.ld2450 import Target


@st.composite
def presences(draw):
    moving, still = draw(st.tuples(*[st.none() | st.integers(0, 800)] * 2))
    energy = draw(st.integers(0, 100))
    echoes = (None if cm is None else Echo(10 * cm, energy) for cm in (moving, still))
    return wire.ld2410(moving, still, energy, engineering=draw(st.booleans())), Presence(*echoes)


tracks = st.lists(
    st.tuples(st.integers(-6000, 6000), st.integers(1, 7000), st.integers(-300, 300)), max_size=3
).map(lambda targets: (wire.ld2450(*targets), [Target(*target) for target in targets]))
tags = st.binary(min_size=5, max_size=5).map(lambda tag: (wire.rdm6300(tag.hex()), tag.hex().upper()))
reports = st.tuples(
    st.integers(0, 23), st.integers(0, 1), st.integers(0, 65535), st.integers(0, 2**32 - 1)
).map(lambda fields: (line("D {} {} {} {}".format(*fields)).rstrip(), Digital(*fields)))
every_parser = pytest.mark.parametrize(
    ("device", "frames"),
    [(ld2410, presences()), (ld2450, tracks), (rdm6300, tags), (bridge_protocol, reports)],
    ids=["ld2410", "ld2450", "rdm6300", "bridge"],
)


@every_parser
@given(data=st.data())
def test_frames_survive_noise_stumps_and_splits(device, frames, data):
    stream, sent = b"", []
    for encoded, frame in data.draw(st.lists(frames, max_size=6)):
        stump = encoded[: data.draw(st.integers(0, 12))]
        stream += data.draw(st.binary(max_size=40)) + stump + encoded
        sent.append(frame)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=12)))
    parser = device.frames()
    pieces = [stream[start:end] for start, end in itertools.pairwise([0, *cuts, len(stream)])]
    assert [frame for piece in pieces for frame in parser.feed(piece)] == sent


@every_parser
@given(data=st.data())
def test_a_frame_that_never_ends_is_not_kept(device, frames, data):
    encoded, _ = data.draw(frames)
    parser = device.frames()
    assert parser.feed(encoded[:8] + b"1" * 5000) == []
    assert len(parser.unread) < 64


@pytest.mark.parametrize(("device", "frames"), [(rdm6300, tags), (bridge_protocol, reports)])
@given(data=st.data())
def test_a_flipped_bit_never_passes_a_checksum_as_another_frame(device, frames, data):
    encoded, frame = data.draw(frames)
    damaged = bytearray(encoded)
    damaged[data.draw(st.integers(0, len(encoded) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    assert device.frames().feed(bytes(damaged)) in ([], [frame])


@pytest.mark.parametrize(
    ("device", "text", "frame"),
    [
        (ld2410, "F4F3F2F1 0D00 02AA 02 5100 00 0000 3B 0000 5500 F8F7F6F5", Presence(still=Echo(0, 59))),
        (
            ld2410,
            "F4F3F2F1 2300 01AA 03 1E00 3C 0000 39 0000 0808 3C2205030304030605 000039101306060804 0305"
            "5500 F8F7F6F5",
            Presence(Echo(300, 60), Echo(0, 57)),
        ),
        (ld2450, "AAFF0300 0E03 B186 1000 4001" + "00" * 16 + "55CC", [Target(-782, 1713, -16)]),
        (rdm6300, b"\x020A001234567A\x03".hex(), "0A00123456"),
    ],
)
def test_the_makers_examples(device, text, frame):
    assert device.frames().feed(bytes.fromhex(text)) == [frame]


def test_a_radar_frame_that_cannot_be_true_is_noise():
    acknowledgement = bytes.fromhex("FDFCFBFA 0400 FE01 0000 04030201")
    stream = wire.ld2410(moving=30000) + wire.ld2410(still=50, energy=200) + wire.ld2410(state=9)
    assert ld2410.frames().feed(stream + acknowledgement) == []
    assert ld2450.frames().feed(wire.ld2450((30000, 30000, 0))) == []


def test_the_bridge_s_other_lines():
    stream = b"".join(map(line, ["H 1 3 1", "H 2 7", "A 2 500 512", "E 4", "Z 1", "A 2"]))
    assert bridge_protocol.frames().feed(stream) == [
        Heartbeat(1, 3, True),
        Heartbeat(2),
        Analog(2, 500, 512),
        Refused(4),
    ]
