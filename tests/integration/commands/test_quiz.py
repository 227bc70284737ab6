"""`!quiz`."""

import re
from random import Random

import pytest

from tests.support.harness import load_sample_messages, make_prefixed_messages
from tests.support.member_commands import find_prefixes, train_members


@pytest.fixture
async def messages(harness):
    return await harness.train_channel(load_sample_messages(limit=300))


async def test_quiz_accepts_one_vote_per_member_and_persists_scores(harness, messages):
    real_flags = []
    for _ in range(8):
        [post] = await harness.send_message("!quiz")
        quoted_text = post.content.split("\n> ")[1]
        real_message = next((message for message in messages if message.content == quoted_text), None)
        await harness.click_button(post, "Real" if real_message else "Generated")
        assert "voted already" in (await harness.click_button(post, "Real"))[0].content
        await harness.click_button(post, "Generated" if real_message else "Real", harness.other_member)
        assert "Only the one" in (await harness.click_button(post, "Reveal", harness.other_member))[0].content
        await harness.click_button(post, "Reveal")
        assert real_message.link in post.content if real_message else "It was generated" in post.content
        assert not post.buttons
        real_flags.append(bool(real_message))
        if len(real_flags) == 4:
            await harness.restart_bot()
    assert set(real_flags) == {True, False}
    assert f"1. {harness.member.mention}: 8 of 8\n2. {harness.other_member.mention}: 0 of 8" in post.content


@pytest.mark.parametrize("use_slash_command", [False, True])
async def test_quiz_reveals_answer_after_timeout(harness, messages, use_slash_command):
    harness.options["quiz_round_seconds"] = 0.2
    await harness.restart_bot()
    await (harness.invoke_slash_command("quiz") if use_slash_command else harness.send_message("!quiz"))
    assert "Nobody voted" in (await harness.discord.wait_for_post(lambda post: "It was" in post.content)).content


async def test_quiz_never_shows_message_deleted_from_discord(harness, messages):
    for message in messages:
        harness.general.history.remove_message(message)
    assert "can't find my messages" in await harness.send_as_member("!quiz")


async def test_scoreboard_omits_opted_out_members(harness, messages):
    await harness.send_as_member("!optout voice", by=harness.other_member)
    [post] = await harness.send_message("!quiz")
    await harness.click_button(post, "Real", harness.other_member)
    await harness.click_button(post, "Reveal")
    assert " of 1 got it right" in post.content
    assert harness.other_member.mention not in post.content


async def test_quiz_works_on_imported_messages_without_ids(harness):
    await harness.send_as_admin("!train", files={"log.txt": "\n".join(load_sample_messages()).encode()})
    for _ in range(4):
        [post] = await harness.send_message("!quiz")
        quoted_text = post.content.split("\n")[1]
        await harness.click_button(post, "Reveal")
        assert quoted_text in post.content


async def test_scores_lists_every_player_and_starts_no_round(harness, messages):
    assert "Nobody has a score" in await harness.send_as_member("!quiz scores")
    [post] = await harness.send_message("!quiz")
    players = [harness.discord.add_member(harness.guild, f"player{index}") for index in range(7)]
    for player in players:
        await harness.click_button(post, "Real", player)
    await harness.click_button(post, "Reveal")
    await harness.send_as_admin(f"!ignore {players[0].mention}")
    for [reply] in (
        await harness.send_message("!quiz scores"),
        await harness.invoke_slash_command("quiz", mode="scores"),
    ):
        assert re.findall(r"<@\d+>", reply.content) == [player.mention for player in players[1:]]
        assert not reply.buttons


async def test_each_reveal_posts_next_round_until_last(harness, messages):
    posts = await harness.send_message("!quiz rounds:3")
    assert "already running" in await harness.send_as_member("!quiz rounds:2")
    for round_number in (1, 2, 3):
        [post] = posts
        assert f"Round {round_number} of 3" in post.content
        await harness.click_button(post, "Real")
        posts = await harness.click_button(post, "Reveal")
        assert re.search(rf"This game:\*\*\n1\. {harness.member.mention}: \d of {round_number}$", post.content)
    assert not posts
    assert "Round 1 of 2" in await harness.send_as_member("!quiz rounds:2")


@pytest.mark.parametrize("interruption", ["no vote", "mute", "deletion"])
async def test_game_ends_early(harness, messages, interruption):
    [post] = await harness.send_message("!quiz rounds:3")
    if interruption != "no vote":
        await harness.click_button(post, "Real")
    if interruption == "mute":
        await harness.send_as_admin("!mute 1h")
    await harness.discord.click_button(post, harness.member, "Reveal")
    if interruption == "deletion":
        harness.discord.delete_message(post)
    assert not [post for post in await harness.wait_until_idle() if "Round 2" in post.content]
    await harness.send_as_admin("!mute off")
    assert "Round 1 of 2" in await harness.send_as_member("!quiz rounds:2")


async def test_why_waits_for_reveal(harness, messages):
    [post] = await harness.send_message("!quiz")
    assert "after the reveal" in await harness.send_as_member("!why")
    await harness.click_button(post, "Reveal")
    assert re.search("1. “.+” https://", await harness.send_as_member("!why"))


@pytest.mark.parametrize("mode", ["real", "who"])
@pytest.mark.parametrize("change", ["!block {words}", "!forget all confirm", "hide channel"])
async def test_reveal_omits_text_that_may_no_longer_be_shown(harness, mode, change):
    await train_members(harness, {"aa": harness.member, "bb": harness.other_member})
    games = harness.add_channel("games")
    posts = [(await harness.send_message(f"!quiz {mode}", games))[0] for _ in range(4)]
    assert all(find_prefixes(post.content) for post in posts)
    if change == "hide channel":
        harness.discord.set_nsfw(harness.general)
    else:
        blocked_words = ", ".join(post.content.split("\n> ")[1].split()[0] for post in posts)
        await harness.send_as_admin(change.format(words=blocked_words))
    for post in posts:
        await harness.click_button(post, "Reveal")
        assert "no longer" in post.content
        assert not find_prefixes(post.content)
        assert "https://" not in post.content


async def test_reveal_omits_real_message_whose_author_opted_out(harness, messages):
    posts = [(await harness.send_message("!quiz", by=harness.admin))[0] for _ in range(8)]
    await harness.send_message("!optout voice")
    for post in posts:
        await harness.click_button(post, "Reveal", harness.admin)
    real_reveals = {post.content for post in posts if "It was real" in post.content}
    assert real_reveals == {"**It was real.**\nThe text is no longer available.\nNobody voted."}


async def test_who_offers_active_members_and_reveals_imitated_one(harness):
    members = {"aa": harness.member, "bb": harness.other_member}
    opted_out, ignored, departed, blocked, inactive = (
        harness.discord.add_member(harness.guild, name) for name in ("uma", "ivo", "dee", "rude", "ina")
    )
    for member in (opted_out, ignored, departed, blocked):
        harness.load_history(make_prefixed_messages("zz"), by=member)
    harness.load_history(make_prefixed_messages("zz", 5), by=inactive)
    await train_members(harness, members)
    await harness.send_message("!optout voice", by=opted_out)
    await harness.send_as_admin(f"!ignore {ignored.mention}")
    await harness.send_as_admin("!block rude")
    harness.discord.remove_member(harness.guild, departed)
    assert "has left" in await harness.send_as_member(f"!quiz who me {harness.other_member.mention} {departed.mention}")
    imitated_prefixes = set()
    for _ in range(8):
        [post] = await harness.invoke_slash_command("quiz", mode="who")
        [prefix] = find_prefixes(post.content)
        imitated_prefixes.add(prefix)
        assert [button.label for button in post.buttons] == ["member", "other", "Reveal"]
        await harness.click_button(post, members[prefix].name)
        await harness.click_button(post, "Reveal")
        assert post.content.startswith(f"**It was an imitation of {members[prefix].mention}.**")
    assert imitated_prefixes == {"aa", "bb"}
    assert post.content.endswith(f"1. {harness.member.mention}: 8 of 8")


async def test_who_obeys_member_voices_also_at_reveal(harness):
    await train_members(harness, {"aa": harness.member})
    assert "needs two members" in await harness.send_as_member("!quiz who")
    await train_members(harness, {"bb": harness.other_member})
    [post] = await harness.send_message(f"!quiz who me {harness.other_member.mention}")
    await harness.send_as_admin("!set member_voices off")
    await harness.click_button(post, "Reveal")
    assert post.content.startswith("**This round does not count.**")
    assert "turned off" in await harness.send_as_member("!quiz who")


async def test_round_is_revealed_if_real_message_cannot_be_fetched(harness, messages, faults, monkeypatch):
    monkeypatch.setattr(Random, "choice", lambda _rng, values: values[0])
    [post] = await harness.send_message("!quiz")
    faults.fail_requests("GET /channels/*/messages/*", 503)
    await harness.click_button(post, "Reveal")
    assert post.content.startswith("**It was real.**\nThe text is no longer available.")
    assert not post.buttons
