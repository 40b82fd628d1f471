"""What recency, a trend, boosts and a cap each cost a single top-20 query on Gowalla, with made-up times and brands."""

# peers:

import ctypes

import api
import data
import numpy as np
from harness import Report
from native import compiled

MODELS = {
    "slim": {"model": "slim"},
    "slim top_k=100": {"model": "slim", "top_k": 100},
    "factors 64": {"model": "mf", "factors": 64, "max_iterations": 5},
}
SAMPLE, ROUNDS, DAY = 1000, 9, 86400
ITEMS_PER_BRAND = 200  # in Gowalla, a run of indices holds most of a user's best items


def timed_ratings(random: np.random.Generator) -> api.Handle:
    """Over a year, in which each item has a season of its own."""
    cells = data.train("gowalla").tocoo()
    seasons = random.uniform(0, 365, cells.shape[1])
    times = DAY * (random.normal(seasons[cells.col], 60) % 365)
    users, items = cells.row.astype(np.int32), cells.col.astype(np.int32)
    return api.make("urm", "urm_from_triplets", *cells.shape, cells.nnz, users, items, None, times, None)


def make_queries(model: api.Handle, ratings: api.Handle, random: np.random.Generator) -> dict[str, api.Handle]:
    def query(**settings: object) -> api.Handle:
        predictor = api.make("predictor", "predictor_from_model", model, ratings, api.options(**settings))
        return api.make("query", "query_create", predictor)

    queries = {
        "plain": query(),
        "recency": query(recency=5, recency_half_life=30 * DAY),
        "trend": query(trend=3),
        "boosts": query(),
        "cap": query(),
        "cap on like items": query(),
    }
    items = np.arange(api.get("urm_n_items", ratings), dtype=np.int32)
    boosts = np.exp2(random.uniform(-1, 1, len(items))).astype(np.float32)
    api.call("query_set_boosts", queries["boosts"], len(items), items, boosts)
    api.call("query_set_cap", queries["cap"], len(items), random.permutation(items) // ITEMS_PER_BRAND, 2)
    api.call("query_set_cap", queries["cap on like items"], len(items), items // ITEMS_PER_BRAND, 2)
    return queries


def seconds(query: api.Handle, users: np.ndarray, events: np.ndarray) -> float:
    taken = ctypes.c_double()
    time_handle = compiled("query_times.c").time_handle
    if time_handle(query, len(users), users.ctypes, events.shape[1], events.ctypes, ctypes.byref(taken)) != 0:
        raise ValueError(api.get("last_error"))
    return taken.value


def report_costs(report: Report, case: str, queries: dict, users: np.ndarray, events: np.ndarray) -> None:
    plain, *others = np.min(
        [[seconds(each, users, events) for each in queries.values()] for _ in range(ROUNDS)], axis=0
    )
    report.figure(f"{case}, plain", 1e6 * plain / len(users), "us")
    for name, taken in zip(list(queries)[1:], others, strict=True):
        report.figure(f"{case}, {name}", taken / plain, "x", at_most=1.5)


def main() -> None:
    random = np.random.default_rng(0)
    ratings = timed_ratings(random)
    users = random.permutation(api.get("urm_n_users", ratings))[:SAMPLE].astype(np.int32)
    events = random.choice(data.train("gowalla").indices, (SAMPLE, 3)).astype(np.int32)
    with Report("rules") as report:
        for case, settings in MODELS.items():
            if report.wants(case):
                queries = make_queries(api.make("model", "fit", ratings, api.options(**settings)), ratings, random)
                report_costs(report, f"{case}: stored user", queries, users, events[:, :0])
                report_costs(report, f"{case}: with 3 events", queries, users, events)


if __name__ == "__main__":
    main()
