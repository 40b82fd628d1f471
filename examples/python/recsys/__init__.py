"""Recommendations from a data frame, by librecsys.

model = recsys.fit(frame)        # pandas, Polars, Arrow, a SciPy matrix or a path; options as keywords
model.recommend(["ann"], n=5)    # user, rank, item and score, in the kind of frame that came in
"""

from . import _calls
from ._model import Filter, Model, fit, fit_shard, load, merge_shards
from ._ratings import Catalogue, Ratings

__all__ = ["Catalogue", "Filter", "Model", "Ratings", "fit", "fit_shard", "load", "merge_shards"]
__version__ = _calls.from_c(_calls.lib.recsys_version())
