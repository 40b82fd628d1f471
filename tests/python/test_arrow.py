"""The Arrow calls against the arrays of pyarrow, pandas and Polars, with only ctypes in between."""

import ctypes
import datetime
import decimal
import os
import tempfile
import unittest
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

LIBRARY = ctypes.CDLL(os.environ["RECSYS_LIBRARY"])
LIBRARY.recsys_last_error.restype = ctypes.c_char_p
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def call(name: str, *arguments: object) -> None:
    if getattr(LIBRARY, f"recsys_{name}")(*arguments):
        raise ValueError(LIBRARY.recsys_last_error().decode())


def make(name: str, *arguments: object) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(handle))
    return handle


def options(text: str) -> ctypes.c_void_p:
    return make("options_parse", text.encode())


def take(kind: str, frame: object, given: ctypes.c_void_p | None = None) -> ctypes.c_void_p:
    capsule = frame.__arrow_c_stream__()
    return make(f"{kind}_from_arrow", ctypes.c_void_p(capsule_pointer(capsule, b"arrow_array_stream")), given)


class Files(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "file"
        random = np.random.default_rng(0)
        n = 20_000
        self.log = pd.DataFrame(
            {
                "customer_id": random.integers(-50, 900, n),
                "product": [f"thé-{'x' * (k % 20)}{k}" for k in random.integers(300, size=n)],
                "quantity": random.integers(1, 9, n),
                "ordered_at": pd.to_datetime(random.integers(1_700_000_000, 1_700_000_900, n), unit="s"),
            }
        )

    def saved(self, urm: ctypes.c_void_p) -> bytes:
        """Ids, entries, events and their order."""
        call("urm_save", urm, bytes(self.path))
        return self.path.read_bytes()

    def as_from_csv(self, frame: pd.DataFrame) -> bytes:
        frame.to_csv(self.path, index=False)
        return self.saved(make("urm_read", bytes(self.path), None))

    def test_every_frame_gives_what_its_csv_does(self) -> None:
        log, table = self.log, pa.table(self.log)
        polars = pl.from_arrow(table)
        frames = {
            "pandas": log,
            "objects": log.astype({"product": object, "quantity": "Int8", "customer_id": float}),
            "categories": log.astype({"product": "category", "customer_id": "category"}),
            "text": log.astype(str),
            "zone": log.assign(ordered_at=log.ordered_at.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
            "epochs": log.assign(ordered_at=log.ordered_at.astype("datetime64[ms]").astype("int64")),
            "halves": log.astype({"quantity": np.float16}),
            "decimals": log.assign(quantity=[decimal.Decimal(f"{q}.00") for q in log.quantity]),
            "chunks": pa.Table.from_batches(table.to_batches(max_chunksize=777)),
            "polars": polars,
            "polars categories": polars.with_columns(pl.col("product").cast(pl.Categorical)),
            "polars chunks": pl.concat([polars[:5], polars[5:9001], polars[9001:]], rechunk=False),
        }
        expected = self.as_from_csv(log)
        for name, frame in frames.items():
            with self.subTest(name):
                self.assertTrue(self.saved(take("urm", frame)) == expected)

    def test_parts_of_frames(self) -> None:
        part = self.log.astype({"product": "category"})[self.log.quantity > 7]
        self.assertTrue(self.saved(take("urm", part)) == self.as_from_csv(part))
        expected = self.as_from_csv(self.log[1003:1100])
        for frame in (pa.table(self.log).slice(1003, 97), pl.from_pandas(self.log).slice(1003, 97)):
            self.assertTrue(self.saved(take("urm", frame)) == expected)

    def test_a_long_batch_is_read_in_slices_that_can_be_cancelled(self) -> None:
        random = np.random.default_rng(1)
        log = pd.DataFrame({"user": random.integers(200_000, size=600_000), "item": random.integers(900, size=600_000)})
        expected = self.as_from_csv(log)
        for table, threads in ((log, 1), (log.astype(str), 3), (log.astype("category"), 3)):
            self.assertTrue(self.saved(take("urm", table, options(f"threads={threads}"))) == expected)
        kind = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_double)
        cancel_midway, watched = kind(lambda _, done, total, __: 2 * (0 < done < total)), options("")
        call("options_set_progress", watched, cancel_midway, None)
        with self.assertRaisesRegex(ValueError, "cancel"):
            take("urm", log, watched)

    def test_uuids_dates_and_times_of_day(self) -> None:
        user, day, clock = uuid.uuid5(uuid.NAMESPACE_OID, "1"), datetime.date(2024, 1, 31), datetime.time(14, 5)
        columns = {"user": [user], "item": ["tea"], "date": [day], "time": [clock]}
        table = pa.table({**columns, "user": pa.array([user.bytes], pa.uuid())})
        self.assertTrue(self.saved(take("urm", table)) == self.as_from_csv(pd.DataFrame(columns)))

    def test_nulls_name_their_column_and_row(self) -> None:
        for column in self.log:
            broken = self.log.assign(**{column: self.log[column].mask(self.log.index == 12_345)})
            for frame in (broken, pl.from_pandas(broken), pa.Table.from_batches(pa.table(broken).to_batches(100))):
                with self.assertRaisesRegex(ValueError, f'column "{column}", row 12345: .* null'):
                    take("urm", frame)

    def test_a_period_is_not_taken_for_seconds(self) -> None:
        with self.assertRaisesRegex(ValueError, 'column "ordered_at" has an extension'):
            take("urm", self.log.assign(ordered_at=self.log.ordered_at.dt.to_period("M")))

    def test_catalogues(self) -> None:
        columns = {"id": [1, 2], "tags": [["a", "b"], None], "made": [datetime.date(2020, 1, k) for k in (1, 2)]}
        for frame in (pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)):
            self.assertEqual(LIBRARY.recsys_catalogue_n_items(take("catalogue", frame)), 2)
        with self.assertRaisesRegex(ValueError, 'column "embedding" has the Arrow type'):
            take("catalogue", pa.table({**columns, "embedding": [[0.5], [0.25]]}))

    def test_lists_are_valid_arrow_and_look_up_again(self) -> None:
        urm = take("urm", self.log)
        predictor = make("predictor_from_model", make("fit", urm, options("model=knn")), urm, None)
        stream = (ctypes.c_void_p * 5)()
        call("recommend_arrow", predictor, 0, None, 3, None, options("user_type=integer"), stream)
        lists = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
        lists.validate(full=True)
        users = self.log.customer_id.unique()
        self.assertEqual(pl.from_arrow(lists)["user"].to_list(), users.repeat(3).tolist())

        expected, found = np.empty((2, lists.num_rows), np.int32)
        indices, counts = np.arange(len(users), dtype=np.int32), np.empty(len(users), np.int32)
        call("recommend", predictor, len(users), indices.ctypes, 3, None, expected.ctypes, None, counts.ctypes)
        schema, array = lists["item"].combine_chunks().__arrow_c_array__()
        pointers = capsule_pointer(schema, b"arrow_schema"), capsule_pointer(array, b"arrow_array")
        call("predictor_item_indices_arrow", predictor, *map(ctypes.c_void_p, pointers), found.ctypes)
        np.testing.assert_array_equal(found, expected)


if __name__ == "__main__":
    unittest.main()
