"""Drawing candidates to be labelled, with their features, from the top of the current ranking."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from benchmarks.quality.sheets import Row
from models.generation.index_cache import IndexCache
from models.generation.indexed_voice import IndexedVoice
from models.generation.ranking import Features
from models.generation.recent_outputs import RecentOutputs
from models.generation.replies import build_reply_context
from models.generation.reply_search import generate_reply_candidates, get_reply_groups
from models.generation.splice_features import compute_local_features, compute_window_features
from models.generation.splice_points import SplicePoints
from models.generation.splicer import Anchors, Splicer, get_pieces
from models.markov.voice import Voice
from models.text.tokens import join_tokens, tokenize

_RANKS = (0, 0, 1, 3, 10, 30)
_MIN_WORDS, _MAX_WORDS, _MAX_REPLY_WORDS = 4, 20, 12
_ANCHOR_MESSAGE_COUNT = 400
_SCORE_NOISE = 0.3


def sample_splice_rows(voice: Voice, count: int, seed: int) -> Iterator[Row]:
    """Yield a splice from each of `count` searches, unless the search finds none."""
    rng, (source, splicer) = Random(seed), _prepare_search(voice, seed)
    index = source.index
    for _ in range(count):
        anchors = Anchors.from_messages(index, splicer.rng.integers(index.message_count, size=_ANCHOR_MESSAGE_COUNT))
        word_count = rng.randint(_MIN_WORDS, _MAX_WORDS)
        found = splicer.find_single_splices(anchors, range(word_count, word_count + 2), backward=False)
        splices = splicer.rank_splices(found).splices
        if len(splices):
            features = compute_local_features(index, splices) | compute_window_features(index, splices)
            row = min(rng.choice(_RANKS), len(splices) - 1)
            yield from _build_rows(source, splices, features, row, {"group": int(splices.overlaps[row])})


def sample_reply_rows(voice: Voice, prompts: Sequence[str], seed: int) -> Iterator[Row]:
    """Yield a reply to each of `prompts`, unless the search finds none."""
    rng, (source, splicer) = Random(seed), _prepare_search(voice, seed)
    for prompt in prompts:
        context = build_reply_context(source.index, source.index, tokenize(prompt), splicer.rng)
        if len(context.messages):
            lengths, is_phrase = range(_MIN_WORDS, _MAX_REPLY_WORDS + 1), source.is_common_phrase(context.messages)
            *_, (splices, features) = generate_reply_candidates(splicer, context, lengths, is_phrase)
            if len(splices):
                row = min(rng.choice(_RANKS), len(splices) - 1)
                fields = {"group": int(get_reply_groups(features)[row]), "prompt": prompt}
                yield from _build_rows(source, splices, features, row, fields)


def _prepare_search(voice: Voice, seed: int) -> tuple[IndexedVoice, Splicer]:
    source, rng = IndexedVoice(voice, IndexCache(), seed, full_size=True), np.random.default_rng(seed)
    max_familiarity = source.sample_max_familiarity(rng)
    return source, Splicer(source.index, rng, RecentOutputs(), 1, _SCORE_NOISE, 0, max_familiarity)


def _build_rows(source: IndexedVoice, splices: SplicePoints, features: Features, row: int, fields: Row) -> list[Row]:
    """Return the candidate at `row` as a list of one row, or an empty list if the generator would discard it."""
    if splices.cuts[row] == splices.resumes[row]:
        candidate = source.build_phrase(int(source.index.message_indices[splices.cuts[row]]))
    elif splice := source.build_splice(get_pieces(source.index, splices, row)):
        candidate = splice
    else:
        return []
    values = {name: round(float(values[row]), 3) for name, values in features.items()}
    return [fields | {"text": join_tokens(candidate.tokens), "features": values}]
