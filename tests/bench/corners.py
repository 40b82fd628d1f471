"""Every public call that does real work: its median time from C, and through the Python binding.

A case is "CALL" on 100 ratings, and "SHAPE: CALL" on the larger matrices. There a slow call is timed once, and a long
fit also gives its longest time without a progress report, which is the longest that a cancel can wait.
"""

# peers:

import ctypes
import re
import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import api
import numpy as np
from calls import GROUPS, Call, Inputs, Shape
from harness import Report
from native import compiled

TINY = Shape(20, 15, 100, skew=0)
LARGE = {
    "large": Shape(60_000, 5_000, 2_000_000),
    "wide": Shape(10_000, 100_000, 200_000, skew=0.5),
    "tall, one huge item": Shape(300_000, 200, 300_000, full_items=1),
    "one huge user": Shape(10_000, 4_000, 100_000, full_users=1),
}
MOST_TURNS, ENOUGH_SECONDS = 25, 0.03
MOST_FIT_MICROSECONDS = 1000

# The public calls whose time does not grow with any matrix or model. Freeing is timed with making.
QUICK = re.compile(
    r"last_error|version|simd|adapter_error|is_backfill|filter_include_seen|options?_\w+|tuning_\w+|evaluation_count|"
    r"\w+_(free|options|options_used|notes|n_\w+|id|index|objective|converged|has_times|has_order|as_\w+|score)|"
    r"model_(kind|report)|blend_\w+|catalogue_(column_\w+|value)|predictor_model|query_predictor"
)
# A stream can be read only once, so frames.py times these.
OF_FRAMES = re.compile(r"\w+_arrow")


def median(seconds_of_one_turn: Callable[[], float]) -> float:
    seconds = []
    while len(seconds) < MOST_TURNS and sum(seconds) < ENOUGH_SECONDS:
        seconds.append(seconds_of_one_turn())
    return statistics.median(seconds)


def is_public(call: Call) -> bool:
    """The others are call_times.c's own."""
    return hasattr(api.lib, f"recsys_{call.name}")


def seconds_in_python(call: Call) -> float:
    def run() -> None:
        api.call(call.name, *call.arguments)
        for handle in call.made.tolist():
            api.get(call.free, handle)

    return median(lambda: timeit.timeit(run, number=1))


def slot(argument: object) -> int:
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data
    return argument if isinstance(argument, int) else ctypes.cast(argument, ctypes.c_void_p).value or 0


def address(name: str) -> ctypes.c_void_p:
    return ctypes.c_void_p(int(api.ffi.cast("uintptr_t", api.ffi.addressof(api.lib, f"recsys_{name}"))))


def seconds_in_c(call: Call) -> float:
    slots, reals, seconds = np.zeros(11, np.int64), np.zeros(2), ctypes.c_double()
    for place, real in enumerate(each for each in call.arguments if isinstance(each, float | ctypes.c_float)):
        is_double = isinstance(real, float)
        reals[place:].view(np.float64 if is_double else np.float32)[0] = real if is_double else real.value
    others = [each for each in call.arguments if not isinstance(each, float | ctypes.c_float)]
    slots[: len(others)] = [slot(each) for each in others]
    timer = compiled("call_times.c")
    function = address(call.name) if is_public(call) else timer[call.name]
    free = call.free and address(call.free)
    arguments = function, slots.ctypes, reals.ctypes, len(call.made), call.made.ctypes, free, ctypes.byref(seconds)

    def run() -> float:
        if timer.time_call(*arguments) != 0:
            raise ValueError(api.get("last_error"))
        return seconds.value

    return median(run)


def time_tiny(report: Report, call: Call) -> None:
    most = MOST_FIT_MICROSECONDS if call.name.endswith("_fit") else None
    report.figure(f"{call.label}: C", 1e6 * seconds_in_c(call), "us", at_most=most)
    if is_public(call):
        report.figure(f"{call.label}: Python", 1e6 * seconds_in_python(call), "us", at_most=most)


def time_large(report: Report, name: str, call: Call) -> None:
    """The binding adds the same whatever the shape, so it is timed on one."""
    case, seconds = f"{name}: {call.label}", seconds_in_c(call)
    report.figure(f"{case}: C", 1e3 * seconds, "ms")
    if seconds > 1 and re.search("fit|tune|update|solve", call.name):
        silence = ctypes.c_double.in_dll(compiled("call_times.c"), "longest_silence").value
        report.figure(f"{case}: longest silence", silence, "s", at_most=1)
    if name == "large" and is_public(call):
        report.figure(f"{case}: Python", 1e3 * seconds_in_python(call), "ms")


def left_out(timed: set[str]) -> list[str]:
    """The public calls that are neither timed nor quick."""
    here = Path(__file__).resolve().parent
    headers = "".join(header.read_text() for header in (here.parents[1] / "include").rglob("*.h"))
    public = set(re.findall(r"RECSYS_API [^(;]*\brecsys_(\w+)\(", headers))
    timed_in_c = set(re.findall(r"\brecsys_(\w+)\(", (here / "call_times.c").read_text()))
    return sorted(
        name for name in public - timed - timed_in_c if not QUICK.fullmatch(name) and not OF_FRAMES.fullmatch(name)
    )


def time_shape(report: Report, name: str, labels: dict[Callable, list[str]]) -> None:
    """`labels` has the calls of each group, so that nothing is prepared for those that are not wanted."""
    groups = [group for group in GROUPS if any(report.wants(f"{name}: {label}") for label in labels[group])]
    with tempfile.TemporaryDirectory() as folder:
        data = Inputs(LARGE[name], Path(folder)) if groups else None
        for call in (call for group in groups for call in group(data)):
            if report.wants(f"{name}: {call.label}"):
                time_large(report, name, call)


def main() -> None:
    with Report("corners") as report, tempfile.TemporaryDirectory() as folder:
        data, labels = Inputs(TINY, Path(folder)), {group: [] for group in GROUPS}
        for group in GROUPS:
            for call in group(data):
                labels[group].append(call.label)
                if report.wants(call.label):
                    time_tiny(report, call)
        if missing := left_out({label.split()[0] for group in GROUPS for label in labels[group]}):
            sys.exit(f"calls.py lacks {', '.join(missing)}")
        for name in LARGE:
            time_shape(report, name, labels)


if __name__ == "__main__":
    main()
