"""Large seeded matrices shaped like real ones, as SciPy CSR matrices of float32 with sorted rows.

Users' activity and items' popularity follow power laws. Items fall into clusters; each user likes a few of these and
takes most of their items from them. Arrays are cached in build/bench-cache, or in the folder RECSYS_BENCH_CACHE.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix


class Shape(NamedTuple):
    users: int
    items: int
    entries: int


SHAPES = {
    "10m": Shape(100_000, 10_000, 10_000_000),
    "100m": Shape(1_000_000, 100_000, 100_000_000),
    "1m-items": Shape(500_000, 1_000_000, 10_000_000),
    "ml-20m": Shape(140_000, 27_000, 20_000_000),
}
CACHE = Path(os.environ.get("RECSYS_BENCH_CACHE", Path(__file__).resolve().parents[2] / "build" / "bench-cache"))
SEED = 1
CLUSTER_SIZE, LIKED_CLUSTERS, LIKED_SHARE = 200, 3, 0.7
RANK = 4  # of the tastes behind the ratings
BAND = 2000  # users made at a time, so that the work stays in cache


def _zipf(random: np.random.Generator, n: int, shift: float, size: int | tuple[int, int]) -> np.ndarray:
    """Ranks below n, where rank r has a chance proportional to 1 / (r + shift)."""
    ranks = shift * np.expm1(random.random(size, np.float32) * np.float32(np.log1p(n / shift)))
    return np.minimum(ranks.astype(np.int32), n - 1)


def _draw_ranks(random: np.random.Generator, n_items: int, liked: np.ndarray, users: np.ndarray) -> np.ndarray:
    """An item for each of `users`, by its rank in popularity. The ranks are dealt to the clusters in turn."""
    clusters = liked[users, random.integers(LIKED_CLUSTERS, size=len(users), dtype=np.int8)]
    within = _zipf(random, CLUSTER_SIZE, 10, len(users)) * (n_items // CLUSTER_SIZE) + clusters
    return np.where(random.random(len(users), np.float32) < LIKED_SHARE, within, _zipf(random, n_items, 20, len(users)))


def _band(random: np.random.Generator, shape: Shape, item_of_rank: np.ndarray) -> np.ndarray:
    """One band's share of the entries, as distinct sorted keys: user in the band x items + item."""
    quota, n_clusters = shape.entries * BAND // shape.users, shape.items // CLUSTER_SIZE
    activity = np.minimum(0.15 + random.pareto(2, BAND), 50)
    liked = _zipf(random, n_clusters, n_clusters / 10, (BAND, LIKED_CLUSTERS))
    keys = np.empty(0, np.int64)
    while len(keys) < quota:
        draws = random.multinomial(2 * (quota - len(keys)) if len(keys) else quota, activity / activity.sum())
        users = np.repeat(np.arange(BAND), draws)
        keys = np.append(keys, users * shape.items + item_of_rank[_draw_ranks(random, shape.items, liked, users)])
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.delete(keys, random.choice(len(keys), len(keys) - quota, replace=False))


def _pattern(shape: Shape) -> np.ndarray:
    """The CSR offsets, followed by the items."""
    random = np.random.default_rng(SEED)
    item_of_rank = random.permutation(shape.items).astype(np.int32)
    lengths, items = [[0]], []
    for _ in range(shape.users // BAND):
        users, band_items = np.divmod(_band(random, shape, item_of_rank), shape.items)
        lengths.append(np.bincount(users, minlength=BAND))
        items.append(band_items.astype(np.int32))
    return np.concatenate([np.cumsum(np.concatenate(lengths), dtype=np.int32), *items])


def _stars(matrix: csr_matrix) -> np.ndarray:
    """3 + both biases + a product of tastes + noise of deviation 0.5, rounded to whole stars from 1 to 5."""
    random = np.random.default_rng(SEED + 1)
    users, items = (0.55 * random.standard_normal((n, RANK + 2), np.float32) for n in matrix.shape)
    users[:, 0] = items[:, 1] = 0.7  # the other side's column is then its bias
    stars = []
    for first in range(0, len(users), BAND):
        offsets = matrix.indptr[first : first + BAND + 1]
        theirs = items.take(matrix.indices[offsets[0] : offsets[-1]], axis=0)
        taste = np.einsum("ij,ij->i", np.repeat(users[first : first + BAND], np.diff(offsets), axis=0), theirs)
        noise = 0.5 * random.standard_normal(len(taste), np.float32)
        stars.append(np.rint(3 + taste + noise).clip(1, 5).astype(np.int8))
    return np.concatenate(stars)


def _cached(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    file = CACHE / f"{name}.npy"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}.npy")
        np.save(draft, make())
        draft.replace(file)
    return np.load(file)


def ones(name: str) -> csr_matrix:
    """The shape `name` as implicit feedback."""
    shape = SHAPES[name]
    offsets, items = np.split(_cached(name, lambda: _pattern(shape)), [shape.users + 1])
    return csr_matrix((np.ones(len(items), np.float32), items, offsets), (shape.users, shape.items))


def ratings(name: str) -> csr_matrix:
    """The same entries as `ones`, with ratings that a factor model can learn."""
    matrix = ones(name)
    matrix.data[:] = _cached(f"{name}-stars", lambda: _stars(matrix))
    return matrix
