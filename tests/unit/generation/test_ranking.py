"""The rankers, and the benchmark's procedure from training candidates to weights."""

import json
from random import Random

import numpy as np
import pytest

from benchmarks.quality import fit, sheets
from benchmarks.quality.training import sample_reply_rows, sample_splice_rows
from models.errors import UserError
from models.generation.ranking import CandidateRanker, load_ranker
from tests.unit.generation.examples import get_sample_voice, read_sample


def test_score_is_the_log_odds_against_all_failures_of_the_group():
    ranker = CandidateRanker({"intercept": [[0, 0], [1, -50]], "length": [[-1, -1], [0, 0]]})
    scores = ranker.score_candidates({"length": np.array([2, 2, 2]), "unused": np.ones(3)}, np.array([0, 1, 7]))
    assert scores == pytest.approx([2 - np.log(2), -1, -1])


@pytest.mark.parametrize("name", ["screening", "splice", "reply"])
def test_shipped_weights_separate_the_labelled_candidates(name):
    dataset, _ = fit.load_datasets()[name]
    features = dict(zip(dataset.feature_names, dataset.values.T, strict=True))
    scores = load_ranker(name).score_candidates(features, dataset.groups)
    passes = dataset.outcomes[scores.argsort()] == 0
    assert passes[-500:].mean() > passes.mean() + 0.25 > passes[:500].mean() + 0.4


def test_label_files_have_the_features_that_the_generator_computes():
    datasets = fit.load_datasets()
    (splice_row,) = sample_splice_rows(get_sample_voice(), 1, seed=1)
    reply_row, *_ = sample_reply_rows(get_sample_voice(), read_sample()[:3], seed=1)
    assert list(splice_row["features"]) == datasets["splice"][0].feature_names
    assert list(reply_row["features"]) == datasets["reply"][0].feature_names


def test_fitting_to_a_labelled_sheet_learns_the_labelling_rule(tmp_path):
    rng = Random(1)
    rows = [
        {"text": f"line {number}", "group": number % 3, "features": {"signal": rng.random(), "head_share_in_rest": 0}}
        for number in range(300)
    ]
    sheet, key = sheets.create_sheet({"candidates": rows}, 300, rng)
    assert "signal" not in sheet
    labels = "\n".join(f"{n}\t{'R' if row['features']['signal'] > 0.5 else 'GS'[n % 2]}" for n, row in enumerate(key))
    labelled_rows = sheets.attach_labels(key, labels)
    fit.append_labels(labelled_rows, tmp_path)
    fit.append_labels([row | {"prompt": "", "label": "N"} for row in labelled_rows], tmp_path)
    dataset, _ = fit.load_datasets(tmp_path)["splice"]
    assert fit.compute_cross_validated_auc(dataset, penalty=1) > 0.98

    fit.write_weights({"splice": fit.fit_weights(dataset, penalty=1)}, tmp_path / "weights.json")
    ranker = CandidateRanker(json.loads((tmp_path / "weights.json").read_text())["splice"])
    low, high = ranker.score_candidates({"signal": np.array([0.1, 0.9]), "head_share_in_rest": np.zeros(2)}, [0, 2])
    assert low < -2 < 2 < high


def test_sheet_scores_each_system_and_requires_every_label():
    rows = {"real": [{"text": "one\ntwo"}] * 3, "mimic": [{"text": "three"}] * 9}
    sheet, key = sheets.create_sheet(rows, 4, Random(1))
    labels = [f"{line.split()[0]} {'R' if 'one two' in line else 'G'}" for line in sheet.splitlines()[2:]]
    table = sheets.format_scores(sheets.attach_labels(key, "\n".join(labels)))
    assert "| mimic | 4 | 0% ± 0% | G 4 |\n| real | 3 | 100% ± 0% | R 3 |" in table
    with pytest.raises(UserError, match="Item 6"):
        sheets.attach_labels(key, "\n".join(labels[:-1]))
