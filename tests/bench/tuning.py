"""Tunes SLIM on a part of the training set, refits on all of it, and only then looks at the test set."""

# peers:

import api
import data
from harness import THREADS, Entrant, Report, measure

PUBLISHED_NDCG = {"gowalla": 0.1382, "yelp2018": 0.0541}


def print_trials(tuning: api.Handle) -> None:
    for trial in range(api.get("tuning_n_trials", tuning)):
        options = api.get("tuning_trial_options", tuning, trial).decode()
        score = api.get("tuning_trial_score", tuning, trial)
        seconds = api.get("tuning_trial_seconds", tuning, trial)
        mark = " (best)" if trial == api.get("tuning_best_trial", tuning) else ""
        print(f"    {score:.5f} in {seconds:4.1f} s: {options}{mark}", flush=True)


def run_case(report: Report, name: str) -> None:
    train, test = map(api.urm, data.split(name))

    def tune_and_fit() -> api.Handle:
        tuning = api.make("tuning", "slim_tune", train, None, api.options(threads=THREADS), None)
        print_trials(tuning)
        return api.make("slim", "slim_fit", train, api.make("options", "tuning_best_options", tuning))

    def ndcg(model: api.Handle) -> float:
        return api.metric(api.evaluate(api.predictor(model, train, threads=THREADS), test), "ndcg@20")

    (run,) = measure(Entrant("librecsys", tune_and_fit, lambda model: -ndcg(model)), repeats=1)
    report.figure(f"{name}: search and final fit", run.seconds, "s", at_most=300)
    report.figure(f"{name}: peak memory", run.megabytes, "MB")
    report.figure(f"{name}: test NDCG@20", -run.loss, at_least=1.03 * PUBLISHED_NDCG[name])


with Report("tuning") as report:
    for name in filter(report.wants, PUBLISHED_NDCG):
        run_case(report, name)
