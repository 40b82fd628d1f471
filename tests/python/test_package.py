"""The package does the library's jobs, on every kind of frame, and its answers agree with each other and with NumPy."""

import copy
import datetime
import os
import pickle
import signal
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import recsys
import scipy.sparse

START = datetime.datetime(2024, 1, 1)


def purchases() -> pd.DataFrame:
    """Each of 300 users buys 8 items, all but one of them from the user's own group of 10."""
    random = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{item}", float(random.integers(1, 6)))
        for user in range(300)
        for item in {*(user % 4 * 10 + random.permutation(10)[:7]), random.integers(40)}
    ]
    frame = pd.DataFrame(rows, columns=["user", "item", "rating"]).sample(frac=1, random_state=0)
    return frame.assign(time=pd.date_range(START, periods=len(frame), freq="min"))


FRAME = purchases()


def fit(source: object, **options: object) -> recsys.Model:
    return recsys.fit(source, model="slim", l1=1, l2=10, **options)


def rows(frame: object) -> list[tuple]:
    return list(zip(*pa.table(frame).to_pydict().values(), strict=True))


class Package(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.model = Path(folder.name), fit(FRAME)

    def test_lists_come_back_in_the_kind_of_frame_that_came_in(self) -> None:
        expected = rows(self.model.recommend(n=3))
        FRAME.to_csv(self.folder / "log.csv", index=False)
        for source, kind in (
            (FRAME.astype({"item": "category"}), pd.DataFrame),
            (FRAME.set_index("user"), pd.DataFrame),
            (pl.from_pandas(FRAME), pl.DataFrame),
            (pa.table(FRAME), pa.Table),
            (self.folder / "log.csv", pa.Table),
        ):
            lists = fit(source).recommend(n=3)
            self.assertIsInstance(lists, kind)
            self.assertEqual(pa.table(lists).column_names, ["user", "rank", "item", "score"])
            self.assertEqual(rows(lists), expected)

    def test_no_options_learn_the_groups(self) -> None:
        for source in (FRAME, pl.from_pandas(FRAME)):
            model = recsys.fit(source)
            self.assertIn("popular", model.report)
            lists = rows(model.recommend(n=1))
            self.assertGreater(sum(int(user[1:]) % 4 == int(item[1:]) // 10 for user, _, item, _ in lists), 280)

    def test_any_column_of_ids_will_do(self) -> None:
        users = ["u7", "u3"]
        expected = [(user, *pair) for user in users for pair in self.model.query(user, 2)]
        columns = pd.Series(users), pd.Index(users), pl.Series(users), np.array(users), pa.array(users), iter(users)
        for column in (users, pd.Series(users).unique(), pd.Categorical(users), *columns):
            self.assertEqual([(row[0], *row[2:]) for row in rows(self.model.recommend(column, 2))], expected)
        self.assertEqual(len(self.model.recommend([])), 0)
        self.assertRaisesRegex(KeyError, "nobody", self.model.recommend, ["u7", "nobody"])
        self.assertRaises(TypeError, self.model.recommend, "u7")

    def test_integer_ids_are_ids_and_not_positions(self) -> None:
        expected = [(int(item[1:]), score) for item, score in self.model.query("u7")]
        for kind, offset in (("int32", 0), ("float64", 0), ("uint64", 2**63)):
            users, items = (FRAME[name].str[1:].astype(int).astype(kind) for name in ("user", "item"))
            model = fit(pd.DataFrame({"rating": FRAME.rating, "item": items, "user": users + offset}))
            self.assertEqual(model.query(7 + offset), expected)
            self.assertEqual(model.query(str(7 + offset)), expected)
            self.assertEqual(
                [(row[0], *row[2:]) for row in rows(model.recommend([7 + offset], 1))], [(7 + offset, *expected[0])]
            )

    def test_a_column_may_mix_numbers_and_text(self) -> None:
        model = fit(FRAME.assign(item=[7 if item == "i7" else item for item in FRAME.item]))
        self.assertEqual(model.query(cart=[7]), self.model.query(cart=["i7"]))

    def test_a_matrix_gives_the_closed_form_of_ease(self) -> None:
        cells = np.random.default_rng(1).integers(-6, 4, (50, 12)).clip(0)
        inverse = np.linalg.inv(cells.T @ cells + 30 * np.eye(12))
        expected = cells @ (np.eye(12) - inverse / np.diag(inverse))
        model = recsys.fit(scipy.sparse.coo_array(cells), model="ease", l2=30)
        np.testing.assert_allclose(model.predict(*np.indices(cells.shape).reshape(2, -1)), expected.ravel(), atol=1e-4)
        best = np.where(cells[7] == 0, expected[7], -np.inf).argmax()
        self.assertEqual(rows(model.recommend([7], 1))[0][:3], (7, 1, best))
        self.assertRaises(TypeError, model.query, "7")

    def test_carts_and_explanations(self) -> None:
        own = FRAME[FRAME.user == "u7"]
        expected = self.model.query("u7")
        self.assertEqual(self.model.query(cart=own.item, values=own.rating), expected)
        item, score = expected[0]
        self.assertNotIn(item, dict(self.model.query("u7", cart=[item, "unknown"])))
        reasons, rest = self.model.explain("u7", item, 3)
        self.assertEqual(len(set(dict(reasons)) & set(own.item)), 3)
        self.assertAlmostEqual(sum(dict(reasons).values()) + rest, score, 4)
        self.assertEqual(self.model.query("nobody"), [])
        self.assertEqual(self.model.serving(backfill=True).query("nobody", 1)[0][0], FRAME.item.mode()[0])

    def test_filters_boosts_and_caps(self) -> None:
        (first, _), (second, score), *_ = self.model.query("u7")
        only_second = self.model.filter(allow=[first, second], deny=[first])
        self.assertEqual(self.model.query("u7", filter=only_second), [(second, score)])
        self.assertEqual(set(self.model.recommend(filter=only_second).item), {second})
        self.assertRaises(ValueError, fit(FRAME[::-1]).query, "u7", filter=only_second)
        seen = self.model.query("u7", filter=self.model.filter(include_seen=True))
        self.assertTrue(set(dict(seen)) & set(FRAME[FRAME.user == "u7"].item))

        boosted = self.model.serving(boosts={second: 64})
        self.assertEqual(boosted.query("u7", 1), [(second, 64 * score)])
        self.assertEqual(list(boosted.recommend(["u7"], 1).item), [second])
        capped = self.model.serving(groups={first: "acme", second: "acme", "unknown": "other"})
        self.assertEqual({first, second} & set(dict(capped.query("u7"))), {first})

    def test_similar_items_are_mostly_of_the_same_group(self) -> None:
        similar = self.model.similar(n=3)
        self.assertEqual(len(similar), 120)
        shelves = [similar[name].str[1:].astype(int) // 10 for name in ("item", "similar")]
        self.assertGreater((shelves[0] == shelves[1]).mean(), 0.95)

    def test_a_catalogue_gives_an_unrated_item_neighbours(self) -> None:
        items = pl.DataFrame(
            {"item": [f"i{k}" for k in range(40)] + ["new"], "shelf": list("a" * 10 + "b" * 10 + "c" * 10 + "d" * 11)}
        )
        items.write_csv(self.folder / "items.csv")
        for catalogue in (items, recsys.Catalogue(self.folder / "items.csv")):
            similar = recsys.fit(FRAME, model="slim", catalogue=catalogue).similar(["new"], 3)
            self.assertEqual([int(item[1:]) // 10 for item in similar.similar], [3, 3, 3])
        larger = recsys.fit(FRAME, model="slim", catalogue=items.head(40)).add_items(items.tail(1))
        self.assertEqual([int(item[1:]) // 10 for item, _ in larger.query(cart=["new"], n=3)], [3, 3, 3])

    def test_splits_and_metrics(self) -> None:
        cutoff = START + datetime.timedelta(minutes=1800)
        train, test = recsys.Ratings(FRAME).split(method="time", cutoff=cutoff)
        later = FRAME[FRAME.time >= cutoff]
        self.assertEqual((len(train), len(test)), (1800, len(later)))
        model = fit(train)
        hits = model.recommend(n=3).merge(later, on=["user", "item"]).user.nunique()
        self.assertAlmostEqual(
            model.evaluate(test, "hit_rate@3", "ndcg@50", "auc")["hit_rate@3"], hits / later.user.nunique()
        )

        rater = recsys.fit(train, model="mf", feedback="explicit", factors=2)
        errors = rater.predict(later.user, later.item) - later.rating
        self.assertAlmostEqual(rater.evaluate(later, "rmse")["rmse"], np.sqrt((errors**2).mean()), 5)

    def test_preparing(self) -> None:
        ratings = recsys.Ratings(FRAME)
        self.assertEqual(len(ratings.binarize(4.0)), (FRAME.rating >= 4).sum())
        self.assertEqual(len(ratings.without_users(["u7"])), (FRAME.user != "u7").sum())
        self.assertEqual(ratings.keep_core(8, 1).shape[0], (FRAME.user.value_counts() == 8).sum())

    def test_an_update_learns_new_users_and_items(self) -> None:
        events = FRAME[FRAME.item == "i3"].assign(item="new").replace({"user": {"u0": "newcomer", "u4": "newcomer2"}})
        updated = self.model.update(events)
        self.assertEqual(updated.query(cart=["i3"], n=1)[0][0], "new")
        self.assertEqual(updated.ratings.shape[1], 41)
        self.assertEqual(self.model.ratings.shape, (300, 40))

    def test_later_events_are_read_as_the_first_were(self) -> None:
        log = pd.DataFrame({"b": [1, 2, 1], "a": [7, 7, 8], "stars": [5, 3, 4]})
        model = fit(log, user_column="a", item_column="b", value_column="stars")
        self.assertIn('user_column="a"', model.ratings.options_used)
        self.assertEqual(list(model.update(log.assign(a=[9, 9, 8])).recommend().user), [8])
        self.assertEqual(set(model.update(log.tail(1).assign(a="zed")).recommend().user), {"8", "zed"})
        self.assertRaisesRegex(ValueError, "events have none", self.model.update, FRAME.drop(columns="rating"))

    def test_files_pickles_and_copies_serve_the_same_lists(self) -> None:
        self.model.save(self.folder / "model")
        self.model.ratings.save(self.folder / "ratings")
        saved = recsys.Ratings.load(self.folder / "ratings", mmap=True)
        for index in range(2):
            recsys.fit_shard(saved, index, 2, self.folder / f"{index}.shard", l1=1, l2=10)
        recsys.merge_shards(self.folder.glob("*.shard"), self.folder / "merged")
        loaded = recsys.load(self.folder / "model", FRAME), recsys.load(self.folder / "merged", saved)
        for other in (
            *loaded,
            pickle.loads(pickle.dumps(self.model)),
            copy.copy(self.model),
            copy.deepcopy(self.model),
        ):
            self.assertEqual(rows(other.recommend()), rows(self.model.recommend()))
        self.assertEqual(recsys.load(self.folder / "model").query(cart=["i1"]), self.model.query(cart=["i1"]))
        ruled = self.model.serving(boosts={"i1": 9}, backfill=True)
        self.assertTrue(pickle.loads(pickle.dumps(ruled)).recommend().equals(ruled.recommend()))

    def test_errors_name_their_cause(self) -> None:
        self.assertRaisesRegex(ValueError, "l3", fit, FRAME, l3=1)
        self.assertRaisesRegex(
            ValueError, "item.*5|5.*item", fit, FRAME.assign(item=FRAME.item.where(np.arange(len(FRAME)) != 5))
        )
        self.assertRaisesRegex(OSError, "absent", recsys.load, self.folder / "absent")

    def test_threads_get_what_one_thread_does(self) -> None:
        def ask(user: int) -> tuple:
            return (
                self.model.query(f"u{user}"),
                self.model.query(cart=[f"i{user % 40}"]),
                rows(self.model.similar(["i1"])),
            )

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(ask, range(300))), list(map(ask, range(300))))

    def test_a_long_fit_reports_progress_and_ctrl_c_ends_it(self) -> None:
        heard = []

        def interrupt(done: int, total: int) -> None:
            if done > 0 and not heard:
                heard.append(total)
                threading.Timer(0, os.kill, (os.getpid(), signal.SIGINT)).start()

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        with self.assertRaises(KeyboardInterrupt):  # or it would run for hours
            recsys.fit(FRAME, model="mf", max_iterations=10**9, tolerance=0, progress=interrupt)
        self.assertEqual(heard, [10**9])
        deadline = time.monotonic() + 30
        while any(thread.name == "recsys" for thread in threading.enumerate()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


if __name__ == "__main__":
    unittest.main()
