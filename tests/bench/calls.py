"""One use of each public call that does real work, on a seeded matrix of any shape."""

import ctypes
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import api
import numpy as np
import scipy.sparse
from api import Handle
from native import compiled

N = 5  # the length of a list
MOST_DENSE_ITEMS = 10_000  # of dense EASE


class Shape(NamedTuple):
    users: int
    items: int
    entries: int
    skew: float = 1  # the deviation of the logarithm of a user's activity, and half that of an item's popularity
    full_users: int = 0  # these have every item, besides the other entries
    full_items: int = 0


class Call:
    """`recsys_<name>(*arguments)`. With `makes`, further arguments receive new handles: `outputs` has their sizes."""

    def __init__(self, name: str, *arguments: object, makes: str = "", outputs: tuple = (1,), case: str = "") -> None:
        self.name, self.label = name, f"{name} {case}".strip()
        self.made = np.zeros(sum(outputs) if makes else 0, np.uintp)
        self.arguments = (*arguments, *(np.split(self.made, np.cumsum(outputs)[:-1]) if makes else ()))
        self.free = f"{makes}_free" if makes else None


class Texts:
    """An id for each number, as an array of C strings."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.texts = np.array([b"id%d" % number for number in range(numbers.max() + 1)], "S12")[numbers]
        self.pointers = self.texts.ctypes.data + self.texts.itemsize * np.arange(len(numbers), dtype=np.uintp)
        self._as_parameter_ = ctypes.c_void_p(self.pointers.ctypes.data)


def draw_cells(shape: Shape, random: np.random.Generator) -> np.ndarray:
    """Distinct cells, as user x items + item, in no order."""
    users, items = random.lognormal(0, shape.skew, shape.users), random.lognormal(0, 2 * shape.skew, shape.items)
    cells = np.empty(0, np.int64)
    while len(cells) < shape.entries:
        drawn = [np.repeat(np.arange(len(w)), random.multinomial(shape.entries, w / w.sum())) for w in (users, items)]
        cells = np.sort(np.append(cells, drawn[0] * shape.items + random.permutation(drawn[1])))
        cells = cells[np.diff(cells, prepend=-1) != 0]
    cells = random.permutation(cells)[: shape.entries]
    cells = cells[(cells >= shape.full_users * shape.items) & (cells % shape.items >= shape.full_items)]
    full_columns = np.arange(shape.full_users, shape.users)[:, None] * shape.items + np.arange(shape.full_items)
    return np.concatenate([cells, np.arange(shape.full_users * shape.items), full_columns.ravel()])


def options(text: str) -> Handle:
    """With a progress callback, by which call_times.c finds a call's longest silence."""
    handle = api.make("options", "options_parse", text)
    api.call("options_set_progress", handle, compiled("call_times.c").hear_progress, None)
    return handle


def with_each(name: str, *arguments: object, settings: str, common: str = "", **outputs: object) -> Iterator[Call]:
    """A call for each of the settings between bars, as its last input."""
    for text in settings.split("|"):
        yield Call(name, *arguments, options(f"{text} {common}"), case=text, **outputs)


class Inputs:
    """A matrix with ids, stars and times in each form that a call takes, and room for any call's results."""

    def __init__(self, shape: Shape, folder: Path) -> None:
        random = np.random.default_rng(0)
        self.folder, self.shape = folder, (shape.users, shape.items)
        self.users, self.items = np.array(np.divmod(draw_cells(shape, random), shape.items), np.int32)
        self.n = len(self.users)
        self.stars, self.times = random.integers(1, 6, self.n).astype(np.float32), random.random(self.n) * 1e6
        self.matrix = scipy.sparse.csr_array((self.stars, (self.users, self.items)), self.shape)
        self.offsets = self.matrix.indptr.astype(np.int64)
        self.ids = {"user": Texts(np.arange(shape.users)), "item": Texts(np.arange(shape.items))}
        self.triplets = *self.shape, self.n, self.users, self.items, self.stars, self.times, None
        unnamed = api.make("urm", "urm_from_triplets", *self.triplets)
        self.ratings = api.make("urm", "urm_with_ids", unnamed, *self.ids.values())
        self.ones = api.make("urm", "urm_binarize", self.ratings, ctypes.c_float(0))
        train = ctypes.c_void_p()
        self.test = api.make("urm", "urm_split", self.ones, None, ctypes.byref(train))
        self.train = Handle("urm", train)

        room = max(self.n, 100 * shape.items, 32 * shape.users)
        self.indices, self.counts, self.reals = (np.ones(room, kind) for kind in (np.int32, np.int32, np.float32))
        self.longs, self.doubles = np.ones(room, np.int64), np.ones(room)
        self.list = self.indices, self.reals, self.counts

        # Tiny fits run to the end. Larger ones are cut short, since further iterations only repeat the same work.
        is_tiny = self.n < 1000
        self.top_k = "" if is_tiny else "top_k=100"
        self.few_sweeps = "" if is_tiny else "top_k=100 max_iterations=5"
        self.few_iterations = "" if is_tiny else "factors=32 max_iterations=5"
        self.few_trials = "" if is_tiny else "trials=1"

    def path(self, name: str) -> bytes:
        return os.fsencode(self.folder / name)

    @staticmethod
    def longest_row(matrix: scipy.sparse.csr_array) -> tuple[int, tuple]:
        """Its index, and its entries as a call takes them."""
        row = int(np.diff(matrix.indptr).argmax())
        columns = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
        return row, (len(columns), columns, None)

    @functools.cached_property
    def slim(self) -> Handle:
        return api.make("slim", "slim_fit", self.train, options(self.top_k))

    @functools.cached_property
    def model(self) -> Handle:
        """With a catalogue and a trend."""
        settings = options(f"model=slim trend=0.5 trend_half_life=1e5 {self.top_k}")
        api.call("options_set_catalogue", settings, self.catalogue("items", 0))
        return api.make("model", "fit", self.train, settings)

    def catalogue(self, name: str, first: int) -> Handle:
        """Of as many items as the matrix has, from the id `first` on."""
        rows = (f"id{item},b{item % 7},{1 + item % 50}\n" for item in range(first, first + self.shape[1]))
        (self.folder / name).write_text("item,brand,price\n" + "".join(rows))
        return api.make("catalogue", "catalogue_read", self.path(name), None)

    @functools.cached_property
    def mf(self) -> Handle:
        return api.make("mf", "mf_fit", self.train, options(self.few_iterations))


def building_calls(data: Inputs) -> Iterator[Call]:
    yield Call("options_parse", b"l1=1 l2=500 top_k=100", makes="options")
    by_item = data.matrix.tocsc()
    for name, form in (("csr", data.matrix), ("csc", by_item)):
        arrays = form.indptr.astype(np.int64), form.indices, form.data
        yield Call(f"urm_from_{name}", *data.shape, *arrays, None, makes="urm")
        yield Call(f"urm_copy_{name}", data.ratings, data.longs, data.indices, data.reals)
    arrays = by_item.indptr, None, by_item.indices, by_item.data.astype(np.float64)
    yield Call("urm_from_double_csc", *data.shape, 4, *arrays, None, makes="urm")
    yield Call("urm_copy_double_csc", data.ratings, 4, data.counts, data.indices, data.doubles)
    yield Call("urm_copy_times", data.ratings, data.doubles)
    yield Call("urm_copy_events", data.ratings, data.longs, data.indices, data.reals, data.doubles)
    yield Call("urm_copy_history", data.ratings, data.longest_row(data.matrix)[0], data.shape[1], *data.list)
    yield Call("urm_from_triplets", *data.triplets, makes="urm")
    yield Call("urm_from_ids", data.n, Texts(data.users), Texts(data.items), data.stars, data.times, None, makes="urm")
    yield Call("urm_with_ids", data.ratings, *data.ids.values(), makes="urm")
    for suffix in ("csv", "mtx"):
        api.call("urm_write", data.ratings, file := data.path(f"ratings.{suffix}"), None)
        yield Call("urm_write", data.ratings, file, None, case=suffix)
        yield Call("urm_read", file, None, makes="urm", case=suffix)


def preparing_calls(data: Inputs) -> Iterator[Call]:
    ratings = data.ratings
    yield Call("urm_append", data.train, data.test, None, makes="urm")
    yield Call("urm_binarize", ratings, ctypes.c_float(3), makes="urm")
    yield Call("urm_keep_core", ratings, 3, 3, makes="urm")
    yield Call("urm_keep_period", ratings, 1e5, 9e5, makes="urm")
    yield Call("urm_time_range", ratings, data.doubles, data.doubles[1:])
    yield Call("urm_decay", ratings, 1e5, makes="urm")
    yield Call("urm_decay_at", ratings, 1e5, 1e6, makes="urm")
    yield Call("urm_remove_users", ratings, 5, data.users, makes="urm")
    yield from with_each("urm_weight", ratings, settings="scheme=log|scheme=tfidf|scheme=bm25", makes="urm")
    methods = "method=random|method=k_fold|method=leave_k_out|method=last_k|method=time|method=users"
    yield from with_each("urm_split", ratings, settings=methods, makes="urm", outputs=(1, 1))


def lookup_calls(data: Inputs) -> Iterator[Call]:
    for handle in (data.ratings, api.make("predictor", "predictor_from_popularity", data.train, data.train, None)):
        for side, indices in (("user", data.users), ("item", data.items)):
            yield Call(f"{handle.kind}_{side}_ids", handle, data.n, indices, data.longs)
            yield Call(f"{handle.kind}_{side}_indices", handle, data.n, Texts(indices), data.indices)
    yield Call("filter_create", data.shape[1], makes="filter")
    first, second = (api.make("filter", "filter_create", data.shape[1]) for _ in range(2))
    yield Call("filter_allow", first, data.n, data.items)
    yield Call("filter_deny", second, data.n, data.items)
    yield Call("filter_intersect", first, second)
    yield Call("filter_reset", first)


def slim_fitting_calls(data: Inputs) -> Iterator[Call]:
    solvers = "|neighbours=5|solver=sparse_cholesky|solver=knn"
    solvers += "|solver=cholesky" if data.shape[1] <= MOST_DENSE_ITEMS else ""
    yield from with_each("slim_fit", data.ones, settings=solvers, common=data.top_k, makes="slim")
    losses = "loss=all|loss=observed|solver=sgd"
    yield from with_each("slim_fit", data.ratings, settings=losses, common=data.few_sweeps, makes="slim")
    penalties = 3, np.array([4.0, 3, 2]), np.full(3, 50.0)
    yield Call("slim_fit_path", data.ones, *penalties, options(data.top_k), makes="slim", outputs=(3,))
    yield Call("slim_tune", data.train, data.test, options(data.top_k), options(data.few_trials), makes="tuning")


def shard_calls(data: Inputs) -> Iterator[Call]:
    settings, files = options(data.top_k), [data.path(f"{index}.shard") for index in range(2)]
    yield Call("slim_fit_shard", data.ones, 0, 2, settings, makes="slim")
    shards = [api.make("slim", "slim_load_or_fit_shard", data.ones, k, 2, settings, files[k]) for k in range(2)]
    yield Call("slim_load_or_fit_shard", data.ones, 0, 2, settings, files[0], makes="slim", case="saved")
    yield Call("slim_merge", 2, (ctypes.c_void_p * 2)(*(shard._as_parameter_ for shard in shards)), makes="slim")


def mf_fitting_calls(data: Inputs) -> Iterator[Call]:
    for feedback, urm in (("implicit", data.ones), ("explicit", data.ratings)):
        solvers = ("solver=als", "row_solver=cholesky", "solver=gd", "solver=nonlinear_cg", "solver=lbfgs")
        settings = "|".join(f"feedback={feedback} {solver}" for solver in solvers)
        yield from with_each("mf_fit", urm, settings=settings, common=data.few_iterations, makes="mf")
    yield Call("fit_on_one_worker", data.ones, options(data.few_iterations), makes="mf")
    yield Call("mf_tune", data.train, data.test, options(data.few_iterations), options(data.few_trials), makes="tuning")


def slim_model_calls(data: Inputs) -> Iterator[Call]:
    yield Call("slim_update", data.slim, data.train, data.ones, options(""), makes="slim")
    weights = api.weights(data.slim)
    arrays = weights.indptr.astype(np.int64), weights.indices.astype(np.int32), weights.data
    yield Call("slim_copy_weights", data.slim, *arrays)
    yield Call("slim_from_weights", data.shape[1], *arrays, None, makes="slim")
    api.call("slim_export_karypis", data.slim, *(files := (data.path("karypis"), data.path("map"))))
    yield Call("slim_export_karypis", data.slim, *files)
    yield Call("slim_import_karypis", *files, makes="slim")


def mf_model_calls(data: Inputs) -> Iterator[Call]:
    yield Call("mf_update", data.mf, data.train, data.ones, options(""), makes="mf")
    for side, matrix in (("user", data.matrix), ("item", data.matrix.T.tocsr())):
        yield Call(f"mf_solve_{side}s", data.mf, data.ones, options(""), makes="mf")
        yield Call(f"mf_fold_in_{side}", data.mf, *data.longest_row(matrix)[1], data.reals, None)
    users, items = api.factors(data.mf)
    yield Call("mf_copy_factors", data.mf, users, items)
    yield Call("mf_copy_biases", data.mf, data.reals, data.reals, data.reals)
    arrays = users, items, None, None, None, None
    yield Call("mf_from_factors", *data.shape, users.shape[1], *arrays, options("feedback=implicit"), makes="mf")


def any_model_calls(data: Inputs) -> Iterator[Call]:
    settings = f"model=popular|model=next_item {data.top_k}|model=auto seconds=1"
    yield from with_each("fit", data.ones, settings=settings, makes="model")
    yield Call("tune", data.train, data.test, options("model=knn"), options(data.few_trials), makes="tuning")
    yield Call("model_update", data.model, data.train, data.ones, options(""), makes="model")
    yield Call("model_add_items", data.model, data.catalogue("new", data.shape[1]), options(""), makes="model")
    members = (ctypes.c_void_p * 2)(data.slim._as_parameter_, data.mf._as_parameter_)
    yield Call("blend", 2, members, np.ones(2), data.train, options(""), makes="model")


def shop_calls(data: Inputs) -> Iterator[Call]:
    catalogue, source = data.catalogue("items", 0), ("predictor_from_model", data.model, data.train, None)
    predictor, (user, history) = api.make("predictor", *source), data.longest_row(data.matrix)
    yield Call("catalogue_read", data.path("items"), None, makes="catalogue")
    yield Call(*source, makes="predictor")
    yield Call("predictor_refresh_trend", predictor, data.ones, makes="predictor")
    for name in ("recommendations", "similar_items"):
        yield Call(f"write_{name}", predictor, 0, None, N, None, data.path("lists.csv"), None)

    first, second = (api.make("filter", "filter_for_items", predictor) for _ in range(2))
    yield Call("filter_for_items", predictor, makes="filter")
    yield Call("filter_allow_value", first, catalogue, b"brand", b"b1")
    yield Call("filter_allow_range", second, catalogue, b"price", 2.0, 9.0)
    yield Call("filter_unite", first, second)

    query, items = api.make("query", "query_create", predictor), np.arange(data.shape[1], dtype=np.int32)
    yield Call("query_create", predictor, makes="query")
    yield Call("query_set_boosts", query, len(items), items, np.full(len(items), 2, np.float32))
    yield Call("query_set_cap", query, len(items), items % 7, 2)
    yield Call("query_boost_by", query, catalogue, b"price")
    yield Call("query_cap_by", query, catalogue, b"brand", 2)
    api.call("query_set_history", query, user, *history, None)
    yield Call("query_set_history", query, user, *history, None)
    yield Call("query_recommend", query, N, None, *data.list)
    yield Call("query_explain", query, int(data.items[0]), N, *data.list, data.reals[N:])


def storing_calls(kind: str, data: Inputs) -> Iterator[Call]:
    handle, file, size = data.ratings if kind == "urm" else getattr(data, kind), data.path(kind), np.empty(1, np.int64)
    api.call(f"{kind}_save", handle, file)
    buffer = np.fromfile(file, np.uint8)
    yield Call(f"{kind}_save", handle, file)
    yield Call(f"{kind}_save_with_notes", handle, b"notes", file)
    yield Call(f"{kind}_save_buffer", handle, None, len(buffer), buffer, size)
    yield from with_each(f"{kind}_load", file, settings="|mmap=true", makes=kind)
    yield Call(f"{kind}_load_buffer", buffer, len(buffer), None, makes=kind)
    yield Call("file_kind", file, data.indices, case=kind)
    yield Call("buffer_kind", buffer, len(buffer), data.indices, case=kind)
    if kind != "urm":
        yield Call("predictor_open", file, data.train, None, makes="predictor", case=kind)


def serving_calls(case: str, data: Inputs) -> Iterator[Call]:
    """Single queries are for the user with the longest history."""
    source = f"predictor_from_{case}", data.train if case == "popularity" else getattr(data, case), data.train, None
    predictor, (user, history) = api.make("predictor", *source), data.longest_row(data.matrix)
    everyone, item = (data.shape[0], np.arange(data.shape[0], dtype=np.int32)), int(data.items[0])
    yield Call(*source, makes="predictor")
    yield Call("predictor_clone", predictor, makes="predictor", case=case)
    yield Call("predict", predictor, data.n, data.users, data.items, data.reals, case=case)
    yield Call("recommend", predictor, *everyone, N, None, *data.list, case=case)
    yield Call("rerank", predictor, *everyone, data.offsets, data.matrix.indices, N, None, *data.list, case=case)
    yield Call("recommend_for_history", predictor, *history, N, None, *data.list, case=case)
    yield Call("recommend_with_events", predictor, user, *history, N, None, *data.list, case=case)
    if case != "popularity":
        yield Call("explain", predictor, user, *history, item, N, *data.list, data.reals[N:], case=case)
        yield Call("similar_items", predictor, item, N, None, *data.list, case=case)
    if case == "mf":
        yield Call("similar_users", predictor, user, N, None, *data.list, case=case)
    yield Call("evaluate", predictor, data.test, None, None, makes="evaluation", case=case)
    yield Call("evaluate_candidates", predictor, data.test, data.ones, None, None, makes="evaluation", case=case)


def judging_calls(data: Inputs) -> Iterator[Call]:
    popular = api.make("predictor", "predictor_from_popularity", data.train, data.train, None)
    lists = api.recommend(popular, range(data.shape[0]), 10)[0]
    yield Call("evaluate_lists", data.train, data.test, 10, lists, None, makes="evaluation")
    rater = api.make("mf", "mf_fit", data.ratings, options(f"feedback=explicit {data.few_iterations}"))
    yield Call("evaluate_ratings", api.predictor(rater, data.ratings), data.ratings, None, makes="evaluation")
    first, second = (api.evaluate(each, data.test) for each in (popular, api.predictor(data.mf, data.train)))
    yield Call("evaluation_metric", first, b"ndcg@10", data.doubles)
    yield Call("evaluation_per_user", first, b"ndcg@10", data.doubles)
    yield Call("evaluation_compare", first, second, b"ndcg@10", 0.95, *(data.doubles[k:] for k in range(3)))


GROUPS = [
    *(building_calls, preparing_calls, lookup_calls),
    *(slim_fitting_calls, shard_calls, mf_fitting_calls, slim_model_calls, mf_model_calls),
    *(any_model_calls, shop_calls),
    *(functools.partial(storing_calls, kind) for kind in ("urm", "slim", "mf", "model")),
    *(functools.partial(serving_calls, case) for case in ("slim", "mf", "popularity")),
    judging_calls,
]
