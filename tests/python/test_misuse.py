"""Every call of the package, with wrong types and shapes, dropped objects and many threads: never a crash."""

import faulthandler
import gc
import inspect
import os
import pickle
import random
import tempfile
import unittest
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import recsys
import scipy.sparse

FRAME = pd.DataFrame({"user": list("aabbccdd"), "item": list("xyyzzwwx"), "rating": [1, 2, 3, 4, 5, 1, 2, 3]})
BRANDS = pd.DataFrame({"item": list("xyzw"), "brand": list("ppqq")})
SEED, N_CALLS = int(os.environ.get("RECSYS_SEED", "0")), 2000


class FalseStream:
    def __init__(self, gives: object) -> None:
        self.gives = gives

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.gives


def damaged_matrix(part: str, array: list) -> scipy.sparse.csr_array:
    matrix = scipy.sparse.csr_array(np.eye(3))
    setattr(matrix, part, np.array(array))
    return matrix


def failing_stream() -> pa.RecordBatchReader:
    batch = pa.record_batch(FRAME)
    return pa.RecordBatchReader.from_batches(batch.schema, (batch if k == 0 else 1 // 0 for k in range(2)))


def spent_capsule() -> FalseStream:
    stream = FalseStream(pa.table(FRAME).__arrow_c_stream__())
    pa.table(stream)
    return stream


def never_right() -> list:
    """No argument of any call may be one of these."""
    return [
        *(object(), 1j, [[["x"]]], [None], [object()], np.full((2, 2, 2), "x"), "a\0b"),
        *(FalseStream(7), FalseStream(FRAME.head(0)), FalseStream(pa.int8().__arrow_c_schema__()), spent_capsule()),
        *(
            failing_stream(),
            pa.table({"user": [[1]], "item": [{"a": 1}]}),
            pa.array([None, "a"]),
            pl.Series([[1], [2]]),
        ),
        *(damaged_matrix("indptr", [0, 1, 2, 10**6]), damaged_matrix("indptr", [0, 10**6, 2, 3])),
        *(damaged_matrix("indices", [0, -5, 2**32]), damaged_matrix("data", [1.0])),
        *(kind.__new__(kind) for kind in (recsys.Model, recsys.Ratings, recsys.Filter, recsys.Catalogue)),
    ]


def sometimes_right(model: recsys.Model) -> list:
    other = recsys.fit(FRAME.head(5), model="knn")
    return [
        *(
            None,
            True,
            -1,
            0,
            7,
            2**31 - 1,
            2**31,
            -(2**70),
            0.5,
            float("nan"),
            float("inf"),
            "",
            "a",
            "x",
            b"a",
            "\ud800",
        ),
        *(
            [],
            ["a"],
            ["x", "x", "y"],
            [1, 2.0],
            [float("nan")],
            [1e300],
            {"x": 1},
            {"x": -1},
            np.arange(6)[::2],
            range(3),
        ),
        *(FRAME, FRAME.head(0), FRAME.item, FRAME[["user"]], pl.from_pandas(FRAME), scipy.sparse.eye(3), np.empty(0)),
        *(model, model.ratings, model.filter(), other.filter(), other.ratings, "model", "ratings", "0.shard"),
    ]


def right_calls(model: recsys.Model) -> list[tuple[Callable, dict]]:
    ratings, allowed = model.ratings, model.filter(deny=["w"])
    history = {"user": "a", "n": 2, "cart": ["z"], "values": [2], "times": [1e9]}
    return [
        (recsys.fit, {"source": FRAME, "model": "ease", "l2": 1, "catalogue": None, "progress": False}),
        (recsys.load, {"path": "model", "ratings": ratings, "mmap": True}),
        (recsys.fit_shard, {"source": ratings, "index": 0, "n_shards": 1, "path": "0.shard"}),
        (recsys.merge_shards, {"paths": ["0.shard"], "path": "merged"}),
        (recsys.Catalogue, {"source": BRANDS}),
        (recsys.Ratings, {"source": FRAME, "user_column": "user"}),
        (recsys.Ratings.load, {"path": "ratings"}),
        (ratings.save, {"path": "ratings"}),
        (ratings.split, {"method": "leave_k_out", "k": 1}),
        (ratings.append, {"events": FRAME}),
        (ratings.without_users, {"users": ["a"]}),
        (ratings.binarize, {"threshold": 2}),
        (ratings.keep_core, {"min_per_user": 1, "min_per_item": 1}),
        (model.save, {"path": "model"}),
        (model.serving, {"boosts": {"x": 2}, "groups": {"x": "p"}, "per_group": 1, "backfill": True}),
        (model.filter, {"allow": ["x"], "deny": ["y"], "include_seen": True}),
        (model.recommend, {"users": ["a"], "n": 2, "filter": allowed}),
        (model.similar, {"items": ["x"], "n": 2, "filter": allowed}),
        (model.query, history | {"filter": allowed}),
        (model.explain, history | {"item": "w"}),
        (model.predict, {"users": ["a"], "items": ["z"]}),
        (model.evaluate, {"test": FRAME.assign(item=list("zwxwxyyz")), "filter": allowed, "progress": False}),
        (model.add_items, {"catalogue": pd.DataFrame({"item": ["v"], "brand": ["p"]})}),
        (model.update, {"events": FRAME.head(1).assign(rating=5), "progress": False}),
    ]


class Misuse(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        self.model = recsys.fit(FRAME, catalogue=BRANDS, model="slim", l1=0.1, l2=1, threads=1)
        self.model.save("model")
        self.model.ratings.save("ratings")
        self.calls = right_calls(self.model)
        for function, arguments in self.calls:
            function(**arguments)

    def test_every_call_is_listed(self) -> None:
        owners = recsys, recsys.Model, recsys.Ratings, recsys.Catalogue
        public = {
            name for owner in owners for name, _ in inspect.getmembers(owner, inspect.isroutine) if name[0] != "_"
        }
        self.assertEqual(public - {function.__name__ for function, _ in self.calls}, set())

    def test_each_wrong_argument_raises(self) -> None:
        for function, arguments in self.calls:
            for name in arguments:
                for place, wrong in enumerate(never_right()):
                    with self.subTest(function.__name__, argument=name, place=place), self.assertRaises(Exception):  # noqa: B017
                        function(**arguments | {name: wrong})

    def test_random_arguments_from_many_threads(self) -> None:
        expected, values = self.model.recommend(), sometimes_right(self.model)

        def try_one(number: int) -> bool:
            draw = random.Random(SEED * N_CALLS + number)
            function, arguments = draw.choice(self.calls)
            changed = {name: draw.choice(values) for name in arguments if draw.random() < 0.4}
            try:
                function(**arguments | changed)
            except Exception:
                return False
            return True

        with ThreadPoolExecutor(6) as pool:
            outcomes = Counter(pool.map(try_one, range(N_CALLS)))
        self.assertGreater(min(outcomes[True], outcomes[False]), N_CALLS // 10)
        self.assertTrue(self.model.recommend().equals(expected))

    def test_what_is_left_works_whatever_is_dropped(self) -> None:
        expected = self.model.query("a")
        for number in range(10):
            model = recsys.load("model", pa.table(FRAME), mmap=True)
            ratings, served, allowed, lists = (
                model.ratings,
                model.serving(clip=False),
                model.filter(),
                model.recommend(),
            )
            uses = [
                lambda served=served: served.query("a"),
                lambda allowed=allowed: self.model.query("a", filter=allowed),
                lambda ratings=ratings: recsys.load("model", ratings).query("a"),
                lambda lists=lists: [(row["item"], row["score"]) for row in lists.to_pylist() if row["user"] == "a"],
            ]
            del model, ratings, served, allowed, lists
            random.Random(SEED + number).shuffle(uses)
            while uses:
                gc.collect()
                self.assertEqual(uses.pop()(), expected)

    def test_a_damaged_model_in_a_pickle_is_refused(self) -> None:
        saved = bytearray(pickle.dumps(self.model))
        saved[saved.index(b"checksum")] ^= 1
        self.assertRaises(ValueError, pickle.loads, saved)


if __name__ == "__main__":
    faulthandler.enable()
    warnings.simplefilter("ignore")
    unittest.main()
