"""Calling C: errors, handles, options and progress. cffi checks each argument's type, and releases the GIL."""

import datetime
import numbers
import os
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ._binding import ffi as ffi
from ._binding import lib as lib

Handle = Any
Path = str | os.PathLike[str]
Option = str | float | datetime.datetime | datetime.timedelta | None
Progress = bool | Callable[[int, int], object] | None
Result = TypeVar("Result")

_ERRORS = {lib.RECSYS_ERROR_MEMORY: MemoryError, lib.RECSYS_ERROR_IO: OSError}


def check(status: int) -> None:
    if status:
        raise _ERRORS.get(status, ValueError)(ffi.string(lib.recsys_last_error()).decode(errors="replace"))


def owned(kind: str, pointer: Handle) -> Handle:
    """Only the collector frees a handle, so none can be used afterwards."""
    return ffi.gc(pointer, getattr(lib, f"recsys_{kind}_free"))


def make(kind: str, function: Callable[..., int], *arguments: object) -> Handle:
    """Calls a function whose last argument receives a new `recsys_<kind>`."""
    out = ffi.new(f"recsys_{kind} **")
    check(function(*arguments, out))
    return owned(kind, out[0])


def to_c(text: str | bytes) -> bytes:
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a NUL")
    return encoded


def path_to_c(path: Path) -> bytes:
    return to_c(os.fsencode(path))


def from_c(text: Handle) -> str:
    return ffi.string(text).decode(errors="surrogateescape") if text else ""


def _option_text(name: str, value: Option) -> str:
    if isinstance(value, datetime.datetime):  # one without a zone is in UTC, as in a frame or a file
        return repr((value if value.tzinfo else value.replace(tzinfo=datetime.timezone.utc)).timestamp())
    if isinstance(value, datetime.timedelta):
        return repr(value.total_seconds())
    if isinstance(value, str | numbers.Real):
        return str(value).lower() if isinstance(value, bool) else str(value)
    raise TypeError(f"option {name} is a {type(value).__name__}: expected text, a number, a time or a duration")


def settings(options: Mapping[str, Option]) -> Handle:
    """An option that is None keeps its default."""
    handle = make("options", lib.recsys_options_parse, b"")
    for name, value in options.items():
        if value is not None:
            check(lib.recsys_options_set(handle, to_c(name), to_c(_option_text(name, value))))
    return handle


def to_bytes(save_buffer: Callable[..., int], handle: Handle) -> bytearray:
    size = ffi.new("int64_t *")
    check(save_buffer(handle, ffi.NULL, 0, ffi.NULL, size))
    saved = bytearray(size[0])
    check(save_buffer(handle, ffi.NULL, len(saved), ffi.from_buffer(saved), size))
    return saved


def from_bytes(kind: str, saved: bytearray) -> Handle:
    buffer = ffi.from_buffer(saved)
    return make(kind, getattr(lib, f"recsys_{kind}_load_buffer"), buffer, len(buffer), ffi.NULL)


def watched(call: Callable[[Handle], Result], options: Handle, progress: Progress = False) -> Result:
    """Runs `call(options)` on a thread of its own, so that this one hears Ctrl-C at once, and then cancels it."""
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise TypeError("progress must be True, False or a function of (done, total)")
    watch, outcome = ffi.new("watch *"), Future[Result]()

    def work() -> None:
        try:
            check(lib.recsys_options_set_progress(options, ffi.addressof(lib, "note_progress"), watch))
            outcome.set_result(call(options))
        except BaseException as error:
            outcome.set_exception(error)

    shows_bar = progress is True or (progress is None and bool(sys.stderr) and sys.stderr.isatty())
    bar = ""
    try:
        threading.Thread(target=work, name="recsys").start()
        while wait([outcome], timeout=0.1).not_done:
            if callable(progress):
                progress(watch.done, watch.total)
            elif shows_bar and watch.total > 0:
                share = min(watch.done / watch.total, 1)
                print(bar := f"\r[{'#' * int(30 * share):30}] {share:4.0%}", end="", file=sys.stderr, flush=True)
    finally:
        watch.answer = lib.RECSYS_CANCEL
        if bar:
            print("\r" + " " * len(bar), end="\r", file=sys.stderr, flush=True)
    return outcome.result()
