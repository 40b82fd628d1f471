"""Rewrites the tables and the chart of the docs from the results that tests/bench/run has saved.

Usage: python3 tests/bench/publish.py

A page marks each table with `<!-- TOPIC -->` and `<!-- end -->`; `<!-- TOPIC:PATTERN -->` takes only the cases that
match. `<!-- grid TOPIC:PATTERN -->` lays out figures named "A: B" with A along one side and B along the other, and
shows of B only the pattern's first group, if it has one. A table whose topic has no saved results stays as it is.
"""

import json
import math
import re
from html import escape
from pathlib import Path

from harness import RESULTS, duration

DOCS = Path(__file__).resolve().parents[2] / "docs"
SECTION = re.compile(r"<!-- (.+?) -->\n((?s:.*?))<!-- end -->")
RATIO_ROW = re.compile(r"^\| (.+?) \|(?:[^|\n]+\|){3} ([\d.]+)x \|$", re.MULTILINE)

# The chart's bars: a label, a topic and a pattern for its cases.
CHARTED = [
    ("SLIM", "slim", r"ml-1m|polimi"),
    ("implicit ALS", "als", r" (64|128) factors$"),
    ("EASE", "ease", r"^dense"),
    ("item-kNN", "knn", r""),
    ("top-20", "serving", r"all users$"),
    ("reading", "reading", r""),
]


def results(topic: str, pattern: str) -> dict[str, dict]:
    file = RESULTS / f"{topic}.json"
    saved = json.loads(file.read_text()) if file.exists() else {}
    return {case: record for case, record in saved.items() if re.search(pattern, case)}


def _ratio_row(case: str, record: dict) -> list[str]:
    ours, peer = record["ours"], min(record["peers"], key=lambda entry: entry["seconds"])
    cost, peer_cost = (f"{duration(run['seconds'])}, {run['megabytes']:.0f} MB" for run in (ours, peer))
    quality = " (at worse quality)" if record["verdict"] == "WORSE QUALITY" else ""
    return [case, cost, peer["name"], peer_cost, f"{record['ratio']:.3g}x{quality}"]


def _value(record: dict) -> str:
    value, unit = record["value"], record["unit"]
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" if unit else f"{value:.4g}"
    return digits + (unit if unit.startswith("x") else f" {unit}").rstrip()


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _grid(topic: str, pattern: str) -> str:
    """The side with fewer names goes across."""
    cells = {}
    for case, record in results(topic, pattern).items():
        if "value" in record:
            subject, _, figure = case.rpartition(": ")
            cells[subject, (*re.search(pattern, case).groups(), figure)[0]] = _value(record)
    rows, columns = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    if len(columns) > len(rows):
        rows, columns, cells = columns, rows, {(b, a): cell for (a, b), cell in cells.items()}
    return _table(["", *columns], [[row, *(cells.get((row, column), "") for column in columns)] for row in rows])


def _lists(topic: str, pattern: str) -> str:
    records = results(topic, pattern).items()
    ratios = [_ratio_row(case, record) for case, record in records if "ratio" in record]
    figures = [[case, _value(record)] for case, record in records if "value" in record]
    tables = [
        _table(["case", "librecsys", "against", "its time and memory", "ratio"], ratios),
        _table(["figure", "value"], figures),
    ]
    return "\n".join(filter(None, tables))


def _section(marked: re.Match) -> str:
    name, _, pattern = marked[1].partition(":")
    body = (_grid if name.startswith("grid ") else _lists)(name.removeprefix("grid "), pattern)
    return f"<!-- {marked[1]} -->\n\n{body}\n<!-- end -->" if body else marked[0]


def charted_ratios(page: str) -> list[tuple[str, float]]:
    """From the page's own tables, so that the chart agrees with them whichever topics were last run."""
    return [
        (f"{label}: {case}", float(ratio))
        for label, topic, pattern in CHARTED
        for marker, table in SECTION.findall(page)
        if marker.partition(":")[0] == topic
        for case, ratio in RATIO_ROW.findall(table)
        if re.search(pattern, case)
    ]


def chart(bars: list[tuple[str, float]]) -> str:
    """Ratios on a logarithmic axis."""
    left, per_doubling, row_height, doublings = 350, 60, 20, 7
    width, bottom = left + per_doubling * doublings + 30, 30 + row_height * len(bars)

    def x(ratio: float) -> float:
        return round(left + per_doubling * math.log2(max(ratio, 1)), 1)

    shapes = [
        f'<rect width="{width}" height="{bottom + 25}" fill="white"/>',
        f'<text x="{left}" y="16">Times as fast as the fastest peer</text>',
    ]
    for ratio in (2**power for power in range(doublings)):
        shapes.append(f'<path d="M{x(ratio)} 26V{bottom}" stroke="#ddd"/>')
        shapes.append(f'<text x="{x(ratio)}" y="{bottom + 15}" text-anchor="middle">{ratio}x</text>')
    for row, (label, ratio) in enumerate(bars):
        y = 30 + row * row_height
        shapes.append(f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{escape(label)}</text>')
        shapes.append(f'<rect x="{left}" y="{y}" width="{x(ratio) - left:.1f}" height="14" fill="#5b9bd5"/>')
        shapes.append(f'<text x="{x(ratio) + 6}" y="{y + 11}">{ratio:.3g}x</text>')
    frame = f'xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 25}"'
    return "\n".join([f'<svg {frame} font-family="sans-serif" font-size="12">', *shapes, "</svg>\n"])


if __name__ == "__main__":
    for page in (DOCS / "performance.md", DOCS / "choosing.md"):
        page.write_text(SECTION.sub(_section, page.read_text()))
    (DOCS / "performance.svg").write_text(chart(charted_ratios((DOCS / "performance.md").read_text())))
