"""Evaluation on Gowalla beside the batch top-N and irspack's evaluator, and its metrics beside trec_eval's."""

# peers: irspack pytrec-eval-terrier
from collections.abc import Callable

import api
import data
import irspack
import numpy as np
import pytrec_eval
from harness import THREADS, Entrant, Report, measure, native_irspack
from irspack.recommenders.base import BaseSimilarityRecommender
from scipy.sparse import csr_matrix

N = 20
# Each metric's name in trec_eval. Its reciprocal rank has no cut-off, so the lists are cut for it.
TREC_NAMES = {
    "precision": "P.{k}",
    "recall": "recall.{k}",
    "hit_rate": "success.{k}",
    "map": "map_cut.{k}",
    "mrr": "recip_rank",
    "ndcg": "ndcg_cut.{k}",
}


class GivenWeights(BaseSimilarityRecommender):
    def __init__(self, train: csr_matrix, weights: csr_matrix) -> None:
        super().__init__(train)
        self.X_train_all, self._W = train, weights  # in float32, which is faster than its own float64

    def _learn(self) -> None:
        pass


def evaluate(predictor: api.Handle, test: api.Handle) -> float:
    evaluation = api.evaluate(predictor, test, cutoff=N)
    return {name: api.metric(evaluation, name) for name in [*TREC_NAMES, "coverage"]}["ndcg"]


def irspack_entrants(model: GivenWeights, test: csr_matrix) -> list[Entrant]:
    """Its evaluator as installed, and the same loop around the core compiled for this CPU."""
    evaluator = irspack.Evaluator(test, cutoff=N, n_threads=THREADS)
    native = native_irspack("evaluation._core")
    core = native.EvaluatorCore(test.astype(np.float64), [])

    def run_native() -> float:
        metrics = native.Metrics(model.n_items)
        for start in range(0, model.n_users, evaluator.mb_size):
            end = min(start + evaluator.mb_size, model.n_users)
            scores = model.get_score_block(start, end)
            scores[model.X_train_all[start:end].nonzero()] = -np.inf
            metrics.merge(core.get_metrics_f32(scores, N, start, THREADS))
        return metrics.as_dict()["ndcg"]

    return [
        Entrant("irspack", lambda: evaluator.get_score(model)["ndcg"], float),
        Entrant("irspack (native)", run_native, float),
    ]


def report_overhead(report: Report, case: str, run: Callable, predictor: api.Handle) -> None:
    users = np.arange(api.get("predictor_n_users", predictor))
    top_n = Entrant("top-N", lambda: api.recommend(predictor, users, N))
    ours, lists = measure(Entrant("evaluation", run), top_n, repeats=15)  # short runs are noisy
    report.figure(case, ours.seconds / lists.seconds, "x", at_most=1.2)


def largest_difference(predictor: api.Handle, test: csr_matrix) -> float:
    """From trec_eval, over every user, metric and three cut-offs."""
    users = range(test.shape[0])
    lists, _ = api.recommend(predictor, users, N)
    evaluation = api.evaluate(predictor, api.urm(test), cutoff=N)
    rows = np.split(test.indices, test.indptr[1:-1])
    relevant = {str(user): dict.fromkeys(map(str, rows[user]), 1) for user in users}
    ours, differences = np.empty(len(users)), []
    for k in (1, 5, N):
        run = {str(user): {str(item): -float(rank) for rank, item in enumerate(lists[user, :k])} for user in users}
        measures = {name: pattern.format(k=k) for name, pattern in TREC_NAMES.items()}
        theirs = pytrec_eval.RelevanceEvaluator(relevant, set(measures.values())).evaluate(run)
        for name, trec_name in measures.items():
            api.call("evaluation_per_user", evaluation, f"{name}@{k}", ours)
            differences.append(ours - [theirs[str(user)][trec_name.replace(".", "_")] for user in users])
    return np.abs(differences).max()


def main(report: Report) -> None:
    train, test = data.split("gowalla")
    histories, targets = api.urm(train), api.urm(test)
    model = api.fit("slim", histories, l1=1, l2=50, top_k=100, threads=THREADS)
    slim = api.predictor(model, histories, threads=THREADS)
    if report.wants(case := "SLIM: evaluation over top-N"):
        report_overhead(report, case, lambda: evaluate(slim, targets), slim)
    if report.wants(case := "factors: evaluation over top-N"):
        factors = api.fit("mf", histories, factors=64, max_iterations=5, threads=THREADS)
        mf = api.predictor(factors, histories, threads=THREADS)
        report_overhead(report, case, lambda: evaluate(mf, targets), mf)
    if report.wants(case := "SLIM beside irspack's evaluator"):
        peers = irspack_entrants(GivenWeights(train, csr_matrix(api.weights(model))), test)
        # The loss is NDCG itself, to show that they agree. irspack pads a short list with items that score 0.
        report.compare(case, Entrant("librecsys", lambda: evaluate(slim, targets), float), peers, target=5, slack=1e-3)
    if report.wants(case := "SLIM with AUC"):
        (ours,) = measure(Entrant("librecsys", lambda: api.evaluate(slim, targets, auc=True)))
        report.figure(case, ours.seconds, "s")
    if report.wants(case := "largest difference from trec_eval"):
        report.figure(case, largest_difference(slim, test), at_most=1e-6)


with Report("evaluation") as report:
    main(report)
