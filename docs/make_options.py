"""Prints docs/options.md from the library's own option tables.

Usage: python3 docs/make_options.py build/tests/librecsys.so > docs/options.md
"""

import ctypes
import re
import sys
from pathlib import Path
from typing import Any

HEADERS = Path(__file__).resolve().parents[1] / "include" / "recsys"
FIRST_HEADERS = ["files", "urm", "catalogue", "split", "model", "slim", "mf", "store", "predict", "evaluate", "tune"]
TABLE = re.compile(r"/\*\*((?:(?!\*/).)*)\*/\s*RECSYS_API const recsys_option_table \*(\w+)\(void\);", re.DOTALL)
UNBOUNDED = 2**31 - 1

INTRODUCTION = """\
# Options

Options are `name=value` pairs, and a call that takes options accepts NULL for the defaults. An unknown name is an
error, and so is one that the chosen solver does not use. Where the default is `auto`, the call decides from the data
and the other options.

```c
recsys_options *options = NULL;
recsys_options_parse("top_k=100 l1=0.5", &options);   /* quote a value with spaces: user_column="Customer ID" */
recsys_options_set_number(options, "l2", 150);
recsys_options_set_progress(options, on_progress, NULL);
recsys_slim_fit(ratings, options, &model);
recsys_options_free(options);
```

The progress callback runs on the calling thread. It answers `RECSYS_CONTINUE`, `RECSYS_STOP` to keep what the call has
so far, or `RECSYS_CANCEL`. Each call's comment in the headers says what it counts, and what a stop keeps.

Each heading below is a function that returns the table under it, which a language binding can list with
`recsys_option_count` and `recsys_option_name`. `docs/make_options.py` writes this page from those tables."""


class Table:
    def __init__(self, library: ctypes.CDLL, function: str) -> None:
        self.library = library
        getter = library[function]
        getter.restype = ctypes.c_void_p
        self.pointer = ctypes.c_void_p(getter())

    def field(self, name: str, index: int, returns: Any) -> Any:
        function = self.library[f"recsys_option_{name}"]
        function.restype = returns
        return function(self.pointer, index)

    def text(self, name: str, index: int) -> str:
        return (self.field(name, index, ctypes.c_char_p) or b"").decode()

    def values(self, index: int) -> str:
        kind = self.text("type", index)
        if kind == "choice":
            return ", ".join(f"`{choice}`" for choice in self.text("choices", index).split("|"))
        if kind not in ("integer", "real"):
            return kind
        least, greatest = (self.field(bound, index, ctypes.c_double) for bound in ("minimum", "maximum"))
        start = "" if least <= -UNBOUNDED else f" from {least:.10g}"
        return kind + start + ("" if greatest >= UNBOUNDED else f" to {greatest:.10g}")

    def row(self, index: int) -> str:
        name, default, meaning = (self.text(field, index) for field in ("name", "default", "help"))
        cells = [f"`{name}`", self.values(index), f"`{default}`" if default else "", meaning]
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    def rows(self) -> list[str]:
        return [self.row(index) for index in range(self.library.recsys_option_count(self.pointer))]


def summary(comment: str) -> str:
    """A Doxygen comment's first paragraph, in Markdown."""
    paragraph = re.split(r"@|\n \*\n", comment)[0].replace("\n *", "")
    text = re.sub(r"^Lists the", "The", " ".join(paragraph.split()))
    return re.sub(r"(recsys_\w+)\(\)", r"`\1`", text)


def section(function: str, comment: str, rows: list[str], earlier: dict[str, list[str]]) -> str:
    """A table's heading and rows, without those of an earlier table that its comment names."""
    named = [row for name, its_rows in earlier.items() if f"{name}()" in comment for row in its_rows]
    header = ["| option | values | default | meaning |", "| --- | --- | --- | --- |"]
    return "\n".join([f"## {function}", "", summary(comment), "", *header, *(row for row in rows if row not in named)])


def main(library_path: str) -> None:
    library = ctypes.CDLL(str(Path(library_path).resolve()))
    print(INTRODUCTION)
    tables: dict[str, list[str]] = {}
    for header in dict.fromkeys([HEADERS / f"{name}.h" for name in FIRST_HEADERS] + sorted(HEADERS.glob("*.h"))):
        for comment, function in TABLE.findall(header.read_text()):
            rows = Table(library, function).rows()
            print(f"\n{section(function, comment, rows, tables)}")
            tables[function] = rows


if __name__ == "__main__":
    main(sys.argv[1])
