"""`!train all`, categories and `auto_listen`."""

import pytest

from bot.demo.fake_discord import ChannelType, Permission, allow_permissions, deny_permissions
from bot.discord_api.formatting import MAX_MESSAGE_LENGTH, CommandFormatter
from bot.services.ingestion.training_progress import format_progress
from models.storage.repositories.trainings import DONE, Training


def add_channel_with_history(harness, name, **options):
    channel = harness.add_channel(name, **options)
    harness.load_history([f"said in {name}"], channel)
    return channel


def deny_to_bot(harness, permission):
    return {harness.discord.bot: deny_permissions(permission)}


async def test_all_asks_names_skipped_channels_and_trains_the_rest(harness):
    channels = [add_channel_with_history(harness, f"channel-{index}") for index in range(38)]
    forum = harness.add_channel("forum", channel_type=ChannelType.FORUM)
    harness.discord.add_forum_post(forum, harness.member, "title", "said in a forum")
    excepted = add_channel_with_history(harness, "excepted")
    hidden, unreadable, read_only = (
        add_channel_with_history(harness, permission.name, overwrites=deny_to_bot(harness, permission))
        for permission in (Permission.VIEW_CHANNEL, Permission.READ_MESSAGE_HISTORY, Permission.SEND_MESSAGES)
    )
    overwrites = {
        harness.guild.everyone: deny_permissions(Permission.VIEW_CHANNEL),
        harness.guild.bot_role: allow_permissions(Permission.VIEW_CHANNEL),
    }
    owners_only = add_channel_with_history(harness, "owners", overwrites=overwrites)

    skipped, question = await harness.send_message(f"!train all except {excepted.mention}", by=harness.admin)
    assert f"{hidden.mention}: I lack View Channel" in skipped.content
    assert f"{unreadable.mention}: I lack Read Message History" in skipped.content
    assert f"{read_only.mention}: I lack Send Messages for the notice" in skipped.content
    assert "1 channel that you can't see" in skipped.content
    assert "40 channels" in question.content
    assert "notice" in question.content
    assert not harness.get_ngram_counts()

    posts = await harness.click_button(question, "Train", harness.admin)
    assert sum("I learn from this channel" in post.content for post in posts) == 39
    [progress] = [post.content for post in posts if "Training" in post.content]
    assert "40 of 40 channels are done" in progress
    assert "learned 39 new" in progress
    assert "`!set reply_chance 5`" in progress
    assert all(map(harness.get_stored_texts, [*channels, forum]))
    assert not any(map(harness.get_stored_texts, [excepted, hidden, unreadable, read_only, owners_only]))
    assert not harness.discord.request_log.find_refused_requests()


async def test_cancelled_question_changes_nothing(harness):
    channel = add_channel_with_history(harness, "other")
    [question] = await harness.send_message("!train all", by=harness.admin)
    assert not await harness.click_button(question, "Cancel", harness.admin)
    await harness.send_message("said later", channel)
    assert not harness.get_ngram_counts()


@pytest.mark.parametrize("argument", ["games", 'category:"Games"', "{id}", "<#{id}>", "all except Other things"])
async def test_category_is_selected_by_name_id_or_exception(harness, argument):
    games, others = (
        harness.add_channel(name, channel_type=ChannelType.CATEGORY) for name in ("🎮 GAMES", "Other things")
    )
    chess, news = (
        add_channel_with_history(harness, name, category=category)
        for name, category in (("chess", games), ("news", others))
    )
    await harness.send_as_admin(f"!train {argument.format(id=games.id)} confirm")
    assert (harness.get_stored_texts(chess), harness.get_stored_texts(news)) == (["said in chess"], [])


async def test_slash_command_takes_a_category_and_exceptions(harness):
    category = harness.add_channel("games", channel_type=ChannelType.CATEGORY)
    chess, poker = (add_channel_with_history(harness, name, category=category) for name in ("chess", "poker"))
    options = {"channel": category, "except": poker.mention}
    [question] = await harness.invoke_slash_command("train", harness.general, harness.admin, **options)
    await harness.click_button(question, "Train", harness.admin)
    assert (harness.get_stored_texts(chess), harness.get_stored_texts(poker)) == (["said in chess"], [])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("all except #staff confirm", "`#staff`"), ("everything", "`everything`"), ("all except <#5>", "`except`")],
)
async def test_unknown_selection_is_refused(harness, arguments, expected):
    add_channel_with_history(harness, "staff")
    assert expected in await harness.send_as_admin(f"!train {arguments}")
    assert not harness.get_ngram_counts()


async def test_named_channel_without_notice_permission_is_skipped(harness):
    announcements = add_channel_with_history(harness, "news", overwrites=deny_to_bot(harness, Permission.SEND_MESSAGES))
    other = add_channel_with_history(harness, "other")
    for arguments in (announcements.mention, f"{announcements.mention} {other.mention}"):
        assert f"Skipped {announcements.mention}: I lack Send Messages" in await harness.send_as_admin(
            f"!train {arguments}"
        )
    assert (harness.get_stored_texts(announcements), harness.get_stored_texts(other)) == ([], ["said in other"])


async def test_training_that_learned_nothing_says_why(harness):
    harness.load_history(["?ban someone", "?kick someone", "https://example.com/only"])
    reply = await harness.send_as_admin("!train")
    assert "found nothing to learn" in reply
    assert "a command: 3" in reply
    assert "reply_chance" not in reply
    await harness.train_channel(["ordinary speech"])
    assert "already learned: 1" in await harness.send_as_admin("!train")


async def test_progress_of_500_channels_fits_one_message(harness):
    channels = [harness.add_channel(f"channel-{index}") for index in range(60)]
    await harness.wait_until_idle()
    outcomes = [DONE, "", "I lack Read Message History in that channel."]
    trainings = [
        Training(channels[index % 60].id, 1, 1, 1, 10**9, 10**6, 10**6, outcome=outcomes[index % 3])
        for index in range(500)
    ]
    destination = harness.client.get_channel(harness.general.id)
    text = format_progress(trainings, destination, CommandFormatter("!"))
    assert len(text) < MAX_MESSAGE_LENGTH
    assert "167 of 500 channels are done: read 500,000,000" in text
    assert "154 more channels: I lack Read Message History" in text


@pytest.mark.parametrize("is_online", [True, False])
async def test_auto_listen_applies_only_to_new_public_channels(harness, is_online):
    existing = harness.add_channel("existing")
    await harness.send_as_admin("!set auto_listen on")
    if not is_online:
        await harness.stop_bot()
    public, staff = harness.add_channel("public"), harness.add_staff_channel()
    read_only = harness.add_channel("read-only", overwrites=deny_to_bot(harness, Permission.SEND_MESSAGES))
    for channel in (existing, public, staff, read_only):
        harness.post_message("the first message", channel, harness.admin)
    [notice] = await (harness.wait_until_idle() if is_online else harness.start_bot())
    assert notice.channel is public
    assert harness.get_stored_texts(public) == ["the first message"]
    assert not any(map(harness.get_stored_texts, (existing, staff, read_only)))


async def test_auto_listen_is_off_by_default(harness):
    channel = harness.add_channel("new")
    assert not await harness.send_message("the first message", channel)
    assert harness.get_stored_texts(channel) == []
