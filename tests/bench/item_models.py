"""What the topics on item-item models share."""

import ctypes

import data
import numpy as np
import recsys
from harness import THREADS


def fit(urm: recsys.Handle, **settings: object) -> recsys.Handle:
    return recsys.fit("slim", urm, threads=THREADS, **settings)


def objective(model: recsys.Handle) -> float:
    return recsys.get("slim_objective", model, returns=ctypes.c_double)


def ndcg(model: recsys.Handle, train: recsys.Handle, name: str) -> float:
    """NDCG@20 on the test part of a data set, with the histories in `train`."""
    predictor = recsys.predictor(model, train, threads=THREADS)
    return recsys.metric(recsys.evaluate(predictor, recsys.urm(data.split(name)[1])), "ndcg@20")


def ndcg_of_lists(lists: np.ndarray, name: str) -> float:
    """The same for top-20 lists made elsewhere."""
    train, test = map(recsys.urm, data.split(name))
    evaluation = recsys.make("evaluation", "evaluate_lists", train, test, 20, lists.astype(np.int32), None)
    return recsys.metric(evaluation, "ndcg@20")
