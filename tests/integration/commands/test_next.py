"""`!next`."""

from models.storage.deletion import enqueue_deletion
from models.storage.message_filter import MessageFilter

TEXTS = ["red fish swims", "blue fish swims", "one fish sleeps", "two fish sleeps", "old fish sleeps", "new fish sings"]


async def test_next_lists_words_that_two_messages_have(harness):
    await harness.train_channel(TEXTS)
    for [post] in (await harness.send_message("!next fish"), await harness.invoke_slash_command("next", word="FISH")):
        rows = [line.split() for line in post.content.splitlines()[2:4]]
        assert rows == [["sleeps", "3", "50%"], ["swims", "2", "33.3%"]]
        assert "sings" not in post.content
        assert post.files[0].data.startswith(b"\x89PNG")


async def test_next_shows_no_word_of_messages_in_deletion_queue(harness):
    messages = await harness.train_channel(TEXTS)
    async with harness.database.open_transaction() as tx:
        await enqueue_deletion(tx, MessageFilter(message_ids=[message.id for message in messages[:2]]))
    assert "swims" not in await harness.send_as_member("!next fish")
    await harness.components.deletion.complete_pending_deletions()
    assert "sleeps" in await harness.send_as_member("!next fish")
