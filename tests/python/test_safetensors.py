"""Python's safetensors opens what librecsys saves, and the files are as docs/file-format.md says."""

import ctypes
import tempfile
import unittest
from pathlib import Path

import numpy as np
import recsys
import scipy.sparse
import xxhash
from safetensors import safe_open
from safetensors.numpy import load_file

BLOCK = 256 * 1024


class SavedFiles(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "saved.safetensors"
        self.matrix = scipy.sparse.csr_array(np.random.default_rng(1).integers(-20, 6, (700, 500)).clip(0))
        ids = (ctypes.c_char_p * 500)(*(f"sku-{item}".encode() for item in range(500)))
        self.ratings = recsys.make("urm", "urm_with_ids", recsys.urm(self.matrix), None, ids)

    def save(self, handle: recsys.Handle) -> dict[str, np.ndarray]:
        recsys.call(f"{handle.kind}_save_with_notes", handle, "nightly run", self.path)
        with safe_open(self.path, "numpy") as file:
            self.metadata = file.metadata()
        expected = {"format": "librecsys", "version": "1", "kind": handle.kind}
        self.assertEqual(self.metadata | expected, self.metadata)

        tensors = load_file(self.path)
        self.assertEqual(tensors["notes"].tobytes(), b"nightly run")
        self.assertEqual(tensors["item_ids"].tobytes().split(b"\0")[499:], [b"sku-499", b""])
        body = self.path.read_bytes()[:-8]
        hashes = (xxhash.xxh3_64_intdigest(body[at : at + BLOCK], at // BLOCK) for at in range(0, len(body), BLOCK))
        self.assertEqual(sum(hashes) % 2**64, int.from_bytes(tensors["checksum"].tobytes(), "little"))
        return tensors

    def assert_matrix(self, tensors: dict[str, np.ndarray], expected: scipy.sparse.csr_array) -> None:
        matrix = scipy.sparse.csr_array((tensors["values"], tensors["items"], tensors["offsets"]), expected.shape)
        self.assertGreater(matrix.nnz, 0)
        np.testing.assert_array_equal(matrix.toarray(), expected.toarray())

    def test_urm(self) -> None:
        self.assert_matrix(self.save(self.ratings), self.matrix)

    def test_slim(self) -> None:
        model = recsys.fit("slim", self.ratings, l1=5, l2=100)
        self.assert_matrix(self.save(model), recsys.weights(model))
        self.assertIn("l2=100", self.metadata["options"].split())

    def test_factors_give_the_library_s_scores(self) -> None:
        model = recsys.fit("mf", self.ratings, feedback="explicit", factors=5)
        tensors = self.save(model)
        users, items = np.arange(100, dtype=np.int32), np.arange(100, 200, dtype=np.int32)
        scores = np.empty(100, np.float32)
        recsys.call("predict", recsys.predictor(model, None, clip=False), 100, users, items, scores)
        products = (tensors["user_factors"][users] * tensors["item_factors"][items]).sum(axis=1)
        biases = tensors["mean"] + tensors["user_biases"][users] + tensors["item_biases"][items]
        np.testing.assert_allclose(scores, products + biases, atol=1e-4)


if __name__ == "__main__":
    unittest.main()
