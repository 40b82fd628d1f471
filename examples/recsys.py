"""A small ctypes binding for librecsys.

RECSYS_LIBRARY names the shared library; without it the installed one is used. Besides the few wrappers at the end,
`call`, `make` and `get` reach any function of the C API by its name less the `recsys_` prefix.
"""

from __future__ import annotations

import ctypes
import functools
import os
import weakref
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

library = ctypes.CDLL(os.environ.get("RECSYS_LIBRARY", "librecsys.so"))


class Error(RuntimeError):
    """A call failed; the text is the library's own message."""


class Handle:
    """Owns one `recsys_<kind>` and frees it when collected."""

    def __init__(self, kind: str, pointer: ctypes.c_void_p) -> None:
        self.kind = kind
        self._as_parameter_ = pointer
        weakref.finalize(self, getattr(library, f"recsys_{kind}_free"), pointer)


def _to_c(value: Any) -> Any:
    if value is None or isinstance(value, Handle):
        return value
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("arrays must be contiguous")
        return value.ctypes
    if isinstance(value, int | np.integer):
        return ctypes.c_int64(int(value))  # on 64-bit Linux an int32_t argument takes the same slot
    if isinstance(value, float):
        return ctypes.c_double(value)
    if isinstance(value, str | os.PathLike):
        return os.fsencode(value)
    return value  # bytes and ctypes objects


@functools.cache
def _function(name: str, returns: Any) -> Any:
    function = library[f"recsys_{name}"]
    function.restype = returns
    return function


def get(name: str, *arguments: Any, returns: Any = ctypes.c_int32) -> Any:
    """Calls a function and gives its result. Arrays must have the element type that the header declares."""
    return _function(name, returns)(*map(_to_c, arguments))


def call(name: str, *arguments: Any) -> None:
    """Calls a function that returns a status, and raises Error if it fails."""
    if get(name, *arguments) != 0:
        raise Error(get("last_error", returns=ctypes.c_char_p).decode(errors="replace"))


def make(kind: str, name: str, *arguments: Any) -> Handle:
    """Calls a function whose last argument receives a new `recsys_<kind>`."""
    pointer = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(pointer))
    return Handle(kind, pointer)


def options(**settings: object) -> Handle:
    handle = make("options", "options_parse", "")
    for name, value in settings.items():
        call("options_set", handle, name, str(value))
    return handle


def urm(matrix: Any, **settings: object) -> Handle:
    """A user-rating matrix from a SciPy sparse matrix."""
    csr = scipy.sparse.csr_array(matrix)
    offsets, items = np.ascontiguousarray(csr.indptr, np.int64), np.ascontiguousarray(csr.indices, np.int32)
    values = np.ascontiguousarray(csr.data, np.float32)
    return make("urm", "urm_from_csr", *csr.shape, offsets, items, values, options(**settings))


def read(path: str | os.PathLike[str], **settings: object) -> Handle:
    return make("urm", "urm_read", path, options(**settings))


def fit(kind: str, ratings: Handle, **settings: object) -> Handle:
    """Fits a model of the kind "slim" or "mf"."""
    return make(kind, f"{kind}_fit", ratings, options(**settings))


def weights(slim: Handle) -> scipy.sparse.csr_array:
    """S, with a row for each history item and a column for each scored item."""
    n_items, n_weights = get("slim_n_items", slim), get("slim_n_weights", slim, returns=ctypes.c_int64)
    offsets = np.empty(n_items + 1, np.int64)
    items, values = np.empty(n_weights, np.int32), np.empty(n_weights, np.float32)
    call("slim_copy_weights", slim, offsets, items, values)
    return scipy.sparse.csr_array((values, items, offsets), shape=(n_items, n_items))


def factors(mf: Handle) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The user factors and the item factors."""
    users, items = (
        np.empty((get(f"mf_n_{rows}", mf), get("mf_n_factors", mf)), np.float32) for rows in ("users", "items")
    )
    call("mf_copy_factors", mf, users, items)
    return users, items


def predictor(model: Handle, histories: Handle | None, **settings: object) -> Handle:
    return make("predictor", f"predictor_from_{model.kind}", model, histories, options(**settings))


def recommend(
    predictor: Handle, users: Any, n: int, allowed: Handle | None = None
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each user's best n items and their scores; a short row ends in -1 and NaN."""
    users = np.ascontiguousarray(users, np.int32)
    items, scores = np.empty((len(users), n), np.int32), np.empty((len(users), n), np.float32)
    call("recommend", predictor, len(users), users, n, allowed, items, scores, np.empty(len(users), np.int32))
    return items, scores


def evaluate(predictor: Handle, test: Handle, **settings: object) -> Handle:
    return make("evaluation", "evaluate", predictor, test, None, options(**settings))


def metric(evaluation: Handle, name: str) -> float:
    """One metric of an evaluation, such as "ndcg@10"."""
    value = ctypes.c_double()
    call("evaluation_metric", evaluation, name, ctypes.byref(value))
    return value.value
