"""The MPI example on two ranks of one thread, against one rank.

Times are the program's own: from opening the ratings until rank 0 has the whole model, and until it has saved that.
On a shared host two busy cores are often not twice one. So each round also runs two unconnected one-rank jobs at once,
which shows the most that any fixed split of the work could gain at the time.
"""

# peers:

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import api
import data
import numpy as np
from harness import REPEATS, Report

ROOT = Path(__file__).resolve().parents[2]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
ROUNDS = max(REPEATS, 15)
CASES = [
    ("slim", "gowalla", "top_k=100"),
    ("slim", "yelp2018", "top_k=100"),
    ("slim", "ml-1m", ""),
    ("als", "gowalla", ""),
    ("als", "yelp2018", ""),
    ("als", "ml-1m", "feedback=explicit"),
]


def compile_example(program: Path) -> None:
    library = Path(os.environ["RECSYS_LIBRARY"])
    subprocess.run([ROOT / "tests" / "setup", "mpi"], check=True)
    sources = [ROOT / "examples" / "ranks.c", library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run(["mpicc", "-O2", f"-I{ROOT / 'include'}", *sources, "-o", program], check=True)


def seconds(folder: Path, model: str, job: tuple[str, str], *placement: str) -> list[float]:
    kind, options = job
    arguments = [kind, folder / "ratings", folder / model, f"{options} threads=1"]
    environment = os.environ | {"TMPDIR": tempfile.mkdtemp(dir=folder)}  # two mpiruns must not share their files
    output = subprocess.check_output([*MPIRUN, *placement, folder / "ranks", *arguments], text=True, env=environment)
    return [float(number) for number in re.findall(r"after ([\d.]+) s", output)]


def seconds_side_by_side(folder: Path, job: tuple[str, str]) -> list[float]:
    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(lambda model: seconds(folder, model, job, "-n", "1", "--bind-to", "none"), ("a", "b")))


def time_round(folder: Path, job: tuple[str, str]) -> list[list[float]]:
    one, two = (seconds(folder, f"model{n_ranks}", job, "-n", n_ranks) for n_ranks in "12")
    return [one, two, seconds_side_by_side(folder, job)]


def some_scores(model: api.Handle) -> np.ndarray:
    users, items = api.factors(model)
    return users[:: len(users) // 200] @ items.T


def compare_factors(report: Report, case: str, folder: Path, options: str) -> None:
    """Rounding alone is what separates two instruction sets in one process, so that is the yardstick."""
    one, two = (some_scores(api.make("mf", "mf_load", folder / name, None)) for name in ("model1", "model2"))
    ratings = api.make("urm", "urm_load", folder / "ratings", None)
    portable = api.make("mf", "mf_fit", ratings, api.make("options", "options_parse", f"{options} simd=baseline"))
    rounding, difference = (np.linalg.norm(other - one) / np.linalg.norm(one) for other in (some_scores(portable), two))
    report.figure(f"{case}: relative change in x . y from simd=baseline", rounding)
    report.figure(f"{case}: and from two ranks", difference, at_most=2 * float(rounding))


with Report("ranks") as report, tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    compile_example(folder / "ranks")
    for kind, data_set, options in CASES:
        case = f"{kind}, {data_set}"
        if not report.wants(case):
            continue
        api.call("urm_save", api.urm(data.train(data_set)), folder / "ratings")
        rounds = [time_round(folder, (kind, options)) for _ in range(ROUNDS)]
        (one, two, both), fastest = np.median(rounds, axis=0), np.min(rounds, axis=0)
        report.figure(f"{case}: one rank", one[0], "s")
        report.figure(f"{case}: two ranks against one", one[0] / two[0], "x", at_least=1.7)
        report.figure(f"{case}: the same, with saving", one[1] / two[1], "x")
        report.figure(f"{case}: the same, of the fastest runs", fastest[0][0] / fastest[1][0], "x")
        report.figure(f"{case}: two unconnected jobs", 2 * one[0] / both[0], "x")
        if kind == "slim":
            is_same = (folder / "model1").read_bytes() == (folder / "model2").read_bytes()
            report.figure(f"{case}: files that differ", not is_same, at_most=0)
        else:
            compare_factors(report, case, folder, options)
