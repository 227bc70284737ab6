"""`!undo`, and `!forget` with a link to one of the bot's posts."""

import pytest

from tests.support.harness import make_prefixed_messages
from tests.support.moderators import add_channel_moderator, is_private_post


async def request_post(harness, command="!mimic"):
    [post] = await harness.send_message(command, by=harness.other_member)
    return post


@pytest.fixture
async def post(harness):
    await harness.train_channel(make_prefixed_messages("aa"))
    return await request_post(harness)


@pytest.mark.parametrize("form", ["reply", "link", "slash", "menu"])
async def test_undo_deletes_the_named_post_and_names_the_requester_privately(harness, post, form):
    moderator = add_channel_moderator(harness)
    await request_post(harness)
    match form:
        case "reply":
            harness.post_message("!undo", by=moderator, reply_to=post)
        case "link":
            harness.post_message(f"!undo {post.link}", by=moderator)
        case "slash":
            harness.discord.invoke_slash_command(harness.general, moderator, "undo", link=post.link)
        case "menu":
            harness.discord.invoke_context_menu(harness.general, moderator, "Undo", post)
    details, *notices = await harness.wait_until_idle()
    assert harness.discord.deletions == [post]
    assert is_private_post(details)
    assert f"({harness.other_member.id}) asked for it" in details.content
    assert not any("aa" in notice.content or "<@" in notice.content for notice in notices)
    assert len(harness.get_stored_texts()) == 40


async def test_repeated_undo_deletes_the_posts_newest_first(harness, post):
    commands = ("!next aathe", "!quiz", f"!stats {harness.member.mention}")
    later_posts = [await request_post(harness, command) for command in commands]
    for _ in range(4):
        await harness.send_as_admin("!undo")
    assert harness.discord.deletions == [*reversed(later_posts), post]
    assert "said nothing" in await harness.send_as_admin("!undo")


async def test_moderator_erases_only_the_selected_source_from_a_dm(harness, post):
    moderator = add_channel_moderator(harness)
    details, _ = await harness.send_message("!undo", by=moderator)
    first_key, _second_key, *_ = details.select_menus[0].labels
    await harness.discord.select_options(details, moderator, first_key)
    await harness.click_button(details, "Erase selected", moderator)
    assert details.content == "Erased 1 message for good."
    await harness.send_as_admin("!train")
    assert len(harness.get_stored_texts()) == 39


@pytest.mark.parametrize("has_left", [False, True])
async def test_former_moderator_cannot_erase_from_a_dm(harness, post, has_left):
    moderator = add_channel_moderator(harness)
    details, _ = await harness.send_message("!undo", by=moderator)
    await harness.discord.select_options(details, moderator, *details.select_menus[0].labels)
    await harness.wait_until_idle()
    if has_left:
        harness.discord.remove_member(harness.guild, moderator)
    else:
        harness.discord.set_overwrite(harness.general, moderator, None)
    await harness.wait_until_idle()
    [refusal] = await harness.click_button(details, "Erase selected", moderator)
    assert "for moderators" in refusal.content
    assert len(harness.get_stored_texts()) == 40


async def test_undo_with_closed_dms_deletes_the_post_and_keeps_its_record(harness, post):
    harness.admin.dms_open = False
    assert f"/undo link:{post.link}" in await harness.send_as_admin("!undo")
    assert post.deleted
    [details] = await harness.invoke_slash_command("undo", None, harness.admin, link=post.link)
    assert harness.other_member.mention in details.content


async def test_undo_deletes_a_post_without_a_record(harness):
    help_post = await request_post(harness, "!help")
    assert "no record" in await harness.send_as_admin(f"!undo {help_post.link}")
    assert help_post.deleted


async def test_undo_refuses_other_messages_channels_and_users(harness, post):
    message = harness.post_message("by a member")
    assert "no post of mine" in await harness.send_as_admin("!undo", reply_to=message)
    assert "no post of mine" in await harness.send_as_admin(f"!undo {message.link}")
    assert "another channel" in await harness.send_as_admin(f"!undo {post.link}", harness.add_channel("games"))
    assert "a link" in await harness.send_as_admin("!undo 3")
    harness.discord.invoke_context_menu(harness.general, harness.member, "Undo", post)
    assert "for moderators" in (await harness.wait_until_idle())[0].content
    assert harness.discord.deletions == []


async def test_forget_with_link_to_bot_post_names_undo(harness, post):
    assert "`!undo`" in await harness.send_as_admin(f"!forget {post.link} confirm")
    assert "`!undo`" in await harness.send_as_admin("!forget confirm", reply_to=post)
    assert len(harness.get_stored_texts()) == 40


async def test_author_of_randomly_answered_message_is_not_named_as_requester(harness, post):
    await harness.send_as_admin("!set reply_chance 100")
    await request_post(harness, "aathe aaprinter aais aafine")
    details = await harness.send_as_admin("!undo")
    assert "No requester" in details
    assert harness.other_member.mention not in details


async def test_undo_lists_every_source_of_a_long_post(harness):
    await harness.train_channel(make_prefixed_messages("aa", 300))
    await request_post(harness, "!mimic sentences:8 chaos:10")
    *pages, _ = await harness.send_message("!undo", by=harness.admin)
    source_count = sum(len(menu.labels) for menu in pages[-1].select_menus)
    assert len(pages) > 1
    assert all(map(is_private_post, pages))
    assert sum(page.content.count("https://") for page in pages) == source_count
