"""Updating a factor model after 0.1% new events on Gowalla, beside fitting it again."""

# peers:

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report

TRAIN, TEST = data.split("gowalla")


def without_some(fraction: float) -> api.Handle:
    ratings = TRAIN.copy()
    ratings.data[np.random.default_rng(0).random(ratings.nnz) < fraction] = 0
    ratings.eliminate_zeros()
    return api.urm(ratings)


def compare(report: Report, case: str, k: int) -> None:
    before, after, test = without_some(0.001), api.urm(TRAIN), api.urm(TEST)
    model, options = api.fit("mf", before, factors=k, threads=THREADS), api.options(threads=THREADS)

    def negative_ndcg(mf: api.Handle) -> float:
        predictor = api.predictor(mf, after, threads=THREADS)
        return -api.metric(api.make("evaluation", "evaluate", predictor, test, None, None), "ndcg@20")

    update = Entrant("update", lambda: api.make("mf", "mf_update", model, before, after, options), negative_ndcg)
    refit = Entrant("refit", lambda: api.fit("mf", after, factors=k, threads=THREADS), negative_ndcg)
    report.compare(case, update, [refit], target=10, slack=0.01)


with Report("mf_update") as report:
    for k in (64, 128):
        if report.wants(f"gowalla, {k} factors"):
            compare(report, f"gowalla, {k} factors", k)
