"""Item-kNN: each item's 100 nearest by cosine."""

# peers: irspack similaripy

import api
import data
import numpy as np
import similaripy
from harness import THREADS, Entrant, Report, native_irspack
from irspack import CosineKNNRecommender
from item_models import fit
from scipy.sparse import csr_matrix

NEIGHBOURS = 100
KNN = native_irspack("recommenders._knn")


def loss(similarities: csr_matrix) -> float:
    """The nearer the neighbours found, the lower. An item is not its own neighbour."""
    return similarities.diagonal().sum(dtype=np.float64) - similarities.data.sum(dtype=np.float64)


def compare(report: Report, name: str) -> None:
    ratings, k = data.train(name), NEIGHBOURS + 1  # the peers count the item itself
    urm, by_item = api.urm(ratings), ratings.T.astype(np.float64).tocsr()
    peers = {
        "similaripy": lambda: similaripy.cosine(ratings.T, k=k, verbose=False, num_threads=THREADS),
        "irspack (native)": lambda: KNN.CosineSimilarityComputer(by_item, 0, True, THREADS).compute_similarity(
            by_item, k
        ),
        "irspack (wheel)": lambda: CosineKNNRecommender(ratings, normalize=True, top_k=k, n_threads=THREADS).learn().W,
    }
    ours = Entrant("librecsys", lambda: fit(urm, solver="knn", top_k=NEIGHBOURS), lambda m: loss(api.weights(m)))
    report.compare(name, ours, [Entrant(peer, run, loss) for peer, run in peers.items()], target=3, slack=1e-5)


with Report("knn") as report:
    for name in filter(report.wants, ("ml-1m", "ml-1m-ncf", "gowalla")):
        compare(report, name)
