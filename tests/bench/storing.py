"""Loading a file, against only reading its bytes from the page cache. A ratio of 0.5 is twice the time."""

# peers:
import ctypes
import os
import tempfile
from pathlib import Path

import api
import numpy as np
import scipy.sparse
from harness import THREADS, Entrant, Report

RANDOM = np.random.default_rng(0)


def sparse(n_rows: int, n_columns: int, per_row: int) -> scipy.sparse.csr_array:
    """Rows of 1 to 2 x per_row entries, with none on the diagonal."""
    rows = np.repeat(np.arange(n_rows), RANDOM.integers(1, 2 * per_row, n_rows))
    columns = (rows + RANDOM.integers(1, n_columns, len(rows))) % n_columns
    return scipy.sparse.csr_array((RANDOM.random(len(rows), np.float32) + 1, (rows, columns)), (n_rows, n_columns))


def with_ids(matrix: scipy.sparse.csr_array) -> api.Handle:
    users, items = ((ctypes.c_char_p * n)(*(b"id-%d" % k for k in range(n))) for n in matrix.shape)
    return api.make("urm", "urm_with_ids", api.urm(matrix), users, items)


def slim(n_items: int, per_item: int) -> api.Handle:
    weights = sparse(n_items, n_items, per_item)
    arrays = weights.indptr.astype(np.int64), weights.indices.astype(np.int32), weights.data
    return api.make("slim", "slim_from_weights", n_items, *arrays, with_ids(sparse(1, n_items, 1)))


def mf(n_users: int, n_items: int, n_factors: int) -> api.Handle:
    factors = (RANDOM.random((n, n_factors), np.float32) for n in (n_users, n_items))
    rest = None, None, None, with_ids(sparse(n_users, n_items, 1)), api.options(feedback="implicit")
    return api.make("mf", "mf_from_factors", n_users, n_items, n_factors, *factors, *rest)


CASES = {
    "SLIM, 4,000 items x 100": lambda: slim(4_000, 100),
    "SLIM, 40,000 items x 100": lambda: slim(40_000, 100),
    "SLIM, 40,000 items x 500": lambda: slim(40_000, 500),
    "factors, 10,000 rows x 64": lambda: mf(6_000, 4_000, 64),
    "factors, 70,000 rows x 64": lambda: mf(30_000, 40_000, 64),
    "factors, 1,100,000 rows x 32": lambda: mf(1_000_000, 100_000, 32),
    "URM, 100,000 users x 50": lambda: with_ids(sparse(100_000, 40_000, 50)),
}


def write_and_sync(data: bytes, path: Path) -> None:
    with path.open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())


def compare(report: Report, case: str, handle: api.Handle, path: Path) -> None:
    def load(**settings: object) -> Entrant:
        options = api.options(**settings)
        return Entrant("librecsys", lambda: api.make(handle.kind, f"{handle.kind}_load", path, options))

    save = Entrant("librecsys", lambda: api.call(f"{handle.kind}_save", handle, path))
    save.run()
    data = path.read_bytes()
    # NumPy asks for huge pages, which makes it the faster reader of large files.
    readers = [Entrant("read", path.read_bytes), Entrant("numpy.fromfile", lambda: np.fromfile(path, np.uint8))]
    report.compare(f"{case}: load", load(threads=THREADS), readers, target=0.5, repeats=7)
    report.compare(f"{case}: load, 1 thread", load(threads=1), readers, repeats=7)
    report.compare(f"{case}: mmap", load(threads=THREADS, mmap=True), readers, repeats=7)
    report.compare(f"{case}: save", save, [Entrant("write, fsync", lambda: write_and_sync(data, path))])


with Report("storing") as report, tempfile.TemporaryDirectory() as folder:
    for case, make in CASES.items():
        if report.wants(case):
            compare(report, case, make(), Path(folder) / "saved")
