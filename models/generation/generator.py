"""The entry point: from a voice and a request to a text that passes every filter."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random

from models.generation.candidate import Candidate
from models.generation.conversations import MAX_PHRASE_WORDS, MIN_PHRASE_AUTHORS
from models.generation.errors import InsufficientDataError, UnknownTopicError
from models.generation.filters import OutputFilter
from models.generation.index_cache import IndexCache
from models.generation.indexed_voice import IndexedVoice
from models.generation.overlap import MAX_OVERLAP_WORDS
from models.generation.paragraph import Paragraph
from models.generation.recent_outputs import RecentOutputs
from models.generation.request import GenerationRequest, GenerationResult, TextSpan
from models.generation.search import SentenceSearch
from models.generation.splicer import Anchors
from models.generation.topics import find_anchors, generate_spellings, sort_words_by_rarity
from models.markov.voice import Voice
from models.text.blocklist import Blocklist
from models.text.cleanup import strip_control_characters
from models.text.tokens import join_tokens, tokenize

__all__ = ["EMPTY_BLOCKLIST", "GenerationResult", "RecentOutputs", "TextSpan", "generate_text"]

EMPTY_BLOCKLIST = Blocklist()

_MAX_TOPIC_SEARCHES = 4
_MAX_UNSPACED_SHARE = 0.1


def generate_text(
    voice: Voice,
    request: GenerationRequest,
    rng: Random,
    blocklist: Blocklist = EMPTY_BLOCKLIST,
    recent_outputs: RecentOutputs | None = None,
    prefix: str = "!",
    *,
    index_cache: IndexCache | None = None,
) -> GenerationResult:
    """Generate new text and add it to `recent_outputs`. A paragraph ends early if the voice has no more sentences.

    Without an `index_cache`, each call builds the voice's index, which takes far longer than the search.
    """
    if not voice.components:
        raise InsufficientDataError("I have learned nothing yet. I need a few dozen messages to begin.")
    recent_outputs = recent_outputs or RecentOutputs()
    # A reply depends on the number of indexed exchanges far more than a sentence depends on that of messages.
    source = IndexedVoice(
        voice, index_cache or IndexCache(), rng.getrandbits(64), full_size=request.reply_to is not None
    )
    # In a voice that is written with spaces, users count the requested words by the spaces.
    requires_spaces = bool(request.min_words) and source.index.unspaced_share < _MAX_UNSPACED_SHARE
    output_filter = OutputFilter(voice.kind, blocklist, prefix, request.max_chars)
    paragraph = Paragraph(voice, output_filter, recent_outputs, requires_spaces=requires_spaces)
    if not any(map(paragraph.append_sentence, _plan_first_sentence(source, request, rng, blocklist, recent_outputs))):
        raise InsufficientDataError(_format_failure(request))
    for _ in range(request.sentences - 1):
        if not paragraph.append_sentence(SentenceSearch(source, request, rng, recent_outputs).generate_sentences()):
            break
    return paragraph.build_result()


def _plan_first_sentence(
    source: IndexedVoice, request: GenerationRequest, rng: Random, blocklist: Blocklist, recent_outputs: RecentOutputs
) -> Iterator[Iterable[Candidate]]:
    """Yield the candidates of each search that would satisfy `request`, the most fitting search first."""

    def start_search() -> SentenceSearch:
        return SentenceSearch(source, request, rng, recent_outputs)

    openings = None
    if start := tokenize(strip_control_characters(request.start)):
        openings = find_anchors(source, start, rng, at_start=True)
        if openings is None:
            raise UnknownTopicError("I have never heard a message begin that way. Try another first word.")
    if topic := tokenize(strip_control_characters(request.topic)):
        is_known = False
        for topics in _find_topics(source, topic, rng, blocklist):
            is_known = True
            yield start_search().generate_sentences(topics, openings)
        if not is_known:
            raise UnknownTopicError("I don't know that topic. Try a word that has been said here.")
        return
    if request.reply_to is not None and openings is None:
        prompt = tokenize(strip_control_characters(request.reply_to))
        if source.voice.kind == "chat":
            yield (candidate._replace(is_reply=True) for candidate in start_search().generate_replies(prompt))
        # A voice without exchanges can still take up the prompt's subject.
        for topics in _find_topics(source, prompt, rng, blocklist):
            yield start_search().generate_sentences(topics)
    yield start_search().generate_sentences(openings=openings)


def _find_topics(source: IndexedVoice, tokens: Sequence[str], rng: Random, blocklist: Blocklist) -> Iterator[Anchors]:
    """Yield the messages with the whole phrase, then those with each of its rarest known words."""

    def generate_phrases() -> Iterator[Sequence[str]]:
        if 1 < len(tokens) <= MAX_OVERLAP_WORDS and blocklist.is_allowed(join_tokens(tokens)):
            yield tokens
        for word in filter(blocklist.is_allowed, sort_words_by_rarity(source.index, tokens)):
            yield from (
                [spelling] for spelling in generate_spellings(source.voice, word) if blocklist.is_allowed(spelling)
            )

    matches = (find_anchors(source, phrase, rng, at_start=False) for phrase in generate_phrases())
    return islice(filter(None, matches), _MAX_TOPIC_SEARCHES)


def _format_failure(request: GenerationRequest) -> str:
    if request.max_words and request.max_words <= MAX_PHRASE_WORDS:
        return (
            f"I know no phrase that short. I need one that at least {MIN_PHRASE_AUTHORS} members have posted. "
            "Ask for more words, or let me learn more messages."
        )
    if request.topic or request.start or request.order or request.min_words or request.max_words:
        return "I can't make a new sentence like that from what I know. Ask for less, or let me learn more messages."
    return "I know too little to say anything new. I need more messages, with some words in common."
