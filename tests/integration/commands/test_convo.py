"""`!convo`."""

import pytest

from tests.support.harness import load_sample_messages
from tests.support.member_commands import find_prefixes, train_exchanges, train_members


@pytest.fixture
async def mentions(harness):
    await train_members(harness, {"aa": harness.member, "bb": harness.other_member})
    return f"{harness.member.mention} {harness.other_member.mention}"


def parse_turns(content):
    note, *lines = content.split("\n")
    assert note.startswith("-# an imitation")
    return [line.split(": ", 1) for line in lines]


async def test_members_take_turns_in_their_own_voices(harness, mentions):
    expected_turns = [(harness.other_member.mention, {"bb"}), (harness.member.mention, {"aa"})]
    [prefix_post] = await harness.send_message(f"!convo {harness.other_member.mention} me")
    [slash_post] = await harness.invoke_slash_command(
        "convo", first=harness.other_member, second=harness.member, turns=8
    )
    for post, expected in ((prefix_post, expected_turns * 2), (slash_post, expected_turns * 4)):
        turns = parse_turns(post.content)
        assert [(speaker, find_prefixes(text)) for speaker, text in turns] == expected
        assert len({text for _, text in turns}) == len(turns)
    assert find_prefixes(await harness.send_as_member("!why")) == {"aa", "bb"}


async def test_first_member_who_knows_topic_opens(harness, mentions):
    (speaker, text), _ = parse_turns(await harness.send_as_member(f"!convo {mentions} bbprinter turns:2"))
    assert speaker == harness.other_member.mention
    assert "bbprinter" in text
    assert "None of them" in await harness.send_as_member(f"!convo {mentions} xyzzy")


async def test_each_line_answers_previous_line(harness):
    await train_exchanges(harness)
    for topic, expected in (("aathe", {"bb"}), ("ccthe", {"zz"})) * 2:
        content = await harness.send_as_member(f"!convo me {harness.other_member.mention} {topic} turns:2")
        assert find_prefixes(parse_turns(content)[1][1]) == expected


async def test_long_and_multiline_turns_fit_one_post(harness):
    for member in (harness.member, harness.other_member):
        texts = load_sample_messages(limit=200)
        harness.load_history(
            [text.replace("the ", f"the{'e' * 90} ").replace(" and ", "\nand ") for text in texts], by=member
        )
    await harness.train_channel([])
    for _ in range(3):
        content = await harness.send_as_member(f"!convo me {harness.other_member.mention} turns:8")
        assert len(parse_turns(content)) == 8
        assert len(content) <= 2000


@pytest.mark.parametrize(
    ("command", "expected"), [("!set member_voices off", "turned off"), ("!ignore {other}", "imitate")]
)
async def test_convo_obeys_moderation(harness, mentions, command, expected):
    await harness.send_as_admin(command.format(other=harness.other_member.mention))
    reply = await harness.send_as_member(f"!convo {mentions}")
    assert expected in reply
    assert not find_prefixes(reply)


async def test_convo_omits_blocked_word_and_hidden_channel(harness, mentions):
    await harness.train_channel(
        [f"zz{text.replace(' ', ' zz')}" for text in load_sample_messages()], harness.add_staff_channel()
    )
    await harness.send_as_admin("!block aathe, bbthe")
    content = await harness.send_as_member(f"!convo {mentions} turns:8")
    assert find_prefixes(content) == {"aa", "bb"}
    assert not {"aathe", "bbthe"} & set(content.split())
