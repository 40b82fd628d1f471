"""Ratings and catalogues."""

import os
from collections.abc import Iterable
from typing import Any

from . import _calls, _frames
from ._calls import Handle, Option, Path, check, ffi, lib, make, path_to_c, settings, watched
from ._frames import Axis, Id, Style, read_with

Source = Any  # a path, or a frame of pandas, Polars or Arrow; for ratings also a SciPy matrix, or Ratings


class Ratings:
    """A user-rating matrix, with its ids and times. It never changes. The options are those of reading a file."""

    def __init__(self, source: Source, **options: Option) -> None:
        self._style = Style()
        if isinstance(source, str | os.PathLike):
            path = path_to_c(source)
            self._urm = watched(lambda given: make("urm", lib.recsys_urm_read, path, given), settings(options))
        elif hasattr(source, "tocsr"):
            self._urm = watched(lambda given: _frames.from_matrix(source, given), settings(options))
        else:
            table = _frames.open_table(source)
            schema = table.schema
            self._urm = watched(lambda given: _frames.from_table("urm", table, given), settings(options))
            self._style = _frames.style_of(source, schema, self._urm)
        values, rule = (read_with(self._urm, option) for option in ("value_column", "duplicates"))
        needs_values = values not in ("", "none") and rule != "sum"
        self._style = self._style._replace(reading=tuple(options.items()), needs_values=needs_values)

    @classmethod
    def _of(cls, urm: Handle, style: Style) -> "Ratings":
        ratings = cls.__new__(cls)
        ratings._urm, ratings._style = urm, style
        return ratings

    @classmethod
    def load(cls, path: Path, **options: Option) -> "Ratings":
        """Loads what `save` wrote. With `mmap=True`, processes share one copy."""
        return cls._of(make("urm", lib.recsys_urm_load, path_to_c(path), settings(options)), Style())

    def save(self, path: Path) -> None:
        check(lib.recsys_urm_save(self._urm, path_to_c(path)))

    def __getstate__(self) -> tuple[bytearray, Style]:
        return _calls.to_bytes(lib.recsys_urm_save_buffer, self._urm), self._style

    def __setstate__(self, state: tuple[bytearray, Style]) -> None:
        self._urm, self._style = _calls.from_bytes("urm", state[0]), state[1]

    @property
    def shape(self) -> tuple[int, int]:
        return lib.recsys_urm_n_users(self._urm), lib.recsys_urm_n_items(self._urm)

    @property
    def options_used(self) -> str:
        """How its file or frame was read: which columns, and how repeats were merged."""
        return _calls.from_c(lib.recsys_urm_options_used(self._urm))

    def __len__(self) -> int:
        return int(lib.recsys_urm_n_entries(self._urm))

    def __repr__(self) -> str:
        return f"<recsys.Ratings: {len(self)} entries, {self.shape[0]} users, {self.shape[1]} items>"

    def _derive(self, function: Any, *arguments: object) -> "Ratings":
        return self._of(make("urm", function, self._urm, *arguments), self._style)

    def split(self, **options: Option) -> tuple["Ratings", "Ratings"]:
        """The training part and the test part, such as by `method="time"`."""
        parts = ffi.new("recsys_urm *[2]")
        check(lib.recsys_urm_split(self._urm, settings(options), parts, parts + 1))
        train, test = (self._of(_calls.owned("urm", part), self._style) for part in parts)
        return train, test

    def append(self, events: Source) -> "Ratings":
        """Unless they are Ratings, the events are read with the options that these were."""
        new = as_ratings(events, self._style)._urm
        if self._style.needs_values and read_with(new, "value_column") == "none":
            raise ValueError("the ratings have a column of values, but the events have none")
        after = self._derive(lib.recsys_urm_append, new, ffi.NULL)
        for side, n_old in zip(("user", "item"), self.shape, strict=True):
            if getattr(self._style, side) and not Axis("urm", after._urm, side, False).are_integers(n_old):
                after._style = after._style._replace(user=None) if side == "user" else after._style._replace(item=None)
        return after

    def without_users(self, users: Iterable[Id]) -> "Ratings":
        indices = Axis("urm", self._urm, "user", False).indices(users)
        return self._derive(lib.recsys_urm_remove_users, *_frames.counted(indices))

    def binarize(self, threshold: float) -> "Ratings":
        """Keeps the entries of at least `threshold`, as ones."""
        return self._derive(lib.recsys_urm_binarize, threshold)

    def keep_core(self, min_per_user: int, min_per_item: int) -> "Ratings":
        return self._derive(lib.recsys_urm_keep_core, min_per_user, min_per_item)


def as_ratings(source: Source, like: Style | None = None) -> Ratings:
    return source if isinstance(source, Ratings) else Ratings(source, **dict(like.reading if like else ()))


class Catalogue:
    """What is known about items: a column of their ids, and any others."""

    def __init__(self, source: Source, **options: Option) -> None:
        if isinstance(source, str | os.PathLike):
            path = path_to_c(source)
            self._handle = watched(
                lambda given: make("catalogue", lib.recsys_catalogue_read, path, given), settings(options)
            )
        else:
            table = _frames.open_table(source)
            self._handle = watched(lambda given: _frames.from_table("catalogue", table, given), settings(options))

    def __len__(self) -> int:
        return int(lib.recsys_catalogue_n_items(self._handle))


def as_catalogue(source: Source) -> Catalogue:
    return source if isinstance(source, Catalogue) else Catalogue(source)
