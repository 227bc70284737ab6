"""Replies to mentions, to Discord replies, and by `reply_chance`."""

import pytest

from bot.demo.fake_discord import Permission, deny_permissions
from models.errors import DatabaseLockedError
from tests.support.harness import load_sample_messages, make_prefixed_messages
from tests.support.member_commands import find_prefixes, train_exchanges


@pytest.fixture
async def exchanges(harness):
    await train_exchanges(harness)


async def test_default_reply_chance_sends_no_reply(harness):
    await harness.train_channel(load_sample_messages())
    for text in load_sample_messages(limit=200):
        harness.post_message(text)
    assert await harness.wait_until_idle() == []


async def test_random_reply_follows_typing_indicator(harness, exchanges):
    await harness.send_as_admin("!set reply_chance 100")
    message = harness.post_message("ccthe ccprinter")
    [reply] = await harness.wait_until_idle()
    assert (reply.reply_to, find_prefixes(reply.content)) == (message, {"zz"})
    assert harness.discord.request_log.find_requests(f"POST /channels/{harness.general.id}/typing")
    assert await harness.send_message("https://example.com/cat.gif") == []


async def test_random_reply_survives_unrelated_edit_while_typing(harness, exchanges, faults):
    unrelated = harness.post_message("this is going to be edited")
    await harness.send_as_admin("!set reply_chance 100")
    typing_response = faults.hold_response("POST /channels/*/typing")
    message = harness.post_message("ccthe ccprinter")
    await typing_response.wait_until_triggered()
    harness.discord.edit_message(unrelated, "this has been edited")
    await harness.discord.wait_until_delivered()
    typing_response.release_response()
    assert [reply.reply_to for reply in await harness.wait_until_idle()] == [message]
    assert "this has been edited" in harness.get_stored_texts()


async def test_fractional_reply_chance_persists_across_restart(harness):
    await harness.train_channel(load_sample_messages())
    await harness.send_as_admin("!listen off")
    await harness.send_as_admin("!set reply_chance 0.2%")
    await harness.restart_bot()
    for _ in range(5000):
        harness.post_message("the cat")
    assert 2 <= len(await harness.wait_until_idle()) <= 25


async def test_replies_off_ignores_mentions(harness):
    await harness.train_channel(load_sample_messages())
    await harness.send_as_admin("!set replies off")
    assert await harness.send_message(f"{harness.discord.bot.mention} hello") == []
    assert await harness.send_message("hello Mimic") == []


@pytest.mark.parametrize(
    "template",
    ["{mention} {}", "{} {role}", "hey Mimic, {}", "mimic: {}", "{}, Mimic?", "good morning Echo {}"],
)
async def test_addressed_message_gets_modelled_reply_and_is_not_learned(harness, exchanges, template):
    harness.discord.set_nickname(harness.guild, harness.discord.bot, "Echo")
    expected_texts = harness.get_stored_texts()
    for prompt, expected in (("aathe aaprinter", {"bb"}), ("ccthe ccprinter", {"zz"})):
        await harness.wait_until_idle()
        text = template.format(prompt, mention=harness.discord.bot.mention, role=harness.guild.bot_role.mention)
        message = harness.post_message(text)
        [reply] = await harness.wait_until_idle()
        assert (reply.reply_to, find_prefixes(reply.content)) == (message, expected)
        assert not reply.notified_ids
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == expected_texts


async def test_name_within_sentence_does_not_address_bot(harness):
    texts = ["that accent is hard to mimic", "parrots mimic people"]
    for text in texts:
        assert await harness.send_message(text) == []
    assert sorted(harness.get_stored_texts()) == sorted(texts)


async def test_reply_to_bot_post_and_bare_mention_are_answered(harness, exchanges):
    [post] = await harness.send_message(harness.discord.bot.mention)
    assert find_prefixes(post.content)
    assert find_prefixes(await harness.send_as_member("aathe aaprinter", reply_to=post, ping=False)) == {"bb"}


async def test_mimic_as_reply_answers_referenced_message(harness, exchanges):
    message = harness.post_message("ccthe ccprinter", by=harness.other_member)
    [reply] = await harness.send_message("!mimic", reply_to=message)
    assert (reply.reply_to, find_prefixes(reply.content)) == (message, {"zz"})
    await harness.send_as_admin(f"!ignore {harness.other_member.mention}")
    assert "don't answer" in await harness.send_as_member("!mimic", reply_to=message)
    assert await harness.send_message("hey Mimic", by=harness.other_member) == []


async def test_reply_needs_send_permission_but_no_history_permission(harness, exchanges):
    for permission, expected_count in ((Permission.READ_MESSAGE_HISTORY, 1), (Permission.SEND_MESSAGES, 0)):
        harness.discord.set_overwrite(harness.general, harness.guild.bot_role, deny_permissions(permission))
        assert len(await harness.send_message("hey Mimic")) == expected_count
    assert not harness.discord.request_log.find_refused_requests()


async def test_question_after_greeting_is_answered_as_question(harness):
    members = [harness.member, harness.other_member, harness.admin]
    exchanges = [("hey", "hey"), ("hey all", "hey"), ("when is dinner served?", "at eight")]
    history = [
        (members[(index + offset) % 3], text)
        for index in range(9)
        for exchange in exchanges
        for offset, text in enumerate(exchange)
    ]
    harness.discord.load_history(harness.general, history, interval_seconds=30)
    await harness.train_channel([])
    assert (await harness.send_as_member("hey Mimic, when is dinner served?")).startswith("at eight")
    assert (await harness.send_as_member("hey Mimic")).startswith("hey")


async def test_storage_error_is_not_repeated_in_a_reply(harness, monkeypatch, caplog):
    async def raise_storage_error(*_arguments, **_options):
        raise DatabaseLockedError("/srv/mimic/mimic.db is locked.")

    monkeypatch.setattr(harness.components.generation, "post_message", raise_storage_error)
    assert "My database is busy" in await harness.send_as_member(f"{harness.discord.bot.mention} hello")
    assert "is locked" in caplog.text


async def test_random_reply_is_withheld_if_author_is_ignored_while_typing(harness, faults):
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.send_as_admin("!set reply_chance 100")
    typing_response = faults.hold_response("POST /channels/*/typing")
    message = harness.post_message("aathe aaprinter")
    await typing_response.wait_until_triggered()
    await harness.components.ignores.add_members(harness.guild.id, [harness.member.id], message.id)
    typing_response.release_response()
    assert await harness.wait_until_idle() == []
