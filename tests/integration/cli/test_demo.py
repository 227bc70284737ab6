"""`mimic demo`, with piped lines."""

from pathlib import Path
from zipfile import ZipFile

from bot.demo.sample_chat import load_trained_histories
from tests.support import terminal
from tests.support.harness import make_prefixed_messages


async def get_demo_responses(lines, *arguments):
    """Return the output that follows each of `lines`."""
    status, stdout, stderr = await terminal.run_cli("demo", *arguments, "--seed", 1, stdin="\n".join(lines).encode())
    assert (status, "Traceback" in stderr) == (0, False)
    turns = f"\n{stdout}".split("\n#")
    return [turn.partition("\n")[2].removeprefix("Mimic: ").strip() for turn in turns if ": " in turn]


async def test_sample_chat_supports_the_main_commands():
    lines = ["!mimic", "/mimic @otter chaos:2", "!why", "!quiz", "1", "3", "!next the", ":as moss", "!train"]
    sentence, imitation, why, _, vote, result, table, _, refusal = await get_demo_responses(lines)
    sample_texts = [message.text for message in load_trained_histories()[0].messages]
    assert sentence
    assert sentence not in sample_texts
    assert set(sentence.split()) <= set(" ".join(sample_texts).split())
    assert imitation.endswith("an imitation of @otter")
    assert "otter in #" in why
    assert "You voted: Real" in vote
    assert "1. @you" in result
    assert "cat" in table
    assert "for admins" in refusal


async def test_files_become_trained_history_beside_an_untrained_channel():
    Path("mine.txt").write_text("\n".join(make_prefixed_messages("aa")))
    Path("my titles.txt").write_text("\n".join(make_prefixed_messages("bb")[:10]))
    upload_line = ':attach "my titles.txt" !train as:films'
    lines = ["!mimic", "aanew aawords", ":delete", "!stats", upload_line, "!train #games"]
    sentence, _, _, stats, upload, *training = await get_demo_responses(lines, "mine.txt")
    assert sentence.startswith("aa")
    assert "40 messages learned" in stats
    assert "learned 10" in upload
    assert "Training is done" in "".join(training)


async def test_whatsapp_archive_authors_can_be_imitated_by_name():
    prefixes = {"Anna Lee": "aa", "Иван Петров": "bb", "Left Out": "cc"}
    chat_lines = [
        f"25/03/2024, {hour}:{minute:02} - {name}: {text}"
        for hour, (name, prefix) in enumerate(prefixes.items(), 10)
        for minute, text in enumerate(make_prefixed_messages(prefix, 60))
    ]
    with ZipFile("WhatsApp Chat.zip", "w") as archive:
        archive.writestr("_chat.txt", "\n".join(chat_lines))
    options = ["--author", "Anna Lee", "--author", "Иван Петров"]
    first, second, stats = await get_demo_responses(
        ["!mimic @Anna Lee", "/mimic @иван", "!stats"], "WhatsApp Chat.zip", *options
    )
    assert (first[:2], second[:2]) == ("aa", "bb")
    assert first.endswith("an imitation of @Anna Lee")
    assert second.endswith("an imitation of @Иван Петров")
    assert "120 messages learned" in stats
