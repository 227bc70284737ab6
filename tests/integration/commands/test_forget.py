"""`!forget`."""

import pytest

from tests.support.exports import make_export_attachment
from tests.support.harness import make_prefixed_messages


@pytest.mark.parametrize("selector", ["mention", "id", "link", "phrase", "since"])
async def test_forgotten_message_is_never_ingested_again(harness, selector):
    await harness.train_channel(["an old one that stays"], by=harness.other_member)
    message = harness.post_message("a Secret Plan, at last")
    arguments_by_selector = {
        "mention": harness.member.mention,
        "id": harness.member.id,
        "link": message.link,
        "phrase": "“secret plan”",
        "since": "since:30m",
    }
    await harness.wait_until_idle()
    what = str(arguments_by_selector[selector])
    [prompt] = await harness.invoke_slash_command("forget", harness.general, harness.admin, what=what)
    assert "1 message " in prompt.content
    await harness.click_button(prompt, "Erase", harness.admin)
    harness.discord.edit_message(message, "a secret plan, edited")
    await harness.send_as_admin("!train")
    await harness.send_as_admin("!train", files=make_export_attachment([message]))
    await harness.send_as_admin("!train", files=make_export_attachment([message], include_ids=False))
    await harness.restart_bot()
    assert harness.get_stored_texts() == ["an old one that stays"]


@pytest.mark.parametrize("forget_all", [False, True])
async def test_forgetting_channel_stops_listening_until_next_training(harness, forget_all):
    await harness.train_channel(make_prefixed_messages("aa"))
    assert "Erased 40" in await harness.send_as_admin(
        f"!forget {'all' if forget_all else harness.general.mention} confirm"
    )
    harness.post_message("said after it")
    await harness.restart_bot()
    assert not harness.get_ngram_counts()
    await harness.send_as_admin("!train")
    assert len(harness.get_stored_texts()) == 41


@pytest.mark.parametrize("arguments", ["", "confirm", "some words confirm", "all <@1> confirm", "since:soon confirm"])
async def test_ambiguous_arguments_delete_nothing(harness, arguments):
    await harness.train_channel(["some words"])
    assert "`" in await harness.send_as_admin(f"!forget {arguments}")
    assert harness.get_stored_texts() == ["some words"]


@pytest.mark.parametrize("archived", [False, True])
async def test_forgotten_thread_stays_deleted_after_restart(harness, archived):
    thread = harness.discord.add_thread(harness.general, "thread")
    await harness.send_message("in a thread", thread)
    harness.discord.set_archived(thread, archived=archived)
    await harness.send_as_admin(f"!forget {thread.mention} confirm")
    await harness.restart_bot()
    assert harness.get_stored_texts() == []


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("hunter2", "name:hunter2,hunter3"),
        ("alice smith", "Alice Smith's flat"),
        ("12-34", "score 12-34/overtime"),
        ("密", "我的密码"),
        ("ÉTÉ", "cet (été)"),
        ("🎉", "party🎉"),
        ("can’t do", "i can't\ndo it"),
    ],
)
async def test_phrase_matches_regardless_of_adjacent_punctuation(harness, phrase, text):
    await harness.train_channel([text, "hunter22 and malice smith"])
    assert "Erased 1 " in await harness.send_as_admin(f'!forget "{phrase}" confirm')
    assert harness.get_stored_texts() == ["hunter22 and malice smith"]


@pytest.mark.parametrize("option", ["what", "phrase", "link", "since", "member", "channel"])
async def test_slash_form_needs_no_quotes_and_answers_ephemerally(harness, option):
    await harness.train_channel(["an old one that stays"], by=harness.other_member)
    thread = harness.discord.add_thread(harness.general, "thread")
    message = harness.post_message("a Secret Plan, at last", thread)
    values = {"link": message.link, "since": "30m", "member": harness.member, "channel": thread}
    options = {option: values.get(option, "secret plan"), "confirm": True}
    [reply] = await harness.invoke_slash_command("forget", None, harness.admin, **options)
    assert reply.ephemeral
    assert harness.get_stored_texts() == ["an old one that stays"]


async def test_reply_selects_the_message_to_forget(harness):
    message, _ = await harness.train_channel(["the first one", "the second one"])
    await harness.send_as_admin("!forget confirm", reply_to=message)
    assert harness.get_stored_texts() == ["the second one"]


async def test_link_to_unlearned_message_keeps_it_from_being_learned(harness):
    [message] = harness.load_history(["not read yet"])
    assert "had not learned" in await harness.send_as_admin(f"!forget {message.link} confirm")
    await harness.send_as_admin("!train")
    assert harness.get_stored_texts() == []
