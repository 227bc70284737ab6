"""Determine whether a transition occurs in more than one message."""

from collections.abc import Iterable

import numpy as np

from models.analysis.states import TransitionCounts
from models.markov.ngram_counts import NgramRows
from models.markov.segment import Segment


def occurs_in_several_messages(transitions: Iterable[TransitionCounts], word: str) -> bool:
    """Return whether at least two messages have `word` after the state of `transitions`.

    A count of two is not sufficient, because one message can repeat an n-gram.
    """
    matches = []
    for transition in transitions:
        token_ids = list(transition.segment.find_spacing_variants([word])[0].values())
        for rows in transition.rows:
            matching_rows = rows[np.isin(rows["token_ids"][:, transition.successor_index], token_ids)]
            if len(matching_rows):
                matches.append((transition.segment, matching_rows))
        if matches and matches[0][0] is not matches[-1][0]:
            return True
    return bool(matches) and _has_several_messages(matches[0][0], np.concatenate([rows for _, rows in matches]))


def _has_several_messages(segment: Segment, rows: NgramRows) -> bool:
    # A row holds the XOR of its messages' numbers. If all occurrences were in one message, that would be the
    # message's number in each row with an odd count, and zero in each other row.
    is_odd = rows["count"] % 2 == 1
    if rows["message_index"][~is_odd].any() or len(np.unique(rows["message_index"][is_odd])) > 1:
        return True
    if (rows["count"] == 1).all():
        return False
    message_keys: set[int] = set()
    for ngram in rows["token_ids"].tolist():
        message_keys.update(record.key for record in segment.find_records_with_ngram(ngram, 2))
        if len(message_keys) > 1:
            return True
    return False
