"""Fitting a model, and serving it."""

import functools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _calls, _frames
from ._calls import Handle, Option, Path, Progress, check, ffi, from_c, lib, make, path_to_c, settings, watched
from ._frames import Axis, Frame, Id, Style, counted, reals
from ._ratings import Ratings, Source, as_catalogue, as_ratings


class Filter:
    """The items that a list may hold, from `Model.filter`. It never changes."""

    _handle: Handle


def _allowed(given: Filter | None) -> Handle:
    if given is not None and not isinstance(given, Filter):
        raise TypeError(f"expected a filter from Model.filter, not a {type(given).__name__}")
    return ffi.NULL if given is None else given._handle


class _Rules(NamedTuple):
    options: dict[str, Option]
    boosts: Mapping[Id, float] | None = None
    groups: Mapping[Id, Hashable] | None = None
    per_group: int = 1


class _Server:
    """A predictor under some rules. Each call borrows a query of its own, so threads never share one."""

    def __init__(self, model: Handle, histories: Handle, style: Style, rules: _Rules) -> None:
        options = settings({"threads": 0} | rules.options)
        plain = make("predictor", lib.recsys_predictor_from_model, model, histories, options)
        self.users = Axis("predictor", plain, "user", style.user is not None)
        self.items = Axis("predictor", plain, "item", style.item is not None)
        self._first = make("query", lib.recsys_query_create, plain)
        if rules.boosts:
            factors = reals("float", "boosts", rules.boosts.values(), len(rules.boosts))
            check(lib.recsys_query_set_boosts(self._first, *counted(self.items.indices(rules.boosts)), factors))
        if rules.groups:
            numbers: dict[Hashable, int] = {}
            groups = np.full(self.items.count + 1, -1, np.int32)  # unknown items land in the last place
            groups[self.items.indices(rules.groups)] = [
                numbers.setdefault(g, len(numbers)) for g in rules.groups.values()
            ]
            check(lib.recsys_query_set_cap(self._first, *counted(groups[:-1]), rules.per_group))
        self.predictor = lib.recsys_query_predictor(self._first)  # only ever read or cloned
        self.idle: list[Handle] = []

    def borrow(self) -> Handle:
        """The caller may append it to `idle` when done."""
        try:
            return self.idle.pop()
        except IndexError:
            return make("query", lib.recsys_query_create, self.predictor)

    def borrow_for(self, user: Id | None, cart: Iterable[Id] | None, values: Any, times: Any) -> Handle:
        count, events = (0, ffi.NULL) if cart is None else counted(self.items.indices(cart))
        index, query = -1 if user is None else self.users.index(user), self.borrow()
        details = reals("float", "values", values, count), reals("double", "times", times, count)
        check(lib.recsys_query_set_history(query, index, count, events, *details))
        return query


class Model:
    """A model with its users' histories, from `fit` or `load`. It never changes, and threads may share it."""

    def __init__(self, handle: Handle, ratings: Ratings | None, rules: _Rules) -> None:
        self._handle, self._ratings, self._rules = handle, ratings, rules
        self._style = Style() if ratings is None else ratings._style

    @functools.cached_property
    def _server(self) -> _Server:
        return _Server(
            self._handle, ffi.NULL if self._ratings is None else self._ratings._urm, self._style, self._rules
        )

    def _ready(self) -> "Model":
        """Raises now what the first query would."""
        _ = self._server
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_calls.to_bytes(lib.recsys_model_save_buffer, self._handle), self._ratings, self._rules)

    def __repr__(self) -> str:
        return f"<recsys.Model: {self.options_used}>"

    @property
    def options_used(self) -> str:
        """What it was fitted with, each `auto` settled."""
        return from_c(lib.recsys_model_options_used(self._handle))

    @property
    def report(self) -> str:
        """What the search of `model="auto"` tried and found."""
        return from_c(lib.recsys_model_report(self._handle))

    @property
    def ratings(self) -> Ratings | None:
        return self._ratings

    def save(self, path: Path) -> None:
        """Writes the library's own file, which holds no histories."""
        check(lib.recsys_model_save(self._handle, path_to_c(path)))

    def serving(
        self,
        *,
        boosts: Mapping[Id, float] | None = None,
        groups: Mapping[Id, Hashable] | None = None,
        per_group: int = 1,
        **options: Option,
    ) -> "Model":
        """The same model with a predictor's options, a factor for some items' scores, or a cap for each group."""
        rules = _Rules(self._rules.options | options, dict(boosts or {}), dict(groups or {}), per_group)
        return Model(self._handle, self._ratings, rules)._ready()

    def filter(self, allow: Iterable[Id] | None = None, deny: Iterable[Id] = (), include_seen: bool = False) -> Filter:
        server, made = self._server, Filter()
        made._handle = make("filter", lib.recsys_filter_for_items, server.predictor)
        if allow is not None:
            check(lib.recsys_filter_allow(made._handle, *counted(server.items.indices(allow))))
        check(lib.recsys_filter_deny(made._handle, *counted(server.items.indices(deny))))
        check(lib.recsys_filter_include_seen(made._handle, include_seen))
        return made

    def _lists(self, function: Any, axis: Axis, subjects: Iterable[Id] | None, n: int, allowed: Filter | None) -> Frame:
        server, style = self._server, self._style
        chosen = (0, ffi.NULL) if subjects is None else counted(axis.indices(subjects, must_be_known=True))
        arguments = server.predictor, *chosen, server.items.room(n), _allowed(allowed)
        return _frames.to_frame(function, arguments, style, {0: getattr(style, axis.side), 2: style.item})

    def recommend(self, users: Iterable[Id] | None = None, n: int = 10, filter: Filter | None = None) -> Frame:
        """A frame of user, rank, item and score, for these users or for all. For a newcomer, see `query`."""
        return self._lists(lib.recsys_recommend_arrow, self._server.users, users, n, filter)

    def similar(self, items: Iterable[Id] | None = None, n: int = 10, filter: Filter | None = None) -> Frame:
        """A frame of item, rank, similar and score, for these items or for all."""
        return self._lists(lib.recsys_similar_items_arrow, self._server.items, items, n, filter)

    def query(
        self,
        user: Id | None = None,
        n: int = 10,
        filter: Filter | None = None,
        *,
        cart: Iterable[Id] | None = None,
        values: Iterable[float] | None = None,
        times: Iterable[float] | None = None,
    ) -> list[tuple[Id, float]]:
        """One list of (item, score), for a user, a cart, or both. Unknown ids count for nothing."""
        server = self._server
        n, query = server.items.room(n), server.borrow_for(user, cart, values, times)
        items, scores, count = ffi.new("int32_t[]", n), ffi.new("float[]", n), ffi.new("int32_t *")
        check(lib.recsys_query_recommend(query, n, _allowed(filter), items, scores, count))
        server.idle.append(query)
        return server.items.pairs(count[0], items, scores)

    def explain(
        self,
        user: Id | None,
        item: Id,
        n: int = 10,
        *,
        cart: Iterable[Id] | None = None,
        values: Iterable[float] | None = None,
        times: Iterable[float] | None = None,
    ) -> tuple[list[tuple[Id, float]], float]:
        """The items of the history that add most to an item's score, with what each adds, and the rest of the score."""
        server = self._server
        (target,) = server.items.indices([item], must_be_known=True)
        n, query = server.items.room(n), server.borrow_for(user, cart, values, times)
        reasons, parts, count = ffi.new("int32_t[]", n), ffi.new("float[]", n + 1), ffi.new("int32_t *")
        check(lib.recsys_query_explain(query, target, n, reasons, parts, count, parts + n))
        server.idle.append(query)
        return server.items.pairs(count[0], reasons, parts), parts[n]

    def predict(self, users: Iterable[Id], items: Iterable[Id]) -> NDArray[np.float32]:
        """The score, or the predicted rating, of each pair."""
        server = self._server
        (count, rows), (n_items, columns) = counted(server.users.indices(users)), counted(server.items.indices(items))
        if count != n_items:
            raise ValueError(f"there are {count} users for {n_items} items")
        scores, query = np.empty(count, np.float32), server.borrow()
        out = ffi.from_buffer("float[]", scores)
        watched(
            lambda _: check(lib.recsys_predict(lib.recsys_query_predictor(query), count, rows, columns, out)),
            settings({}),
        )
        server.idle.append(query)
        return scores

    def evaluate(
        self, test: Source, *metrics: str, filter: Filter | None = None, progress: Progress = None, **options: Option
    ) -> dict[str, float]:
        """Metrics of lists, by default ndcg@10 and recall@10; or of ratings, which are rmse and mae."""
        names, held_out, allowed = (
            metrics or ("ndcg@10", "recall@10"),
            as_ratings(test, self._style)._urm,
            _allowed(filter),
        )
        are_errors, query = {"rmse", "mae"}.issuperset(names), self._server.borrow()
        cutoff = max((int(name.partition("@")[2]) for name in names if "@" in name), default=None)

        def run(given: Handle) -> Handle:
            predictor = lib.recsys_query_predictor(query)
            if are_errors:
                return make("evaluation", lib.recsys_evaluate_ratings, predictor, held_out, given)
            return make("evaluation", lib.recsys_evaluate, predictor, held_out, allowed, given)

        result = watched(run, settings({"cutoff": cutoff, "auc": "auc" in names or None} | options), progress)
        values = ffi.new("double[]", len(names))
        for place, name in enumerate(names):
            check(lib.recsys_evaluation_metric(result, _calls.to_c(name), values + place))
        return dict(zip(names, values, strict=True))

    def update(self, events: Source, *, progress: Progress = None, **options: Option) -> "Model":
        """The model after new events, which its histories gain too."""
        before = self._ratings
        if before is None:
            raise ValueError("an update needs the ratings that the model was fitted on: give them to recsys.load")
        after = before.append(events)
        update = functools.partial(make, "model", lib.recsys_model_update, self._handle, before._urm, after._urm)
        return Model(watched(update, settings(options), progress), after, self._rules)

    def add_items(self, catalogue: Source) -> "Model":
        """The model with new items, known by their features alone. It must have been fitted with a catalogue."""
        add = functools.partial(
            make, "model", lib.recsys_model_add_items, self._handle, as_catalogue(catalogue)._handle
        )
        return Model(watched(add, settings({})), self._ratings, self._rules)


def _unpickle(saved: bytearray, ratings: Ratings | None, rules: _Rules) -> Model:
    return Model(_calls.from_bytes("model", saved), ratings, rules)


def _names_in(table: Handle) -> set[str]:
    return {from_c(lib.recsys_option_name(table, index)) for index in range(lib.recsys_option_count(table))}


def fit(source: Source, *, catalogue: Source = None, progress: Progress = None, **options: Option) -> Model:
    """Fits a model to a frame, a SciPy matrix, a file or Ratings. The options are those of reading and of fitting."""
    threads: dict[str, Option] = {"threads": options.pop("threads", None) or 0}  # 0 is all cores
    if not isinstance(source, Ratings):
        reading = {name: options.pop(name) for name in _names_in(lib.recsys_urm_read_options()) & options.keys()}
        source = Ratings(source, **reading, **threads)
    given = settings(options | threads)
    if catalogue is not None:
        check(lib.recsys_options_set_catalogue(given, as_catalogue(catalogue)._handle))
    handle = watched(functools.partial(make, "model", lib.recsys_fit, source._urm), given, progress)
    return Model(handle, source, _Rules(threads))


def load(path: Path, ratings: Source = None, **options: Option) -> Model:
    """Loads what `Model.save` wrote. Without ratings, it answers only for carts and items."""
    handle = make("model", lib.recsys_model_load, path_to_c(path), settings(options))
    return Model(handle, None if ratings is None else as_ratings(ratings), _Rules({}))._ready()


def fit_shard(source: Source, index: int, n_shards: int, path: Path, **options: Option) -> None:
    """Fits one shard of an item-item model and saves it, unless the file has it already."""
    urm, file = as_ratings(source)._urm, path_to_c(path)
    watched(
        lambda given: make("slim", lib.recsys_slim_load_or_fit_shard, urm, index, n_shards, given, file),
        settings(options),
    )


def merge_shards(paths: Iterable[Path], path: Path) -> None:
    """Saves the model that the shards make up."""
    shards = [make("slim", lib.recsys_slim_load, path_to_c(each), settings({"mmap": True})) for each in paths]
    check(lib.recsys_slim_save(make("slim", lib.recsys_slim_merge, len(shards), shards), path_to_c(path)))
