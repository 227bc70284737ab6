"""`!why`, and its right-click form."""

import re

import pytest

from bot.demo.fake_discord import Permission, deny_permissions
from tests.support.harness import READ, load_sample_messages, make_prefixed_messages


@pytest.fixture
async def messages(harness):
    return await harness.train_channel(load_sample_messages(limit=300))


def parse_sources(reply, messages):
    """Return the quoted words and the linked message of each line of `reply` that has both."""
    messages_by_link = {message.link: message for message in messages}
    quotes = re.findall(r"^\d+\. “(.*)” (https\S+)$", reply, re.MULTILINE)
    return [(words.replace("\\", ""), messages_by_link[link]) for words, link in quotes]


@pytest.mark.parametrize("arguments", ["", "me", "sentences:2"])
async def test_why_shows_words_of_each_source_message(harness, messages, arguments):
    sentence = (await harness.send_as_member(f"!mimic {arguments}")).partition("\n-# ")[0]
    sources = parse_sources(await harness.send_as_member("!why"), messages)
    assert len(sources) >= 2
    for words, message in sources:
        assert all(fragment.lower() in message.content.lower() for fragment in words.split(" … "))
    assert sorted(word for words, _ in sources for word in words.split() if word != "…") == sorted(sentence.split())


async def test_reply_link_and_context_menu_select_older_post(harness, messages):
    [first] = await harness.send_message("!mimic")
    expected = await harness.send_as_member("!why")
    await harness.send_message("!mimic")
    await harness.send_message("!next the")
    assert parse_sources(latest := await harness.send_as_member("!why ?"), messages)
    assert latest != expected
    assert await harness.send_as_member("!why", reply_to=first) == expected
    assert await harness.send_as_member(f"!why {first.link}") == expected
    harness.discord.invoke_context_menu(harness.general, harness.member, "Why", first)
    assert [post.content for post in await harness.wait_until_idle()] == [expected]


async def test_why_refuses_other_messages_and_arguments(harness, messages):
    assert "`!mimic`" in await harness.send_as_member("!why")
    [post] = await harness.send_message("!mimic")
    assert "did not understand" in await harness.send_as_member("!why pizza")
    assert "not a sentence" in await harness.send_as_member(f"!why {post.link}", harness.add_channel("games"))
    harness.discord.invoke_context_menu(harness.general, harness.member, "Why", messages[0])
    [reply] = await harness.wait_until_idle()
    assert reply.ephemeral
    assert "not a sentence" in reply.content


async def test_admin_erases_only_selected_sources(harness, messages):
    [post] = await harness.send_message("!mimic")
    assert not (await harness.send_message("!why"))[0].components
    [reply] = await harness.send_message("!why", by=harness.admin)
    (words, source), *other_sources = parse_sources(reply.content, messages)
    assert "No message is selected" in (await harness.click_button(reply, "Erase selected", harness.admin))[0].content
    await harness.discord.select_options(reply, harness.admin, next(iter(reply.select_menus[0].labels)))
    assert "for admins" in (await harness.click_button(reply, "Erase selected"))[0].content
    assert len(harness.get_stored_texts()) == len(messages)

    await harness.click_button(reply, "Erase selected", harness.admin)
    await harness.send_as_admin("!train")
    assert reply.content == "Erased 1 message for good."
    assert sorted([*harness.get_stored_texts(), source.content]) == sorted(message.content for message in messages)
    later_reply = await harness.send_as_member("!why", reply_to=post)
    assert f"“{words}”" not in later_reply
    assert parse_sources(later_reply, messages) == other_sources


async def test_many_sources_are_paged(harness, messages):
    await harness.send_message("!mimic sentences:8 words:20-40 chaos:10")
    page, menu = await harness.send_message("!why", by=harness.admin)
    source_count = int(re.search(r"\d+", page.content)[0])
    assert "Page 1 of" in page.content
    assert sum(len(select_menu.labels) for select_menu in menu.select_menus) == min(source_count, 100)


@pytest.mark.parametrize(
    ("command", "has_links"), [("!block {word}", True), ("!mute 1h", True), ("!optout voice", False)]
)
async def test_why_omits_words_that_may_no_longer_be_shown(harness, command, has_links):
    await harness.train_channel(make_prefixed_messages("zz", 150), by=harness.admin)
    sentence = await harness.send_as_member("!mimic")
    await harness.send_message(command.format(word=sentence.split()[0]), by=harness.admin)
    reply = await harness.send_as_member("!why")
    assert "zz" not in reply
    assert ("https://" in reply) == has_links


async def test_why_omits_sources_in_channel_that_became_hidden(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("zz", 150), games)
    await harness.send_message(f"!mimic {games.mention}")
    harness.discord.set_overwrite(games, harness.guild.everyone, deny_permissions(READ))
    reply = await harness.send_as_member("!why")
    assert "not to be shown" in reply
    assert "zz" not in reply
    assert "https://" not in reply


async def test_why_gives_links_alone_if_post_cannot_be_read(harness, messages):
    [post] = await harness.send_message("!mimic")
    harness.discord.delete_message(post)
    expected = await harness.send_as_member("!why")
    assert re.fullmatch(r"That came from \d messages:(\n\d\. https\S+)+", expected)
    harness.discord.set_overwrite(
        harness.general, harness.guild.bot_role, deny_permissions(Permission.READ_MESSAGE_HISTORY)
    )
    harness.discord.request_log.clear()
    assert await harness.send_as_member("!why") == expected
    assert not harness.discord.request_log.find_refused_requests()


async def test_requester_is_recorded_until_they_opt_out(harness, messages):
    async def get_requester_id():
        channel = harness.client.get_channel(harness.general.id)
        return (await harness.components.provenance.get_provenance(channel, None)).requester_id

    await harness.send_message("!mimic", by=harness.other_member)
    assert await get_requester_id() == harness.other_member.id
    await harness.send_message("!optout confirm", by=harness.other_member)
    assert await get_requester_id() is None
    await harness.send_message("!mimic", by=harness.other_member)
    assert await get_requester_id() is None
