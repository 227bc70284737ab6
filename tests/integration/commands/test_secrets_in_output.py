"""No member command outputs a secret, or lets a member reconstruct a message."""

import re

import pytest

from tests.support.harness import load_sample_messages
from tests.support.member_commands import collect_outputs

SECRET_MESSAGES = {
    "Maple$yrup42": "my password is Maple$yrup42 for the printer in the kitchen",
    "7946": "my number is +44 20 7946 0958 if the cat is in the kitchen",
    "4111": "my card is 4111 1111 1111 1111 and it is on the table",
    "Willowmere": "my address is 42 Willowmere Road and the cat is at the door",
    "ghp_": f"my token is ghp_{'aB3dE6gH9jK2' * 3} for the printer in the hall",
}
PRIVATE_MESSAGE = "yesterday quillon secretly rehearsed eleven trombone solos underwater"


@pytest.fixture
async def harness(harness):
    texts = load_sample_messages(limit=300)
    harness.load_history(texts[150:], by=harness.other_member)
    await harness.train_channel(texts[:150])
    return harness


@pytest.mark.parametrize("phrase", ["my password is", "my number is", "my address is"])
async def test_secret_reaches_no_output(harness, phrase):
    for text in [*SECRET_MESSAGES.values(), f"{phrase} on the fridge in the kitchen"] * 3:
        harness.post_message(text)
    output = "\n".join(await collect_outputs(harness, phrase))
    assert phrase in output
    assert not [secret for secret in SECRET_MESSAGES if secret.lower() in output.lower()]


@pytest.mark.parametrize("has_opted_out", [False, True])
async def test_repeated_next_does_not_reconstruct_message(harness, has_opted_out):
    harness.post_message(PRIVATE_MESSAGE)
    if has_opted_out:
        await harness.send_message("!optout voice")
    words = PRIVATE_MESSAGE.split()
    for index, expected_hidden in enumerate(words[1:], 1):
        for state in (words[index - 1 : index], words[max(index - 4, 0) : index]):
            assert expected_hidden not in await harness.send_as_member(f"!next {' '.join(state)}", by=harness.admin)


async def test_no_command_quotes_message_of_member_who_opted_out_of_imitation(harness):
    harness.post_message(PRIVATE_MESSAGE)
    await harness.send_message("!optout voice")
    output = "\n".join(await collect_outputs(harness, "yesterday quillon"))
    assert "opted out" in output
    assert PRIVATE_MESSAGE not in output
    assert not re.search("“.*quillon", output)
    assert harness.member.mention not in output
