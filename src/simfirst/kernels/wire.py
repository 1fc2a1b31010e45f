"""The values that cross between the judge and a kernel, as bytes. Nothing is ever unpickled.

A message is JSON, and beside it the raw bytes of its arrays. `None`, booleans, numbers and text
stand for themselves. Any other value is a list, `[tag, *fields]`, and the decoder has one method
for each tag. The set is that of `simfirst.checks.plain`, and the judge's own functions, by number.

The judge decodes what a student's code may have written. So whatever a message holds, decoding
takes time and memory in proportion to its length, and ends in a value or in `Unreadable`.
"""

import datetime
import json
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import PCG64, Generator, SeedSequence

from simfirst.checks.plain import Handle

MOST_KEYS = 20_000  # Keys can be chosen to collide, and then take quadratic time.
MOST_WITHOUT_BYTES = 1_000_000  # Items that a message may claim and not carry, as a range does.

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_SCALARS = frozenset({type(None), bool, int, float, str})
_CONTAINERS = frozenset({list, tuple, set, frozenset})
_is_dtype = re.compile(r"[<|]([biufc]\d\d?|[SU][1-9]\d{0,5}|[Mm]8(\[[a-zA-Z]{1,2}\])?)").fullmatch


class Unreadable(Exception):
    """The message is not one that an encoder writes."""


class Shared:
    """What one end knows of the objects that both ends use, until the check is over.

    A generator exists at both ends, and its state travels with each mention. The judge's functions
    stay where they are, and `stand_in` makes what the kernel calls in their place.
    """

    def __init__(self, stand_in: Callable[[int], Any] | None = None) -> None:
        self.stand_in = stand_in
        self.functions: list[Callable[..., Any]] = []
        self.generators: dict[int, Generator] = {}
        self._numbers: dict[int, int] = {}

    def knows(self, generator: Generator) -> bool:
        return id(generator) in self._numbers

    def number(self, generator: Generator) -> int:
        if not self.knows(generator):  # The two ends count in opposite directions.
            self.add((len(self.generators) + 1) * (-1 if self.stand_in else 1), generator)
        return self._numbers[id(generator)]

    def add(self, number: int, generator: Generator) -> None:
        self.generators[number], self._numbers[id(generator)] = generator, number


class _Encoder:
    def __init__(self, shared: Shared) -> None:
        self.shared, self.blob = shared, bytearray()
        self._mentioned: set[int] = set()

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if kind in _CONTAINERS:
            return [kind.__name__, *self._items(value)]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, np.generic):
            return ["scalar", self._array(np.array(value))]
        if kind is dict:
            return ["dict", *(self.value(part) for pair in value.items() for part in pair)]
        if isinstance(value, Generator):
            return self._generator(value)
        if kind is Handle:
            return ["handle", value.number, *value.kinds]
        if callable(value) and not self.shared.stand_in:
            self.shared.functions.append(value)
            return ["function", len(self.shared.functions) - 1]
        return self._rarer(value)

    def _items(self, items: Any) -> Any:
        return items if _SCALARS.issuperset(map(type, items)) else map(self.value, items)

    def _rarer(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            columns = [self._column(column) for _, column in value.items()]
            return ["frame", self._rarer(value.index), self._rarer(value.columns), *columns]
        if isinstance(value, pd.Series):
            return ["series", self._column(value), self._rarer(value.index), self.value(value.name)]
        if isinstance(value, pd.RangeIndex):
            return ["range", value.start, value.stop, value.step, self.value(value.name)]
        if isinstance(value, pd.Index):
            levels = [self._column(value.get_level_values(at)) for at in range(value.nlevels)]
            return ["index", self.value(list(value.names)), *levels]
        if value is pd.NA or value is pd.NaT:
            return ["missing", value is pd.NaT]
        if isinstance(value, datetime.date):
            return ["time", value.isoformat()]
        if isinstance(value, datetime.timedelta):
            return ["duration", pd.Timedelta(value).value]
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if isinstance(value, bytes):
            return ["bytes", self._array(np.frombuffer(value, np.uint8))]
        if isinstance(value, pd.Period | pd.Interval):
            return str(value)
        return ["handle", -1, type(value).__name__]  # An odd item in a column of objects.

    def _array(self, array: np.ndarray[Any, Any]) -> Any:
        if not _is_dtype(dtype := array.dtype.str):
            return ["objects", array.shape, *self._items(array.ravel().tolist())]
        start = len(self.blob)
        self.blob += array.tobytes()
        return ["array", dtype, array.shape, start, len(self.blob)]

    def _column(self, column: Any) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            values = column.array
            labels = self._rarer(values.categories)
            return ["categories", self._array(values.codes), labels, values.ordered]
        if isinstance(column.dtype, np.dtype):
            return self._array(column.to_numpy())
        if column.dtype.kind in "biuf":  # A nullable number, whose gaps become NaN.
            gaps = {"dtype": float, "na_value": np.nan} if column.hasnans else {}
            return self._array(column.to_numpy(**gaps))
        return self._array(column.to_numpy(dtype=object))

    def _generator(self, generator: Generator) -> Any:
        if type(generator.bit_generator) is not PCG64:  # The others' states hold raw offsets.
            generator = np.random.default_rng(generator.integers(2**63))
        is_new = not self.shared.knows(generator)
        number = self.shared.number(generator)
        if number in self._mentioned:
            return ["generator", number]
        self._mentioned.add(number)
        state: Any = generator.bit_generator.state
        fields = [*state["state"].values(), state["has_uint32"], state["uinteger"]]
        if is_new and not self.shared.stand_in:  # So that `rng.spawn` gives the same children.
            seed: Any = generator.bit_generator.seed_seq
            fields += [self.value(seed.entropy), self.value(seed.spawn_key)]
        return ["generator", number, *fields]


class _Decoder:
    def __init__(self, shared: Shared, blob: bytes | bytearray) -> None:
        self.shared, self.generators = shared, dict[int, Generator]()
        self._blob, self._unread, self._claims = blob, len(blob), MOST_WITHOUT_BYTES + len(blob)

    def value(self, data: Any) -> Any:
        if type(data) in _SCALARS:
            return data
        tag, *fields = _of(list, data)
        return getattr(self, f"_as_{_of(str, tag)}")(*fields)

    def _claim(self, count: int) -> None:
        self._claims -= count
        if self._claims < 0:
            raise ValueError("it claims more than it holds")

    def _shape(self, shape: Any) -> tuple[int, ...]:
        sizes = tuple(shape)
        if len(sizes) > 16 or not {int}.issuperset(map(type, sizes)) or min(sizes, default=0) < 0:
            raise ValueError("no array has that shape")
        if 0 in sizes:
            self._claim(math.prod(filter(None, sizes)))
        return sizes

    def _keys(self, keys: Any) -> list[Any]:
        if len(keys) > MOST_KEYS:
            raise ValueError(f"a set or a dictionary has over {MOST_KEYS:,} keys")
        return self._as_list(*keys)

    def _as_list(self, *items: Any) -> list[Any]:
        if _SCALARS.issuperset(map(type, items)):
            return list(items)
        return [item if type(item) in _SCALARS else self.value(item) for item in items]

    def _as_tuple(self, *items: Any) -> tuple[Any, ...]:
        return tuple(self._as_list(*items))

    def _as_set(self, *items: Any) -> set[Any]:
        return set(self._keys(items))

    def _as_frozenset(self, *items: Any) -> frozenset[Any]:
        return frozenset(self._keys(items))

    def _as_dict(self, *parts: Any) -> dict[Any, Any]:
        if len(parts) > 2 * MOST_KEYS:
            self._keys(parts)
        values = self._as_list(*parts)
        return dict(zip(values[::2], values[1::2], strict=True))

    def _as_array(self, dtype: str, shape: Any, start: int, end: int) -> np.ndarray[Any, Any]:
        content = memoryview(self._blob)[start:end]
        self._unread -= len(content)  # Or a short message could repeat the same bytes without end.
        if not _is_dtype(dtype) or self._unread < 0:
            raise ValueError("no such array")
        array = np.frombuffer(content, dtype).reshape(self._shape(shape))
        if array.dtype.kind == "U" and np.frombuffer(content, "<u4").max(initial=0) > 0x10FFFF:
            raise ValueError("no such text")
        return array.view(np.uint8) != 0 if array.dtype == bool and array.ndim else array.copy()

    def _as_objects(self, shape: Any, *items: Any) -> np.ndarray[Any, Any]:
        return np.fromiter(self._as_list(*items), object, len(items)).reshape(self._shape(shape))

    def _as_scalar(self, array: Any) -> Any:
        return _of(np.ndarray, self.value(array)).reshape(())[()]

    def _as_bytes(self, array: Any) -> bytes:
        return bytes(self._vector(array).view(np.uint8))

    def _as_complex(self, real: float, imaginary: float) -> complex:
        return complex(real, imaginary)

    def _as_missing(self, is_time: bool) -> Any:
        return pd.NaT if is_time else pd.NA

    def _as_time(self, text: str) -> Any:
        return pd.Timestamp(datetime.datetime.fromisoformat(text))

    def _as_duration(self, nanoseconds: int) -> Any:
        return pd.Timedelta(_of(int, nanoseconds))

    def _vector(self, data: Any) -> Any:
        vector = self.value(data)
        if not isinstance(vector, np.ndarray | pd.Categorical) or vector.ndim != 1:
            raise ValueError("no such column")
        return vector

    def _index(self, data: Any) -> pd.Index:
        if not isinstance(index := self.value(data), pd.Index):
            raise ValueError("no such index")
        return index

    def _as_categories(self, codes: Any, labels: Any, ordered: bool) -> pd.Categorical:
        return pd.Categorical.from_codes(self._vector(codes), self._index(labels), bool(ordered))

    def _as_range(self, start: int, stop: int, step: int, name: Any) -> pd.Index:
        self._claim(len(range(start, stop, step)))
        return pd.RangeIndex(start, stop, step, name=self.value(name))

    def _as_index(self, names: Any, *levels: Any) -> pd.Index:
        names, vectors = _of(list, self.value(names)), [self._vector(level) for level in levels]
        if len(vectors) == 1:
            return pd.Index(vectors[0], vectors[0].dtype, name=names[0], tupleize_cols=False)
        return pd.MultiIndex.from_arrays(vectors, names=names)

    def _as_series(self, column: Any, index: Any, name: Any) -> pd.Series:
        vector = self._vector(column)
        return pd.Series(vector, self._index(index), vector.dtype, self.value(name))

    def _as_frame(self, index: Any, headings: Any, *columns: Any) -> pd.DataFrame:
        rows, names = self._index(index), self._index(headings)
        frame = pd.DataFrame(dict(enumerate(map(self._vector, columns))), index=rows)
        frame.columns = names
        return frame

    def _as_handle(self, number: int, kind: str, *bases: str) -> Handle:
        return Handle(_of(int, number), tuple(_of(str, name)[:100] for name in (kind, *bases)))

    def _as_function(self, number: int) -> Any:
        if not self.shared.stand_in:
            raise ValueError("only the judge has functions")
        return self.shared.stand_in(number)

    def _as_generator(self, number: int, *fields: Any) -> Generator:
        if _of(int, number) not in self.shared.generators:
            seed = SeedSequence(0)
            if self.shared.stand_in and fields[4:]:
                seed = SeedSequence(self.value(fields[4]), spawn_key=self.value(fields[5]))
            self.shared.add(number, Generator(PCG64(seed)))
        generator = self.generators[number] = self.shared.generators[number]
        if fields:
            state, step, has_spare, spare = (_of(int, field) for field in fields[:4])
            generator.bit_generator.state = {
                "bit_generator": "PCG64",
                "state": {"state": state, "inc": step | 1},  # An even step can stay on one number.
                "has_uint32": has_spare,
                "uinteger": spare,
            }
        return generator


def _of(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise ValueError(f"expected {kind.__name__}")
    return value


def encode(value: Any, shared: Shared) -> tuple[bytes, bytearray]:
    encoder = _Encoder(shared)
    return _to_json(encoder.value(value)).encode(), encoder.blob


def decode(
    text: bytes | bytearray, blob: bytes | bytearray, shared: Shared
) -> tuple[Any, list[Generator]]:
    """The value, and the generators that it mentions."""
    decoder = _Decoder(shared, blob)
    try:
        return decoder.value(json.loads(text.decode())), list(decoder.generators.values())
    except Exception as error:
        raise Unreadable(f"{type(error).__name__}: {str(error)[:100]}") from None
