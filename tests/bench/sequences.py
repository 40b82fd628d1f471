"""model=next_item beside default SLIM: the time of a fit, and NDCG@10 for each user's last item."""

# peers:

import ctypes
from collections.abc import Callable

import api
import data
import generate
import numpy as np
from harness import THREADS, Entrant, Report, measure

LEAST_NDCG = {"amazon-beauty": 0.0540, "amazon-toys": 0.0640, "ml-1m": 0.1550}


def split_off_last(events: api.Handle) -> list[api.Handle]:
    parts = ctypes.c_void_p(), ctypes.c_void_p()
    api.call("urm_split", events, api.options(method="last_k", k=1), *map(ctypes.byref, parts))
    return [api.Handle("urm", part) for part in parts]


def entrant(train: api.Handle, loss: Callable | None = None, **named: str) -> Entrant:
    return Entrant(" ".join(named.values()), lambda: api.fit("slim", train, threads=THREADS, **named), loss)


def run_real(report: Report, name: str) -> None:
    histories, test = split_off_last(api.read(data.path(name, "sequences.txt"), format="adjacency"))
    train, _ = split_off_last(histories)

    def loss(model: api.Handle) -> float:
        return -api.metric(api.evaluate(api.predictor(model, histories, threads=THREADS), test), "ndcg@10")

    slim, ours = measure(entrant(train, loss, model="slim"), entrant(train, loss, model="next_item"))
    report.figure(f"{name}: NDCG@10 of slim", -slim.loss)
    report.figure(f"{name}: NDCG@10", -ours.loss, at_least=LEAST_NDCG[name])
    report.figure(f"{name}: fit of slim", slim.seconds, "s")
    report.figure(f"{name}: fit", ours.seconds, "s", at_most=max(1, 3 * slim.seconds))
    if name == "ml-1m":
        (closed,) = measure(entrant(train, loss, model="next_item", solver="cholesky"))
        report.figure(f"{name}: NDCG@10 in closed form", -closed.loss)
        report.figure(f"{name}: fit in closed form", closed.seconds, "s")


def run_generated(report: Report, name: str) -> None:
    """Each user's entries, in a random order."""
    pairs = generate.ones(name).tocoo()
    times = np.random.default_rng(1).random(pairs.nnz) * 1e7
    events = api.make("urm", "urm_from_triplets", *pairs.shape, pairs.nnz, pairs.row, pairs.col, None, times, None)
    slim, ours = measure(entrant(events, model="slim"), entrant(events, model="next_item"))
    report.figure(f"{name}: fit", ours.seconds, "s")
    report.figure(f"{name}: fit over that of slim", ours.seconds / slim.seconds, "x", at_most=5)
    report.figure(f"{name}: peak memory", ours.megabytes, "MB")


with Report("sequences") as report:
    for name in filter(report.wants, LEAST_NDCG):
        run_real(report, name)
    for name in filter(report.wants, ("10m", "1m-items")):
        run_generated(report, name)
