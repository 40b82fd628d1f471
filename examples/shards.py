"""SLIM in shards, as jobs for any queue: see docs/many-machines.md.

shards.py fit RATINGS FOLDER INDEX N-SHARDS [OPTIONS]    fits a shard of a saved URM, unless FOLDER has it
shards.py merge FOLDER MODEL
"""

import ctypes
import sys
from pathlib import Path

import recsys


def fit(ratings: str, folder: str, index: str, n_shards: str, options: str = "") -> None:
    urm = recsys.make("urm", "urm_load", ratings, recsys.options(mmap="true"))
    settings = recsys.make("options", "options_parse", options)
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder, f"{int(index)}.shard")
    recsys.make("slim", "slim_load_or_fit_shard", urm, int(index), int(n_shards), settings, path)


def merge(folder: str, model: str) -> None:
    mapped = recsys.options(mmap="true")
    shards = [recsys.make("slim", "slim_load", path, mapped) for path in sorted(Path(folder).glob("*.shard"))]
    pointers = (ctypes.c_void_p * len(shards))(*(shard._as_parameter_ for shard in shards))
    recsys.call("slim_save", recsys.make("slim", "slim_merge", len(shards), pointers), model)


if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["fit", *arguments] if len(arguments) in (4, 5):
                fit(*arguments)
            case ["merge", folder, model]:
                merge(folder, model)
            case _:
                sys.exit(__doc__)
    except (recsys.Error, ValueError) as error:
        sys.exit(f"error: {error}")
