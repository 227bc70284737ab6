"""The cached index follows the database: it learns, forgets exactly, and never mixes voices."""

from random import Random

import numpy as np
import pytest

from models.generation import index_cache as index_cache_module
from models.generation.errors import InsufficientDataError, UnknownTopicError
from models.generation.index_cache import IndexCache
from models.generation.overlap import exceeds_overlap_limit
from models.storage.database import open_in_memory_database
from models.storage.deletion import enqueue_deletion, process_deletion_queue
from models.storage.message_filter import MessageFilter
from models.storage.sources import get_all_sources, get_channel_sources
from models.storage.voices import MemberVoiceCache, load_voice
from tests.support.databases import ingest_messages
from tests.support.voices import make_voice
from tests.unit.generation.examples import (
    FIRST_AUTHOR_ID,
    find_copies,
    generate_texts,
    make_messages,
    read_sample,
    split_words,
)

CHANNEL_ID, OTHER_CHANNEL_ID = 500_000_000_000_000_001, 500_000_000_000_000_002
DELETED_AUTHOR_ID = FIRST_AUTHOR_ID + 9
REQUESTS = [{}, {"reply_to": "is the printer working?"}, {"topic": "cat"}, {"max_words": 3}, {"min_words": 30}]


@pytest.fixture
async def database():
    async with open_in_memory_database() as database:
        yield database


def load_channel_voice(database, channel_id=CHANNEL_ID):
    return load_voice(database.reader, get_channel_sources(database.reader, [channel_id]))


def make_channel_messages():
    """Return a conversation in which only the member 9 writes `zeppelin`, and is the third to write `gm gm`."""
    turns = [(index % 4, text) for index, text in enumerate(read_sample()[:150])]
    turns[::5] = [(9, f"{text} in the zeppelin") for _, text in turns[::5]]
    return make_messages([turns, [(1, "gm gm"), (2, "gm gm"), (9, "gm gm")]])


async def enqueue_member_deletion(database):
    async with database.open_transaction() as transaction:
        await enqueue_deletion(transaction, MessageFilter(author_id=DELETED_AUTHOR_ID))


@pytest.mark.parametrize("is_processed", [False, True])
async def test_output_after_deletion_equals_that_of_a_database_without_the_messages(database, is_processed):
    messages, index_cache = make_channel_messages(), IndexCache()
    await ingest_messages(database, CHANNEL_ID, messages)
    voice = load_channel_voice(database)
    assert generate_texts(voice, 1, index_cache=index_cache, topic="gm", max_words=2) == ["gm gm"]
    assert "zeppelin" in generate_texts(voice, 1, index_cache=index_cache, topic="zeppelin")[0]

    await enqueue_member_deletion(database)
    if is_processed:
        await process_deletion_queue(database)
    voice = load_channel_voice(database)
    with pytest.raises(UnknownTopicError):
        generate_texts(voice, 1, index_cache=index_cache, topic="zeppelin")
    with pytest.raises(InsufficientDataError):
        generate_texts(voice, 1, index_cache=index_cache, topic="gm", max_words=2)
    assert "zeppelin" not in " ".join(generate_texts(voice, 20, index_cache=index_cache, chaos=10))

    async with open_in_memory_database() as expected_database:
        retained = [message for message in messages if message.author_id != DELETED_AUTHOR_ID]
        await ingest_messages(expected_database, CHANNEL_ID, retained)
        expected_voice = load_channel_voice(expected_database)
        index, expected_index = index_cache.load_index(voice, 0), IndexCache().load_index(expected_voice, 0)
        for actual, expected in ((index, expected_index), (index.statistics, expected_index.statistics)):
            for name, value in vars(expected).items():
                if isinstance(value, np.ndarray) and name != "record_indices":
                    np.testing.assert_array_equal(getattr(actual, name), value, name)
        for request in REQUESTS if is_processed else []:
            actual_texts = generate_texts(voice, 3, index_cache=index_cache, **request)
            assert actual_texts == generate_texts(expected_voice, 3, **request)


async def test_deletion_is_noticed_when_as_many_messages_are_added(database):
    messages, index_cache = make_channel_messages(), IndexCache()
    deleted = [message for message in messages if message.author_id == DELETED_AUTHOR_ID]
    retained = [message for message in messages if message.author_id != DELETED_AUTHOR_ID]
    await ingest_messages(database, CHANNEL_ID, deleted + retained[len(deleted) :])
    generate_texts(load_channel_voice(database), 1, index_cache=index_cache)
    await enqueue_member_deletion(database)
    await process_deletion_queue(database)
    await ingest_messages(database, CHANNEL_ID, retained[: len(deleted)])
    with pytest.raises(UnknownTopicError):
        generate_texts(load_channel_voice(database), 1, index_cache=index_cache, topic="zeppelin")


@pytest.mark.parametrize("message_count", [100, 3000])
async def test_new_message_is_a_topic_at_once(database, message_count):
    texts = [f"{text} {number}" for number, text in enumerate((read_sample() * 5)[:message_count])]
    *messages, new_message = make_messages([[(1, text) for text in [*texts, "we saw a zeppelin in the sky"]]])
    index_cache = IndexCache()
    await ingest_messages(database, CHANNEL_ID, messages)
    generate_texts(load_channel_voice(database), 1, index_cache=index_cache)
    await ingest_messages(database, CHANNEL_ID, [new_message])
    assert "zeppelin" in generate_texts(load_channel_voice(database), 1, index_cache=index_cache, topic="zeppelin")[0]


async def test_voices_that_share_a_cache_share_no_words(database):
    texts, index_cache = read_sample()[:100], IndexCache()
    other_texts = [" ".join(f"other{word}" for word in text.split()) for text in texts]
    messages = make_messages([[(index % 4, text) for index, text in enumerate([*texts, *other_texts])]])
    await ingest_messages(database, CHANNEL_ID, messages[:100])
    await ingest_messages(database, OTHER_CHANNEL_ID, messages[100:])
    for request in ({}, {"reply_to": f"{texts[0]} {other_texts[0]}"}):
        for channel_id, allowed_texts in ((OTHER_CHANNEL_ID, other_texts), (CHANNEL_ID, texts)):
            sources = get_channel_sources(database.reader, [channel_id])
            member_voice = MemberVoiceCache(database.reader).load_voice([FIRST_AUTHOR_ID], sources)
            for voice in (load_channel_voice(database, channel_id), member_voice):
                output = " ".join(generate_texts(voice, 3, index_cache=index_cache, **request))
                assert set(output.split()) <= set(" ".join(allowed_texts).split())


async def test_member_voice_omits_messages_that_are_queued_for_deletion(database):
    await ingest_messages(database, CHANNEL_ID, make_channel_messages())
    member_voices, sources = MemberVoiceCache(database.reader), get_channel_sources(database.reader, [CHANNEL_ID])
    assert member_voices.load_voice([DELETED_AUTHOR_ID], sources).message_count == 31
    await enqueue_member_deletion(database)
    assert not member_voices.load_voice([DELETED_AUTHOR_ID], sources).components


def test_index_is_reused_and_holds_no_text():
    voice, index_cache = make_voice(read_sample()[:100]), IndexCache()
    generate_texts(voice, 1, index_cache=index_cache, topic="cat")
    index = index_cache.load_index(voice, 1)
    assert index_cache.load_index(voice, 2) is index
    for value in (vars(index) | vars(index.statistics)).values():
        assert value is index.statistics or np.asarray(value).dtype.kind in "biuf"
    index_cache.clear()
    assert index_cache.get_byte_count() == 0


def test_cache_stays_within_its_byte_limit():
    index_cache = IndexCache(max_bytes=3_000_000)
    for offset in range(8):
        generate_texts(make_voice(read_sample()[offset : offset + 100]), 1, index_cache=index_cache)
        assert 0 < index_cache.get_byte_count() <= 3_000_000


def test_samples_of_a_large_voice_are_bounded_and_cover_every_segment():
    voice = make_voice(read_sample(), segment_size=100)
    indexes = [IndexCache(max_index_size=3000).load_index(voice, seed) for seed in range(20)]
    assert all(2000 < index.position_count < 3300 for index in indexes)
    assert {segment for index in indexes for segment in index.segment_indices} == set(range(len(voice.segments)))


async def test_overlap_check_finds_a_copy_in_any_stored_segment(database):
    texts = read_sample()[:90]
    messages = make_messages([[(1, text.replace(" ", "\n", 1)) for text in texts]])
    channel_ids = [CHANNEL_ID + offset for offset in range(3)]
    for offset, channel_id in enumerate(channel_ids):
        await ingest_messages(database, channel_id, messages[offset::3])
    segments = load_voice(database.reader, get_channel_sources(database.reader, channel_ids)).overlap_segments
    rng = Random(1)
    sentences = [
        f"{'x ' * rng.randrange(4)}{' '.join(text.split()[: rng.randint(2, 15)])}{' y' * rng.randrange(4)}"
        for text in texts * 3
    ]
    copies = set(find_copies(sentences, texts))
    assert 50 < len(copies) < 200
    assert {split_words(text) for text in sentences if exceeds_overlap_limit(text.split(), segments)} == copies


async def test_custom_emoji_is_found_in_a_stored_segment(database):
    emoji = "<:kek_w:123456789012345678>"
    texts = [*read_sample()[:50], f"the cat is {emoji} in the box", "the dog is <:kekxw:123456789012345679> in a bag"]
    await ingest_messages(database, CHANNEL_ID, make_messages([[(1, text) for text in texts]]))
    assert all(emoji in text for text in generate_texts(load_channel_voice(database), 3, topic=":KEK_W:"))


def test_small_initial_index_is_replaced_on_demand_or_after_some_uses(monkeypatch):
    monkeypatch.setattr(index_cache_module, "_INITIAL_INDEX_SIZE", 500)
    voice, index_cache = make_voice(read_sample()[:200]), IndexCache()
    message_counts = [index_cache.load_index(voice, 1).message_count for _ in range(12)]
    assert message_counts[0] < 100
    assert message_counts[-1] == IndexCache().load_index(voice, 1, full_size=True).message_count == 200


@pytest.mark.parametrize("is_processed", [False, True])
async def test_eviction_drops_only_the_indexes_that_a_deletion_affects(database, is_processed):
    messages, index_cache = make_channel_messages(), IndexCache()
    await ingest_messages(database, CHANNEL_ID, messages[:50])
    await ingest_messages(database, OTHER_CHANNEL_ID, messages[51:55])
    other_index = index_cache.load_index(load_channel_voice(database, OTHER_CHANNEL_ID), 1)
    index_cache.load_index(load_channel_voice(database), 1)
    sources = get_channel_sources(database.reader, [CHANNEL_ID])
    index_cache.load_index(MemberVoiceCache(database.reader).load_voice([DELETED_AUTHOR_ID], sources), 1)
    await enqueue_member_deletion(database)
    if is_processed:
        await process_deletion_queue(database)
    index_cache.evict_stale_entries(load_voice(database.reader, get_all_sources(database.reader)).segments)
    assert index_cache.get_byte_count() == other_index.get_byte_count()
    assert index_cache.load_index(load_channel_voice(database, OTHER_CHANNEL_ID), 1) is other_index


def copy_arrays(index):
    return {name: value.copy() for name, value in vars(index).items() if isinstance(value, np.ndarray)}


@pytest.mark.parametrize("is_processed", [False, True])
async def test_deletion_of_an_unindexed_message_retains_the_index_without_its_data(database, monkeypatch, is_processed):
    monkeypatch.setattr(index_cache_module, "_ALWAYS_CURRENT_MESSAGE_COUNT", 10)
    turns = [*((1, text) for text in read_sample()[:100]), (9, "we saw a zeppelin in the sky")]
    *messages, new_message = make_messages([turns])
    await ingest_messages(database, CHANNEL_ID, messages)
    index_cache = IndexCache()
    index = index_cache.load_index(load_channel_voice(database), 1)
    expected_arrays = copy_arrays(index)
    await ingest_messages(database, CHANNEL_ID, [new_message])
    assert "zeppelin" in generate_texts(load_channel_voice(database), 1, index_cache=index_cache, topic="zeppelin")[0]

    await enqueue_member_deletion(database)
    if is_processed:
        await process_deletion_queue(database)
    voice = load_channel_voice(database)
    index_cache.evict_stale_entries(voice.segments)
    np.testing.assert_equal(copy_arrays(index), expected_arrays)
    assert index_cache.load_index(voice, 1) is index
    with pytest.raises(UnknownTopicError):
        generate_texts(voice, 1, index_cache=index_cache, topic="zeppelin")


async def test_member_voice_notices_a_queued_deletion_when_another_channel_gains_a_message(database):
    first, deleted, last, new = make_messages([[(9, text) for text in ["one", "zeppelin", "three", "four"]]])
    await ingest_messages(database, CHANNEL_ID, [first])
    await ingest_messages(database, OTHER_CHANNEL_ID, [deleted, last])
    member_voices, sources = MemberVoiceCache(database.reader), get_all_sources(database.reader)
    assert member_voices.load_voice([DELETED_AUTHOR_ID], sources).segments[0].find_normalized_matches("zeppelin")
    async with database.open_transaction() as transaction:
        await enqueue_deletion(transaction, MessageFilter(message_ids=[deleted.message_id]))
    await ingest_messages(database, CHANNEL_ID, [new])
    assert not member_voices.load_voice([DELETED_AUTHOR_ID], sources).segments[0].find_normalized_matches("zeppelin")
