"""Each step from a file to top-20 lists on large generated matrices: one run's time and peak memory.

A case is "SHAPE: STEP", so `run 'scale:^100m: .*als'` picks some steps of one shape. Peak memory is what a step adds
to the matrix and any model that it starts from.
"""

# peers: irspack implicit

import ctypes
import functools
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import api
import generate
import numpy as np
from harness import THREADS, Entrant, Report, measure_once

SLIM_PENALTIES = {"10m": (2, 400), "ml-20m": (10, 400), "1m-items": (3, 50), "100m": (100, 1000)}  # l1, l2
ALPHA, L2, FACTORS = 10, 100, 64
ALS = {"factors": FACTORS, "max_iterations": 5, "tolerance": 0}
FITS = {
    "slim": ("slim", {"top_k": 100}),
    "default slim": ("slim", {}),
    "knn": ("slim", {"solver": "knn", "top_k": 100}),
    "implicit als": ("mf", ALS | {"feedback": "implicit", "alpha": ALPHA, "l2": L2, "l2_exponent": 0}),
    "explicit als": ("mf", ALS | {"feedback": "explicit", "l2": 0.05, "l2_exponent": 1}),
}
MOST_MEGABYTES = 4000
TESTED_USERS = 20_000
MOST_SCORES = 2e10  # top-20 takes evenly spaced users, as many as keep users x items within this
Progress = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_double)


def megabytes_asked(urm: api.Handle, settings: dict) -> float:
    """What a fit of factors says that it needs when it is allowed nothing."""
    try:
        api.fit("mf", urm, memory_limit=0, threads=THREADS, **settings)
    except api.Error as refusal:
        return 1000 * float(re.search(r"needs (\S+) GB", str(refusal))[1])
    raise AssertionError("the fit ignores memory_limit")


class Shape:
    """The steps on one matrix. Each makes what it starts from, unless an earlier step has."""

    def __init__(self, report: Report, name: str, folder: Path) -> None:
        self.report, self.name, self.folder = report, name, folder
        self.size = generate.SHAPES[name]
        self.seconds, self.models = {}, {}

    @functools.cached_property
    def ones(self) -> api.Handle:
        return api.urm(generate.ones(self.name))

    @functools.cached_property
    def ratings(self) -> api.Handle:
        return api.urm(generate.ratings(self.name))

    def wants(self, step: str) -> bool:
        return self.report.wants(f"{self.name}: {step}")

    def time(self, step: str, run: Callable, most_megabytes: float | None = None) -> object:
        results = []
        measured = measure_once(Entrant(step, lambda: results.append(run())))
        self.seconds[step] = measured.seconds
        self.report.figure(f"{self.name}: {step}", measured.seconds, "s")
        self.report.figure(f"{self.name}: {step}, peak memory", measured.megabytes, "MB", at_most=most_megabytes)
        return results[0]

    def read(self) -> None:
        ratings, file = self.ratings, self.folder / "ratings.csv"
        self.time("write csv", lambda: api.call("urm_write", ratings, file, None))
        urm = self.time("read csv", lambda: api.read(file, threads=THREADS))
        assert api.get("urm_n_entries", urm) == api.get("urm_n_entries", ratings)
        file.unlink()

    def fit(self, method: str) -> api.Handle:
        """Also reports the longest time without a progress report, which is the longest that a cancel can wait."""
        if method in self.models:
            return self.models[method]
        kind, settings = FITS[method]
        if method == "slim":
            settings = settings | dict(zip(("l1", "l2"), SLIM_PENALTIES[self.name], strict=True))
        urm = self.ratings if method == "explicit als" else self.ones
        bound = MOST_MEGABYTES if kind == "slim" else min(MOST_MEGABYTES, megabytes_asked(urm, settings))
        options, moments = api.options(threads=THREADS, **settings), []
        note = Progress(lambda *_: moments.append(time.perf_counter()) or 0)
        api.call("options_set_progress", options, note, None)

        def run() -> api.Handle:
            moments.append(time.perf_counter())
            return api.make(kind, f"{kind}_fit", urm, options)

        self.models[method] = self.time(f"fit {method}", run, bound)
        silences = np.diff([*moments, moments[0] + self.seconds[f"fit {method}"]])
        self.report.figure(f"{self.name}: fit {method}, longest silence", silences.max(), "s", at_most=1)
        return self.models[method]

    def save(self, what: str, handle: api.Handle) -> None:
        file = self.folder / "saved"
        self.time(f"save {what}", lambda: api.call(f"{handle.kind}_save", handle, file))
        self.time(f"load {what}", lambda: api.make(handle.kind, f"{handle.kind}_load", file, None))
        file.unlink()

    def recommend(self, method: str) -> None:
        """Making the predictor is part of the time."""
        model, histories = self.fit(method), self.ones
        users = np.arange(0, self.size.users, np.ceil(self.size.users * self.size.items / MOST_SCORES), np.int32)
        run = Entrant("", lambda: api.recommend(api.predictor(model, histories, threads=THREADS), users, 20))
        self.report.figure(
            f"{self.name}: top-20 {method}, each user", 1e6 * measure_once(run).seconds / len(users), "us"
        )

    def rank_held_out(self) -> None:
        """A fifth of some users' entries is held out."""
        train = generate.ones(self.name)
        test = train.copy()
        is_held = np.zeros(train.nnz, bool)
        is_held[: train.indptr[TESTED_USERS]] = np.random.default_rng(0).random(train.indptr[TESTED_USERS]) < 0.2
        for part, is_dropped in ((train, is_held), (test, ~is_held)):
            part.data[is_dropped] = 0
            part.eliminate_zeros()
        train, test, ndcg = api.urm(train), api.urm(test), None
        for method in ("knn", "default slim"):
            predictor = api.predictor(
                api.fit("slim", train, threads=THREADS, **FITS[method][1]), train, threads=THREADS
            )
            ndcg, of_knn = api.metric(api.evaluate(predictor, test), "ndcg@20"), ndcg
            self.report.figure(f"{self.name}: NDCG@20 of {method}", ndcg, at_least=of_knn)

    def run(self) -> dict[str, float]:
        """Gives the seconds for each entry that each step took."""
        if self.wants("write csv") or self.wants("read csv"):
            self.read()
        if self.wants("save matrix"):
            self.save("matrix", self.ratings)
        for method in FITS:
            if self.wants(f"fit {method}"):
                self.fit(method)
            if self.wants(f"save {method}"):
                self.save(method, self.fit(method))
            if self.wants(f"top-20 {method}"):
                self.recommend(method)
            self.models.clear()
        if {"fit default slim", "fit knn"} <= self.seconds.keys():
            ratio = self.seconds["fit default slim"] / self.seconds["fit knn"]
            self.report.figure(f"{self.name}: default slim over knn", ratio, "x", at_most=5)
        if self.wants("NDCG@20"):
            self.rank_held_out()
        return {step: seconds / self.size.entries for step, seconds in self.seconds.items()}


def against_irspack(report: Report) -> None:
    """The other topics are imported late, so that the steps above run without the peers."""
    if report.wants(case := "10m: slim against irspack"):
        import slim

        slim.compare_with_irspack(report, case, generate.ones("10m"), *SLIM_PENALTIES["10m"], target=3, repeats=1)
    if report.wants(case := "10m: implicit als against irspack"):
        import als

        als.compare(report, case, generate.ones("10m"), FACTORS, ALPHA, L2, target=2, repeats=1)


def main() -> None:
    with Report("scale") as report, tempfile.TemporaryDirectory() as folder:
        per_entry = {name: Shape(report, name, Path(folder)).run() for name in SLIM_PENALTIES}
        for step in filter(per_entry["10m"].__contains__, per_entry["100m"]):
            growth, most = per_entry["100m"][step] / per_entry["10m"][step], 1.5 if step.endswith("als") else None
            report.figure(
                f"100m over 10m: {step}, time per entry", growth, "x", at_most=most if "fit" in step else None
            )
        against_irspack(report)


if __name__ == "__main__":
    main()
