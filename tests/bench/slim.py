"""SLIM by coordinate descent, against irspack and, on sparse data, LensKit, at equal objective.

LensKit needs a newer Python and PyTorch, so it has an environment of its own. Without one, its cases are left out:

    micromamba create -p DIR -c conda-forge python=3.12 pytorch-cpu pip && DIR/bin/pip install lenskit
    RECSYS_BENCH_LENSKIT=DIR/bin/python tests/bench/run slim:LensKit
"""

# peers: irspack
import bisect
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import api
import data
import numpy as np
from harness import REPEATS, THREADS, Entrant, Report, measure, native_irspack
from scipy.sparse import csr_matrix, load_npz, save_npz, spmatrix

# Data, l1, l2 and the target.
CASES = [
    ("ml-1m-ncf", 0.00566, 476, 3),
    ("ml-1m-ncf", 1, 1, 8),
    ("gowalla", 0.0001493, 149.29, 12),
    ("gowalla", 1, 50, 25),
    ("yelp2018", 0.03167, 316.65, 10),
    ("polimi-2021", 1, 500, 5),
]
SPARSE_CASES = [("gowalla", 0.0001493, 149.29, 7), ("gowalla", 1, 50, 20), ("yelp2018", 0.03167, 316.65, 8)]

# LensKit's limits on iterations that are tried. The last is its default.
ITERATIONS = [3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100]


def objective(ratings: csr_matrix, weights: spmatrix, l1: float, l2: float) -> float:
    """1/2 |R - R S|^2 + l2/2 |S|^2 + l1 |S|_1, in double precision, a band of users at a time."""
    ratings, weights = ratings.astype(np.float64), weights.tocsr().astype(np.float64)

    def squared_error(first: int) -> float:
        band = ratings[first : first + 256]
        predicted = (band @ weights).toarray()
        rated = band.tocoo()
        predicted[rated.row, rated.col] -= rated.data
        return np.einsum("ij,ij->", predicted, predicted)

    with ThreadPoolExecutor(THREADS) as pool:
        error = sum(pool.map(squared_error, range(0, ratings.shape[0], 256)))
    return error / 2 + l2 / 2 * (weights.data @ weights.data) + l1 * np.abs(weights.data).sum()


def fit(matrix: csr_matrix, threads: int = THREADS, **settings: object) -> api.Handle:
    return api.fit("slim", api.urm(matrix), threads=threads, **settings)


def compare_with_irspack(
    report: Report,
    case: str,
    matrix: csr_matrix,
    l1: float,
    l2: float,
    target: float,
    repeats: int = REPEATS,
    nonnegative: bool = True,
) -> float:
    """Gives the ratio. irspack's wheel is left out: it is about three times slower than the build for this CPU."""
    solvers = native_irspack("utils._util_cpp")
    solve = solvers.slim_weight_positive_only if nonnegative else solvers.slim_weight_allow_negative
    ours = Entrant(
        "librecsys",
        lambda: fit(matrix, l1=l1, l2=l2, nonnegative=nonnegative),
        lambda model: objective(matrix, api.weights(model), l1, l2),
    )
    peer = Entrant(
        "irspack",
        lambda: solve(matrix, n_threads=THREADS, n_iter=100, l2_coeff=l2, l1_coeff=l1, tol=1e-4, top_k=-1),
        lambda weights: objective(matrix, weights, l1, l2),
    )
    mine, theirs = report.compare(case, ours, [peer], target=target, slack=1e-5, repeats=repeats)
    return theirs.seconds / mine.seconds


def against_irspack(report: Report) -> None:
    ratios = [
        compare_with_irspack(report, case, data.train(name), l1, l2, target)
        for name, l1, l2, target in CASES
        if report.wants(case := f"{name} l1={l1:g} l2={l2:g}")
    ]
    if len(ratios) == len(CASES):
        report.figure("geometric mean of the six", statistics.geometric_mean(ratios), "x", at_least=15)
    if report.wants(case := "valued: ml-1m l1=1 l2=5000"):
        compare_with_irspack(report, case, data.train("ml-1m"), 1, 5000, 3)
    if report.wants(case := "signed: ml-1m-ncf l1=1 l2=500"):
        compare_with_irspack(report, case, data.train("ml-1m-ncf"), 1, 500, 3, nonnegative=False)


def compare_with_lenskit(report: Report, case: str, matrix: csr_matrix, l1: float, l2: float, target: float) -> None:
    """Both must come within 1e-5 of the least objective, and LensKit may stop as soon as it has."""
    goal = (1 + 1e-5) * objective(matrix, api.weights(fit(matrix, l1=l1, l2=l2, tolerance=0.001)), l1, l2)
    ours = Entrant(
        "librecsys", partial(fit, matrix, l1=l1, l2=l2), lambda model: objective(matrix, api.weights(model), l1, l2)
    )
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ratings.npz", "weights.npz")]
        save_npz(files[0], matrix, compressed=False)
        command = [os.environ["RECSYS_BENCH_LENSKIT"], Path(__file__).with_name("slim_lenskit.py"), *files]
        environment = os.environ | {"LK_NUM_THREADS": str(THREADS), "PYTHONPATH": ""}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
        ) as peer:

            def ask(request: str) -> None:
                print(request, file=peer.stdin, flush=True)
                if peer.stdout.readline() != "done\n":
                    raise RuntimeError(f"LensKit did not answer {request!r}")

            def suffices(iterations: int) -> bool:
                ask(f"{l1} {l2} {iterations}")
                ask("save")
                return objective(matrix, load_npz(files[1]), l1, l2) <= goal

            peer.stdout.readline()
            fewest = ITERATIONS[bisect.bisect_left(ITERATIONS[:-1], True, key=suffices)]
            theirs = (Entrant("LensKit", partial(ask, f"{l1} {l2} {limit}")) for limit in (fewest, ITERATIONS[-1]))
            mine, stopped, by_default = measure(ours, *theirs)
    report.figure(f"{case}: our objective over the goal", mine.loss / goal, at_most=1)
    report.figure(f"{case}: our time", mine.seconds, "s")
    report.figure(f"{case}: stopped after {fewest} iterations", stopped.seconds / mine.seconds, "x", at_least=target)
    report.figure(f"{case}: by its own rule", by_default.seconds / mine.seconds, "x")


def against_lenskit(report: Report) -> None:
    for name, l1, l2, target in SPARSE_CASES if "RECSYS_BENCH_LENSKIT" in os.environ else []:
        if report.wants(case := f"LensKit: {name} l1={l1:g} l2={l2:g}"):
            compare_with_lenskit(report, case, data.train(name), l1, l2, target)


def against_ourselves(report: Report) -> None:
    for name, l1, l2, _ in CASES[0:3:2]:
        if report.wants(case := f"two threads over one: {name}"):
            entrants = (Entrant("", partial(fit, data.train(name), n, l1=l1, l2=l2)) for n in (1, 2))
            one, two = measure(*entrants, repeats=max(REPEATS, 15))
            report.figure(case, one.seconds / two.seconds, "x", at_least=1.8)
    if report.wants(case := "peak memory: gowalla top_k=100"):
        matrix = data.train("gowalla")
        (run,) = measure(Entrant("", lambda: fit(matrix, l1=0.0001493, l2=149.29, top_k=100)), repeats=1)
        report.figure(case, run.megabytes, "MB", at_most=250)
    for simd in ("baseline", "auto"):
        if report.wants(case := f"simd={simd}: gowalla l1=1 l2=50"):
            (run,) = measure(Entrant("", partial(fit, data.train("gowalla"), l1=1, l2=50, simd=simd)))
            report.figure(case, run.seconds, "s")


if __name__ == "__main__":
    with Report("slim") as results:
        against_irspack(results)
        against_lenskit(results)
        against_ourselves(results)
