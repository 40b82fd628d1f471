"""The C calls by index, through the package's binding, so that a benchmark times the library and no frames.

`call`, `make` and `get` reach any function by its name less the `recsys_` prefix. Where C takes a pointer they take
None, a Handle, a NumPy array of the declared type, a path, or a ctypes object.
"""

import ctypes
import os
from typing import Any

import numpy as np
import scipy.sparse
from recsys._calls import check, ffi, lib, owned, settings

Error = ValueError, MemoryError, OSError
DTYPES = {"int32_t": np.int32, "int64_t": np.int64, "float": np.float32, "double": np.float64}


class Handle:
    """Owns one `recsys_<kind>`. The timing loops of native.py take it too."""

    def __init__(self, kind: str, pointer: Any) -> None:
        self.kind, self.pointer = kind, owned(kind, _to_c(pointer, ffi.typeof(f"recsys_{kind} *")))
        self._as_parameter_ = ctypes.c_void_p(int(ffi.cast("uintptr_t", self.pointer)))


def _to_c(value: Any, declared: Any) -> Any:
    if declared.kind == "primitive":
        return getattr(value, "value", value)
    if value is None:
        return ffi.NULL
    if isinstance(value, Handle):
        is_model = value.kind in ("slim", "mf") and declared.item.cname.endswith("recsys_model")
        return ffi.cast(declared, value.pointer) if is_model else value.pointer
    if isinstance(value, ffi.CData):
        return value
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if isinstance(value, np.ndarray):
        if value.dtype != DTYPES.get(declared.item.cname, value.dtype) or not value.flags.c_contiguous:
            raise TypeError(f"{declared.cname} takes a contiguous array of its own type, not of {value.dtype}")
        return ffi.cast(declared, value.ctypes.data)
    return ffi.cast(declared, ctypes.cast(value, ctypes.c_void_p).value or 0)


def get(name: str, *arguments: Any) -> Any:
    """Calls a function and gives its result, with text as bytes."""
    function = getattr(lib, f"recsys_{name}")
    declared = ffi.typeof(function)
    result = function(*(_to_c(*pair) for pair in zip(arguments, declared.args, strict=True)))
    return (ffi.string(result) if result else None) if declared.result.cname == "char *" else result


def call(name: str, *arguments: Any) -> None:
    """Calls a function that returns a status, and raises if it fails."""
    check(get(name, *arguments))


def make(kind: str, name: str, *arguments: Any) -> Handle:
    """Calls a function whose last argument receives a new `recsys_<kind>`."""
    pointer = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(pointer))
    return Handle(kind, pointer)


def options(**named: Any) -> Handle:
    return make("options", "options_copy", settings(named))


def urm(matrix: Any, **named: object) -> Handle:
    """A user-rating matrix from a SciPy sparse matrix."""
    csr = scipy.sparse.csr_array(matrix)
    offsets, items = np.ascontiguousarray(csr.indptr, np.int64), np.ascontiguousarray(csr.indices, np.int32)
    values = np.ascontiguousarray(csr.data, np.float32)
    return make("urm", "urm_from_csr", *csr.shape, offsets, items, values, options(**named))


def read(path: str | os.PathLike[str], **named: object) -> Handle:
    return make("urm", "urm_read", path, options(**named))


def fit(kind: str, ratings: Handle, **named: object) -> Handle:
    """Fits a model of the kind "slim" or "mf"."""
    return make(kind, f"{kind}_fit", ratings, options(**named))


def weights(slim: Handle) -> scipy.sparse.csr_array:
    """S, with a row for each history item and a column for each scored item."""
    n_items, n_weights = get("slim_n_items", slim), get("slim_n_weights", slim)
    offsets = np.empty(n_items + 1, np.int64)
    items, values = np.empty(n_weights, np.int32), np.empty(n_weights, np.float32)
    call("slim_copy_weights", slim, offsets, items, values)
    return scipy.sparse.csr_array((values, items, offsets), shape=(n_items, n_items))


def factors(mf: Handle) -> tuple[np.ndarray, np.ndarray]:
    """The user factors and the item factors."""
    users, items = (
        np.empty((get(f"mf_n_{rows}", mf), get("mf_n_factors", mf)), np.float32) for rows in ("users", "items")
    )
    call("mf_copy_factors", mf, users, items)
    return users, items


def predictor(model: Handle, histories: Handle | None, **named: object) -> Handle:
    return make("predictor", f"predictor_from_{model.kind}", model, histories, options(**named))


def recommend(predictor: Handle, users: Any, n: int, allowed: Handle | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each user's best n items and their scores; a short row ends in -1 and NaN."""
    users = np.ascontiguousarray(users, np.int32)
    items, scores = np.empty((len(users), n), np.int32), np.empty((len(users), n), np.float32)
    call("recommend", predictor, len(users), users, n, allowed, items, scores, np.empty(len(users), np.int32))
    return items, scores


def evaluate(predictor: Handle, test: Handle, **named: object) -> Handle:
    return make("evaluation", "evaluate", predictor, test, None, options(**named))


def metric(evaluation: Handle, name: str) -> float:
    """One metric of an evaluation, such as "ndcg@10"."""
    value = ctypes.c_double()
    call("evaluation_metric", evaluation, name, ctypes.byref(value))
    return value.value
