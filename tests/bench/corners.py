"""Every public call that does real work, on 100 ratings: its median time from C, and through examples/recsys.py."""

# peers:

import ctypes
import os
import tempfile
import timeit
from collections.abc import Iterator

import numpy as np
import recsys
import scipy.sparse
from harness import Report
from native import compiled
from recsys import Handle, options

N_USERS, N_ITEMS, N_RATINGS, N = 20, 15, 100, 5
TURNS = 25
MOST_FIT_MICROSECONDS = 1000

RANDOM = np.random.default_rng(0)
CELLS = np.sort(RANDOM.choice(N_USERS * N_ITEMS, N_RATINGS, replace=False)).astype(np.int32)
USERS, ITEMS = np.divmod(CELLS, N_ITEMS)
STARS, TIMES = RANDOM.integers(1, 6, N_RATINGS).astype(np.float32), RANDOM.random(N_RATINGS) * 1e6
MATRIX = scipy.sparse.csr_array((STARS, (USERS, ITEMS)), (N_USERS, N_ITEMS))
RATINGS = recsys.make("urm", "urm_from_triplets", N_USERS, N_ITEMS, N_RATINGS, USERS, ITEMS, STARS, TIMES, None)
ONES = recsys.urm(MATRIX.sign())
IS_HELD_OUT = RANDOM.random(MATRIX.shape) < 0.2
TRAIN, TEST = (recsys.urm((MATRIX.toarray() > 0) & part) for part in (~IS_HELD_OUT, IS_HELD_OUT))
INDICES, REALS, COUNTS = np.empty(1000, np.int32), np.empty(1000, np.float32), np.empty(1000, np.int32)
OFFSETS, DOUBLES = np.empty(1000, np.int64), np.empty(1000)
LIST, HISTORY = (INDICES, REALS, COUNTS), (3, np.arange(3, dtype=np.int32), None)


class Call:
    """`recsys_<name>(*arguments)`. With `makes`, further arguments receive new handles: `outputs` has their sizes."""

    def __init__(self, name: str, *arguments: object, makes: str = "", outputs: tuple = (1,), case: str = "") -> None:
        self.name, self.label = name, f"{name} {case}".strip()
        self.made = np.zeros(sum(outputs) if makes else 0, np.uintp)
        self.arguments = (*arguments, *(np.split(self.made, np.cumsum(outputs)[:-1]) if makes else ()))
        self.free = f"{makes}_free" if makes else None

    def seconds_in_python(self) -> float:
        def run() -> None:
            recsys.call(self.name, *self.arguments)
            for handle in self.made.tolist():
                recsys.get(self.free, handle, returns=None)

        return np.median(timeit.repeat(run, number=1, repeat=TURNS))

    def seconds_in_c(self) -> float:
        slots, reals, seconds = np.zeros(11, np.int64), np.zeros(2), np.empty(TURNS)
        real_values = [each for each in self.arguments if isinstance(each, float | ctypes.c_float)]
        for place, real in enumerate(real_values):
            is_double = isinstance(real, float)
            reals[place:].view(np.float64 if is_double else np.float32)[0] = real if is_double else real.value
        others = [each for each in self.arguments if not isinstance(each, float | ctypes.c_float)]
        slots[: len(others)] = [slot(each) for each in others]
        function, free = (name and recsys.library[f"recsys_{name}"] for name in (self.name, self.free))
        arguments = slots.ctypes, reals.ctypes, len(self.made), self.made.ctypes, free, TURNS, seconds.ctypes
        if compiled("call_times.c").time_calls(function, *arguments) != 0:
            raise recsys.Error(recsys.get("last_error", returns=ctypes.c_char_p))
        return np.median(seconds)


def slot(argument: object) -> int:
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data
    return argument if isinstance(argument, int) else ctypes.cast(argument, ctypes.c_void_p).value or 0


def texts(numbers: object) -> ctypes.Array:
    return (ctypes.c_char_p * len(numbers))(*(b"id%d" % number for number in numbers))


def with_each(name: str, *arguments: object, settings: str, **outputs: object) -> Iterator[Call]:
    """A call for each of the settings between bars, as its last input."""
    for text in settings.split("|"):
        yield Call(name, *arguments, recsys.make("options", "options_parse", text), case=text, **outputs)


def matrix_calls(folder: bytes) -> Iterator[Call]:
    by_item, shape = MATRIX.tocsc(), MATRIX.shape
    for name, form in (("csr", MATRIX), ("csc", by_item)):
        arrays = form.indptr.astype(np.int64), form.indices, form.data
        yield Call(f"urm_from_{name}", *shape, *arrays, None, makes="urm")
        yield Call(f"urm_copy_{name}", RATINGS, OFFSETS, INDICES, REALS)
    arrays = by_item.indptr, None, by_item.indices, by_item.data.astype(np.float64)
    yield Call("urm_from_double_csc", *shape, 4, *arrays, None, makes="urm")
    yield Call("urm_copy_double_csc", RATINGS, 4, COUNTS, INDICES, DOUBLES)
    yield Call("urm_from_triplets", *shape, N_RATINGS, USERS, ITEMS, STARS, TIMES, None, makes="urm")
    yield Call("urm_from_ids", N_RATINGS, texts(USERS), texts(ITEMS), STARS, TIMES, None, makes="urm")
    yield Call("urm_with_ids", RATINGS, texts(range(N_USERS)), texts(range(N_ITEMS)), makes="urm")
    yield Call("urm_append", TRAIN, TEST, None, makes="urm")
    yield Call("urm_binarize", RATINGS, ctypes.c_float(3), makes="urm")
    yield Call("urm_keep_core", RATINGS, 3, 3, makes="urm")
    yield Call("urm_keep_period", RATINGS, 1e5, 9e5, makes="urm")
    yield Call("urm_decay", RATINGS, 1e5, makes="urm")
    yield from with_each("urm_weight", RATINGS, settings="scheme=log|scheme=tfidf|scheme=bm25", makes="urm")
    methods = "method=random|method=k_fold|method=leave_k_out|method=last_k|method=time|method=users"
    yield from with_each("urm_split", RATINGS, settings=methods, makes="urm", outputs=(1, 1))
    for suffix in ("csv", "mtx"):
        recsys.call("urm_write", RATINGS, file := folder + b"/ratings." + suffix.encode(), None)
        yield Call("urm_write", RATINGS, file, None, case=suffix)
        yield Call("urm_read", file, None, makes="urm", case=suffix)


def fitting_calls(slim: Handle, mf: Handle) -> Iterator[Call]:
    solvers = "|neighbours=5|solver=cholesky|solver=sparse_cholesky|solver=knn"
    yield from with_each("slim_fit", ONES, settings=solvers, makes="slim")
    yield from with_each("slim_fit", RATINGS, settings="loss=all|loss=observed|solver=sgd", makes="slim")
    for feedback, urm in (("implicit", ONES), ("explicit", RATINGS)):
        solvers = ("solver=als", "row_solver=cholesky", "solver=gd", "solver=nonlinear_cg", "solver=lbfgs")
        settings = "|".join(f"feedback={feedback} {solver}" for solver in solvers)
        yield from with_each("mf_fit", urm, settings=settings, makes="mf")
    yield Call("slim_fit_path", ONES, 3, np.array([1, 0.5, 0.1]), np.ones(3), None, makes="slim", outputs=(3,))
    yield Call("slim_update", slim, TRAIN, ONES, None, makes="slim")
    yield Call("mf_update", mf, TRAIN, ONES, None, makes="mf")
    for side in ("user", "item"):
        yield Call(f"mf_solve_{side}s", mf, ONES, None, makes="mf")
        yield Call(f"mf_fold_in_{side}", mf, *HISTORY, REALS, None)
    weights, (users, items) = recsys.weights(slim), recsys.factors(mf)
    arrays = weights.indptr.astype(np.int64), weights.indices.astype(np.int32), weights.data
    yield Call("slim_from_weights", N_ITEMS, *arrays, None, makes="slim")
    arrays = users, items, None, None, None, None
    yield Call("mf_from_factors", *MATRIX.shape, users.shape[1], *arrays, options(feedback="implicit"), makes="mf")
    for kind in ("slim", "mf"):
        yield Call(f"{kind}_tune", TRAIN, TEST, None, None, makes="tuning")


def storing_calls(handle: Handle, folder: bytes) -> Iterator[Call]:
    kind, file, buffer, size = handle.kind, folder + b"/saved", np.empty(1 << 16, np.uint8), np.empty(1, np.int64)
    for saving in (
        Call(f"{kind}_save", handle, file),
        Call(f"{kind}_save_buffer", handle, None, len(buffer), buffer, size),
    ):
        recsys.call(saving.name, *saving.arguments)
        yield saving
    yield from with_each(f"{kind}_load", file, settings="|mmap=true", makes=kind)
    yield Call(f"{kind}_load_buffer", buffer, int(size[0]), None, makes=kind)
    if kind != "urm":
        yield Call("predictor_open", file, TRAIN, None, makes="predictor", case=kind)
    if kind == "slim":
        recsys.call("slim_export_karypis", handle, file, folder + b"/map")
        yield Call("slim_export_karypis", handle, file, folder + b"/map")
        yield Call("slim_import_karypis", file, folder + b"/map", makes="slim")


def serving_calls(case: str, model: Handle) -> Iterator[Call]:
    source = f"predictor_from_{case}", model, TRAIN, None
    predictor, everyone = recsys.make("predictor", *source), np.arange(N_USERS, dtype=np.int32)
    yield Call(*source, makes="predictor")
    yield Call("predictor_clone", predictor, makes="predictor", case=case)
    yield Call("predict", predictor, N_RATINGS, USERS, ITEMS, REALS, case=case)
    yield Call("recommend", predictor, N_USERS, everyone, N, None, *LIST, case=case)
    yield Call("rerank", predictor, N_USERS, everyone, MATRIX.indptr.astype(np.int64), ITEMS, N, None, *LIST, case=case)
    yield Call("recommend_for_history", predictor, *HISTORY, N, None, *LIST, case=case)
    yield Call("recommend_with_events", predictor, 0, *HISTORY, N, None, *LIST, case=case)
    if case != "popularity":
        yield Call("explain", predictor, 0, *HISTORY, 7, N, *LIST, REALS[N:], case=case)
        yield Call("similar_items", predictor, 0, N, None, *LIST, case=case)
    if case == "mf":
        yield Call("similar_users", predictor, 0, N, None, *LIST, case=case)
    yield Call("evaluate", predictor, TEST, None, None, makes="evaluation", case=case)
    yield Call("evaluate_candidates", predictor, TEST, ONES, None, None, makes="evaluation", case=case)


def judging_calls(slim: Handle, mf: Handle) -> Iterator[Call]:
    first, second = (recsys.predictor(model, TRAIN) for model in (slim, mf))
    lists = recsys.recommend(first, range(N_USERS), 10)[0]
    yield Call("evaluate_lists", TRAIN, TEST, 10, lists, None, makes="evaluation")
    rater = recsys.predictor(recsys.fit("mf", RATINGS, feedback="explicit"), RATINGS)
    yield Call("evaluate_ratings", rater, RATINGS, None, makes="evaluation")
    evaluations = (recsys.evaluate(predictor, TEST) for predictor in (first, second))
    yield Call("evaluation_compare", *evaluations, b"ndcg@10", 0.95, DOUBLES, DOUBLES[1:], DOUBLES[2:])


def all_calls(folder: bytes) -> Iterator[Call]:
    slim, mf = recsys.fit("slim", TRAIN), recsys.fit("mf", TRAIN)
    yield Call("options_parse", b"l1=1 l2=500 top_k=100", makes="options")
    yield from matrix_calls(folder)
    yield from fitting_calls(slim, mf)
    for handle in (RATINGS, slim, mf):
        yield from storing_calls(handle, folder)
    for case, model in (("slim", slim), ("mf", mf), ("popularity", TRAIN)):
        yield from serving_calls(case, model)
    yield from judging_calls(slim, mf)


def main() -> None:
    with Report("corners") as report, tempfile.TemporaryDirectory() as folder:
        for call in all_calls(os.fsencode(folder)):
            if report.wants(call.label):
                most = MOST_FIT_MICROSECONDS if call.name.endswith("_fit") else None
                report.figure(f"{call.label}: C", 1e6 * call.seconds_in_c(), "us", at_most=most)
                report.figure(f"{call.label}: Python", 1e6 * call.seconds_in_python(), "us", at_most=most)


if __name__ == "__main__":
    main()
