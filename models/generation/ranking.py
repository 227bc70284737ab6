"""Scoring candidates with fitted weights. `benchmarks/quality/fit.py` writes `weights.json`."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from models.generation.word_statistics import FloatArray
from models.markov.ngram_counts import IntegerArray

type Features = dict[str, NDArray[Any]]
type RankerName = Literal["screening", "splice", "reply"]

INTERCEPT = "intercept"


class CandidateRanker:
    """A multinomial logistic regression over the outcomes "passes" and one or more ways of failing.

    `weights` gives each feature a matrix of shape (group, failure). A group is one kind of candidate.
    """

    def __init__(self, weights: Mapping[str, Sequence[Sequence[float]]]) -> None:
        self._feature_names = [name for name in weights if name != INTERCEPT]
        self._intercepts = np.array(weights[INTERCEPT], np.float32)[..., None]
        matrix = np.array([weights[name] for name in self._feature_names], np.float32)
        self._matrix = np.ascontiguousarray(matrix.reshape(len(matrix), -1).T)

    def score_candidates(self, features: Features, groups: IntegerArray) -> FloatArray:
        """Return for each candidate the log-odds that a reader accepts it. Groups past the last count as the last."""
        values = np.array([features[name] for name in self._feature_names], np.float32)
        logits = (self._matrix @ values).reshape(*self._intercepts.shape[:2], len(groups)) + self._intercepts
        known_groups, columns = np.minimum(groups, len(logits) - 1), np.arange(len(groups))
        failure_odds = np.exp(logits).sum(1)[known_groups, columns]
        scores: FloatArray = -np.log(failure_odds)
        return scores


@cache
def load_ranker(name: RankerName) -> CandidateRanker:
    """Return one of the rankers that ship with the package."""
    return CandidateRanker(json.loads((files("models.generation") / "weights.json").read_text("utf-8"))[name])
