"""Fits LensKit's SLIM for slim.py, which starts this under a Python that has LensKit.

Its arguments are a saved SciPy matrix and a file for the weights. A line of input is `l1 l2 iterations`, to fit, or
`save`. Each is answered by a line once it is done.
"""

import sys

import numpy as np
import pandas as pd
from lenskit.data import from_interactions_df
from lenskit.knn.slim import SLIMScorer
from scipy.sparse import coo_matrix, load_npz, save_npz


def serve(ratings_file: str, weights_file: str) -> None:
    ratings = load_npz(ratings_file).tocoo()
    dataset = from_interactions_df(pd.DataFrame({"user_id": ratings.row, "item_id": ratings.col}))
    scorer = None
    print("ready", flush=True)
    for line in sys.stdin:
        if line.strip() == "save":
            weights, items = scorer.weights.tocoo(), np.asarray(scorer.items.ids())
            entries = (weights.data, (items[weights.row], items[weights.col]))
            save_npz(weights_file, coo_matrix(entries, (ratings.shape[1],) * 2), compressed=False)
        else:
            l1, l2, iterations = line.split()
            scorer = SLIMScorer(l1_reg=float(l1), l2_reg=float(l2), max_iters=int(iterations))
            scorer.train(dataset)
        print("done", flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
