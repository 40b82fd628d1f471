"""The MPI example on two ranks of one thread, against one rank.

A time is the program's own, from opening the ratings to the saved model; it leaves out only MPI's start and end.
"""

# peers:

import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import data
import recsys
from harness import REPEATS, Report

ROOT = Path(__file__).resolve().parents[2]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
CASES = [
    ("slim", "gowalla", "top_k=100"),
    ("slim", "yelp2018", "top_k=100"),
    ("als", "gowalla", ""),
    ("als", "yelp2018", ""),
    ("als", "ml-1m", "feedback=explicit"),
]


def compile_example(program: Path) -> None:
    library = Path(os.environ["RECSYS_LIBRARY"])
    subprocess.run([ROOT / "tests" / "setup", "mpi"], check=True)
    sources = [ROOT / "examples" / "ranks.c", library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run(["mpicc", "-O2", f"-I{ROOT / 'include'}", *sources, "-o", program], check=True)


def seconds(folder: Path, n_ranks: int, kind: str, options: str) -> float:
    arguments = [kind, folder / "ratings", folder / "model", f"{options} threads=1"]
    output = subprocess.check_output([*MPIRUN, "-n", str(n_ranks), folder / "ranks", *arguments], text=True)
    return float(re.search(r"in ([\d.]+) s", output)[1])


with Report("ranks") as report, tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    compile_example(folder / "ranks")
    for kind, data_set, options in CASES:
        case = f"{kind}, {data_set}"
        if not report.wants(case):
            continue
        recsys.call("urm_save", recsys.urm(data.train(data_set)), folder / "ratings")
        rounds = [[seconds(folder, n_ranks, kind, options) for n_ranks in (1, 2)] for _ in range(REPEATS)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        report.figure(f"{case}: one rank", one, "s")
        report.figure(f"{case}: two ranks against one", one / two, "x", at_least=1.7)
