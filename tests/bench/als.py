"""Implicit ALS: 15 iterations beside the peers' 15, the time to reach their objective, and peak memory."""

# peers: irspack implicit

import contextlib

import api
import data
import numpy as np
from factor_models import SLACK, Model, as_model, fitter, iterations_to_reach
from harness import REPEATS, THREADS, Entrant, Report, measure, native_irspack
from implicit.cpu.als import AlternatingLeastSquares
from irspack import IALSRecommender
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

ITERATIONS, CG_STEPS = 15, 3
SETTINGS = {"ml-1m-ncf": (3, 30), "gowalla": (49, 20)}  # alpha, l2
TARGETS = {20: 2, 64: 2.5, 100: 2, 128: 2.5, 256: 2}
IALS = native_irspack("recommenders._ials")


def fit_irspack_native(ratings: csr_matrix, k: int, alpha: float, l2: float) -> Model:
    model = IALS.IALSModelConfigBuilder().set_K(k).set_alpha0(1).set_reg(l2).set_nu(0).set_init_stdev(0.1)
    solver = IALS.IALSSolverConfigBuilder().set_n_threads(THREADS).set_solver_type(IALS.SolverType.CG)
    trainer = IALS.IALSTrainer(model.set_loss_type(IALS.LossType.ORIGINAL).build(), ratings * np.float32(alpha))
    for _ in range(ITERATIONS):
        trainer.step(solver.set_max_cg_steps(CG_STEPS).build())
    return Model(trainer.user, trainer.item)


def fit_irspack_wheel(ratings: csr_matrix, k: int, alpha: float, l2: float) -> Model:
    settings = {"alpha0": 1, "reg": l2, "nu": 0, "loss_type": "ORIGINAL", "max_cg_steps": CG_STEPS}
    model = IALSRecommender(ratings * np.float32(alpha), k, train_epochs=ITERATIONS, n_threads=THREADS, **settings)
    with contextlib.redirect_stdout(None):  # its progress bar
        model.learn()
    return Model(model.get_user_embedding(), model.get_item_embedding())


def fit_implicit(ratings: csr_matrix, k: int, alpha: float, l2: float) -> Model:
    model = AlternatingLeastSquares(k, l2, alpha=1 + alpha, iterations=ITERATIONS, num_threads=THREADS, random_state=0)
    model.fit(ratings, show_progress=False)
    return Model(model.user_factors, model.item_factors)


def compare(
    report: Report,
    case: str,
    ratings: csr_matrix,
    k: int,
    alpha: float,
    l2: float,
    target: float,
    repeats: int = REPEATS,
) -> None:
    urm, settings = api.urm(ratings), {"factors": k, "alpha": alpha, "l2": l2, "l2_exponent": 0}

    def objective(model: Model) -> float:
        return model.implicit_objective(ratings, alpha, l2)

    def ours(iterations: int) -> Entrant:
        return Entrant("librecsys", fitter(urm, iterations, **settings), lambda mf: objective(as_model(mf)))

    peers = {"irspack (native)": fit_irspack_native}
    if k == 64 and ratings.nnz < 2_000_000:  # enough to show that these are the slower
        peers |= {"irspack (wheel)": fit_irspack_wheel, "implicit": fit_implicit}
    entrants = [Entrant(peer, lambda fit=fit: fit(ratings, k, alpha, l2), objective) for peer, fit in peers.items()]
    mine, *theirs = report.compare(case, ours(ITERATIONS), entrants, target, SLACK, repeats)

    peer = min(theirs, key=lambda entry: entry.seconds)
    iterations = iterations_to_reach(peer.loss, urm, **settings)
    (enough,) = measure(ours(iterations), repeats=repeats)
    ratio = peer.seconds / enough.seconds if enough.loss <= peer.loss * (1 + SLACK) else 0
    report.figure(f"{case}: ratio at equal objective", ratio, f"x ({iterations} iterations)", at_least=target)

    # The matrix by rows is there before the fit, so it is added to what the fit takes.
    by_rows, by_columns = (4 * ratings.nnz + 8 * n for n in ratings.shape)
    needed = by_rows + by_columns + 4 * k * sum(ratings.shape)
    report.figure(f"{case}: peak memory", (mine.megabytes * 1e6 + by_rows) / needed, "x", at_most=1.5)


def main() -> None:
    with Report("als") as report, threadpool_limits(1, "blas"):
        for name, (alpha, l2) in SETTINGS.items():
            for k, target in TARGETS.items():
                if report.wants(case := f"{name}, {k} factors"):
                    compare(report, case, data.train(name), k, alpha, l2, target)


if __name__ == "__main__":
    main()
