"""Every model at its defaults, side by side: quality, time and size. The source of docs/choosing.md."""

# peers:

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report, measure
from item_models import fit, objective
from scipy.sparse import csr_matrix

TOP_N_MODELS = {
    "item-kNN": ("slim", {"solver": "knn"}),
    "SLIM": ("slim", {}),
    "SLIM, top_k=100": ("slim", {"top_k": 100}),
    "fSLIM, neighbours=300": ("slim", {"neighbours": 300}),
    "EASE": ("slim", {"solver": "cholesky"}),
    "sparse EASE": ("slim", {"solver": "sparse_cholesky"}),
    "implicit ALS": ("mf", {"feedback": "implicit"}),
}
RATING_MODELS = {
    "explicit ALS": ("mf", {"feedback": "explicit"}),
    "SLIM, loss=observed": ("slim", {"loss": "observed"}),
    "SLIM, solver=sgd": ("slim", {"solver": "sgd"}),
}
MAX_DENSE_ITEMS = 20000


def megabytes(model: api.Handle) -> float:
    if model.kind == "slim":
        return 8 * api.get("slim_n_weights", model) / 1e6
    return sum(factors.nbytes for factors in api.factors(model)) / 1e6


def timed_fit(report: Report, case: str, urm: api.Handle, kind: str, settings: dict) -> api.Handle:
    models = []
    (run,) = measure(Entrant(case, lambda: models.append(api.fit(kind, urm, threads=THREADS, **settings))), repeats=1)
    report.figure(f"{case}: fit", run.seconds, "s")
    report.figure(f"{case}: size", megabytes(models[0]), "MB")
    return models[0]


def rate_lists(report: Report, case: str, predictor: api.Handle, test: api.Handle) -> None:
    ranking = Entrant(case, lambda: api.evaluate(predictor, test), lambda result: api.metric(result, "ndcg@20"))
    (run,) = measure(ranking, repeats=1)
    report.figure(f"{case}: NDCG@20", run.loss)
    report.figure(f"{case}: top-20 for all users", run.seconds, "s")


def compare_top_n(report: Report, name: str) -> None:
    train, test = map(api.urm, data.split(name))
    if report.wants(case := f"{name}, popularity"):
        popular = api.make("predictor", "predictor_from_popularity", train, train, api.options(threads=THREADS))
        rate_lists(report, case, popular, test)
    for label, (kind, settings) in TOP_N_MODELS.items():
        is_too_large = label == "EASE" and data.train(name).shape[1] > MAX_DENSE_ITEMS
        if report.wants(case := f"{name}, {label}") and not is_too_large:
            model = timed_fit(report, case, train, kind, settings)
            rate_lists(report, case, api.predictor(model, train, threads=THREADS), test)


def compare_with_means(report: Report, name: str) -> None:
    """The item mean, and SLIM on what the item's and then the user's mean leave unexplained."""
    train, test = (part.tocoo() for part in data.split(name))

    def means(index: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
        return np.bincount(index, values, size) / np.maximum(1, np.bincount(index, minlength=size))

    def rmse(predictions: np.ndarray) -> float:
        return np.sqrt(np.mean((predictions.clip(train.data.min(), train.data.max()) - test.data) ** 2))

    by_item = train.data.mean() + means(train.col, train.data - train.data.mean(), train.shape[1])
    by_user = means(train.row, train.data - by_item[train.col], train.shape[0])
    report.figure(f"{name}, item mean: RMSE", rmse(by_item[test.col]))

    centred = csr_matrix((train.data - by_item[train.col] - by_user[train.row], (train.row, train.col)), train.shape)
    weights = api.weights(fit(api.urm(centred), loss="observed", nonnegative=False, l2=200))
    predictions = by_item[test.col] + by_user[test.row] + (centred @ weights.toarray())[test.row, test.col]
    report.figure(f"{name}, SLIM on centred ratings: RMSE", rmse(predictions))


def compare_ratings(report: Report, name: str) -> None:
    train, test = map(api.urm, data.split(name))
    models = {}
    for label, (kind, settings) in RATING_MODELS.items():
        models[label] = timed_fit(report, f"{name}, {label}", train, kind, settings)
        errors = api.make("evaluation", "evaluate_ratings", api.predictor(models[label], train), test, None)
        report.figure(f"{name}, {label}: RMSE", api.metric(errors, "rmse"))
    excess = objective(models["SLIM, solver=sgd"]) / objective(models["SLIM, loss=observed"]) - 1
    report.figure(f"{name}, SGD's objective above coordinate descent's", 100 * excess, "%", at_most=1)
    compare_with_means(report, name)


with Report("choosing") as report:
    for name in ("ml-1m-ganmf", "gowalla"):
        compare_top_n(report, name)
    if report.wants("ml-100k"):
        compare_ratings(report, "ml-100k")
