"""Rating prediction on ml-100k: how much sooner Gibbs sampling reaches the RMSE that myFM ends at."""

# peers: myfm

import functools
import time

import api
import data
import myfm
import numpy as np
from factor_models import as_model
from harness import THREADS, Entrant, Report, measure
from scipy.sparse import csr_matrix, diags, hstack, identity

TRAIN, TEST = data.split("ml-100k")
URM = api.urm(TRAIN)
RANK, SAMPLES, BURN_IN = 10, 150, 5
SLACK = 1e-3  # myFM may stop as soon as it is this close to its final RMSE


def rmse(scores: np.ndarray) -> float:
    return float(np.sqrt(np.mean((np.clip(scores, TRAIN.data.min(), TRAIN.data.max()) - TEST.data) ** 2)))


def features(rated: csr_matrix) -> csr_matrix:
    """For each row, its own indicator and then who rated what, as in SVD++."""
    ones = (rated != 0).astype(np.float64)
    return hstack([identity(rated.shape[0]), diags(np.maximum(ones.getnnz(axis=1), 1) ** -0.5) @ ones]).tocsr()


def blocks(ratings: csr_matrix) -> list:
    """myFM's relational form, which is its fast one."""
    pairs = ratings.tocoo()
    return [myfm.RelationBlock(pairs.row, features(TRAIN)), myfm.RelationBlock(pairs.col, features(TRAIN.T.tocsr()))]


def trace_myfm() -> list[tuple[float, float]]:
    """The seconds of fitting and the RMSE of the samples' mean, after each sample. Scoring is not timed."""
    n_users, n_items = TRAIN.shape
    train, test = blocks(TRAIN), blocks(TEST)
    total, trace = np.zeros(TEST.nnz), []
    start = time.perf_counter()

    def note(iteration: int, sample: object, *_: object) -> tuple[bool, None]:
        nonlocal start, total
        paused = time.perf_counter()
        if iteration >= BURN_IN:
            total += sample.predict_score(csr_matrix((TEST.nnz, 0)), test)
            trace.append((paused - start, rmse(total / (len(trace) + 1))))
        start += time.perf_counter() - paused
        return False, None

    groups = [n_users, n_items, n_items, n_users]
    myfm.MyFMRegressor(rank=RANK).fit(
        None, TRAIN.data, X_rel=train, n_iter=SAMPLES, n_kept_samples=1, group_shapes=groups, callback=note
    )
    return trace


def fit(**settings: object) -> api.Handle:
    return api.fit("mf", URM, solver="gibbs", threads=THREADS, **settings)


def score(model: api.Handle) -> float:
    return rmse(as_model(model).scores(TEST))


with Report("bayesian") as report:
    report.figure("ml-100k: RMSE with the defaults", score(fit()), at_most=0.890)
    if report.wants("myFM"):
        trace = trace_myfm()
        goal = trace[-1][1] * (1 + SLACK)
        seconds = next(seconds for seconds, error in trace if error <= goal)
        report.figure(f"myFM: RMSE after {SAMPLES} samples", trace[-1][1])
        report.figure("myFM: time to reach it", seconds, "s")
        runs = (functools.partial(fit, factors=15, max_iterations=count) for count in range(5, SAMPLES, 5))
        run = next(run for run in runs if score(run()) <= trace[-1][1])
        (ours,) = measure(Entrant("librecsys", run))
        unit = f"x ({run.keywords['max_iterations']} iterations)"
        report.figure("ml-100k: ratio at equal RMSE", seconds / ours.seconds, unit, at_least=10)
