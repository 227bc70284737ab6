"""The overlap limit: a sentence shares with no message a run of more than 70% of its words, or of more than 15."""

from collections.abc import Iterable, Sequence

from models.markov.ngram_counts import NGRAM_SIZE
from models.markov.segment import Segment
from models.text.tokens import normalize_token, strip_spacing

MAX_OVERLAP_WORDS = 15
MAX_OVERLAP_RATIO = 0.7
# No sentence contains all of a source message that has more words than this.
MAX_GENERIC_WORDS = 4

# Beyond this many spacing variants of an n-gram, its prefixes are looked up to prune the combinations.
_MAX_UNPRUNED_VARIANTS = 2


def get_max_overlap(word_count: int) -> int:
    """Return the length of the longest run that a sentence of `word_count` words may share with one message."""
    return min(MAX_OVERLAP_WORDS, round(MAX_OVERLAP_RATIO * word_count))


def is_near_copy(
    tokens: Sequence[str], sources: Iterable[Sequence[str]], max_quoted_words: int = MAX_GENERIC_WORDS
) -> bool:
    """Tell whether a sentence is a slight edit of one of `sources`, contains all of one, or overlaps one too much.

    A slight edit removes words, or inserts so few that the source exceeds the overlap limit. Case and punctuation are
    ignored. A source of up to `max_quoted_words` may be contained.
    """
    words = [normalize_token(token) for token in tokens]
    run_length = _get_forbidden_run_length(len(words))
    runs = [_join_words(words[start : start + run_length]) for start in range(len(words) - run_length + 1)]
    for source in sources:
        source_words = [normalize_token(token) for token in source]
        source_text = _join_words(source_words)
        if _is_subsequence(words, source_words) or any(run in source_text for run in runs):
            return True
        if len(source) >= run_length and _is_subsequence(source_words, words):
            return True
        if len(source) > max_quoted_words and source_text in _join_words(words):
            return True
    return False


def exceeds_overlap_limit(tokens: Sequence[str], segments: Sequence[Segment]) -> bool:
    """Tell whether a message of `segments` shares too long a run with `tokens`, with any spacing between the words.

    The check is fastest if the first segment is the likeliest to have such a message.
    """
    words = [strip_spacing(token) for token in tokens]
    run_length = _get_forbidden_run_length(len(words))
    first, *others = segments
    if _contains_run(first, words, run_length):
        return True
    ngram_size = min(NGRAM_SIZE, run_length)
    # Every run contains one of these n-grams, so a segment without any of them has no run.
    offsets = range(run_length - ngram_size, len(words) - ngram_size + 1, run_length - ngram_size + 1)
    suspects = dict.fromkeys(
        segment
        for offset in (offsets if others else ())
        for segment in first.select_segments_with_ngram(others, words[offset : offset + ngram_size])
    )
    return any(_contains_run(segment, words, run_length) for segment in suspects)


def _is_subsequence(words: Iterable[str], other_words: Iterable[str]) -> bool:
    remaining_words = iter(other_words)
    return all(word in remaining_words for word in words)


def _get_forbidden_run_length(word_count: int) -> int:
    return min(word_count, get_max_overlap(word_count) + 1)


def _contains_run(segment: Segment, words: Sequence[str], run_length: int) -> bool:
    ngram_size = min(NGRAM_SIZE, run_length)
    start = 0
    while start + run_length <= len(words):
        # An absent n-gram rules out every run that contains it, and a run's last n-gram is in the most later runs.
        for offset in range(start + run_length - ngram_size, start - 1, -1):
            occurrences = _find_occurrences(segment, words[offset : offset + ngram_size])
            if not occurrences:
                start = offset + 1
                break
            is_traceable = len(occurrences) <= _MAX_UNPRUNED_VARIANTS and all(count == 1 for count, _ in occurrences)
            if run_length > ngram_size and is_traceable:
                run = _join_words(words[start : start + run_length])
                if any(run in _read_words(segment, record_index) for _, record_index in occurrences):
                    return True
                start += 1
                break
        else:
            # Every n-gram of the run occurs more than once. The counts cannot rule the run out, so it is rejected.
            return True
    return False


def _find_occurrences(segment: Segment, ngram: Sequence[str]) -> list[tuple[int, int]]:
    """Return the count and the message number of one row for each spacing variant of `ngram`."""
    variants = segment.find_spacing_variants(ngram)
    if not all(variants):
        return []
    prefixes: list[tuple[int, ...]] = [()]
    for token_ids in variants:
        if len(prefixes) > _MAX_UNPRUNED_VARIANTS and len(prefixes[0]) > 1:
            prefixes = [prefix for prefix in prefixes if len(segment.get_ngram_rows(prefix))]
        prefixes = [(*prefix, token_id) for prefix in prefixes for token_id in token_ids.values()]
    matches = map(segment.get_ngram_rows, prefixes)
    return [(int(rows["count"][0]), int(rows["message_index"][0])) for rows in matches if len(rows)]


def _read_words(segment: Segment, record_index: int) -> str:
    return _join_words(map(strip_spacing, segment.decode_token_ids(segment.get_record(record_index).token_ids)))


def _join_words(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "
