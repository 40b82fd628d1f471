"""What the benchmarks of factor models share: any library's model as arrays, rated in double precision."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass

import api
import numpy as np
from harness import THREADS
from scipy.sparse import csr_matrix

SLACK = 1e-3


@dataclass
class Model:
    users: np.ndarray
    items: np.ndarray
    mean: float = 0.0
    user_biases: np.ndarray | None = None
    item_biases: np.ndarray | None = None

    def scores(self, cells: csr_matrix) -> np.ndarray:
        """At the stored cells, in their order."""
        users, items = np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr)), cells.indices
        parts = [slice(first, first + 1024) for first in range(0, cells.nnz, 1024)]
        dots = np.concatenate(
            [np.einsum("ij,ij->i", self.users[users[p]], self.items[items[p]], dtype=np.float64) for p in parts]
        )
        return (
            dots if self.user_biases is None else dots + self.mean + self.user_biases[users] + self.item_biases[items]
        )

    def implicit_objective(self, ratings: csr_matrix, alpha: float, l2: float) -> float:
        """For ratings that are all 1, and l2_exponent=0."""
        grams = [side.astype(np.float64).T @ side.astype(np.float64) for side in (self.users, self.items)]
        scores = self.scores(ratings)
        rated = np.sum((1 + alpha) * (1 - scores) ** 2 - scores**2)
        return (np.sum(grams[0] * grams[1]) + rated + l2 * (np.trace(grams[0]) + np.trace(grams[1]))) / 2

    def explicit_objective(self, ratings: csr_matrix, l2: float, l2_exponent: float) -> float:
        total = np.sum((ratings.data - self.scores(ratings)) ** 2)
        for factors, biases, axis in ((self.users, self.user_biases, 1), (self.items, self.item_biases, 0)):
            counts = ratings.getnnz(axis=axis)
            squares = np.sum(factors.astype(np.float64) ** 2, axis=1) + biases.astype(np.float64) ** 2
            total += l2 * np.sum((counts**l2_exponent * squares)[counts > 0])
        return total / 2


def as_model(mf: api.Handle) -> Model:
    users, items = api.factors(mf)
    mean, user_biases, item_biases = (np.empty(n, np.float32) for n in (1, len(users), len(items)))
    api.call("mf_copy_biases", mf, mean, user_biases, item_biases)
    return Model(users, items, float(mean[0]), user_biases, item_biases)


def fitter(ratings: api.Handle, iterations: int, **settings: object) -> Callable[[], api.Handle]:
    return lambda: api.fit("mf", ratings, max_iterations=iterations, tolerance=0, threads=THREADS, **settings)


def iterations_to_reach(goal: float, ratings: api.Handle, **settings: object) -> int:
    """How many iterations bring our objective within the slack of `goal`."""

    @ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_double)
    def stop_at_goal(_context: int, _done: int, _total: int, objective: float) -> int:
        return objective <= goal * (1 + SLACK)

    options = api.options(tolerance=0, threads=THREADS, **settings)
    api.call("options_set_progress", options, stop_at_goal, None)
    return api.get("mf_n_iterations", api.make("mf", "mf_fit", ratings, options))
