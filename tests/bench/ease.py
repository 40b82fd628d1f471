"""EASE: the closed form beside NumPy's inverse, and the sparse approximation beside sansa."""

# peers: scikit-sparse<0.5? sansa?

import logging
from importlib.util import find_spec
from typing import Any

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report, measure
from item_models import fit, ndcg, ndcg_of_lists
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

PUBLISHED_GOWALLA_NDCG = 0.1467  # of dense EASE with l2=80


def fit_numpy(ratings: csr_matrix, l2: float) -> np.ndarray:
    dense = ratings.toarray()  # on this data a dense product is several times faster than SciPy's sparse one
    gram = dense.T @ dense
    gram[np.diag_indices_from(gram)] += l2
    weights = np.linalg.inv(gram)
    weights /= -np.diag(weights)
    np.fill_diagonal(weights, 0)
    return weights


def compare_dense(report: Report, name: str, l2: float) -> None:
    ratings = data.train(name)
    urm = api.urm(ratings)

    def objective(weights: np.ndarray) -> float:
        dense, weights = ratings.toarray().astype(np.float64), weights.astype(np.float64)
        return (np.sum((dense - dense @ weights) ** 2) + l2 * np.sum(weights**2)) / 2

    ours = Entrant(
        "librecsys", lambda: fit(urm, solver="cholesky", l2=l2), lambda slim: objective(api.weights(slim).toarray())
    )
    report.compare(f"dense, {name}", ours, [Entrant("NumPy", lambda: fit_numpy(ratings, l2), objective)], 4, 1e-5)


def fit_sansa(ratings: csr_matrix) -> Any:
    import sansa

    logging.disable(logging.INFO)
    # Its incomplete factorisation, which is for large sparse data, rescales the items, so its l2 is not ours.
    config = sansa.SANSAConfig(
        2.0, 1e-3, sansa.ICFGramianFactorizerConfig(), sansa.UMRUnitLowerTriangleInverterConfig(1, 5)
    )
    return sansa.SANSA(config).fit(ratings)


def sansa_lists(model: Any, ratings: csr_matrix) -> np.ndarray:
    lists = []
    for first in range(0, ratings.shape[0], 1000):
        batch = ratings[first : first + 1000]
        scores = model.forward(batch).toarray()
        scores[batch.nonzero()] = -np.inf
        best = np.argpartition(scores, -20)[:, -20:]
        lists.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1))
    return np.concatenate(lists)


def compare_sparse(report: Report, name: str) -> None:
    case, ratings = f"sparse, {name}", data.train(name)
    urm = api.urm(ratings)
    ours = Entrant("librecsys", lambda: fit(urm, solver="sparse_cholesky", l2=80), lambda slim: -ndcg(slim, urm, name))
    if find_spec("sansa"):
        fit_sansa(csr_matrix(np.random.default_rng(0).random((300, 200)) < 0.05))  # Numba compiles on first use
        peer = Entrant("sansa", lambda: fit_sansa(ratings), lambda m: -ndcg_of_lists(sansa_lists(m, ratings), name))
        mine, theirs = report.compare(case, ours, [peer], repeats=1)
        report.figure(f"{case}: sansa's NDCG@20", -theirs.loss)
    else:
        (mine,) = measure(ours, repeats=1)
        report.figure(f"{case}: time", mine.seconds, "s")
    report.figure(f"{case}: NDCG@20", -mine.loss, at_least=0.98 * PUBLISHED_GOWALLA_NDCG)
    report.figure(f"{case}: peak memory", mine.megabytes, "MB", at_most=2000)


with Report("ease") as report, threadpool_limits(THREADS):
    if report.wants("dense, ml-1m-ncf"):
        compare_dense(report, "ml-1m-ncf", 1320)
    if report.wants("sparse, gowalla"):
        compare_sparse(report, "gowalla")
