"""Members with recognizable vocabularies, and a run through every command that outputs learned text."""

import re

from tests.support.harness import make_prefixed_messages


async def train_members(harness, members_by_prefix, message_count=150):
    """Train the default channel on chat in which all words of each member start with that member's prefix."""
    for prefix, member in members_by_prefix.items():
        harness.load_history(make_prefixed_messages(prefix, message_count), by=member)
    await harness.train_channel([])


async def train_exchanges(harness, exchange_count=120):
    """Train on chat in which `other_member` answers `aa` words of `member` with `bb` words, and `cc` with `zz`."""
    texts = {prefix: make_prefixed_messages(prefix, exchange_count) for prefix in ("aa", "bb", "cc", "zz")}
    history = []
    for index in range(exchange_count):
        for prompt_prefix, answer_prefix in (("aa", "bb"), ("cc", "zz")):
            history += [
                (harness.member, texts[prompt_prefix][index]),
                (harness.other_member, texts[answer_prefix][-index]),
            ]
    harness.discord.load_history(harness.general, history, interval_seconds=30)
    await harness.train_channel([])


def find_prefixes(text):
    """Return the prefixes, such as `aa` or `zz`, of the words of `text`."""
    return set(re.findall(r"\b(aa|bb|cc|zz)[a-z]", text))


async def collect_outputs(harness, phrase, channel=None):
    """Steer every member command towards `phrase`, and return the contents and labels of all the bot's posts."""
    first, second, outputs = harness.member.mention, harness.other_member.mention, []
    for text in (
        f"!mimic {phrase}",
        f"!mimic {first} {phrase}",
        f"!mimic {phrase} chaos:10",
        f'!mimic start:"{phrase}"',
        f"!mimic {phrase} words:1-3",
        f"hey {harness.discord.bot.name}, {phrase}",
        f"!convo {first} {second} {phrase}",
        f"!quiz {first}",
        "!quiz who",
        f"!next {phrase}",
        f"!stats {first}",
    ):
        [post] = await harness.send_message(text, channel, harness.admin)
        outputs.append(post.content)
        if "Reveal" in [button.label for button in post.buttons]:
            await harness.click_button(post, "Reveal", harness.admin)
            outputs.append(post.content)
        for reply in await harness.send_message("!why", channel, harness.admin, reply_to=post):
            outputs += [reply.content, *(label for menu in reply.select_menus for label in menu.labels.values())]
    return outputs
