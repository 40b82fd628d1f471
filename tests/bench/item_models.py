"""What the topics on item-item models share."""

import api
import data
import numpy as np
from harness import THREADS


def fit(urm: api.Handle, **settings: object) -> api.Handle:
    return api.fit("slim", urm, threads=THREADS, **settings)


def objective(model: api.Handle) -> float:
    return api.get("slim_objective", model)


def ndcg(model: api.Handle, train: api.Handle, name: str) -> float:
    """NDCG@20 on the test part of a data set, with the histories in `train`."""
    predictor = api.predictor(model, train, threads=THREADS)
    return api.metric(api.evaluate(predictor, api.urm(data.split(name)[1])), "ndcg@20")


def ndcg_of_lists(lists: np.ndarray, name: str) -> float:
    """The same for top-20 lists made elsewhere."""
    train, test = map(api.urm, data.split(name))
    evaluation = api.make("evaluation", "evaluate_lists", train, test, 20, lists.astype(np.int32), None)
    return api.metric(evaluation, "ndcg@20")
