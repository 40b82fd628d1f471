"""Every model at its defaults, side by side: quality, time and size. The source of docs/choosing.md."""

# peers:

import tempfile
from pathlib import Path

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report, measure

TOP_N_SETS = ("ml-1m-ganmf", "polimi-2021", "gowalla", "citeulike", "books", "steam", "sessions")
TOP_N_MODELS = {
    "popularity": {"model": "popular"},
    "item-kNN": {"model": "knn"},
    "SLIM": {"model": "slim"},
    "EASE": {"model": "ease"},
    "sparse EASE": {"model": "ease", "solver": "sparse_cholesky"},
    "implicit ALS": {"model": "mf", "feedback": "implicit"},
}
RATING_MODELS = {
    "explicit ALS": {"model": "mf", "feedback": "explicit"},
    "Gibbs sampling": {"model": "mf", "solver": "gibbs"},
    "SLIM, loss=observed": {"model": "slim", "loss": "observed"},
}
MAX_DENSE_ITEMS = 5000


def timed_fit(report: Report, subject: str, train: api.Handle, settings: dict) -> api.Handle:
    """Gives the model's predictor."""
    models = []
    options = api.options(threads=THREADS, **settings)
    (run,) = measure(Entrant(subject, lambda: models.append(api.make("model", "fit", train, options))), repeats=1)
    report.figure(f"{subject}, fit", run.seconds, "s")
    with tempfile.NamedTemporaryFile() as file:
        api.call("model_save", models[0], file.name)
        report.figure(f"{subject}, size", Path(file.name).stat().st_size / 1e6, "MB")
    return api.predictor(models[0], train, threads=THREADS)


def compare_top_n(report: Report, name: str) -> None:
    train, test = map(api.urm, data.split(name))
    n_users, n_items = data.train(name).shape
    for label, settings in TOP_N_MODELS.items():
        skipped = "EASE" if n_items > MAX_DENSE_ITEMS else "sparse EASE"
        if report.wants(subject := f"{name}: {label}") and label != skipped:
            subject = subject.replace("sparse ", "")
            predictor = timed_fit(report, subject, train, settings)
            report.figure(f"{subject}, NDCG@20", api.metric(api.evaluate(predictor, test), "ndcg@20"))
            (run,) = measure(Entrant("", lambda p=predictor: api.recommend(p, np.arange(n_users), 20)), repeats=1)
            report.figure(f"{subject}, list", 1e6 * run.seconds / n_users, "us")


def rmse_of_item_means(name: str) -> float:
    train, test = (part.tocoo() for part in data.split(name))
    mean, n_items = train.data.mean(), train.shape[1]
    counts = np.maximum(1, np.bincount(train.col, minlength=n_items))
    by_item = mean + np.bincount(train.col, train.data - mean, n_items) / counts
    return np.sqrt(np.mean((by_item[test.col] - test.data) ** 2))


def compare_ratings(report: Report, name: str) -> None:
    train, test = map(api.urm, data.split(name))
    report.figure(f"{name}: each item's mean, RMSE", rmse_of_item_means(name))
    for label, settings in RATING_MODELS.items():
        if report.wants(subject := f"{name}: {label}"):
            errors = api.make("evaluation", "evaluate_ratings", timed_fit(report, subject, train, settings), test, None)
            report.figure(f"{subject}, RMSE", api.metric(errors, "rmse"))


with Report("choosing") as report:
    for name in TOP_N_SETS:
        compare_top_n(report, name)
    for name in ("ml-100k", "ml-1m"):
        compare_ratings(report, name)
