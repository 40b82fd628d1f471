"""A ratings file to a sparse matrix with ids, beside pandas and SciPy."""

# peers: pandas pyarrow

import tempfile
from pathlib import Path

import api
import data
import numpy as np
import pandas as pd
import scipy.sparse
from harness import THREADS, Entrant, Report

COLUMNS = ["user", "item", "rating"]


def random_ids(random: np.random.Generator, count: int, length: int) -> np.ndarray:
    alphabet = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", np.uint8)
    letters = alphabet[random.integers(len(alphabet), size=(count, length))]
    letters[:, 0] = ord("A")
    return letters.view(f"S{length}").ravel()


def write_log(path: Path, n_rows: int, n_users: int, n_items: int) -> None:
    """A shop's log in order of time, so that neither users nor items come in runs. Both are skewed."""
    random = np.random.default_rng(0)
    users, items = random_ids(random, n_users, 14), random_ids(random, n_items, 10)
    block = 1_000_000
    template = np.full(block, b"uuuuuuuuuuuuuu,iiiiiiiiii,r,tttttttttt\n")
    rows = template.view(
        {
            "names": [*COLUMNS, "days", "rest"],
            "formats": ["S14", "S10", "u1", "S4", "S6"],
            "offsets": [0, 15, 26, 28, 32],
            "itemsize": template.itemsize,
        }
    )
    rows["rest"] = [b"%06d" % second for second in range(block)]
    with path.open("wb") as file:
        file.write(b"user,item,rating,timestamp\n")
        for number in range(n_rows // block):
            rows["user"] = users[(random.random(block) ** 2 * n_users).astype(int)]
            rows["item"] = items[(random.random(block) ** 3 * n_items).astype(int)]
            rows["rating"] = ord("1") + random.integers(5, size=block)
            rows["days"] = b"%d" % (1700 + number)
            file.write(template)


def with_pandas(path: Path, engine: str, **layout: object) -> tuple[int, int, int]:
    """The peer is spared the times, which librecsys reads and keeps."""
    table = pd.read_csv(path, engine=engine, dtype={"rating": np.float32}, **layout)
    users, user_ids = pd.factorize(table.pop("user"))
    items, item_ids = pd.factorize(table.pop("item"))
    matrix = scipy.sparse.csr_array((table["rating"], (users, items)), shape=(len(user_ids), len(item_ids)))
    return *matrix.shape, matrix.nnz


def with_librecsys(path: Path) -> tuple[int, int, int]:
    urm = api.read(path, threads=THREADS)
    n_entries = api.get("urm_n_entries", urm)
    return api.get("urm_n_users", urm), api.get("urm_n_items", urm), n_entries


def compare(report: Report, case: str, path: Path, **layout: object) -> None:
    sizes = set()
    ours = Entrant("librecsys", lambda: sizes.add(with_librecsys(path)))
    peers = [
        Entrant(f"pandas ({engine})", lambda engine=engine: sizes.add(with_pandas(path, engine, **layout)))
        for engine in ("c", "pyarrow")
    ]
    mine, *theirs = report.compare(case, ours, peers, target=2)
    assert len(sizes) == 1, f"the matrices differ: {sizes}"
    report.figure(f"{case}: peak memory", mine.megabytes, "MB", at_most=round(min(peer.megabytes for peer in theirs)))


with Report("reading") as report:
    if report.wants("ml-1m"):
        compare(report, "ml-1m", data.path("ml-1m", "ratings.tsv"), sep="\t", names=COLUMNS)
    if report.wants("20M rows"):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder) / "log.csv"
            write_log(log, n_rows=20_000_000, n_users=500_000, n_items=100_000)
            compare(report, "20M rows", log, usecols=COLUMNS)
