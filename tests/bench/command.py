"""The recsys command, beside the library calls that do the same work from the same files."""

# peers:

import os
import subprocess
import tempfile
from pathlib import Path

import api
import data
import numpy as np
from harness import THREADS, Entrant, Report

COMMAND = Path(os.environ["RECSYS_LIBRARY"]).with_name("recsys")
WITHIN_A_TENTH = 0.91


def command(*words: object) -> None:
    subprocess.run([COMMAND, *map(str, words), "--quiet", f"--threads={THREADS}", "--format=adjacency"], check=True)


def fit_in_c(ratings: Path, model: Path) -> None:
    urm = api.read(ratings, format="adjacency", threads=THREADS)
    api.call("model_save", api.make("model", "fit", urm, api.options(model="slim", threads=THREADS)), model)


def recommend_in_c(ratings: Path, model: Path) -> None:
    """C is spared the text: its lists stay in memory, as indices."""
    urm = api.read(ratings, format="adjacency", threads=THREADS)
    loaded = api.make("model", "model_load", model, None)
    predictor = api.make("predictor", "predictor_from_model", loaded, urm, api.options(threads=THREADS))
    api.recommend(predictor, np.arange(api.get("urm_n_users", urm)), 10)


with Report("command") as report, tempfile.TemporaryDirectory() as folder:
    ratings, model = data.path("gowalla", "train.txt"), Path(folder, "model")
    ours = Entrant("recsys fit", lambda: command("fit", ratings, "-o", model, "--model=slim"))
    report.compare("fit", ours, [Entrant("C", lambda: fit_in_c(ratings, model))], target=WITHIN_A_TENTH)
    ours = Entrant("recsys recommend", lambda: command("recommend", model, ratings, "-o", os.devnull))
    report.compare("recommend", ours, [Entrant("C", lambda: recommend_in_c(ratings, model))], target=WITHIN_A_TENTH)
