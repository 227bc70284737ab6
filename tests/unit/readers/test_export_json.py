import json
import tracemalloc

import pytest

from models.readers.document import FileMessage
from models.readers.inputs import read_documents
from models.readers.limits import MAX_RECORD_LENGTH
from tests.unit.readers.samples import (
    ANA_ID,
    BO_ID,
    CHANNEL_ID,
    GUILD_ID,
    MARKOV_DISCORD,
    NOON,
    THREAD_ID,
    make_exported_message,
    make_json_export,
    read_file,
    read_texts,
    write_file,
)


def test_bots_and_system_messages_are_skipped(tmp_path):
    bot = {"id": "5", "isBot": True}
    records = [
        make_exported_message(),
        make_exported_message(2, type="Reply"),
        make_exported_message(3, type="GuildMemberJoin"),
        make_exported_message(4, author=bot),
    ]
    document, messages = read_file(tmp_path, make_json_export(records))
    assert messages == [
        FileMessage("café at noon?", THREAD_ID + number, ANA_ID, CHANNEL_ID, None, NOON) for number in (1, 2)
    ]
    assert document.skipped_counts == {"system message": 1, "from a bot": 1}
    assert (document.format_name, document.channel_id, document.is_private) == ("export-json", CHANNEL_ID, False)


def test_old_export_needs_only_id_content_and_author(tmp_path):
    data = {"guild": {}, "messages": [{"id": "7", "content": "hi", "author": {"id": "8"}}]}
    assert read_file(tmp_path, json.dumps(data))[1] == [FileMessage("hi", 7, 8)]


def test_public_thread_belongs_to_parent_channel(tmp_path):
    data = make_json_export(
        [make_exported_message()], id=str(THREAD_ID), type="GuildPublicThread", categoryId=str(CHANNEL_ID)
    )
    document, [message] = read_file(tmp_path, data)
    assert (document.channel_id, message.channel_id, message.thread_id) == (CHANNEL_ID, CHANNEL_ID, THREAD_ID)


@pytest.mark.parametrize("kind", ["GuildPrivateThread", "DirectTextChat", "DirectGroupTextChat"])
def test_private_export_has_no_channel(tmp_path, kind):
    document, [message] = read_file(tmp_path, make_json_export([make_exported_message()], type=kind))
    assert (document.is_private, document.channel_id, message.channel_id, message.thread_id) == (True, None, None, None)


def test_channel_member_may_follow_messages(tmp_path):
    data = json.dumps({"messages": [make_exported_message()], "channel": {"id": str(CHANNEL_ID)}})
    assert read_file(tmp_path, data)[1][0].channel_id == CHANNEL_ID


def test_mentions_and_emoji_are_restored(tmp_path):
    mentions = [{"id": str(ANA_ID), "name": "bo_1", "nickname": "Bo"}, {"id": str(BO_ID), "nickname": "Bo (away)"}]
    emoji = [{"id": "9", "name": "party", "isAnimated": True}, {"id": "", "name": "🙂"}, {"id": "8", "name": "ok"}]
    record = make_exported_message(
        1, "@Bo (away), @Bo's @Bob :party::ok: <:ok:8> :other:", mentions=mentions, inlineEmojis=emoji
    )
    assert read_texts(tmp_path, make_json_export([record])) == [
        f"<@{BO_ID}>, <@{ANA_ID}>'s @Bob <a:party:9><:ok:8> <:ok:8> :other:"
    ]


def test_invalid_message_is_reported_with_location(tmp_path):
    document, messages = read_file(
        tmp_path,
        make_json_export(
            [make_exported_message(), make_exported_message(2, author=None), 7, make_exported_message(4, "half \udc00")]
        ),
    )
    assert [message.text for message in messages] == ["café at noon?", "half \ufffd"]
    assert [problem.split(":")[0] for problem in document.problems] == ["message 2", "message 3"]


def test_truncation_at_any_offset_keeps_complete_messages(tmp_path):
    data = make_json_export([make_exported_message(), make_exported_message(2)], indent=None)
    first_end = data.index("}}, {") + 2
    for cut in range(first_end, len(data), 7):
        document, messages = read_file(tmp_path, data[:cut])
        assert document.is_truncated
        assert len(messages) == (2 if cut >= data.rindex("}}]") + 2 else 1)


def test_concatenated_exports_are_reported(tmp_path):
    document, messages = read_file(tmp_path, make_json_export([make_exported_message()]) * 2)
    assert (len(messages), document.is_truncated) == (1, True)


def test_minified_export_streams_in_bounded_memory(tmp_path):
    path = write_file(
        tmp_path,
        make_json_export([make_exported_message(number, "word " * 4000) for number in range(1000)], indent=None),
    )
    tracemalloc.start()
    count = sum(1 for document in read_documents([path]) for _ in document.messages)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 1000
    assert peak < 10 * MAX_RECORD_LENGTH


@pytest.mark.parametrize("data", [MARKOV_DISCORD, json.dumps(json.loads(MARKOV_DISCORD))], ids=["indented", "minified"])
def test_markov_discord_file_gives_only_texts(tmp_path, data):
    document, messages = read_file(tmp_path, data)
    assert (document.format_name, messages) == (
        "markov-discord",
        [FileMessage("café at noon"), FileMessage("who’s paying")],
    )


def test_reply_keeps_reference_and_reply_to_bot_is_skipped(tmp_path):
    records = [
        make_exported_message(1),
        make_exported_message(2, author={"id": str(BO_ID), "isBot": True}),
        make_exported_message(3, type="Reply", reference={"messageId": str(THREAD_ID + 2)}),
        make_exported_message(4, type="Reply", reference={"messageId": str(THREAD_ID + 1)}),
    ]
    document, messages = read_file(tmp_path, make_json_export(records), bot_id=BO_ID)
    assert [message.reply_to_id for message in messages] == [None, THREAD_ID + 1]
    assert document.skipped_counts == {"from a bot": 1, "addressed to the bot": 1}
    assert (document.guild_id, document.get_author_name(ANA_ID)) == (GUILD_ID, "Ana")


@pytest.mark.parametrize("indent", [None, 2])
def test_text_that_resembles_record_boundary_is_read_intact(tmp_path, indent):
    texts = [f'{number} }}, {{"id": "1"}} \udc00' if number % 97 == 0 else f'{number},{{"id"' for number in range(900)]
    mentions = [{"id": "1"}, {"id": "2"}]
    records = [make_exported_message(number, text, mentions=mentions) for number, text in enumerate(texts)]
    expected_texts = [text.replace("\udc00", "\ufffd") for text in texts]
    assert read_texts(tmp_path, make_json_export(records, indent)) == expected_texts
