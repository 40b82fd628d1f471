"""Checks what no linter does: the order of modules and files, and that every call meets failing allocations."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# From the bottom up. A module includes only itself and modules on lower rows.
ROWS = [
    "core",
    "kernels",
    "sparse",
    "elasticnet als minimise similarity ease store",
    "urm fslim",
    "formats sequence",
    "catalogue",
    "model",
    "slim mf",
    "predict",
    "evaluate arrow blend",
    "tune",
]


def includes_out_of_order() -> Iterator[str]:
    row_of = {module: row for row, modules in enumerate(ROWS) for module in modules.split()}
    for source in sorted((ROOT / "lib").rglob("*.[ch]")):
        name = source.relative_to(ROOT)
        module = name.parts[1]
        for included in set(re.findall(r'#include "(\w+)/', source.read_text())) - {module}:
            if row_of[included] >= row_of[module]:
                yield f"{name} includes {included}, which is not below {module}"


def include_circles() -> Iterator[str]:
    """A source and its header count as one file."""
    uses: dict[str, set[str]] = {}
    for source in sorted((ROOT / "lib").rglob("*.[ch]")):
        name = str(source.relative_to(ROOT / "lib").with_suffix(""))
        uses.setdefault(name, set()).update(set(re.findall(r'#include "(.+)\.h"', source.read_text())) - {name})
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "these files include each other: " + ", ".join(error.args[1][1:])


def calls_never_starved() -> Iterator[str]:
    headers = "".join(header.read_text() for header in (ROOT / "include").rglob("*.h"))
    test = "".join(source.read_text() for source in (ROOT / "tests" / "hardening").glob("test_allocation*.c"))
    tested = re.findall(r"SURVIVES\(\s*(?:(?!recsys_)\w+\()?(\w+)\(", test)
    for call in sorted(set(re.findall(r"RECSYS_API recsys_status\s+(\w+)\(", headers)) - set(tested)):
        yield f"{call} is in none of tests/hardening/test_allocation*.c"


if __name__ == "__main__":
    sys.exit("\n".join([*includes_out_of_order(), *include_circles(), *calls_never_starved()]) or 0)
