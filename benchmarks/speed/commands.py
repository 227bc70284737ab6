"""Time each command through `!`, `/` and the terminal: in a small channel, a large one, and many channels."""

import asyncio
import re
import shlex
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from benchmarks.speed.corpus import CHANNEL_ID, MIN_MESSAGE_COUNT, Corpus, Shape, rank_author_ids, select_topics
from benchmarks.speed.harness import BenchmarkHarness, open_harness
from benchmarks.speed.processes import build_mimic_command, run_process
from benchmarks.speed.report import print_header, print_row
from bot.demo.fake_discord import User

_REPEAT_COUNT = 3
# `!quiz who` offers only authors who are members of the guild.
_MEMBER_COUNT = 200
_SECOND_POST_DELAY_SECONDS = 0.05

# Each `!` command, with the options of the equivalent slash command. Braces are filled from the corpus.
_DISCORD_COMMANDS: Mapping[str, Mapping[str, str | int]] = {
    "mimic": {},
    "mimic {rare}": {"topic": "{rare}"},
    "mimic {common}": {"topic": "{common}"},
    "mimic {phrase}": {"topic": "{phrase}"},
    "mimic xyzzyplugh": {"topic": "xyzzyplugh"},
    "mimic start:{opening}": {"start": "{opening}"},
    "mimic <@{member}>": {"topic": "<@{member}>"},
    "mimic from:server": {"from": "server"},
    "mimic chaos:10": {"chaos": 10},
    "mimic sentences:8": {"sentences": 8},
    "mimic words:60-100": {"words": "60-100"},
    "mimic words:1-3": {"words": "1-3"},
    "convo <@{member}> <@{partner}>": {"topic": "<@{member}> <@{partner}>"},
    "convo <@{member}> <@{partner}> turns:8": {"topic": "<@{member}> <@{partner}>", "turns": 8},
    "why": {},
    "next {common}": {"word": "{common}"},
    "quiz": {},
    "quiz who": {"mode": "who"},
    "quiz scores": {"mode": "scores"},
    "stats": {},
    "stats server": {"scope": "server"},
    "stats <@{member}>": {"member": "{member}"},
    "help": {},
    "settings": {},
    "set chaos 3": {"name": "chaos", "value": "3"},
    "autopost list": {"schedule": "list"},
    "block xyzzy": {"phrase": "xyzzy"},
    "mydata": {},
    'forget "{rare}"': {"what": '"{rare}"'},
    'forget "{phrase}"': {"what": '"{phrase}"'},
    "forget <@{member}>": {"what": "<@{member}>"},
    "forget since:1h": {"what": "since:1h"},
    "optout": {},
}
_TERMINAL_COMMANDS = (
    "say --channel {channel}",
    "say --channel {channel} --about {rare}",
    "say --channel {channel} --about {common}",
    "say --channel {channel} --user {member}",
    "say --channel {channel} --chaos 10",
    "say --channel {channel} --reply-to {phrase}",
    "next --channel {channel} --word {common}",
    "quiz --channel {channel}",
    "odds --channel {channel} --text {common}",
    "graph --channel {channel} --word {common} -o {directory}/graph.png",
    "stats",
    "export --user {member}",
)
# These read the whole database, so they run once.
_FULL_SCAN_COMMANDS = ("verify", "backup {directory}/backup.db")

type _Cells = dict[str, str]


async def measure_commands(corpus: Corpus) -> None:
    shapes = (Shape(MIN_MESSAGE_COUNT), corpus.single_channel_shape, corpus.many_channel_shape)
    columns = [await _measure_shape(corpus, shape) for shape in shapes]
    print_header(f"Milliseconds, the worst of {_REPEAT_COUNT}; `!` / slash", *map(_format_shape, shapes))
    for label in columns[0]:
        print_row(label, *(column[label] for column in columns))


async def _measure_shape(corpus: Corpus, shape: Shape) -> _Cells:
    messages = corpus.get_channel_messages(shape)
    author_ids = rank_author_ids(messages)[:_MEMBER_COUNT]
    ids_by_name = {"member": author_ids[0], "partner": author_ids[:2][-1], "channel": CHANNEL_ID}
    placeholders = select_topics(messages) | {name: str(entity_id) for name, entity_id in ids_by_name.items()}
    async with open_harness(corpus, shape) as harness:
        cells = _time_terminal_commands(harness.database_path, placeholders)
        member, *_ = map(harness.add_member, author_ids)
        async with harness.run_bot():
            cells["`!mimic` just after the first start"] = await _time_worst_message(harness, "!mimic")
            await harness.wait_until_idle()
            cells |= await _time_discord_commands(harness, placeholders)
            mention = f"{harness.discord.bot.mention} {placeholders['phrase']}"
            cells["a reply to a mention"] = await _time_worst_message(harness, mention)
            cells["a delete event, until the message is erased, once"] = await _time_message_deletion(harness)
            for command in ("!mydata", "!optout confirm"):
                await harness.wait_until_idle()
                milliseconds = await harness.time_command(command, user=member)
                cells[f"`{command}` of the channel's most active member, once"] = f"{milliseconds:,.0f}"
            await harness.wait_until_idle()
            milliseconds = await harness.time_command(f"!forget {harness.channel.mention} confirm")
            cells["`!forget #channel confirm`, once"] = f"{milliseconds:,.0f}"
            if harness.count_stored_messages():
                raise RuntimeError("`!forget #channel confirm` was answered before the channel was erased.")
    return cells


def _time_terminal_commands(database_path: Path, placeholders: dict[str, str]) -> _Cells:
    cells = {}
    for template in (*_TERMINAL_COMMANDS, *_FULL_SCAN_COMMANDS):
        arguments = [word.format(**placeholders, directory=database_path.parent) for word in shlex.split(template)]
        repeat_count = 1 if template in _FULL_SCAN_COMMANDS else _REPEAT_COUNT
        command = build_mimic_command(database_path, *arguments)
        label = f"`mimic {_format_label(template)}`{', once' if repeat_count == 1 else ''}"
        try:
            cells[label] = f"{max(run_process(command).seconds for _ in range(repeat_count)) * 1000:,.0f}"
        except RuntimeError as error:
            # With few messages in each channel, a member's voice can be too small to give a sentence.
            print(error, file=sys.stderr)
            cells[label] = "failed"
    return cells


async def _time_discord_commands(harness: BenchmarkHarness, placeholders: dict[str, str]) -> _Cells:
    discord, channel, owner = harness.discord, harness.channel, harness.guild.owner
    cells = {}
    for template, option_templates in _DISCORD_COMMANDS.items():
        options: dict[str, str | int | User] = {
            name: value.format(**placeholders) if isinstance(value, str) else value
            for name, value in option_templates.items()
        }
        if "member" in options:
            options["member"] = harness.get_user(int(placeholders["member"]))
        worst_times = []
        for send in (
            partial(discord.post_message, channel, owner, f"!{template.format(**placeholders)}"),
            partial(discord.invoke_slash_command, channel, owner, template.split()[0], **options),
        ):
            milliseconds = []
            for _ in range(_REPEAT_COUNT):
                milliseconds.append(await harness.time_reply(send, channel))
                # Some commands answer twice, and the second post must not count as the next answer.
                await asyncio.sleep(_SECOND_POST_DELAY_SECONDS)
                discord.take_posts()
            worst_times.append(f"{max(milliseconds):,.0f}")
        cells[f"`!{_format_label(template)}`"] = " / ".join(worst_times)
    return cells


async def _time_message_deletion(harness: BenchmarkHarness) -> str:
    expected_count = harness.count_stored_messages() - 1
    # A message of only letters is certain to be stored.
    message = next(message for message in harness.channel.history if message.content.replace(" ", "").isalpha())
    harness.discord.delete_message(message)
    return f"{await harness.time_until_stored(expected_count) * 1000:,.0f}"


async def _time_worst_message(harness: BenchmarkHarness, text: str) -> str:
    return f"{max([await harness.time_command(text) for _ in range(_REPEAT_COUNT)]):,.0f}"


def _format_shape(shape: Shape) -> str:
    return f"{shape.message_count:,}" + (f" in {shape.channel_count:,} channels" if shape.channel_count > 1 else "")


def _format_label(template: str) -> str:
    label = template.replace(" --channel {channel}", "").replace("{directory}/", "")
    label = re.sub(r"<@\{(\w+)\}>", r"@\1", label)
    return label.format_map({name: name.upper() for name in ("rare", "common", "phrase", "opening", "member")})
