"""The lines that the demo suggests, and its welcome text."""

from collections import Counter
from itertools import islice

from bot.demo.fixtures import DemoGuild

_MAX_SAMPLED_MESSAGES = 2_000
# Shorter words are mostly function words, which make poor topics.
_PREFERRED_TOPIC_LENGTH = 7


def build_suggestions(guild: DemoGuild) -> dict[str, str]:
    """Map each suggested line to its description, in order. The topic and members come from the current channel."""
    messages = list(islice(guild.current_channel.history, _MAX_SAMPLED_MESSAGES))
    words = (word for message in messages for word in message.content.split())
    word_counts = Counter(word for word in words if word.isalpha() and word.islower())
    topic = max(
        word_counts, key=lambda word: (len(word) >= _PREFERRED_TOPIC_LENGTH, word_counts[word]), default="hello"
    )
    mentions = [f"@{name}" for name, _ in Counter(message.author.name for message in messages).most_common(2)]
    return {
        "!mimic": "a new sentence in this channel's voice",
        f"hey {guild.discord.bot.name}, how are you?": "a reply, as members would answer",
        f"!mimic {topic}": "a sentence on a topic",
        f"!mimic {mentions[0]}": "a sentence in a member's voice",
        "!why": "which words came from which message",
        **({f"!convo {' '.join(mentions)}": "a dialogue between two members"} if len(mentions) > 1 else {}),
        "!mimic chaos:10": "a sentence with maximum randomness",
        "!quiz": "real or generated?",
        f"!next {topic}": "the words that follow a word",
        f"#{guild.untrained_channels[0].name}": "switch to a channel that is not learned yet",
        "!train": "learn it",
        "!help": "all commands; `:help` lists the demo's own",
    }


def format_welcome_text(guild: DemoGuild, suggestions: dict[str, str]) -> str:
    channel, width = guild.current_channel, max(map(len, suggestions))
    return "\n".join(
        [
            "This is the real bot, connected to a fake Discord in this process.",
            f"You are an admin in #{channel.name}, whose {len(channel.history):,} messages it has read.",
            "It also learns the messages that you post. Try:\n",
            *(f"  {line:<{width}}  {description}" for line, description in suggestions.items()),
            "\nTab completes. Enter alone sends the suggestion in grey. Ctrl+D exits.\n",
        ]
    )
