"""The search for one sentence: the best method first, then less demanding ones.

Every stage examines a fixed number of candidates, so the result depends on the seed and never on elapsed time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from models.generation.candidate import Candidate
from models.generation.chains import generate_chains
from models.generation.conversations import MAX_PHRASE_WORDS
from models.generation.indexed_voice import IndexedVoice
from models.generation.lengths import MIN_SPLICE_WORDS, get_reply_lengths, sample_sentence_lengths
from models.generation.overlap import MAX_OVERLAP_WORDS
from models.generation.random_walk import RandomWalker
from models.generation.recent_outputs import RecentOutputs
from models.generation.replies import build_reply_context
from models.generation.reply_search import generate_reply_candidates
from models.generation.request import GenerationRequest
from models.generation.splice_points import SplicePoints
from models.generation.splicer import Anchors, Pieces, Splicer, get_pieces, is_within
from models.markov.ngram_counts import IntegerArray

# By chaos: the relative number of splices that are compared, and the noise on their log-odds.
_SPLICE_SETTINGS = frozendict({0: (4, 0.0), 1: (2.5, 0.0), 2: (1.5, 0.05), 3: (1, 0.1), 4: (0.3, 0.7), 5: (0.1, 2.5)})
# By chaos: the order of the walk.
_WALK_ORDERS = frozendict({6: 2.0, 7: 1.75, 8: 1.5, 9: 1.25, 10: 1.0})

_MAX_SINGLE_SPLICE_WORDS = 2 * MAX_OVERLAP_WORDS - 4
_SAMPLED_MESSAGE_COUNT = 400
_MAX_CANDIDATES_PER_STAGE = 60
_MAX_WALKS = 80
_MAX_CHAIN_SEARCHES = 3


class SentenceSearch:
    """Yields candidates, which the caller has yet to filter."""

    def __init__(
        self, source: IndexedVoice, request: GenerationRequest, rng: Random, recent_outputs: RecentOutputs
    ) -> None:
        self._source, self._index, self._request, self._rng = source, source.index, request, rng
        self._array_rng = np.random.default_rng(rng.getrandbits(64))
        # The components of a blend are drawn before any ranking, which the largest one would always win.
        component_count = len(source.voice.components)
        self._component, *partner_components = rng.sample(range(component_count), min(2, component_count))
        width, noise = _SPLICE_SETTINGS[min(request.chaos, max(_SPLICE_SETTINGS))]
        self._splicer = Splicer(
            index=self._index,
            rng=self._array_rng,
            recent_outputs=recent_outputs,
            width=width,
            noise=noise,
            min_overlap=request.order or int(source.voice.kind != "chat"),
            max_familiarity=source.sample_max_familiarity(self._array_rng),
            partner_component=partner_components[0] if partner_components else None,
        )

    def generate_sentences(self, topics: Anchors | None = None, openings: Anchors | None = None) -> Iterator[Candidate]:
        """Yield sentences that contain the required words of one of `topics`, and start with those of `openings`."""
        request = self._request
        required_count = sum(anchors.count_required_words() for anchors in (topics, openings) if anchors)
        word_counts = self._count_words(self._sample_anchors().messages)
        lengths = sample_sentence_lengths(request, self._source.voice.kind, word_counts, required_count, self._rng)
        anchors = self._intersect_anchors(topics, openings) if topics and openings else topics or openings
        requested_min = request.min_words or lengths.default[-1]
        if max(lengths.preferred.start, requested_min) <= MAX_PHRASE_WORDS:
            yield from self._generate_phrases(anchors, lengths.default)
        if lengths.default[-1] < MIN_SPLICE_WORDS:
            return
        if order := self._get_walk_order():
            yield from self._generate_walks(anchors, order, lengths.preferred, backward=bool(topics) and not openings)

        relaxed = self._splicer.relax_limits()
        stages = list(zip((self._splicer, self._splicer, relaxed, relaxed), lengths, strict=True))
        if anchors and not request.order:
            # The required words may be in a message that shares no word with any other.
            fallback_splicer = replace(relaxed, min_overlap=0, joins_anywhere=True)
            stages += [(fallback_splicer, lengths.acceptable), (fallback_splicer, lengths.default)]
        for splicer, stage_lengths in stages:
            self._splicer = splicer
            splice_lengths = range(
                max(MIN_SPLICE_WORDS, stage_lengths.start), max(MIN_SPLICE_WORDS, stage_lengths[-1]) + 1
            )
            if topics and openings:
                yield from self._generate_splices(splicer.find_splices_between(openings, topics, splice_lengths))
            yield from self._generate_from_anchors(anchors, splice_lengths, backward=not openings)

    def generate_replies(self, prompt: Sequence[str]) -> Iterator[Candidate]:
        """Yield common phrases and splices that are made from members' answers to messages like `prompt`."""
        index, lengths = self._index, get_reply_lengths(self._request)
        context = build_reply_context(index, self._source.conversation_index, prompt, self._array_rng)
        if not len(context.messages):
            return
        word_counts = self._count_words(context.messages)
        is_phrase = self._source.is_common_phrase(context.messages)
        is_phrase &= (word_counts >= (self._request.min_words or 1)) & (word_counts < lengths.stop)
        if lengths and (order := self._get_walk_order()):
            yield from self._generate_walks(self._anchor_first_words(context.messages), order, lengths, backward=False)
        for splicer in (self._splicer, self._splicer.relax_limits()):
            for splices, features in generate_reply_candidates(splicer, context, lengths, is_phrase):
                for row in range(len(splices)):
                    if features["is_phrase"][row]:
                        yield self._source.build_phrase(int(index.message_indices[splices.cuts[row]]))
                    else:
                        yield from self._build_splices([get_pieces(index, splices, row)])

    def _get_walk_order(self) -> float | None:
        return self._request.order or _WALK_ORDERS.get(self._request.chaos)

    def _anchor_first_words(self, messages: IntegerArray) -> Anchors:
        return Anchors(messages, self._index.starts[messages], self._index.starts[messages] + 1)

    def _sample_anchors(self) -> Anchors:
        """Draw messages of the selected component, without floods unless it has nothing else."""
        index = self._index
        component_indices = index.component_indices[: index.message_count]
        first, stop = component_indices.searchsorted(np.arange(2, dtype=np.int32) + self._component).tolist()
        sample_size = min(stop - first, round(_SAMPLED_MESSAGE_COUNT * max(1, self._splicer.width)))
        messages = first + self._array_rng.choice(stop - first, sample_size, replace=False)
        is_ordinary = index.familiarity[messages] <= self._splicer.max_familiarity
        return Anchors.from_messages(index, messages[is_ordinary] if is_ordinary.any() else messages)

    def _intersect_anchors(self, topics: Anchors, openings: Anchors) -> Anchors:
        """Return those of `topics` that start with the words of `openings`."""
        index = self._index
        opening_length = openings.count_required_words()
        matches = np.isin(topics.messages, openings.messages)
        starts = index.starts[topics.messages[matches]]
        return Anchors(
            topics.messages[matches], starts, np.maximum(topics.required_ends[matches], starts + opening_length)
        )

    def _generate_phrases(self, anchors: Anchors | None, bounds: range) -> Iterator[Candidate]:
        index = self._index
        messages = anchors.messages if anchors else np.arange(index.message_count)
        word_counts = self._count_words(messages)
        is_short = is_within(word_counts, range(bounds.start, min(bounds.stop, MAX_PHRASE_WORDS + 1)))
        messages = messages[is_short]
        messages = self._array_rng.permutation(messages[self._source.is_common_phrase(messages)])
        _, first_rows = np.unique(index.text_hashes[messages], return_index=True)
        return map(self._source.build_phrase, messages[np.sort(first_rows)][:_MAX_CANDIDATES_PER_STAGE].tolist())

    def _generate_walks(
        self, anchors: Anchors | None, order: float, lengths: range, *, backward: bool
    ) -> Iterator[Candidate]:
        index, components = self._index, self._source.voice.components
        anchors = anchors or self._anchor_first_words(self._sample_anchors().messages)
        for _ in range(_MAX_WALKS if len(anchors.messages) else 0):
            row = self._rng.randrange(len(anchors.messages))
            message_index, start, end = (int(column[row]) for column in anchors)
            message, message_start = self._source.load_message(message_index), int(index.starts[message_index])
            segments = [message.segment]
            if (partner_component := self._splicer.partner_component) is not None:
                segments.append(self._rng.choice(components[partner_component]))
            if any(segment.has_pending_deletions for segment in segments):
                continue
            required = range(start - message_start, end - message_start)
            walker = RandomWalker(segments, order, self._rng)
            if candidate := walker.generate_candidate(message, required, lengths, backward=backward):
                yield candidate

    def _generate_from_anchors(self, anchors: Anchors | None, lengths: range, *, backward: bool) -> Iterator[Candidate]:
        """Yield sentences of one splice, then of several. Without `anchors`, any message can be one."""
        is_free = anchors is None
        anchors = anchors or self._sample_anchors()
        # Among freely drawn messages of one component, searching backward would only find the same splices.
        backward = backward and (not is_free or self._splicer.partner_component is not None)
        if lengths.start <= _MAX_SINGLE_SPLICE_WORDS:
            yield from self._generate_splices(self._splicer.find_single_splices(anchors, lengths, backward=backward))
        for _ in range(1 if lengths.start <= MAX_OVERLAP_WORDS else _MAX_CHAIN_SEARCHES):
            chains = generate_chains(self._splicer, anchors, lengths, backward=backward and not is_free)
            yield from self._build_splices(islice(chains, _MAX_CANDIDATES_PER_STAGE // 2))

    def _generate_splices(self, splices: SplicePoints) -> Iterator[Candidate]:
        ranked = self._splicer.rank_splices(splices).splices
        rows = range(min(len(ranked), _MAX_CANDIDATES_PER_STAGE))
        return self._build_splices(get_pieces(self._index, ranked, row) for row in rows)

    def _build_splices(self, piece_lists: Iterable[Pieces]) -> Iterator[Candidate]:
        return filter(None, map(self._source.build_splice, piece_lists))

    def _count_words(self, messages: IntegerArray) -> IntegerArray:
        return self._index.ends[messages] - self._index.starts[messages]
