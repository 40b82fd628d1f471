"""Frames, columns and matrices, into the library and out again."""

import ctypes
import importlib
import numbers
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._calls import Handle, Option, check, ffi, from_c, lib, make, settings, to_c

Id = str | int
Frame = Any

_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Style(NamedTuple):
    """How the ratings came, and so how lists go back. An id's type is None unless it is an integer."""

    frames: str = "pyarrow"
    user: pa.DataType | None = None
    item: pa.DataType | None = None
    reading: tuple[tuple[str, Option], ...] = ()  # the caller's options, for later events and test sets
    needs_values: bool = False  # a later event without a value would replace a rating by 1


def _inside(capsule: object, struct: str, name: bytes) -> Handle:
    """The capsule must outlive the pointer."""
    return ffi.cast(f"struct {struct} *", _open_capsule(capsule, name))


def _library_of(frame: Frame) -> str:
    modules = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    return next((name for name in ("pandas", "polars") if name in modules), "pyarrow")


def open_table(frame: Frame) -> pa.RecordBatchReader:
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(f"expected a data frame or a path, not a {type(frame).__name__}")
    if _library_of(frame) == "pandas" and frame.ndim == 2:
        # A spreadsheet gives ids such as 85123 and "85123A" in one column. An index without a name numbers the rows.
        kind_of = importlib.import_module("pandas").api.types.infer_dtype
        mixed = {name: "string" for name, column in frame.items() if kind_of(column) == "mixed-integer"}
        frame = pa.Table.from_pandas(frame.astype(mixed) if mixed else frame, preserve_index=any(frame.index.names))
    return pa.RecordBatchReader.from_stream(frame)


def from_table(kind: str, table: pa.RecordBatchReader, options: Handle) -> Handle:
    capsule = table.__arrow_c_stream__()
    stream = _inside(capsule, "ArrowArrayStream", b"arrow_array_stream")
    return make(kind, getattr(lib, f"recsys_{kind}_from_arrow"), stream, options)


def read_with(urm: Handle, option: str) -> str:
    used = make("options", lib.recsys_options_parse, lib.recsys_urm_options_used(urm))
    return from_c(lib.recsys_options_get(used, option.encode()))


def style_of(frame: Frame, schema: pa.Schema, urm: Handle) -> Style:
    def id_type(side: str) -> pa.DataType | None:
        column = read_with(urm, f"{side}_column")
        kind = schema.field(schema.names.index(column) if column in schema.names else int(column) - 1).type
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        return kind if kind == pa.uint64() else pa.int64() if is_number else None

    return Style(_library_of(frame), id_type("user"), id_type("item"))


def from_matrix(matrix: Any, options: Handle) -> Handle:
    csr = matrix.tocsr(copy=True)
    csr.check_format()  # the library trusts the arrays' lengths
    csr.sum_duplicates()
    n_users, n_items = csr.shape
    offsets = ffi.from_buffer("int64_t[]", np.ascontiguousarray(csr.indptr, np.int64))
    items = ffi.from_buffer("int32_t[]", np.ascontiguousarray(csr.indices, np.int32))
    values = ffi.from_buffer("float[]", csr.data.astype(np.float32, casting="same_kind", copy=False))
    return make("urm", lib.recsys_urm_from_csr, n_users, n_items, offsets, items, values, options)


def to_frame(lists: Callable[..., int], arguments: tuple[object, ...], style: Style, columns: dict[int, Any]) -> Frame:
    """Reads the stream that `lists` makes. `columns` has the type that each of its columns of ids came as."""
    types = {f"{side}_type": "integer" for side in ("user", "item") if getattr(style, side) == pa.int64()}
    stream = ffi.new("struct ArrowArrayStream *")
    check(lists(*arguments, settings(types), stream))
    reader = pa.RecordBatchReader._import_from_c(int(ffi.cast("uintptr_t", stream)))
    batches = [batch for batch in reader]  # noqa: C416 (unlike list(), it hears Ctrl-C)
    table = pa.Table.from_batches(batches, reader.schema)
    for place, kind in columns.items():
        if kind == pa.uint64():
            table = table.set_column(place, table.column_names[place], table[place].cast(kind))
    if style.frames == "polars":
        return importlib.import_module("polars").from_arrow(table)
    return table.to_pandas() if style.frames == "pandas" else table


class Axis:
    """The users or the items of a URM or a predictor. Without ids, their indices stand for them."""

    def __init__(self, kind: str, handle: Handle, side: str, is_integer: bool) -> None:
        self.handle, self.side, self.is_integer = handle, side, is_integer
        self.count: int = getattr(lib, f"recsys_{kind}_n_{side}s")(handle)
        self._id, self._ids, self._index, self._indices = (
            getattr(lib, f"recsys_{kind}_{side}_{call}") for call in ("id", "ids", "index", "indices_arrow")
        )
        self.has_ids = self.count == 0 or bool(self._id(handle, 0))

    def index(self, name: Id) -> int:
        """-1 if it is unknown."""
        if not isinstance(name, str):
            if isinstance(name, bool) or not isinstance(name, numbers.Real) or name % 1 != 0:
                raise TypeError(f"{name!r} is no {self.side} id: expected text or a whole number")
            if not self.has_ids:
                return int(name) if 0 <= name < self.count else -1
            name = str(int(name))
        elif not self.has_ids:
            raise TypeError(f"the {self.side}s have no ids, so give an index, not {name!r}")
        return int(self._index(self.handle, to_c(name)))

    def indices(self, names: Iterable[Id], must_be_known: bool = False) -> NDArray[np.int32]:
        if isinstance(names, str | bytes):
            raise TypeError(f"expected a list of {self.side}s, not the text {names!r}")
        if hasattr(names, "__arrow_c_stream__"):
            names = pa.chunked_array(names)
        elif hasattr(names, "dtype") or hasattr(names, "__arrow_c_array__"):
            names = pa.chunked_array(pa.array(names))
        given: Any = names if isinstance(names, pa.ChunkedArray) else list(names)
        if self.has_ids and isinstance(given, pa.ChunkedArray):
            found = np.concatenate([np.empty(0, np.int32), *map(self._look_up, filter(len, given.chunks))])
        else:
            found = np.fromiter(map(self.index, given if isinstance(given, list) else given.to_pylist()), np.int32)
        if must_be_known and (found < 0).any():
            raise KeyError(f"there is no {self.side} '{given[int(found.argmin())]}'")
        return found

    def _look_up(self, chunk: pa.Array) -> NDArray[np.int32]:
        schema, array = chunk.__arrow_c_array__()
        found = np.empty(len(chunk), np.int32)
        parts = _inside(schema, "ArrowSchema", b"arrow_schema"), _inside(array, "ArrowArray", b"arrow_array")
        check(self._indices(self.handle, *parts, ffi.from_buffer("int32_t[]", found)))
        return found

    def pairs(self, count: int, indices: Handle, scores: Handle) -> list[tuple[Id, float]]:
        names = ffi.unpack(indices, count)
        if self.has_ids:
            texts = ffi.new("char *[]", count)
            check(self._ids(self.handle, count, indices, texts))
            names = [ffi.string(text).decode(errors="surrogateescape") for text in texts]
        return list(zip(map(int, names) if self.is_integer else names, ffi.unpack(scores, count), strict=True))

    def are_integers(self, first: int) -> bool:
        ids = (ffi.string(self._id(self.handle, index)) for index in range(first, self.count))
        return all(re.fullmatch(rb"0|-?[1-9]\d*", each) for each in ids)

    def room(self, n: int) -> int:
        """How long a list of `n` can be."""
        if operator.index(n) < 0:
            raise ValueError(f"n is {n}: expected 0 or more")
        return min(n, self.count)


def counted(indices: NDArray[np.int32]) -> tuple[int, Handle]:
    return len(indices), ffi.from_buffer("int32_t[]", indices)


def reals(kind: str, name: str, given: Iterable[float] | None, count: int) -> Handle:
    if given is None:
        return ffi.NULL
    array = ffi.new(f"{kind}[]", list(given))
    if len(array) != count:
        raise ValueError(f"there are {len(array)} {name} for {count} items")
    return array
