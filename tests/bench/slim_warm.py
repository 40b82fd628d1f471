"""What a warm start saves: a path of ten points beside ten cold fits, and an update beside a refit."""

# peers:

import ctypes

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report
from item_models import fit, ndcg, objective
from scipy.sparse import csr_matrix

N_POINTS = 10
NEW_SHARE = 0.001
PATHS = [  # the ends of (l1, l2), with even ratios between
    ("l1", "ml-1m-ncf", ((10, 200), (1, 200))),
    ("l2", "ml-1m-ncf", ((0.5, 1000), (0.5, 100))),
    ("l2", "gowalla", ((1, 300), (1, 30))),
]


def fit_path(urm: api.Handle, l1: np.ndarray, l2: np.ndarray, **settings: object) -> list[api.Handle]:
    models = (ctypes.c_void_p * len(l1))()
    api.call("slim_fit_path", urm, len(l1), l1, l2, api.options(threads=THREADS, **settings), models)
    return [api.Handle("slim", ctypes.c_void_p(model)) for model in models]


def compare_path(report: Report, case: str, name: str, ends: tuple) -> None:
    urm = api.urm(data.train(name))
    l1, l2 = np.ascontiguousarray(np.geomspace(*ends, N_POINTS).T)

    def total(models: list[api.Handle]) -> float:
        return sum(map(objective, models))

    path = Entrant("path", lambda: fit_path(urm, l1, l2, top_k=100), total)
    cold = Entrant("cold fits", lambda: [fit(urm, l1=a, l2=b, top_k=100) for a, b in zip(l1, l2, strict=True)], total)
    report.compare(case, path, [cold], target=2, slack=1e-5)


def compare_update(report: Report, case: str, name: str, **settings: object) -> None:
    ratings = data.train(name).tocoo()
    is_old = np.random.default_rng(0).random(ratings.nnz) >= NEW_SHARE
    earlier = csr_matrix((ratings.data[is_old], (ratings.row[is_old], ratings.col[is_old])), ratings.shape)
    before, after = api.urm(earlier), api.urm(ratings)
    model, threads = fit(before, **settings), api.options(threads=THREADS)

    def loss(slim: api.Handle) -> float:
        return -ndcg(slim, after, name)

    update = Entrant("update", lambda: api.make("slim", "slim_update", model, before, after, threads), loss)
    report.compare(case, update, [Entrant("refit", lambda: fit(after, **settings), loss)], target=10, slack=0.01)


with Report("slim_warm") as report:
    for penalty, name, ends in PATHS:
        if report.wants(case := f"path in {penalty}, {name}"):
            compare_path(report, case, name, ends)
    if report.wants(case := "update, gowalla, top_k=100"):
        compare_update(report, case, "gowalla", top_k=100)
    if report.wants(case := "update, gowalla, defaults"):
        compare_update(report, case, "gowalla")
