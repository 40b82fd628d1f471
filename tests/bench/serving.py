"""Top-20 lists on Gowalla and ml-1m: whole batches, single queries, fold-in, and the cost of a filter."""

# peers: implicit

import ctypes
import functools
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report
from implicit.cpu.als import AlternatingLeastSquares
from native import compiled
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_limits

N = 20
SAMPLE = 2000  # users, where each is a query of its own
SHARES = (0.001, 0.01, 0.05, 0.1, 0.2, 0.35, 0.55, 0.9)  # of the catalogue that a filter allows
FILTER_USES = ("the same in each query", "a new one in each query", "in a batch")
SLIM_CASES = {
    "slim gowalla top_k=100": ("gowalla", {"l1": 0.0001493, "l2": 149.29, "top_k": 100}, 10),
    "slim gowalla whole": ("gowalla", {"l1": 0.0001493, "l2": 149.29, "top_k": 0}, None),
    "slim ml-1m whole": ("ml-1m-ncf", {"l1": 0.00566, "l2": 476, "top_k": 0}, None),
}
ALPHA, L2 = 49, 20


def sample_users(ratings: csr_matrix) -> np.ndarray:
    return np.random.default_rng(0).permutation(ratings.shape[0])[:SAMPLE].astype(np.int32)


def microseconds(
    predictor: api.Handle, users: np.ndarray, histories: csr_matrix | None = None, filters: Sequence = (None,)
) -> np.ndarray:
    """How long each user's query takes in C. The queries take the filters in turn."""
    rows = (None, None) if histories is None else (histories.indptr.ctypes, histories.indices.ctypes)
    pointers = (ctypes.c_void_p * len(filters))(*(each and each._as_parameter_ for each in filters))
    seconds = np.empty(len(users))
    time_queries = compiled("query_times.c").time_queries
    if time_queries(predictor, len(users), users.ctypes, *rows, len(filters), pointers, seconds.ctypes) != 0:
        raise ValueError(api.get("last_error"))
    return 1e6 * seconds


def random_filter(n_items: int, share: float, seed: int) -> api.Handle:
    items = np.flatnonzero(np.random.default_rng(seed).random(n_items) < share).astype(np.int32)
    allowed = api.make("filter", "filter_create", n_items)
    api.call("filter_allow", allowed, len(items), items)
    return allowed


def filter_costs(predictor: api.Handle, users: np.ndarray, filters: list[api.Handle]) -> list[float]:
    """Time with a filter over time without, in the order of FILTER_USES."""

    def batch_seconds(allowed: api.Handle | None) -> float:
        return timeit.timeit(lambda: api.recommend(predictor, users, N, allowed), number=1)

    plain, same, changing = (
        microseconds(predictor, users, filters=each).mean() for each in ([None], filters[:1], filters)
    )
    return [same / plain, changing / plain, batch_seconds(filters[0]) / batch_seconds(None)]


def report_queries(report: Report, case: str, model: api.Handle, ratings: csr_matrix) -> None:
    """Single queries, and the worst that a filter does to them and to a batch."""
    predictor, users = api.predictor(model, api.urm(ratings)), sample_users(ratings)
    for kind, histories in (("stored user", None), ("history", ratings)):
        times = np.median([microseconds(predictor, users, histories) for _ in range(3)], axis=0)
        report.figure(f"{case}: {kind}, median", np.median(times), "us")
        report.figure(f"{case}: {kind}, 99th percentile", np.percentile(times, 99), "us")

    costs = []
    for share in SHARES:
        filters = [random_filter(ratings.shape[1], share, seed) for seed in range(8)]
        costs.append(np.median([filter_costs(predictor, users[:600], filters) for _ in range(3)], axis=0))
        print(f"    filters that allow {share:.1%}:", ", ".join(f"{cost:.2f}x" for cost in costs[-1]))
    for use, cost in zip(FILTER_USES, np.max(costs, axis=0), strict=True):
        report.figure(f"{case}: dearest filter, {use}", cost, "x", at_most=1.5)


def negative_total(scores: np.ndarray) -> float:
    """The loss of some lists: exact ones have the highest total score."""
    return -np.nansum(scores, dtype=np.float64)


def our_batch(model: api.Handle, ratings: csr_matrix) -> Entrant:
    """Making the predictor is part of the time."""
    histories, users = api.urm(ratings), np.arange(ratings.shape[0])
    return Entrant(
        "librecsys",
        lambda: api.recommend(api.predictor(model, histories, threads=THREADS), users, N)[1],
        negative_total,
    )


def best_of_dense_rows(ratings: csr_matrix, weights: csr_array) -> np.ndarray:
    scores = (ratings @ weights).toarray()
    scores[ratings.nonzero()] = 0
    return -np.sort(-np.take_along_axis(scores, np.argpartition(scores, -N)[:, -N:], axis=1))


def best_of_sparse_rows(ratings: csr_matrix, weights: csr_array) -> np.ndarray:
    product = ratings @ weights
    best, unseen = np.zeros((ratings.shape[0], N), np.float32), np.ones(ratings.shape[1], np.float32)
    for row, (start, end) in enumerate(zip(product.indptr, product.indptr[1:], strict=False)):
        seen = ratings.indices[ratings.indptr[row] : ratings.indptr[row + 1]]
        unseen[seen] = 0
        scores = product.data[start:end] * unseen.take(product.indices[start:end])
        unseen[seen] = 1
        kept = scores[np.argpartition(scores, -N)[-N:]] if len(scores) > N else scores
        best[row, : len(kept)] = np.sort(kept)[::-1]
    return best


def scipy_batch(name: str, best_of: Callable, ratings: csr_matrix, weights: csr_array) -> Entrant:
    def run() -> np.ndarray:
        starts = range(0, ratings.shape[0], 256)
        with ThreadPoolExecutor(THREADS) as pool:
            return np.concatenate(list(pool.map(lambda start: best_of(ratings[start : start + 256], weights), starts)))

    return Entrant(name, run, negative_total)


def bench_slim(report: Report, case: str, name: str, options: dict, target: float | None) -> None:
    ratings = data.train(name)
    model = api.fit("slim", api.urm(ratings), **options)
    weights = api.weights(model)
    weights.indptr, weights.indices = weights.indptr.astype(np.int32), weights.indices.astype(np.int32)
    peers = [scipy_batch("SciPy, sparse rows", best_of_sparse_rows, ratings, weights)]
    if weights.nnz > 0.1 * ratings.shape[1] ** 2:  # on rows that are mostly zeros, argpartition is far slower
        peers.append(scipy_batch("SciPy, dense rows", best_of_dense_rows, ratings, weights))
    report.compare(f"{case}: all users", our_batch(model, ratings), peers, target, slack=1e-6)
    report_queries(report, case, model, ratings)


def one_by_one(name: str, query: Callable, users: np.ndarray) -> Entrant:
    return Entrant(name, lambda: np.array([query(user) for user in users]), negative_total)


def compare_single_queries(
    report: Report, case: str, model: api.Handle, peer: AlternatingLeastSquares, ratings: csr_matrix
) -> None:
    """Both from Python. The peer's rows are cut beforehand, and hold its confidences: 1 + alpha."""
    predictor, users = api.predictor(model, api.urm(ratings)), sample_users(ratings)[:500]
    rows = {user: ratings[user] * np.float32(1 + ALPHA) for user in users}

    def our_fold_in(user: int) -> np.ndarray:
        items, scores, count = np.empty(N, np.int32), np.empty(N, np.float32), np.empty(1, np.int32)
        history = rows[user].indices
        api.call("recommend_for_history", predictor, len(history), history, None, N, None, items, scores, count)
        return scores

    for kind, ours, folds_in in (
        ("stored user", lambda user: api.recommend(predictor, [user], N)[1], False),
        ("fold-in", our_fold_in, True),
    ):
        theirs = functools.partial(
            lambda folds_in, user: peer.recommend(user, rows[user], N, recalculate_user=folds_in)[1], folds_in
        )
        report.compare(
            f"{case}: {len(users)} queries, {kind}",
            one_by_one("librecsys", ours, users),
            [one_by_one("implicit", theirs, users)],
            target=3,
            slack=1e-4,
        )


def bench_factors(report: Report, case: str, n_factors: int) -> None:
    ratings = data.train("gowalla")
    options = {"factors": n_factors, "alpha": ALPHA, "l2": L2, "l2_exponent": 0, "max_iterations": 15}
    model = api.fit("mf", api.urm(ratings), **options)
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(n_factors, regularization=L2, num_threads=THREADS)
    peer.user_factors, peer.item_factors = api.factors(model)
    users = np.arange(ratings.shape[0])

    def peer_batch(blas_threads: int) -> np.ndarray:
        with threadpool_limits(blas_threads, "blas"):
            return peer.recommend(users, ratings, N)[1]

    peers = [
        Entrant(f"implicit, BLAS on {count}", functools.partial(peer_batch, count), negative_total)
        for count in sorted({1, THREADS})
    ]
    report.compare(f"{case}: all users", our_batch(model, ratings), peers, target=3, slack=1e-6)
    with threadpool_limits(1, "blas"):
        compare_single_queries(report, case, model, peer, ratings)
    report_queries(report, case, model, ratings)


def main() -> None:
    with Report("serving") as report:
        for case, settings in SLIM_CASES.items():
            if report.wants(case):
                bench_slim(report, case, *settings)
        for n_factors in (64, 128):
            if report.wants(case := f"factors gowalla {n_factors}"):
                bench_factors(report, case, n_factors)


if __name__ == "__main__":
    main()
