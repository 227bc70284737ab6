"""`!optout`, `!optin`, `!mydata` and `!privacy`."""

import json

from bot.demo.fake_discord import Permission, deny_permissions
from models.message import Message
from models.storage.ingestion import ImportedFile
from tests.support import databases
from tests.support.exports import make_export_attachment
from tests.support.harness import make_prefixed_messages


async def test_opt_out_needs_confirmation_and_applies_to_every_guild_and_ingestion_path(harness):
    messages = await harness.train_channel(make_prefixed_messages("aa"))
    other_guild = harness.discord.add_guild()
    other_channel = harness.discord.add_channel(other_guild, "general")
    harness.load_history(make_prefixed_messages("bb"), other_channel)
    await harness.send_message("!train", other_channel, other_guild.owner)
    [prompt] = await harness.send_message("!optout")
    assert "Only the one" in (await harness.click_button(prompt, "Erase", harness.other_member))[0].content
    assert len(harness.get_stored_texts(other_channel)) == 40
    await harness.click_button(prompt, "Erase")
    assert "You are opted out" in prompt.content
    harness.post_message("said while opted out")
    await harness.send_as_admin("!train")
    assert "opted out" in await harness.send_as_admin("!train confirm", files=make_export_attachment(messages))
    await harness.send_as_admin("!train as:style confirm", files=make_export_attachment(messages, include_ids=False))
    assert not harness.get_ngram_counts()

    await harness.send_as_member("!optin", harness.discord.get_dm_channel(harness.member))
    harness.post_message("said after opting in")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == ["said after opting in"]


async def test_voice_opt_out_keeps_messages_but_hides_member(harness):
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(
        [f"{text} {harness.member.mention} aahello" for text in make_prefixed_messages("aa", 20)],
        by=harness.other_member,
    )
    await harness.invoke_slash_command("optout", how="voice")
    assert len(harness.get_stored_texts()) == 60
    assert "opted out" in await harness.send_as_member(f"!mimic {harness.member.mention}")
    member_links = [message.link for message in harness.general.history if message.author is harness.member]
    for _ in range(10):
        reply = "".join(
            [await harness.send_as_member(command) for command in ("!mimic", "!why", "!mimic aahello", "!quiz")]
        )
        assert not any(identifier in reply for identifier in (harness.member.mention, *member_links))


async def test_mydata_is_private_in_prefix_and_slash_commands(harness):
    await harness.train_channel(["mine, in full"])
    await harness.train_channel(["not mine"], by=harness.other_member)
    dm_post, _ = await harness.send_message("!mydata")
    [ephemeral] = await harness.invoke_slash_command("mydata")
    assert dm_post.channel is harness.discord.get_dm_channel(harness.member)
    assert ephemeral.ephemeral
    assert [json.loads(post.files[0].data)["text"] for post in (dm_post, ephemeral)] == ["mine, in full"] * 2
    harness.member.dms_open = False
    [hint] = await harness.send_message("!mydata")
    assert "/mydata" in hint.content
    assert not hint.files


async def test_privacy_names_contact_and_backups(harness):
    assert harness.discord.state.operator.mention in await harness.send_as_member("!privacy")
    harness.config["discord"] = {"contact": "privacy@example.com"}
    await harness.restart_bot()
    text = await harness.send_as_member("!privacy")
    assert "privacy@example.com" in text
    assert "backups" in text


async def test_slow_operations_send_progress_notice_and_do_not_block_replies(harness):
    await harness.train_channel(make_prefixed_messages("aa"), by=harness.other_member)
    messages = [Message(f"aathe message {index}", 10**17 + index, harness.member.id) for index in range(30_000)]
    await databases.ingest_messages(harness.database, harness.general.id, messages, file=ImportedFile("old.jsonl", 1))
    harness.options["progress_notice_delay"] = 0
    await harness.restart_bot()
    notice, file = await harness.invoke_slash_command("mydata")
    assert (notice.ephemeral, file.ephemeral, file.files[0].data.count(b"\n")) == (True, True, 30_000)
    harness.post_message("!optout confirm")
    assert "Erasing" in (await harness.discord.wait_for_next_post()).content
    harness.post_message("!mimic aacat")
    reply, confirmation = await harness.wait_until_idle()
    assert "aacat" in reply.content
    assert "You are opted out" in confirmation.content


async def test_opt_out_applies_without_confirmation_where_bot_cannot_send(harness):
    harness.post_message("my secret")
    harness.discord.set_overwrite(harness.general, harness.discord.bot, deny_permissions(Permission.SEND_MESSAGES))
    [dm_post] = await harness.send_message("!optout")
    assert "You are opted out" in dm_post.content
    assert harness.get_stored_texts() == []


async def test_slash_forms_of_opt_out_and_opt_in_are_ephemeral(harness):
    [question] = await harness.invoke_slash_command("optout")
    await harness.click_button(question, "Erase")
    [opt_in] = await harness.invoke_slash_command("optin")
    [voice_opt_out] = await harness.invoke_slash_command("optout", how="voice")
    assert "opted in" in opt_in.content
    assert [post.ephemeral for post in (question, opt_in, voice_opt_out)] == [True] * 3
