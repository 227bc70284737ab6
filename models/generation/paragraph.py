"""Selecting, from a search's candidates, the sentences that make up the output."""

from collections.abc import Iterable

from models.generation.candidate import Candidate
from models.generation.filters import OutputFilter
from models.generation.overlap import MAX_OVERLAP_WORDS, exceeds_overlap_limit
from models.generation.recent_outputs import MAX_SENTENCES, RecentOutputs
from models.generation.request import GenerationResult, TextSpan
from models.markov.voice import TextKind, Voice
from models.text.tokens import NO_SPACE_MARKER, join_tokens

# Members repeat common phrases, so one counts as recent only for this many outputs.
_PHRASE_REPEAT_INTERVAL = 10


class Paragraph:
    """The filters run here, after ranking, so no ranker can bypass them."""

    def __init__(
        self, voice: Voice, output_filter: OutputFilter, recent_outputs: RecentOutputs, *, requires_spaces: bool
    ) -> None:
        self._voice = voice
        self._filter = output_filter
        self._recent_outputs = recent_outputs
        self._requires_spaces = requires_spaces
        self._sentences: list[list[str]] = []
        self._text = ""
        self._spans: list[TextSpan] = []

    def append_sentence(self, candidates: Iterable[Candidate]) -> bool:
        """Append the first valid candidate without a defect or, failing that, the least defective. False if none."""
        examined = set(map(tuple, self._sentences))
        best: Candidate | None = None
        best_defect = float("inf")
        for candidate in candidates:
            if tuple(candidate.tokens) in examined:
                continue
            examined.add(tuple(candidate.tokens))
            defect = self._measure_defect(candidate)
            if defect < best_defect and self._is_valid(candidate):
                best, best_defect = candidate, defect
                if not defect:
                    break
        if best is None:
            return False
        self._text = self._join_text(best)
        self._sentences.append(best.tokens)
        if best.is_reply:
            self._recent_outputs.count_reply(best.tokens, is_phrase=best.is_common_phrase)
        self._recent_outputs.add_sentence(best.tokens)
        sentence_start = len(self._text) - len(join_tokens(best.tokens))
        for span in best.spans:
            end = sentence_start + len(join_tokens(best.tokens[: span.end]))
            start = end - len(join_tokens(best.tokens[span.start : span.end]))
            self._spans.append(TextSpan(start, end, span.record.key))
        return True

    def build_result(self) -> GenerationResult:
        """Return the text so far with its sources."""
        source_keys = tuple(dict.fromkeys(span.source_key for span in self._spans))
        return GenerationResult(self._text, source_keys, tuple(self._spans))

    def _measure_defect(self, candidate: Candidate) -> int:
        """Return 0 for no defect, 1 for odd formatting, and more for a repeated output, the more recent it is."""
        recency = self._recent_outputs.get_recency(candidate.tokens)
        if recency > (MAX_SENTENCES - _PHRASE_REPEAT_INTERVAL if candidate.is_common_phrase else 0):
            return 1 + recency
        lacks_spaces = self._requires_spaces and NO_SPACE_MARKER in "".join(candidate.tokens)
        return lacks_spaces or self._filter.has_formatting_defect(join_tokens(candidate.tokens))

    def _is_valid(self, candidate: Candidate) -> bool:
        if not self._filter.is_sentence_allowed(candidate.tokens):
            return False
        if self._sentences and not self._filter.is_allowed(self._join_text(candidate)):
            return False
        # A copy is most likely of a message in the same segment as the sources.
        segments = sorted(self._voice.overlap_segments, key=lambda segment: segment is not candidate.spans[0].segment)
        if not candidate.is_common_phrase and exceeds_overlap_limit(candidate.tokens, segments):
            return False
        # Within each sentence its own limit is stricter than the paragraph's, so only runs across the join are new.
        previous = [token for sentence in self._sentences for token in sentence][-2 * MAX_OVERLAP_WORDS :]
        return not (previous and exceeds_overlap_limit(previous + candidate.tokens, segments))

    def _join_text(self, candidate: Candidate) -> str:
        return self._text + _get_separator(self._text, self._voice.kind) + join_tokens(candidate.tokens)


def _get_separator(text: str, kind: TextKind) -> str:
    """Return what goes between `text` and its next sentence."""
    if not text or (kind != "lines" and text[-1] in "。！？"):
        return ""
    if kind in ("verse", "code"):
        return "\n\n"
    return " " if kind == "prose" or (kind == "chat" and text[-1] in ".!?…") else "\n"
