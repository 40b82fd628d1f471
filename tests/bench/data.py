"""The public data sets under RECSYS_DATA, as SciPy CSR matrices of float32 with sorted rows."""

import functools
import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

# The training and test file of each published split.
SPLITS = {
    "ml-100k": ("u1.base", "u1.test"),
    "ml-1m-ncf": ("train.tsv", "test.negative"),
    "ml-1m-ganmf": ("train.tsv", "test.tsv"),
    "gowalla": ("train.txt", "test.txt"),
    "yelp2018": ("train.txt", "test.txt"),
    "polimi-2021": ("train.txt", "test.txt"),
} | dict.fromkeys(("books", "playlists", "citeulike", "steam", "tweets", "sessions"), ("train.csv", "test.csv"))


def path(*parts: str) -> Path:
    return Path(os.environ["RECSYS_DATA"], *parts)


def _adjacency(file: Path) -> np.ndarray:
    lines = [np.array(line.split(), np.int32) for line in file.read_text().splitlines() if line.strip()]
    users = np.repeat([line[0] for line in lines], [len(line) - 1 for line in lines])
    return np.column_stack([users, np.concatenate([line[1:] for line in lines]), np.ones_like(users)])


def _negatives(file: Path) -> np.ndarray:
    """Rows of: user, test item, 99 other items."""
    return np.loadtxt(file.read_text().translate(str.maketrans("(,)", "   ")).splitlines(), np.int32)


def _triplets(file: Path) -> np.ndarray:
    """Rows of: user, item, value."""
    if file.suffix == ".txt":
        return _adjacency(file)
    if file.suffix == ".negative":
        return _negatives(file)[:, :3]
    if file.suffix == ".csv":
        return pd.read_csv(file, usecols=[0, 1, 2]).to_numpy()
    return pd.read_csv(file, sep="\t", header=None, usecols=[0, 1, 2]).to_numpy()


@functools.cache
def split(name: str) -> tuple[csr_matrix, csr_matrix]:
    """(train, test) of one shape, with users and items numbered in the order of their ids.

    ml-100k and ml-1m hold ratings, and the others ones. ml-1m holds out every fifth row, starting with the first.
    """
    if name == "ml-1m":
        rows = _triplets(path(name, "ratings.tsv"))
        held_out = np.arange(len(rows)) % 5 == 0
    else:
        first, second = (_triplets(path(name, file)) for file in SPLITS[name])
        rows = np.concatenate([first, second])
        held_out = np.arange(len(rows)) >= len(first)
    users, items = (np.unique(rows[:, column], return_inverse=True)[1] for column in (0, 1))
    values = (rows[:, 2] if name in ("ml-100k", "ml-1m") else np.ones(len(rows))).astype(np.float32)
    shape = (users.max() + 1, items.max() + 1)
    return tuple(csr_matrix((values[part], (users[part], items[part])), shape) for part in (~held_out, held_out))


def train(name: str) -> csr_matrix:
    return split(name)[0]


def ncf_candidates() -> np.ndarray:
    """For each user of ml-1m-ncf, the 100 items to rank; the test item is the first, and may come again."""
    return _negatives(path("ml-1m-ncf", "test.negative"))[:, 1:]
