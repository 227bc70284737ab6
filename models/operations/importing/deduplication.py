"""Give distinct ids to the messages of a file whose synthetic ids are equal."""

import numpy as np

from models.markov.ngram_counts import IntegerArray


class SyntheticIdDeduplicator:
    """Records the synthetic ids of one file and one target, in eight bytes each."""

    def __init__(self) -> None:
        self._sorted_runs: list[IntegerArray] = []

    def make_ids_unique(self, message_ids: IntegerArray) -> None:
        """Subtract from each negative id, in place, the number of its earlier occurrences."""
        indices = np.flatnonzero(message_ids < 0)
        if not len(indices):
            return
        indices = indices[message_ids[indices].argsort(kind="stable")]
        sorted_ids = message_ids[indices]
        repeat_counts = np.arange(len(sorted_ids)) - sorted_ids.searchsorted(sorted_ids)
        for run in self._sorted_runs:
            repeat_counts += run.searchsorted(sorted_ids, "right") - run.searchsorted(sorted_ids)
        message_ids[indices] -= repeat_counts
        # Merging runs of similar length keeps their number logarithmic.
        while self._sorted_runs and len(self._sorted_runs[-1]) <= len(sorted_ids):
            sorted_ids = np.concatenate([self._sorted_runs.pop(), sorted_ids])
            sorted_ids.sort(kind="stable")
        self._sorted_runs.append(sorted_ids)
