"""Fitting the rankers' weights to the labelled candidates in `labels/`.

A label file is a gzipped CSV with a label, a group and the feature values of each candidate, and no text.
"""

import csv
import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.quality.sheets import REPLY_LABELS, SENTENCE_LABELS, Row
from models.errors import UserError
from models.generation.ranking import INTERCEPT, CandidateRanker

type Weights = dict[str, list[list[float]]]

LABELS_DIRECTORY = Path(__file__).with_name("labels")
WEIGHTS_PATH = Path(__file__).parents[2] / "models" / "generation" / "weights.json"

# The screening ranker has the local features, which are the columns before this one.
_FIRST_WINDOW_FEATURE = "head_share_in_rest"
_SPLICE_GROUP_COUNT = 3
_SPLICE_PENALTY, _REPLY_PENALTY = 100, 60
# Scaling a column up weakens the L2 penalty on its weight.
_GROUP_SCALE, _INTERCEPT_SCALE = 0.5, 5
_ITERATIONS = 100
_MOMENTUM = 0.6
_FOLD_COUNT = 4


class Dataset(NamedTuple):
    """`outcomes` is 0 for a candidate that passed, and otherwise the number of its kind of failure."""

    feature_names: list[str]
    values: NDArray[np.float64]
    groups: NDArray[np.int64]
    outcomes: NDArray[np.int64]

    def select_rows(self, mask: NDArray[np.bool_]) -> Dataset:
        return Dataset(self.feature_names, self.values[mask], self.groups[mask], self.outcomes[mask])


def append_labels(rows: Sequence[Row], directory: Path = LABELS_DIRECTORY) -> None:
    """Add those of the labelled `rows` that have features to their label file."""
    rows = [row for row in rows if "features" in row]
    if not rows:
        raise UserError("The key has no rows with features. Create the sheet from the output of `sample-training`.")
    path = directory / ("replies.csv.gz" if "prompt" in rows[0] else "splices.csv.gz")
    header = ["label", "group", *rows[0]["features"]]
    table = _read_table(path) if path.exists() else [header]
    if table[0] != header:
        raise UserError(f"The features differ from those in {path}. Move that file away to start a new one.")
    table += [[row["label"], row["group"], *(f"{value:g}" for value in row["features"].values())] for row in rows]
    text = "".join(",".join(map(str, cells)) + "\n" for cells in table)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def load_datasets(directory: Path = LABELS_DIRECTORY) -> dict[str, tuple[Dataset, float]]:
    """Return the data and the L2 penalty of each ranker."""
    splices = _read_dataset(directory / "splices.csv.gz", SENTENCE_LABELS)
    splices = splices._replace(groups=np.minimum(splices.groups, _SPLICE_GROUP_COUNT - 1))
    local_count = splices.feature_names.index(_FIRST_WINDOW_FEATURE)
    local = splices._replace(feature_names=splices.feature_names[:local_count], values=splices.values[:, :local_count])
    return {
        "screening": (local, _SPLICE_PENALTY),
        "splice": (splices, _SPLICE_PENALTY),
        "reply": (_read_dataset(directory / "replies.csv.gz", REPLY_LABELS), _REPLY_PENALTY),
    }


def fit_weights(dataset: Dataset, penalty: float) -> Weights:
    """Fit a multinomial logistic regression. Each group's weights are the shared ones plus a penalized difference."""
    means, deviations = dataset.values.mean(0), dataset.values.std(0) + 1e-3
    columns = [(dataset.values - means) / deviations, np.full(len(dataset.values), _INTERCEPT_SCALE)]
    shared = np.column_stack(columns)
    group_ids = range(dataset.groups.max() + 1)
    group_blocks = [shared * (dataset.groups == group)[:, None] * _GROUP_SCALE for group in group_ids]
    design = np.hstack([shared, *group_blocks])
    targets = np.eye(dataset.outcomes.max() + 1)[dataset.outcomes, 1:]

    # Newton's method with a fixed upper bound on the Hessian, and momentum.
    identity = np.eye(design.shape[1])
    hessian = design.T @ design / 2 + penalty * identity
    inverse_hessian = np.linalg.inv(hessian)
    solution = estimate = np.zeros((targets.shape[1], design.shape[1]))
    for _ in range(_ITERATIONS):
        odds: NDArray[np.float64] = np.exp(design @ estimate.T)
        probabilities = odds / (1 + odds.sum(1, keepdims=True))
        residuals: NDArray[np.float64] = probabilities - targets
        gradient = residuals.T @ design + penalty * estimate
        previous, solution = solution, estimate - gradient @ inverse_hessian
        estimate = solution + _MOMENTUM * (solution - previous)

    # Shape (feature, group, failure).
    blocks = solution.reshape(len(solution), -1, shared.shape[1]).T
    standardized = blocks[:, :1] + _GROUP_SCALE * blocks[:, 1:]
    weights = standardized[:-1] / deviations[:, None, None]
    intercepts = standardized[-1] * _INTERCEPT_SCALE - np.tensordot(means, weights, 1)
    return {INTERCEPT: intercepts.round(4).tolist()} | dict(
        zip(dataset.feature_names, weights.round(4).tolist(), strict=True)
    )


def compute_cross_validated_auc(dataset: Dataset, penalty: float) -> float:
    """Return the probability that a passing candidate outscores a failing one, under weights fitted without them."""
    folds, scores = np.arange(len(dataset.values)) % _FOLD_COUNT, np.zeros(len(dataset.values))
    for fold in range(_FOLD_COUNT):
        ranker = CandidateRanker(fit_weights(dataset.select_rows(folds != fold), penalty))
        names, values, groups, _ = dataset.select_rows(folds == fold)
        scores[folds == fold] = ranker.score_candidates(dict(zip(names, values.T, strict=True)), groups)
    failing_scores = np.sort(scores[dataset.outcomes != 0])
    return float(failing_scores.searchsorted(scores[dataset.outcomes == 0]).mean() / len(failing_scores))


def write_weights(weights_by_ranker: dict[str, Weights], path: Path = WEIGHTS_PATH) -> None:
    """Write JSON with one line for each feature."""
    sections = [
        f'  "{ranker}": {{\n' + ",\n".join(f'    "{name}": {json.dumps(matrix)}' for name, matrix in weights.items())
        for ranker, weights in weights_by_ranker.items()
    ]
    path.write_text("{\n" + "\n  },\n".join(sections) + "\n  }\n}\n", "utf-8")


def _read_table(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as lines:
        return list(csv.reader(lines))


def _read_dataset(path: Path, labels: str) -> Dataset:
    header, *rows = _read_table(path)
    numbers = np.array([row[1:] for row in rows], float)
    return Dataset(
        header[2:], numbers[:, 1:], numbers[:, 0].astype(int), np.array([labels.index(row[0]) for row in rows])
    )
