"""SLIM with no options beside the textbook model and the fit over all items, what a bot costs it, and thin data.

If RECSYS_BENCH_RELEASED names the librecsys.so of a release, the time is also set against that release's default fit.
"""

# peers:

import ctypes
import os
from collections.abc import Callable

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report, measure
from item_models import fit
from scipy.sparse import csr_matrix, vstack

# The length of the lists, and the least NDCG.
SETS = {
    "gowalla": (20, 0.1530),
    "yelp2018": (20, 0.0572),
    "ml-1m-ganmf": (20, 0.4230),
    "polimi-2021": (20, None),
    "books": (10, 0.0925),
    "playlists": (10, 0.1480),
    "citeulike": (10, 0.2640),
    "steam": (10, 0.3050),
    "tweets": (10, None),
    "sessions": (10, None),
}
STRONGER = {
    "gowalla": ({"l1": 0.3, "l2": 250, "user_exponent": 0.7, "l2_exponent": 0.8, "source_exponent": -0.1}, 0.1610),
    "yelp2018": (
        {"l1": 0, "l2": 300, "user_exponent": 0.4, "l2_exponent": 0.7, "source_exponent": 0.25, "target_exponent": 0.3},
        0.0590,
    ),
}
BOT_ITEMS = 40_000


def ndcg(model: api.Handle, train: api.Handle, test: api.Handle, k: int) -> float:
    return api.metric(api.evaluate(api.predictor(model, train, threads=THREADS), test), f"ndcg@{k}")


def hold_out(matrix: csr_matrix, share: float, seed: int) -> list[csr_matrix]:
    """The other entries, and a random `share` of them."""
    cells = matrix.tocoo()
    is_held = np.random.default_rng(seed).random(cells.nnz) < share
    return [
        csr_matrix((cells.data[part], (cells.row[part], cells.col[part])), cells.shape) for part in (~is_held, is_held)
    ]


def validation_gain(name: str, k: int) -> float:
    """Over the textbook model, on a random 15% of the training part."""
    train, held = map(api.urm, hold_out(data.train(name), 0.15, 0))
    return 100 * (ndcg(fit(train), train, held, k) / ndcg(fit(train, textbook=True), train, held, k) - 1)


def fit_by(path: str, matrix: csr_matrix) -> Callable[[], None]:
    """The default fit of any build of the library, with its own URM, which is never freed."""
    library = ctypes.CDLL(path, os.RTLD_DEEPBIND)
    arrays = matrix.indptr.astype(np.int64), matrix.indices, matrix.data
    urm, options, model = (ctypes.c_void_p() for _ in range(3))

    def call(name: str, *arguments: object) -> None:
        if getattr(library, f"recsys_{name}")(*arguments) != 0:
            raise RuntimeError(f"recsys_{name} of {path} failed")

    def run() -> None:
        call("slim_fit", urm, options, ctypes.byref(model))
        library.recsys_slim_free(model)

    call("urm_from_csr", *matrix.shape, *(array.ctypes for array in arrays), None, ctypes.byref(urm))
    call("options_parse", f"threads={THREADS}".encode(), ctypes.byref(options))
    return run


def compare(report: Report, name: str, k: int, least: float | None) -> None:
    train, test = map(api.urm, data.split(name))
    default, textbook = measure(
        Entrant("default", lambda: fit(train), lambda model: ndcg(model, train, test, k)),
        Entrant("textbook", lambda: fit(train, textbook=True), lambda model: ndcg(model, train, test, k)),
    )
    over_all = ndcg(fit(train, neighbours=0, top_k=0), train, test, k)
    report.figure(f"{name} @{k}: no options", default.loss, at_least=least or 0.99 * textbook.loss)
    report.figure(f"{name} @{k}: over all items", over_all, at_most=default.loss / 0.99)
    report.figure(f"{name} @{k}: textbook", textbook.loss)
    report.figure(f"{name} @{k}: gain on validation", validation_gain(name, k), "%")
    report.figure(f"{name} @{k}: time", default.seconds, "s")
    report.figure(f"{name} @{k}: over textbook's", default.seconds / textbook.seconds, "x")
    if "RECSYS_BENCH_RELEASED" in os.environ:
        libraries = (os.environ[f"RECSYS_{which}"] for which in ("LIBRARY", "BENCH_RELEASED"))
        ours, theirs = measure(*(Entrant("", fit_by(path, data.train(name))) for path in libraries), repeats=9)
        report.figure(f"{name} @{k}: over the release's", ours.seconds / theirs.seconds, "x", at_most=1)
    if name in STRONGER:
        options, least = STRONGER[name]
        report.figure(f"stronger: {name}", ndcg(fit(train, **options), train, test, k), at_least=least)


def book_crossing() -> csr_matrix:
    ratings = api.read(data.path("formats", "bx-crlf-comma.csv"))
    n_users, n_items, n_entries = (api.get(f"urm_n_{what}", ratings) for what in ("users", "items", "entries"))
    offsets, columns = np.empty(n_users + 1, np.int64), np.empty(n_entries, np.int32)
    api.call("urm_copy_csr", ratings, offsets, columns, None)
    return csr_matrix((np.ones(n_entries, np.float32), columns, offsets), (n_users, n_items))


def thin_data(report: Report, case: str, matrix: csr_matrix, n_entries: int) -> None:
    """Each model's NDCG@10 over popularity's, on samples of the entries with a fifth held out."""
    totals = dict.fromkeys(("popular", "auto", "slim", "knn", "mf"), 0.0)
    for seed in range(100, 110):
        sample, _ = hold_out(matrix, 1 - n_entries / matrix.nnz, seed)
        train, test = map(api.urm, hold_out(sample, 0.2, seed + 100))
        for name in totals:
            model = api.make("model", "fit", train, api.options(model=name, threads=THREADS))
            predictor = api.predictor(model, train, threads=THREADS)
            totals[name] += api.metric(api.evaluate(predictor, test, cold_users="exclude"), "ndcg@10")
    for name in list(totals)[1:]:
        report.figure(f"{case}: {name}", totals[name] / totals["popular"], "x")


def add_a_bot(report: Report) -> None:
    ones = book_crossing()
    items = np.sort(np.random.default_rng(0).choice(ones.shape[1], BOT_ITEMS, replace=False))
    bot = csr_matrix((np.ones(BOT_ITEMS, np.float32), items, [0, BOT_ITEMS]), (1, ones.shape[1]))
    clean, visited = measure(
        *(
            Entrant("", lambda urm=urm: fit(urm), lambda model: 8e-6 * api.get("slim_n_weights", model))
            for urm in (api.urm(ones), api.urm(vstack([ones, bot])))
        ),
        repeats=9,
    )
    report.figure("Book-Crossing as ones: size", clean.loss, "MB", at_most=150)
    report.figure("Book-Crossing with a bot: size", visited.loss / clean.loss, "x", at_most=1.2)
    report.figure("Book-Crossing with a bot: time", visited.seconds / clean.seconds, "x", at_most=1.2)


with Report("defaults") as report:
    for name, (k, least) in SETS.items():
        if report.wants(name):
            compare(report, name, k, least)
    if report.wants(case := "thin, Book-Crossing as ones"):
        thin_data(report, case, book_crossing(), book_crossing().nnz)
    for name in ("books", "steam", "gowalla", "ml-1m-ganmf"):
        if report.wants(case := f"thin, 20,000 entries of {name}"):
            thin_data(report, case, data.train(name), 20_000)
    if report.wants("Book-Crossing"):
        add_a_bot(report)
