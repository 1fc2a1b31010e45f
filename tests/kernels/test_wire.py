"""What crosses between the judge and a kernel arrives whole, and nothing else does harm."""

import contextlib
import json
import random
import socket
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from simfirst.checks import Cause, Handle
from simfirst.kernels import wire
from simfirst.kernels.client import Kernel, KernelLost
from simfirst.kernels.watchdog import Watchdog

TABLE = pd.DataFrame(
    {
        "count": [1, 2, 3],
        "share": np.array([0.5, np.nan, 2], "float32"),
        "name": ["a", None, "é"],
        "day": pd.date_range("2020-01-01", periods=3),
        "grade": pd.Categorical(["b", "a", "b"], ["b", "a"], ordered=True),
        7: [True, False, True],
    }
)
VALUES = [
    *(None, True, 2**100, -0.5, "é\ud800", b"\0", 1j, np.float32(1), np.str_("a"), np.bool_(True)),
    *(pd.Timestamp("2020-01-01 10:00"), pd.Timedelta("1D"), Handle(3, ("Linear", "Module"))),
    [(1, 2), {("a", 1): {frozenset({2})}}],
    *(np.zeros((0, 3)), np.array(2.0), np.eye(3, dtype="uint8").T, np.array([[1], "a"], object)),
    *(TABLE, TABLE[:0], TABLE.set_index(["grade", "count"]), TABLE["day"], TABLE.columns),
]


def kernel_side():
    return wire.Shared(stand_in=lambda number: f"function {number}")


def crossed(value):
    return wire.decode(*wire.encode(value, kernel_side()), wire.Shared())[0]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_plain_value_arrives_as_it_was(value):
    arrived = crossed(value)
    assert type(arrived) is type(value) and repr(arrived) == repr(value)
    if isinstance(value, pd.DataFrame):
        pd.testing.assert_frame_equal(arrived, value)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_any_array_arrives_equal_and_writable(array):
    array = array.astype(array.dtype.newbyteorder("="))
    arrived = crossed(array)
    assert (arrived.dtype, arrived.shape) == (array.dtype, array.shape)
    assert arrived.tobytes() == array.tobytes() and arrived.flags.writeable


def test_a_generators_state_travels_both_ways():
    judge, kernel = wire.Shared(), kernel_side()
    sent, twin = np.random.default_rng(5), np.random.default_rng(5)
    (first, second), mentioned = wire.decode(*wire.encode((sent, sent), judge), kernel)
    assert first is second and first.random() == twin.random()
    assert first.spawn(1)[0].random() == twin.spawn(1)[0].random()
    assert wire.decode(*wire.encode(mentioned, kernel), judge)[0] == [sent]
    assert sent.random() == twin.random()


CLAIMS = [
    ["array", "<f8", [10**12], 0, 0],
    ["array", "<f8", [10**9, 10**9, 0], 0, 0],
    ["array", "|O", [1], 0, 8],
    ["array", "<U0", [10**12], 0, 0],
    ["array", "<U1", [2], 0, 8],
    ["objects", [10**9, 0]],
    ["range", 0, 10**15, 1, None],
    ["list", *[["range", 0, 900_000, 1, None]] * 3],
    ["list", *[["array", "<f8", [1], 0, 8]] * 2],
    ["set", *range(30_000)],
    ["function", 0],
    ["generator", 1, -1, 1, 0, 0],
    ["__class__"],
    {"a": 1},
]


@pytest.mark.parametrize("message", CLAIMS, ids=lambda message: str(message)[:40])
def test_a_message_cannot_claim_more_than_it_holds(message):
    with pytest.raises(wire.Unreadable):
        wire.decode(json.dumps(message).encode(), b"\xff" * 8, wire.Shared())


def test_deep_nesting_is_refused():
    with pytest.raises(wire.Unreadable):
        wire.decode(b'["list",' * 100_000 + b"1" + b"]" * 100_000, b"", wire.Shared())


def mutated(data, chance, donors):
    """The message with one part replaced, by an extreme value or by a part of another."""
    if not isinstance(data, list) or not data or chance.random() < 0.2:
        extremes = [-1, 0, 2**31, 10**30, 1e308, float("nan"), "", "<U9", "<M8[ns]", None, [], {}]
        return chance.choice(chance.choice([extremes, donors]))
    at = chance.randrange(len(data))
    inner = [mutated(data[at], chance, donors)] * chance.choice([0, 1, 1, 1, 1, 2])
    return [*data[:at], *inner, *data[at + 1 :]]


def parts(data):
    return [data, *(p for item in data for p in parts(item))] if isinstance(data, list) else [data]


@pytest.mark.parametrize("count", [3000, pytest.param(60_000, marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("ignore")
def test_fuzzed_messages_end_in_a_value_or_a_refusal_within_bounded_memory(count):
    chance = random.Random(0)
    seeds = [wire.encode(v, kernel_side()) for v in (*VALUES, np.random.default_rng(0))]
    donors = [part for text, _ in seeds for part in parts(json.loads(text))]
    refused = 0
    tracemalloc.start()
    try:
        for _ in range(count):
            text, blob = chance.choice(seeds)
            text = bytearray(json.dumps(mutated(json.loads(text), chance, donors)).encode())
            if chance.random() < 0.1:
                text[chance.randrange(len(text))] = chance.randrange(256)
            try:
                wire.decode(text, chance.choice([blob, chance.randbytes(len(blob))]), wire.Shared())
            except wire.Unreadable:
                refused += 1
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()
    assert count / 20 < refused < count - count / 20, "the fuzz must reach both ends"


def frame(*message):
    text, blob = wire.encode(message, kernel_side())
    return struct.pack("!QQ", len(text), len(blob)) + text + blob


@contextlib.contextmanager
def kernel_that_sends(content, then_closes=True):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(content)
        if then_closes:
            theirs.shutdown(socket.SHUT_WR)
        watchdog = Watchdog(psutil.Process(), Path(__file__).parent)
        watchdog.allow(0.05)
        yield Kernel(ours, watchdog)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", Cause.LIMIT),
        (struct.pack("!QQ", 2**60, 2**60), Cause.LIMIT),
        (frame("reply", ([1, 2], [], [], None), []), Cause.UNFINISHED),
        (frame("reply", ([], [], [], ("E", "", "", 1, "", "blank")), []), Cause.UNFINISHED),
        (frame("error", ("SystemExit", ""), []), Cause.UNFINISHED),
        (frame("request", "call", (0, (), {})) * 3, Cause.LIMIT),
        (frame(np.ones(3), 1, 2), Cause.UNFINISHED),
    ],
)
def test_a_kernel_that_breaks_the_protocol_is_given_up(content, cause):
    with kernel_that_sends(content) as kernel, pytest.raises(KernelLost) as lost:
        kernel.call(Handle(0, ("function",)), [()], [])
    assert lost.value.cause is cause


def test_half_a_message_does_not_hang_the_judge():
    with kernel_that_sends(frame("reply", 1, [])[:-2], then_closes=False) as kernel:
        with pytest.raises(KernelLost):
            kernel.restore_tools()
        assert kernel.close() == ""


REPLIES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.sampled_from(VALUES[-9:]),
    lambda inner: st.lists(inner, max_size=6),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(REPLIES, st.sampled_from(["execute", "evaluate", "open", "call", "close"]))
def test_a_reply_of_any_form_is_read_or_refused(reply, request):
    arguments = {"open": ("f", []), "call": (Handle(0, ("f",)), [()], []), "close": ()}
    with kernel_that_sends(frame("reply", reply, [])) as kernel:
        try:
            getattr(kernel, request)(*arguments.get(request, ("",)))
        except KernelLost as lost:
            assert lost.cause is Cause.UNFINISHED
