"""The member commands on the database of release 0.1.0, which holds secrets."""

import pytest

from tests.support.harness import load_sample_messages
from tests.support.member_commands import collect_outputs


@pytest.mark.parametrize("phrase", ["my password is", "call me on", "the guide is at"])
async def test_stored_secret_reaches_no_member_command(restored, phrase):
    harness, channel = restored.harness, restored.channels["support"]
    await harness.send_as_admin("!set cooldown 0 server")
    texts = [f"{phrase} the table in the kitchen", f"{phrase} the table by the door", *load_sample_messages(limit=120)]
    for index, text in enumerate(texts):
        harness.post_message(text, channel, (harness.member, harness.other_member)[index % 2])
    output = "\n".join(await collect_outputs(harness, phrase, channel)).lower()
    assert "the table" in output
    assert not [secret for secret in ("maple$yrup42", "7946", "printers.example.com") if secret in output]
