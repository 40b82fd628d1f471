"""Rating prediction on ml-1m: ALS and L-BFGS beside cmfrec's, and the race with LIBMF to an RMSE."""

# peers: cmfrec libmf?

import ctypes
import importlib.util
import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import api
import data
import numpy as np
from cmfrec import CMF
from factor_models import SLACK, Model, as_model, fitter, iterations_to_reach
from harness import THREADS, Entrant, Report, measure
from scipy.sparse import coo_matrix
from threadpoolctl import threadpool_limits

TRAIN, TEST = data.split("ml-1m")
TRIPLETS, URM = TRAIN.tocoo(), api.urm(TRAIN)
MEAN = float(TRAIN.data.mean(dtype=np.float64))
CENTRED = coo_matrix((TRIPLETS.data - np.float32(MEAN), (TRIPLETS.row, TRIPLETS.col)), TRAIN.shape)
RMSE_GOAL = 0.8520
LIBMF_SETTINGS = [(32, 0.05, 0.1), (48, 0.05, 0.1), (64, 0.04, 0.1), (64, 0.05, 0.1)]  # factors, l2, learning rate


def fit_cmfrec(**settings: object) -> Model:
    """On ratings centred beforehand: its L-BFGS reports the mean but leaves it to the biases."""
    model = CMF(k=50, center=False, nthreads=THREADS, precompute_for_predictions=False, **settings).fit(CENTRED)
    return Model(model.A_, model.B_, MEAN, model.user_bias_, model.item_bias_)


def compare_cmfrec(report: Report, case: str, iterations: int, target: float, ours: dict, theirs: dict) -> None:
    """Both take `iterations`; then we take as many as reach cmfrec's objective, which the target is for."""
    settings = {"feedback": "explicit", "factors": 50, **ours}

    def objective(model: Model) -> float:
        return model.explicit_objective(TRAIN, ours["l2"], ours["l2_exponent"])

    def entrant(count: int) -> Entrant:
        return Entrant("librecsys", fitter(URM, count, **settings), lambda mf: objective(as_model(mf)))

    cmfrec = Entrant("cmfrec", lambda: fit_cmfrec(lambda_=ours["l2"], **theirs), objective)
    _, peer = report.compare(f"{case}, {iterations} iterations", entrant(iterations), [cmfrec], slack=SLACK)
    needed = iterations_to_reach(peer.loss, URM, **settings)
    (enough,) = measure(entrant(needed))
    ratio = peer.seconds / enough.seconds if enough.loss <= peer.loss * (1 + SLACK) else 0
    report.figure(f"{case}: ratio at equal objective", ratio, f"x ({needed} iterations)", at_least=target)


def structure(*groups: tuple[type, str]) -> type:
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})


class Libmf:
    """LIBMF's own C interface, which spares it the copies of its Python wrapper."""

    Problem = structure((ctypes.c_int, "m n"), (ctypes.c_longlong, "nnz"), (ctypes.c_void_p, "R"))
    Parameter = structure(
        (ctypes.c_int, "fun k nr_threads nr_bins nr_iters"),
        (ctypes.c_float, "lambda_p1 lambda_p2 lambda_q1 lambda_q2 eta"),
        (ctypes.c_bool, "do_nmf quiet copy_data"),
    )
    Result = structure((ctypes.c_int, "fun m n k"), (ctypes.c_float, "b"), (ctypes.POINTER(ctypes.c_float), "P Q"))

    def __init__(self) -> None:
        self.library = ctypes.CDLL(str(next(Path(sys.prefix).glob("lib/*/site-packages/libmf.*.so"))))
        self.library.mf_train.restype = ctypes.POINTER(self.Result)
        self.nodes = np.rec.fromarrays([TRIPLETS.row, TRIPLETS.col, TRIPLETS.data], formats="i4,i4,f4")

    def fit(self, iterations: int, k: int, l2: float, eta: float) -> Model:
        problem = self.Problem(*TRAIN.shape, TRAIN.nnz, self.nodes.ctypes.data)
        parameter = self.Parameter(0, k, THREADS, max(20, 2 * THREADS + 1), iterations, 0, l2, 0, l2, eta, 0, 1, 1)
        result = self.library.mf_train(ctypes.byref(problem), parameter)
        users, items = (
            np.ctypeslib.as_array(factors, (n, k)).copy()
            for factors, n in zip((result.contents.P, result.contents.Q), TRAIN.shape, strict=True)
        )
        self.library.mf_destroy_model(ctypes.byref(result))
        return Model(users, items)


def rmse(model: Model) -> float:
    """LIBMF gives NaN for an item without ratings, and then predicts the mean."""
    scores = np.nan_to_num(model.scores(TEST), nan=MEAN)
    return float(np.sqrt(np.mean((np.clip(scores, TRAIN.data.min(), TRAIN.data.max()) - TEST.data) ** 2)))


def first_at_goal(name: str, fit: Callable, loss: Callable, counts: range) -> list[Entrant]:
    """An entrant with the fewest iterations that reach the goal, if any of `counts` do."""
    reached = (count for count in counts if loss(fit(count)) <= RMSE_GOAL)
    return [Entrant(f"{name}, {n} iterations", lambda n=n: fit(n), loss) for n in itertools.islice(reached, 1)]


def race_libmf(report: Report, case: str) -> None:
    libmf, peers = Libmf(), []
    for k, l2, eta in LIBMF_SETTINGS:
        fit = lambda count, settings=(k, l2, eta): libmf.fit(count, *settings)  # noqa: E731
        peers += first_at_goal(f"LIBMF, {k} factors, l2 {l2}", fit, rmse, range(4, 16))
    (ours,) = first_at_goal(
        "librecsys",
        lambda count: fitter(URM, count, feedback="explicit", factors=47)(),
        lambda mf: rmse(as_model(mf)),
        range(1, 40),
    )
    report.compare(case, ours, peers, target=1, slack=1)  # each has reached the goal, so RMSEs are not compared


with Report("explicit") as report, threadpool_limits(1, "blas"):
    if report.wants("ALS"):
        theirs = {"method": "als", "niter": 15, "scale_lam": True, "finalize_chol": False}
        compare_cmfrec(report, "ALS", 15, 4, {"l2": 0.08, "l2_exponent": 1}, theirs)
    if report.wants("L-BFGS"):
        theirs = {"method": "lbfgs", "maxiter": 100}
        compare_cmfrec(report, "L-BFGS", 100, 3, {"solver": "lbfgs", "l2": 15, "l2_exponent": 0}, theirs)
    if report.wants(f"RMSE {RMSE_GOAL}") and importlib.util.find_spec("libmf"):
        race_libmf(report, f"RMSE {RMSE_GOAL}")
