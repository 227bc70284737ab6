"""Blind sheets: shuffled lines of several systems, which a reader labels without the key.

A row is a dictionary with `text`, and with `prompt` for a reply. A key is the list of rows, each with its `system`.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from models.errors import UserError

type Row = dict[str, Any]

# The first label of each kind of sheet is the one that passes.
SENTENCE_LABELS, REPLY_LABELS = "RGS", "YN"

_SENTENCE_INSTRUCTIONS = (
    "This list mixes real chat messages, which can have typos and lack context, with machine-made ones. "
    "Answer R if a line could be real, G if its grammar is broken, and S if it is grammatical but incoherent."
)
_REPLY_INSTRUCTIONS = (
    "Each line has a chat message (A) and an answer (B). Answer Y if a person might well reply so, and N otherwise."
)
_FORMAT_INSTRUCTIONS = "Any share of each label is possible. Give one line per item: its number, a space and the label."


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


def create_sheet(rows_by_system: Mapping[str, Sequence[Row]], count: int, rng: Random) -> tuple[str, list[Row]]:
    """Return the text and the key of a sheet with up to `count` rows of each system."""
    key = [
        row | {"system": system}
        for system, rows in rows_by_system.items()
        for row in rng.sample(rows, min(count, len(rows)))
    ]
    if len({"prompt" in row for row in key}) != 1:
        raise UserError("A sheet needs at least one row, and either only sentences or only replies.")
    rng.shuffle(key)
    lines = [f"{_REPLY_INSTRUCTIONS if 'prompt' in key[0] else _SENTENCE_INSTRUCTIONS} {_FORMAT_INSTRUCTIONS}", ""]
    for number, row in enumerate(key):
        text = f"A: {row['prompt']} B: {row['text']}" if "prompt" in row else row["text"]
        lines.append(f"{number}\t{' '.join(text.split())}")
    return "\n".join(lines) + "\n", key


def attach_labels(key: Sequence[Row], label_text: str) -> list[Row]:
    """Return the rows of `key`, each with its `label` from a reader's answer."""
    labels = {
        number: label.strip()
        for number, _, label in (" ".join(line.split()).partition(" ") for line in label_text.splitlines())
    }
    allowed = REPLY_LABELS if "prompt" in key[0] else SENTENCE_LABELS
    for number in range(len(key)):
        if labels.get(str(number)) not in set(allowed):
            raise UserError(f"Item {number} must have one of the labels {', '.join(allowed)}.")
    return [row | {"label": labels[str(number)]} for number, row in enumerate(key)]


def format_scores(rows: Iterable[Row]) -> str:
    """Return a Markdown table of each system's passing share, with its 95% confidence interval."""
    counts_by_system: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        counts_by_system[row["system"]][row["label"]] += 1
    lines = ["| system | lines | pass | labels |", "|---|---|---|---|"]
    for system, counts in sorted(counts_by_system.items()):
        share = (counts[SENTENCE_LABELS[0]] + counts[REPLY_LABELS[0]]) / counts.total()
        margin = 1.96 * math.sqrt(share * (1 - share) / counts.total())
        labels = ", ".join(f"{label} {count}" for label, count in sorted(counts.items()))
        lines.append(f"| {system} | {counts.total()} | {share:.0%} ± {margin:.0%} | {labels} |")
    return "\n".join(lines)
