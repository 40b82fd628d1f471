"""Python's safetensors opens what librecsys saves, and the files are as docs/file-format.md says."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
import pyarrow as pa
import recsys
import scipy.sparse
import xxhash
from safetensors import safe_open
from safetensors.numpy import load_file

BLOCK = 256 * 1024


def as_matrix(tensors: dict[str, np.ndarray]) -> scipy.sparse.csr_array:
    shape = len(tensors["offsets"]) - 1, int(tensors["n_items"])
    return scipy.sparse.csr_array((tensors["values"], tensors["items"], tensors["offsets"]), shape)


class SavedFiles(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "saved.safetensors"
        self.matrix = scipy.sparse.csr_array(np.random.default_rng(1).integers(-20, 6, (700, 500)).clip(0))
        cells = self.matrix.tocoo()
        order = np.argsort(cells.col, kind="stable")  # so that the items are numbered as in the matrix
        table = {
            "user": cells.row[order],
            "item": [f"sku-{item}" for item in cells.col[order]],
            "rating": cells.data[order],
        }
        self.ratings = recsys.Ratings(pa.table(table))
        self.users = list(dict.fromkeys(cells.row[order]))

    def save(self, handle: recsys.Ratings | recsys.Model, kind: str, version: str = "1") -> dict[str, np.ndarray]:
        handle.save(self.path)
        with safe_open(self.path, "numpy") as file:
            self.metadata = file.metadata()
        self.assertEqual(self.metadata | {"format": "librecsys", "version": version, "kind": kind}, self.metadata)

        tensors = load_file(self.path)
        self.assertEqual(tensors["item_ids"].tobytes().split(b"\0")[499:], [b"sku-499", b""])
        body = self.path.read_bytes()[:-8]
        hashes = (xxhash.xxh3_64_intdigest(body[at : at + BLOCK], at // BLOCK) for at in range(0, len(body), BLOCK))
        self.assertEqual(sum(hashes) % 2**64, int.from_bytes(tensors["checksum"].tobytes(), "little"))
        return tensors

    def scores(self, model: recsys.Model) -> np.ndarray:
        """Of the first user, for every item."""
        return model.serving(clip=False).predict([self.users[0]] * 500, [f"sku-{item}" for item in range(500)])

    def test_urm(self) -> None:
        matrix = as_matrix(self.save(self.ratings, "urm"))
        np.testing.assert_array_equal(matrix.toarray(), self.matrix[self.users].toarray())

    def test_weights_give_the_library_s_scores(self) -> None:
        history = self.matrix.toarray()[self.users[0]]
        for version, cap in (("1", None), ("2", 3)):
            model = recsys.fit(self.ratings, model="slim", l1=5, l2=100, value_cap=cap)
            weights = as_matrix(self.save(model, "slim", version))
            self.assertGreater(weights.nnz, 0)
            self.assertIn("l2=100", self.metadata["options"].split())
            np.testing.assert_allclose(self.scores(model), history.clip(0, cap) @ weights, atol=1e-4)

    def test_factors_give_the_library_s_scores(self) -> None:
        model = recsys.fit(self.ratings, model="mf", feedback="explicit", solver="als", factors=5)
        tensors = self.save(model, "mf", "2")
        biases = tensors["mean"] + tensors["user_biases"][0] + tensors["item_biases"]
        np.testing.assert_allclose(
            self.scores(model), tensors["item_factors"] @ tensors["user_factors"][0] + biases, atol=1e-4
        )


if __name__ == "__main__":
    unittest.main()
