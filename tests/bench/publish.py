"""Rewrites the tables and the chart of docs/performance.md from the results that tests/bench/run has saved.

Usage: python3 tests/bench/publish.py

The page marks each table with `<!-- TOPIC -->` and `<!-- end -->`; `<!-- TOPIC:PATTERN -->` takes only the cases that
match. A table whose topic has no saved results stays as it is.
"""

import json
import math
import re
from html import escape
from pathlib import Path

from harness import RESULTS, duration

DOCS = Path(__file__).resolve().parents[2] / "docs"

# The chart's bars: a label, a topic and a pattern for its cases.
CHARTED = [
    ("SLIM", "slim", r"^(?!two)"),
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


def _verdict(record: dict) -> str:
    return "" if record["verdict"] in ("", "met") else f" (**{record['verdict'].lower()}**)"


def _ratio_row(case: str, record: dict) -> list[str]:
    ours, peer = record["ours"], min(record["peers"], key=lambda entry: entry["seconds"])
    cost, peer_cost = (f"{duration(run['seconds'])}, {run['megabytes']:.0f} MB" for run in (ours, peer))
    target = f"{record['target']:g}x" if record["target"] else ""
    return [case, cost, peer["name"], peer_cost, f"{record['ratio']:.3g}x", target + _verdict(record)]


def _figure_row(case: str, record: dict) -> list[str]:
    bounds = [f"{sign} {record[key]:.4g}" for sign, key in (("≥", "at_least"), ("≤", "at_most")) if record[key]]
    value = f"{record['value']:.4g}" if abs(record["value"]) < 1000 else f"{record['value']:,.0f}"
    return [case, f"{value} {record['unit']}".strip(), ", ".join(bounds) + _verdict(record)]


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _section(marked: re.Match) -> str:
    topic, _, pattern = marked[1].partition(":")
    records = results(topic, pattern).items()
    ratios = [_ratio_row(case, record) for case, record in records if "ratio" in record]
    figures = [_figure_row(case, record) for case, record in records if "value" in record]
    tables = [
        _table(["case", "librecsys", "against", "its cost", "ratio", "target"], ratios),
        _table(["figure", "value", "target"], figures),
    ]
    body = "\n".join(filter(None, tables))
    return f"<!-- {marked[1]} -->\n\n{body}\n<!-- end -->" if body else marked[0]


def chart(bars: list[tuple[str, dict]]) -> str:
    """Ratios on a logarithmic axis, each with a tick at its target."""
    left, per_doubling, row_height, doublings = 350, 60, 20, 7
    width, bottom = left + per_doubling * doublings + 30, 30 + row_height * len(bars)

    def x(ratio: float) -> float:
        return round(left + per_doubling * math.log2(max(ratio, 1)), 1)

    shapes = [
        f'<rect width="{width}" height="{bottom + 25}" fill="white"/>',
        f'<text x="{left}" y="16">Times as fast as the fastest peer; the tick is the target</text>',
    ]
    for ratio in (2**power for power in range(doublings)):
        shapes.append(f'<path d="M{x(ratio)} 26V{bottom}" stroke="#ddd"/>')
        shapes.append(f'<text x="{x(ratio)}" y="{bottom + 15}" text-anchor="middle">{ratio}x</text>')
    for row, (label, record) in enumerate(bars):
        y, ratio, target = 30 + row * row_height, record["ratio"], record["target"]
        shapes.append(f'<text x="{left - 8}" y="{y + 11}" text-anchor="end">{escape(label)}</text>')
        shapes.append(f'<rect x="{left}" y="{y}" width="{x(ratio) - left:.1f}" height="14" fill="#5b9bd5"/>')
        shapes.append(f'<text x="{x(max(ratio, target or 1)) + 6}" y="{y + 11}">{ratio:.3g}x</text>')
        if target:
            shapes.append(f'<path d="M{x(target)} {y - 2}v18" stroke="black" stroke-width="2"/>')
    frame = f'xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 25}"'
    return "\n".join([f'<svg {frame} font-family="sans-serif" font-size="12">', *shapes, "</svg>\n"])


if __name__ == "__main__":
    page = DOCS / "performance.md"
    page.write_text(re.sub(r"<!-- (.+?) -->\n(?s:.*?)<!-- end -->", _section, page.read_text()))
    if all(results(topic, pattern) for _, topic, pattern in CHARTED):
        charted = [
            (f"{label}: {case}", record)
            for label, topic, pattern in CHARTED
            for case, record in results(topic, pattern).items()
            if "ratio" in record
        ]
        (DOCS / "performance.svg").write_text(chart(charted))
