"""Tunes SLIM on a part of the training set, refits on all of it, and only then looks at the test set."""

# peers:
import ctypes

import data
import recsys
from harness import THREADS, Entrant, Report, measure

PUBLISHED_NDCG = {"gowalla": 0.1382, "yelp2018": 0.0541}


def print_trials(tuning: recsys.Handle) -> None:
    for trial in range(recsys.get("tuning_n_trials", tuning)):
        options = recsys.get("tuning_trial_options", tuning, trial, returns=ctypes.c_char_p).decode()
        score = recsys.get("tuning_trial_score", tuning, trial, returns=ctypes.c_double)
        seconds = recsys.get("tuning_trial_seconds", tuning, trial, returns=ctypes.c_double)
        mark = " (best)" if trial == recsys.get("tuning_best_trial", tuning) else ""
        print(f"    {score:.5f} in {seconds:4.1f} s: {options}{mark}", flush=True)


def run_case(report: Report, name: str) -> None:
    train, test = map(recsys.urm, data.split(name))

    def tune_and_fit() -> recsys.Handle:
        tuning = recsys.make("tuning", "slim_tune", train, None, recsys.options(threads=THREADS), None)
        print_trials(tuning)
        return recsys.make("slim", "slim_fit", train, recsys.make("options", "tuning_best_options", tuning))

    def ndcg(model: recsys.Handle) -> float:
        return recsys.metric(recsys.evaluate(recsys.predictor(model, train, threads=THREADS), test), "ndcg@20")

    (run,) = measure(Entrant("librecsys", tune_and_fit, lambda model: -ndcg(model)), repeats=1)
    report.figure(f"{name}: search and final fit", run.seconds, "s", at_most=300)
    report.figure(f"{name}: peak memory", run.megabytes, "MB")
    report.figure(f"{name}: test NDCG@20", -run.loss, at_least=1.03 * PUBLISHED_NDCG[name])


with Report("tuning") as report:
    for name in filter(report.wants, PUBLISHED_NDCG):
        run_case(report, name)
