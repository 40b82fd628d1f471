"""Updating a factor model after 0.1% new events on Gowalla, beside fitting it again."""

# peers:

import data
import numpy as np
import recsys
from harness import THREADS, Entrant, Report

TRAIN, TEST = data.split("gowalla")


def without_some(fraction: float) -> recsys.Handle:
    ratings = TRAIN.copy()
    ratings.data[np.random.default_rng(0).random(ratings.nnz) < fraction] = 0
    ratings.eliminate_zeros()
    return recsys.urm(ratings)


def compare(report: Report, case: str, k: int) -> None:
    before, after, test = without_some(0.001), recsys.urm(TRAIN), recsys.urm(TEST)
    model, options = recsys.fit("mf", before, factors=k, threads=THREADS), recsys.options(threads=THREADS)

    def negative_ndcg(mf: recsys.Handle) -> float:
        predictor = recsys.predictor(mf, after, threads=THREADS)
        return -recsys.metric(recsys.make("evaluation", "evaluate", predictor, test, None, None), "ndcg@20")

    update = Entrant("update", lambda: recsys.make("mf", "mf_update", model, before, after, options), negative_ndcg)
    refit = Entrant("refit", lambda: recsys.fit("mf", after, factors=k, threads=THREADS), negative_ndcg)
    report.compare(case, update, [refit], target=10, slack=0.01)


with Report("mf_update") as report:
    for k in (64, 128):
        if report.wants(f"gowalla, {k} factors"):
            compare(report, f"gowalla, {k} factors", k)
