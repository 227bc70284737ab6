"""`!block`, `!unblock` and `slur_filter`."""

import codecs

import pytest

from models.storage.repositories import blocked_phrases
from tests.support.harness import load_sample_messages
from tests.support.moderators import add_channel_moderator, is_private_post


def get_phrases(harness):
    return harness.components.blocklists.get_phrases(harness.guild.id)


async def test_blocked_phrase_appears_in_no_output_until_unblocked(harness):
    await harness.train_channel(load_sample_messages())
    await harness.send_as_admin('!block "The  Cat"')
    for command in ("!mimic cat", "!mimic the cat", "!mimic start:the", "!quiz", "!mimic sentences:8") * 4:
        assert "the cat " not in f"{await harness.send_as_member(command)} ".lower()
    assert "cat" not in await harness.send_as_member("!next the")
    await harness.send_as_admin("!unblock the cat")
    assert "the cat" in (await harness.send_as_member("!mimic the cat")).lower()


@pytest.mark.parametrize("arguments", ["cat, coffee, printer", "cat*\ncoff*\nprint*", "||cat|| ||coffee|| ||printer||"])
async def test_each_phrase_of_a_list_is_blocked(harness, arguments):
    await harness.train_channel(load_sample_messages())
    assert "Blocked 3 phrases" in await harness.send_as_admin(f"!block {arguments}")
    for word in ("cat", "coffee", "printer"):
        assert word not in (await harness.send_as_member(f"!mimic {word}")).lower()


@pytest.mark.parametrize("arguments", ["something rude", "", "list", "LIST"])
async def test_phrases_are_listed_only_privately(harness, arguments):
    await harness.send_as_admin("!block something rude")
    posts = await harness.send_message(f"!block {arguments}", by=harness.admin)
    options = {"phrase": arguments} if arguments else {}
    posts += await harness.invoke_slash_command("block", harness.general, harness.admin, **options)
    actual = [("rude" in post.content, is_private_post(post)) for post in posts]
    assert actual == [(True, True), (False, False), (True, True)]
    assert get_phrases(harness) == ["something rude"]


async def test_block_reports_success_if_dms_are_closed(harness):
    harness.admin.dms_open = False
    reply = await harness.send_as_admin("!block rude")
    assert "Blocked 1 phrase" in reply
    assert "rude" not in reply


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(r"fine, /\d+/", "Phrase 2 is a regular expression"), ("fine, <@412345678901234567>", "`!ignore"), ("*", "`*`")],
)
async def test_one_invalid_phrase_blocks_nothing(harness, arguments, expected):
    assert expected in await harness.send_as_admin(f"!block {arguments}")
    assert get_phrases(harness) == []


@pytest.mark.parametrize(
    "data",
    [
        "café noir\nidiot*\n".encode(),
        codecs.BOM_UTF8 + "café noir\r\n\r\nidiot*".encode(),
        "café noir\r\nidiot*\r\n".encode("utf-16"),
        "café noir\ridiot*\r".encode(),
        '"Café noir",idiot*,\n'.encode(),
        "cafe\u0301\u00a0noir \n idiot*\t\n".encode(),
    ],
)
async def test_attached_file_is_read_as_saved(harness, data):
    await harness.send_as_admin("!block", files={"words.txt": data})
    assert get_phrases(harness) == ["café noir", "idiot*"]
    file = harness.discord.create_attachment("words.csv", data)
    await harness.invoke_slash_command("unblock", None, harness.admin, file=file)
    assert get_phrases(harness) == []


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("screenshot.png", b"\x89PNG", "kind of file"),
        ("words.json", b'["a", "b"]', "kind of file"),
        ("words.txt", b"", "no phrase"),
        ("words.txt", b"word\n" * 60_000, "256 KiB"),
        ("words.txt", "\n".join(f"word{number}x" for number in range(1001)).encode(), "1,000 phrases"),
    ],
    ids=["image", "json", "empty", "too large", "too many"],
)
async def test_unusable_file_blocks_nothing(harness, name, data, expected):
    assert expected in await harness.send_as_admin("!block", files={name: data})
    assert get_phrases(harness) == []


async def test_long_list_is_sent_as_a_file_that_unblock_reads(harness):
    phrases = "\n".join(f"phrase number {number}" for number in range(1000))
    listing, _ = await harness.send_message("!block", by=harness.admin, files={"words.txt": phrases.encode()})
    [attachment] = listing.files
    assert "Unblocked 1,000" in await harness.send_as_admin("!unblock", files={"blocked.txt": attachment.data})


async def test_unblock_of_unknown_phrase_changes_nothing(harness):
    await harness.send_as_admin("!block one, two")
    assert "Phrase 2 is not blocked" in await harness.send_as_admin("!unblock one, three")
    assert get_phrases(harness) == ["one", "two"]


async def test_unblock_says_if_another_phrase_still_matches(harness):
    await harness.send_as_admin("!block idiot*, idiotic")
    assert "still blocks 1" in await harness.send_as_admin("!unblock idiotic")


async def test_phrases_of_a_row_of_release_0_1_0_are_unblocked_separately(harness):
    async with harness.database.open_transaction() as tx:
        await blocked_phrases.add_blocked_phrases(tx, harness.guild.id, ["one, two, three", r"/\d+/"])
    await harness.send_as_admin(r"!unblock two, /\d+/")
    assert get_phrases(harness) == ["one", "three"]


async def test_blocked_phrases_autocomplete_only_for_moderators(harness):
    await harness.send_as_admin("!block rude")
    for user, expected in ((harness.admin, ["rude"]), (harness.member, [])):
        assert await harness.discord.request_autocomplete(harness.general, user, "unblock", "phrase", "r") == expected


@pytest.mark.parametrize("command", ["block", "block word", "unblock word", "ignore 412345678901234567", "unignore"])
async def test_guild_wide_commands_refuse_channel_moderator(harness, command):
    assert "whole server" in await harness.send_as_member(f"!{command}", by=add_channel_moderator(harness))


async def test_slur_filter_setting_controls_the_built_in_list(harness):
    await harness.train_channel([text.replace("cat", "retard") for text in load_sample_messages()])
    assert "retard" not in await harness.send_as_member("!mimic retard")
    await harness.send_as_admin("!set slur_filter off")
    assert "retard" in await harness.send_as_member("!mimic retard")
