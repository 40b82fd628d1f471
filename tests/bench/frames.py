"""The Python package on 10 million rows with string ids: beside pandas, SciPy and implicit, and beside C."""

# peers: implicit polars

import statistics
import time

import api
import generate
import numpy as np
import pandas as pd
import polars as pl
import recsys
import scipy.sparse
from harness import THREADS, Entrant, Report, measure
from implicit.cpu.als import AlternatingLeastSquares
from native import compiled
from threadpoolctl import threadpool_limits

N, FACTORS, ITERATIONS, ALPHA, L2 = 20, 64, 15, 3, 30
ALS = {"factors": FACTORS, "max_iterations": ITERATIONS, "tolerance": 0, "alpha": ALPHA, "l2": L2, "l2_exponent": 0}


def logs() -> tuple[pd.DataFrame, pd.DataFrame]:
    """A log in no order, and 100,000 more rows that are held out."""
    cells = generate.ones("10m").tocoo()
    order = np.random.default_rng(0).permutation(cells.nnz)
    users, items = (
        pd.array([f"{side}-{k * 7919:010d}" for k in range(n)]) for side, n in zip("ui", cells.shape, strict=True)
    )
    log = pd.DataFrame({"user": users.take(cells.row[order]), "item": items.take(cells.col[order])})
    return log[100_000:].reset_index(drop=True), log[:100_000]


def with_pandas(log: pd.DataFrame) -> tuple[scipy.sparse.csr_matrix, pd.Index, pd.Index]:
    (users, user_ids), (items, item_ids) = pd.factorize(log.user), pd.factorize(log.item)
    return scipy.sparse.csr_matrix((np.ones(len(log), np.float32), (users, items))), user_ids, item_ids


def lists_by_implicit(log: pd.DataFrame) -> pd.DataFrame:
    matrix, user_ids, item_ids = with_pandas(log)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(FACTORS, L2, alpha=1 + ALPHA, iterations=ITERATIONS, num_threads=THREADS)
        model.fit(matrix, show_progress=False)
    with threadpool_limits(THREADS, "blas"):
        items, scores = model.recommend(np.arange(len(user_ids)), matrix, N)
    ranks = np.tile(np.arange(1, N + 1), len(user_ids))
    return pd.DataFrame(
        {"user": user_ids.repeat(N), "rank": ranks, "item": item_ids.take(items.ravel()), "score": scores.ravel()}
    )


def compare_building(report: Report, log: pd.DataFrame) -> None:
    peer = Entrant("factorize and SciPy", lambda: with_pandas(log)[0], lambda matrix: -matrix.nnz)
    for name, frame in (("pandas", log), ("Polars", pl.from_pandas(log))):
        ours = Entrant("recsys", lambda frame=frame: recsys.Ratings(frame, threads=THREADS), lambda urm: -len(urm))
        report.compare(f"frame to URM, {name}", ours, [peer], target=3)


def compare_lists(report: Report, log: pd.DataFrame, held_out: pd.DataFrame) -> None:
    def missed(lists: pd.DataFrame) -> float:
        return 1 - len(held_out.merge(lists, on=["user", "item"])) / len(held_out)

    ours = Entrant("recsys", lambda: recsys.fit(log, model="mf", threads=THREADS, **ALS).recommend(n=N), missed)
    peer = Entrant("implicit", lambda: lists_by_implicit(log), missed)
    report.compare("frame to lists", ours, [peer], target=5, slack=0.005)


def compare_with_c(report: Report, log: pd.DataFrame) -> None:
    """C's lists are arrays of indices, and the package's a frame with ids."""
    ratings = recsys.Ratings(log)
    model = recsys.fit(ratings, model="mf", threads=THREADS, **ALS)
    predictor = api.make("predictor", "predictor_from_model", model._handle, ratings._urm, api.options(threads=THREADS))
    users = np.arange(ratings.shape[0], dtype=np.int32)
    pairs = {
        "a fit": (
            lambda: recsys.fit(ratings, model="mf", threads=THREADS, **ALS),
            lambda: api.fit("mf", ratings._urm, threads=THREADS, **ALS),
        ),
        "all lists": (lambda: model.recommend(n=N), lambda: api.recommend(predictor, users, N)),
    }
    for name, (in_python, in_c) in pairs.items():
        python, c = measure(Entrant("recsys", in_python), Entrant("C", in_c))
        report.figure(f"beside C: {name}", python.seconds / c.seconds, "x the time", at_most=1.1)

    asked, in_c, in_python = users[:5000], np.empty(5000), []
    no_filter = np.zeros(1, np.uintp)
    timer = compiled("query_times.c").time_queries
    api.check(timer(predictor, len(asked), asked.ctypes, None, None, 1, no_filter.ctypes, in_c.ctypes))
    for user in [api.get("predictor_user_id", predictor, user).decode() for user in asked]:
        start = time.perf_counter()
        model.query(user, N)
        in_python.append(time.perf_counter() - start)
    added = statistics.median(in_python) - statistics.median(in_c)
    report.figure(f"beside C: one top-{N} query", 1e6 * added, "us more", at_most=20)


with Report("frames") as report:
    log, held_out = logs()
    if report.wants("frame to URM"):
        compare_building(report, log)
    if report.wants("frame to lists"):
        compare_lists(report, log, held_out)
    if report.wants("beside C"):
        compare_with_c(report, log)
