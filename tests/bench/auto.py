"""recsys_fit with no options, on the training part alone: its accuracy, and its cost beside default SLIM's."""

# peers:

from typing import NamedTuple

import api
import data
import generate
import numpy as np
from harness import THREADS, Entrant, Report, measure


class Case(NamedTuple):
    metric: str
    target: float | None = None
    most_fits: float | None = None
    cold_users: str = "include"


CASES = {
    "gowalla": Case("ndcg@20", 0.1630, most_fits=25),
    "yelp2018": Case("ndcg@20", 0.0612, most_fits=25),
    "ml-1m-ganmf": Case("ndcg@20"),
    "polimi-2021": Case("ndcg@20"),
    "tweets": Case("ndcg@10", 0.1350, cold_users="exclude"),
    "books": Case("ndcg@10", 0.0960),
    "playlists": Case("ndcg@10"),
    "citeulike": Case("ndcg@10"),
    "steam": Case("ndcg@10"),
    "sessions": Case("ndcg@10"),
    "amazon-beauty": Case("ndcg@10", 0.0560),
    "amazon-toys": Case("ndcg@10", 0.0670),
    "ml-1m": Case("ndcg@10", 0.1650),
}
RMSE_TARGETS = {"ml-100k": 0.890, "ml-1m": 0.830}


class Split(NamedTuple):
    train: api.Handle
    histories: api.Handle
    test: api.Handle
    validation: str = "auto"


def without_last(urm: api.Handle) -> tuple[api.Handle, api.Handle]:
    last = api.ffi.new("recsys_urm **")
    first = api.ffi.new("recsys_urm **")
    api.call("urm_split", urm, api.options(method="last_k"), first, last)
    return api.Handle("urm", first[0]), api.Handle("urm", last[0])


def load(name: str) -> Split:
    """The files are read by the library, which keeps their order. Sequences lose each user's last two items."""
    if data.path(name, "sequences.txt").exists():
        histories, test = without_last(api.read(data.path(name, "sequences.txt"), format="adjacency"))
        return Split(without_last(histories)[0], histories, test, "last_k")
    train, test = (
        api.read(data.path(name, file), **({"format": "adjacency"} if file.endswith(".txt") else {}))
        for file in data.SPLITS.get(name, ("train.csv", "test.csv"))
    )
    return Split(train, train, test)


def fit(train: api.Handle, **options: object) -> api.Handle:
    return api.make("model", "fit", train, api.options(threads=THREADS, **options))


def timed_fit(train: api.Handle, **options: object) -> tuple[api.Handle, float]:
    models = []
    entrant = Entrant("librecsys", lambda: models.append(fit(train, **options)))
    (run,) = measure(entrant, repeats=1)
    return models[0], run.seconds


def query_ratio(blend: api.Handle, histories: api.Handle) -> float:
    """The time of a blend's lists over the sum of its members', all under the blend's recency and trend."""
    used = api.make("options", "options_parse", api.get("model_options_used", blend))
    timing = {name: api.get("options_get", used, name) for name in ("recency", "recency_half_life", "trend")}
    options = api.options(**{name: (text or b"0").decode() for name, text in timing.items()})
    users = np.arange(min(api.get("urm_n_users", histories), 5000))
    members = [api.get("blend_member", blend, k) for k in range(api.get("blend_n_members", blend))]
    predictors = [api.make("predictor", "predictor_from_model", each, histories, options) for each in (blend, *members)]
    whole, *parts = measure(
        *(Entrant("lists", lambda each=each: api.recommend(each, users, 20)) for each in predictors)
    )
    return whole.seconds / sum(part.seconds for part in parts)


def run_ranking(report: Report, name: str, case: Case) -> None:
    split = load(name)

    def score(model: api.Handle) -> float:
        predictor = api.predictor(model, split.histories, threads=THREADS)
        return api.metric(api.evaluate(predictor, split.test, cold_users=case.cold_users), case.metric)

    slim, slim_seconds = timed_fit(split.train, model="slim")
    model, seconds = timed_fit(split.train, validation=split.validation)
    print(api.get("model_report", model).decode(), flush=True)
    reached, baseline = score(model), max(score(slim), score(fit(split.train, model="popular")))
    report.figure(f"{name}: {case.metric}", reached, at_least=case.target)
    report.figure(f"{name}: over default SLIM or popularity", reached / baseline, "x", at_least=0.99)
    report.figure(f"{name}: time", seconds, "s")
    report.figure(f"{name}: in default SLIM fits", seconds / slim_seconds, at_most=case.most_fits)
    if api.get("blend_n_members", model):
        report.figure(f"{name}: a query over its members'", query_ratio(model, split.histories), "x", at_most=1)


def run_ratings(report: Report, name: str) -> None:
    train, test = map(api.urm, data.split(name))
    model, seconds = timed_fit(train, metric="rmse")
    evaluation = api.make("evaluation", "evaluate_ratings", api.predictor(model, train), test, None)
    report.figure(f"{name} ratings: rmse", api.metric(evaluation, "rmse"), at_most=RMSE_TARGETS[name])
    report.figure(f"{name} ratings: time", seconds, "s")


with Report("auto") as report:
    for name in filter(report.wants, CASES):
        run_ranking(report, name, CASES[name])
    for name in RMSE_TARGETS:
        if report.wants(f"{name} ratings"):
            run_ratings(report, name)
    if report.wants("100m"):
        large = api.urm(generate.ones("100m"))
        ratio = timed_fit(large)[1] / timed_fit(large, model="slim")[1]
        report.figure("100m: in default SLIM fits", ratio, at_most=5)
