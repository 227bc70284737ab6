"""A change that happens while a generation job runs applies to that job's output."""

import asyncio

import pytest

from tests.support.harness import make_prefixed_messages


async def run_with_held_job(harness, request_text, apply_change):
    """Send a request as the other member, and hold its first job's result until `apply_change` has returned."""
    executor, has_result, may_return = harness.components.executor, asyncio.Event(), asyncio.Event()
    run_job = executor.run_job

    async def run_held_job(*arguments, **options):
        result = await run_job(*arguments, **options)
        has_result.set()
        await may_return.wait()
        return result

    executor.run_job = run_held_job
    harness.post_message(request_text, by=harness.other_member)
    async with asyncio.timeout(20):
        await has_result.wait()
        await apply_change()
    may_return.set()
    return await harness.wait_until_idle()


async def send_and_await_reply(harness, text, user):
    """Unlike the harness's methods, this does not wait for the held job."""
    post_count = len(harness.discord.posts)
    harness.post_message(text, by=user)
    await harness.discord.wait_until(lambda: len(harness.discord.posts) > post_count)
    harness.discord.take_posts()


@pytest.fixture(autouse=True)
async def train_general(harness):
    await harness.train_channel(make_prefixed_messages("aa"))


def format_text(harness, template):
    mentions = {"author": harness.member, "requester": harness.other_member, "bot": harness.discord.bot}
    return template.format(**{name: user.mention for name, user in mentions.items()})


def has_learned_text(posts):
    return any("aa" in post.content for post in posts)


@pytest.mark.parametrize("request_text", ["!mimic", "{bot} aathe", "!quiz", "!next aathe"])
@pytest.mark.parametrize("change", ["!mute 1h", "!set speak off", "!ignore {requester}", "!block aa*", "!help"])
async def test_moderation_during_job_withholds_its_output(harness, request_text, change):
    posts = await run_with_held_job(
        harness,
        format_text(harness, request_text),
        lambda: send_and_await_reply(harness, format_text(harness, change), harness.admin),
    )
    public_posts = [post for post in posts if post.channel is harness.general]
    assert has_learned_text(public_posts) is (change == "!help")


@pytest.mark.parametrize(
    ("request_text", "change"),
    [
        ("!mimic", "!optout confirm"),
        ("!mimic {author}", "!optout voice"),
        ("!mimic {author}", "!ignore {author}"),
        ("!mimic {author}", "!set member_voices off"),
        ("!next {author} aathe", "!optout voice"),
        ("!next aathe", "!optout confirm"),
        ("!quiz", "!optout voice"),
        ("!quiz", "!ignore {author}"),
    ],
)
async def test_protecting_the_author_during_job_withholds_its_output(harness, request_text, change):
    user = harness.member if "optout" in change else harness.admin
    posts = await run_with_held_job(
        harness,
        format_text(harness, request_text),
        lambda: send_and_await_reply(harness, format_text(harness, change), user),
    )
    assert not has_learned_text(posts)


async def test_source_that_becomes_a_spoiler_channel_during_job_is_not_used(harness):
    source = harness.add_channel("source")
    await harness.train_channel(make_prefixed_messages("zz"), source)

    async def mark_as_spoiler():
        harness.discord.set_spoiler(source)
        await send_and_await_reply(harness, "!help", harness.admin)

    [post] = await run_with_held_job(harness, f"!mimic {source.mention}", mark_as_spoiler)
    assert "can't use that channel" in post.content
