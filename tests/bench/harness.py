"""Times librecsys beside its peers, and reports the ratios against their targets.

A topic is a script in this folder. Its `# peers:` line names the PyPI packages that `run` installs for it:

    # peers: irspack sansa?
    with Report("slim") as report:
        if report.wants("gowalla"):
            report.compare("gowalla", Entrant("librecsys", fit, objective), [Entrant("irspack", ...)], target=12)
"""

import ctypes
import functools
import gc
import importlib.util
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType

THREADS = int(os.environ.get("RECSYS_BENCH_THREADS", len(os.sched_getaffinity(0))))
REPEATS = int(os.environ.get("RECSYS_BENCH_REPEATS", "3"))
REUSE_PEERS = os.environ.get("RECSYS_BENCH_REUSE_PEERS") == "1"
RESULTS = Path(__file__).resolve().parents[2] / "build" / "bench-results"


@dataclass
class Entrant:
    """`run()` is timed. `loss(result)` is not: it rates what `run` returned, and lower is better."""

    name: str
    run: Callable
    loss: Callable | None = None


@dataclass
class Measurement:
    name: str
    seconds: float
    megabytes: float  # peak resident memory above the level at the start
    loss: float | None = None

    def cells(self) -> list[str]:
        return [duration(self.seconds), f"{self.megabytes:.0f}"]


@functools.cache
def native_irspack(name: str) -> ModuleType:
    """An extension module, such as "utils._util_cpp", of the irspack that `run` compiled for this CPU."""
    *folders, stem = name.split(".")
    (file,) = Path(sys.prefix, "irspack-native", "irspack", *folders).glob(f"{stem}.*so")
    spec = importlib.util.spec_from_file_location(f"irspack_native.{name}", file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _resident_megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def measure_once(entrant: Entrant, with_loss: bool = True) -> Measurement:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the run would reuse freed pages without raising the peak
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's VmHWM
    resident = _resident_megabytes("VmRSS")
    start = time.perf_counter()
    result = entrant.run()
    seconds = time.perf_counter() - start
    megabytes = max(0.0, _resident_megabytes("VmHWM") - resident)
    return Measurement(
        entrant.name, seconds, megabytes, float(entrant.loss(result)) if with_loss and entrant.loss else None
    )


def measure(*entrants: Entrant, repeats: int = REPEATS) -> list[Measurement]:
    """Runs the entrants in turn, `repeats` times. Gives each one's median time, highest peak and first loss."""
    rounds = [[measure_once(entrant, with_loss=turn == 0) for entrant in entrants] for turn in range(repeats)]
    return [
        Measurement(
            runs[0].name,
            statistics.median(run.seconds for run in runs),
            max(run.megabytes for run in runs),
            runs[0].loss,
        )
        for runs in zip(*rounds, strict=True)
    ]


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-4 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def _print_table(header: list[str], rows: list[list[str]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    print()
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")


class Report:
    """One topic's results: printed as tables on leaving the `with` block, and saved as JSON after each case."""

    def __init__(self, topic: str) -> None:
        self.file = RESULTS / f"{topic}.json"
        self.saved = json.loads(self.file.read_text()) if self.file.exists() else {}
        self.ratio_rows, self.figure_rows = [], []
        print(f"\n{topic}: {THREADS} threads, median of {REPEATS}", flush=True)

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, *_: object) -> None:
        _print_table(["case", "time", "MB", "against", "time", "MB", "ratio", "target", "verdict"], self.ratio_rows)
        _print_table(["figure", "value", "target", "verdict"], self.figure_rows)

    @staticmethod
    def wants(case: str) -> bool:
        """Whether the pattern in `run TOPIC:PATTERN` selects this case."""
        return re.search(os.environ.get("RECSYS_BENCH_CASES", ""), case) is not None

    def compare(
        self,
        case: str,
        ours: Entrant,
        peers: list[Entrant],
        target: float | None = None,
        slack: float = 0.0,
        repeats: int = REPEATS,
    ) -> list[Measurement]:
        """Reports the fastest peer's time over ours, which counts if our loss is at most its loss x (1 + slack).

        Returns the measurements, ours first.
        """
        reused = REUSE_PEERS and case in self.saved
        mine, *theirs = measure(ours, *([] if reused else peers), repeats=repeats)
        if reused:
            theirs = [Measurement(**peer) for peer in self.saved[case]["peers"]]
        for entry in (mine, *theirs):
            loss = "" if entry.loss is None else f", loss {entry.loss:.9g}"
            print(f"  {case}: {entry.name} {duration(entry.seconds)}, {entry.megabytes:.0f} MB{loss}", flush=True)

        peer = min(theirs, key=lambda entry: entry.seconds)
        ratio = peer.seconds / mine.seconds
        if mine.loss is not None and peer.loss is not None and not mine.loss <= peer.loss + slack * abs(peer.loss):
            verdict = "WORSE QUALITY"
        else:
            verdict = "" if target is None else "met" if ratio >= target else "SHORT"
        against = peer.name + (" (earlier run)" if reused else "")
        goal = f"{target:g}x" if target else ""
        self.ratio_rows.append([case, *mine.cells(), against, *peer.cells(), f"{ratio:.2f}x", goal, verdict])
        peer_records = [asdict(entry) for entry in theirs]
        self._save(
            case, ours=asdict(mine), peers=peer_records, reused=reused, ratio=ratio, target=target, verdict=verdict
        )
        return [mine, *theirs]

    def figure(
        self, case: str, value: float, unit: str = "", at_least: float | None = None, at_most: float | None = None
    ) -> None:
        """Reports any other number, such as an accuracy, a latency or a size."""
        bounds = [f"{sign} {bound:g}" for sign, bound in ((">=", at_least), ("<=", at_most)) if bound is not None]
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        verdict = "" if not bounds else "met" if met else "SHORT"
        self.figure_rows.append([case, f"{value:.4g} {unit}".strip(), ", ".join(bounds), verdict])
        print(f"  {case}: {value:.6g} {unit}", flush=True)
        self._save(case, value=float(value), unit=unit, at_least=at_least, at_most=at_most, verdict=verdict)

    def _save(self, case: str, **record: object) -> None:
        self.saved[case] = record | {"threads": THREADS}
        RESULTS.mkdir(parents=True, exist_ok=True)
        self.file.write_text(json.dumps(self.saved, indent=1) + "\n")
