"""The MPI example, and the package's shards, give the models that one process does.

RECSYS_RANKS names the compiled examples/ranks.c.
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import recsys
import scipy.sparse
from safetensors.numpy import load_file

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# On this machine alone, through shared memory.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]


def run(*command: object) -> subprocess.CompletedProcess:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=120, check=False)


def stars(n_users: int, n_items: int) -> scipy.sparse.csr_array:
    """Users rate popular items and those that they like, by tastes of four dimensions."""
    random = np.random.default_rng(1)
    liking = random.normal(size=(n_users, 4)) @ random.normal(size=(4, n_items)) / 2
    is_rated = random.random(liking.shape) < np.exp(liking) / np.arange(3, n_items + 3) ** 0.7
    return scipy.sparse.csr_array(
        np.clip(np.round(2.5 + liking + random.normal(size=liking.shape) / 2), 1, 5) * is_rated
    )


def scores(saved: dict[str, np.ndarray]) -> np.ndarray:
    biases = saved["mean"] + np.reshape(saved.get("user_biases", 0), (-1, 1)) + saved.get("item_biases", 0)
    return saved["user_factors"] @ saved["item_factors"].T + biases


class ManyProcesses(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.saved, self.model = self.folder / "ratings", self.folder / "model"
        self.ratings = recsys.Ratings(stars(2000, 700))
        self.ratings.save(self.saved)

    def mpirun(self, n_ranks: int, kind: str, ratings: Path, options: str) -> subprocess.CompletedProcess:
        return run(*MPIRUN, "-n", n_ranks, os.environ["RECSYS_RANKS"], kind, ratings, self.model, options)

    def assert_works(self, result: subprocess.CompletedProcess) -> None:
        self.assertEqual(result.returncode, 0, result.stderr)

    def assert_is_one_process_slim(self, ratings: recsys.Ratings) -> None:
        recsys.fit(ratings, model="slim").save(self.folder / "expected")
        self.assertTrue(self.model.read_bytes() == (self.folder / "expected").read_bytes())
        self.model.unlink()

    def test_slim_is_the_same_file(self) -> None:
        for n_ranks in (2, 3):
            self.assert_works(self.mpirun(n_ranks, "slim", self.saved, "threads=1"))
            self.assert_is_one_process_slim(self.ratings)
        self.assert_works(self.mpirun(2, "slim", EXAMPLES / "groceries.csv", ""))
        self.assert_is_one_process_slim(recsys.Ratings(EXAMPLES / "groceries.csv"))
        self.assertEqual(list(self.folder.glob("model*")), [])

    def test_als_matches_to_rounding(self) -> None:
        for feedback in ("explicit", "implicit"):
            recsys.fit(self.ratings, model="mf", solver="als", feedback=feedback).save(self.folder / "expected")
            expected = load_file(self.folder / "expected")
            for n_ranks in (2, 3):
                with self.subTest(feedback=feedback, n_ranks=n_ranks):
                    self.assert_works(self.mpirun(n_ranks, "als", self.saved, f"feedback={feedback} threads=1"))
                    model = load_file(self.model)
                    self.assertEqual(model["n_iterations"], expected["n_iterations"])
                    np.testing.assert_allclose(scores(model), scores(expected), rtol=0, atol=1e-4)

    def test_an_error_ends_every_rank(self) -> None:
        result = self.mpirun(2, "als", self.saved, "")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("the option feedback must be given", result.stderr)

    def test_a_queue_reruns_only_the_missing_shard(self) -> None:
        shards = [self.folder / f"{index}.shard" for index in range(2)]
        recsys.fit_shard(self.ratings, 0, 2, shards[0])
        self.assertRaisesRegex(ValueError, "shard 1 of 2 is missing", recsys.merge_shards, shards[:1], self.model)
        finished = shards[0].stat().st_mtime_ns
        for index, shard in enumerate(shards):
            recsys.fit_shard(self.ratings, index, 2, shard)
        self.assertEqual(shards[0].stat().st_mtime_ns, finished)
        recsys.merge_shards(shards, self.model)
        self.assert_is_one_process_slim(self.ratings)


if __name__ == "__main__":
    unittest.main()
