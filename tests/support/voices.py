"""In-memory voices built directly from texts."""

from models.markov.batch import build_batch, extract_metadata
from models.markov.segment import MemorySegment
from models.markov.voice import Voice
from models.message import Message
from models.text.tokens import tokenize


def make_segment(texts, *, kind="chat", author_id=None, first_key=0):
    """Return a segment of `texts`, each a string or a `Message`. Keys count from `first_key`, and ids from one more."""
    messages, token_lists = [], []
    for text in texts:
        message_id = first_key + len(messages) + 1
        message = text if isinstance(text, Message) else Message(text, message_id=message_id, author_id=author_id)
        if tokens := tokenize(message.text, keep_indent=kind == "code"):
            messages.append(message)
            token_lists.append(tokens)
    batch = build_batch(extract_metadata(messages), token_lists)
    assert len(batch) == len(messages)
    return MemorySegment(batch, range(first_key, first_key + len(batch)), [None] * len(batch))


def make_voice(texts, *, kind="chat", segment_size=40_000):
    texts = list(texts)
    offsets = range(0, len(texts), segment_size)
    segments = tuple(
        make_segment(texts[offset : offset + segment_size], kind=kind, first_key=offset) for offset in offsets
    )
    return Voice((segments,) if segments else (), segments, kind)
