"""SLIM by coordinate descent, against irspack at equal objective."""

# peers: irspack
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import api
import data
import numpy as np
from harness import REPEATS, THREADS, Entrant, Report, measure, native_irspack
from scipy.sparse import csr_matrix, spmatrix

# Data, l1, l2 and the target.
CASES = [
    ("ml-1m-ncf", 0.00566, 476, 3),
    ("ml-1m-ncf", 1, 1, 8),
    ("gowalla", 0.0001493, 149.29, 12),
    ("gowalla", 1, 50, 25),
    ("yelp2018", 0.03167, 316.65, 10),
    ("polimi-2021", 1, 500, 5),
]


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
        against_ourselves(results)
