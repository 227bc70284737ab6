"""Phrase search, compared with reading every message."""

from random import Random

import pytest

from models.message import Message
from models.storage.database import open_in_memory_database
from models.storage.deletion import compact_database, delete_messages
from models.storage.message_filter import MessageFilter
from models.storage.messages import read_messages
from models.storage.phrase_search import find_messages_with_phrase
from models.text.tokens import join_tokens, normalize_token
from tests.support.databases import ingest_messages


@pytest.fixture(params=[0, 10**6], ids=["ngrams", "scan"])
async def database(request, monkeypatch):
    monkeypatch.setattr("models.storage.phrase_search._MESSAGES_PER_LOOKUP", request.param)
    async with open_in_memory_database() as database:
        yield database


async def test_finds_exactly_the_messages_that_contain_the_phrase(database, monkeypatch):
    monkeypatch.setattr("models.markov.batch.MAX_SEGMENT_TOKENS", 400)
    monkeypatch.setattr("models.storage.segment_writer.MAX_SEGMENT_TOKENS", 500)
    rng = Random(1)
    words = ["a", "A", "a,", "b", "(b)", "c", *(f"rare{index}" for index in range(300))]
    texts = [" ".join(rng.choices(words, [60] * 6 + [1] * 300, k=rng.randint(1, 9))) for _ in range(600)]
    await ingest_messages(database, 1, [Message(text, index) for index, text in enumerate(texts + texts[:99], 1)])
    # Deletion and compaction leave gaps in the first segments' message indices and token ids.
    async with database.open_transaction() as tx:
        await delete_messages(
            tx, tx.reader.fetch_column("SELECT key FROM messages WHERE message_id < 300 AND key % 3 = 0")
        )
    await compact_database(database, 0)

    stored_texts = {
        message.record.key: f" {' '.join(map(normalize_token, message.tokens))} "
        for message in read_messages(database.reader, MessageFilter())
    }
    for text in texts[::5]:
        phrase_words = text.split()[rng.randint(0, 2) :][: rng.randint(1, 8)]
        phrase = f" {' '.join(map(normalize_token, phrase_words))} "
        expected = {key for key, stored_text in stored_texts.items() if phrase_words and phrase in stored_text}
        assert set(find_messages_with_phrase(database.reader, 0, phrase.upper())) == expected


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("the top/secret-plan failed", "secret plan"),
        ("one - two - three - four - five six", "one two three four five six"),
        ("the ＳＥＣＲＥＴ pl\u200ban", "secret plan"),
        ("私は猫が好きです", "猫が好き"),
        ("well 🎉 done", "🎉"),
    ],
)
async def test_finds_a_phrase_across_token_boundaries_and_spellings(database, text, phrase):
    await ingest_messages(database, 1, [Message("plan a secret", 1), Message(text, 2)])
    message_keys = find_messages_with_phrase(database.reader, 0, phrase)
    [message] = read_messages(database.reader, MessageFilter(message_keys=message_keys))
    assert join_tokens(message.tokens) == text


async def test_finds_a_phrase_in_channels_whose_vocabulary_rows_are_interleaved(database):
    for index in range(1, 25):
        text = f"word{index} {'café noir' if index % 5 == 0 else 'café au noir'}"
        await ingest_messages(database, index % 4 + 1, [Message(text, index)])
    message_keys = find_messages_with_phrase(database.reader, 0, "CAFÉ noir")
    messages = read_messages(database.reader, MessageFilter(message_keys=message_keys))
    assert {message.record.message_id for message in messages} == {5, 10, 15, 20}
