"""The sources of input lines: an interactive prompt, or piped standard input."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.patch_stdout import patch_stdout

from bot.demo.fixtures import DemoGuild
from bot.demo.input import GESTURES
from bot.demo.output import DemoOutput
from bot.demo.suggestions import build_suggestions, format_welcome_text


async def read_piped_lines(guild: DemoGuild, output: DemoOutput) -> AsyncGenerator[str]:
    """Yield each non-empty line of standard input, after echoing it with the prompt."""
    while data := await asyncio.to_thread(sys.stdin.buffer.readline):
        if line := data.decode("utf-8-sig", "replace").strip():
            output.print_stdout(f"{_format_prompt(guild)}{line}")
            yield line


async def read_interactive_lines(guild: DemoGuild, output: DemoOutput) -> AsyncGenerator[str]:
    """Yield each typed line. An empty line yields the first suggestion that has not been used."""
    suggestions = build_suggestions(guild)
    output.print_stderr(format_welcome_text(guild, suggestions))
    completer = WordCompleter(
        lambda: list(map(output.sanitize_text, _list_completions(guild))), ignore_case=True, WORD=True
    )
    session: PromptSession[str] = PromptSession(completer=completer, complete_while_typing=False)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            suggestion = next(iter(suggestions), "!mimic")
            placeholder = FormattedText([("fg:ansibrightblack", output.sanitize_text(suggestion))])
            with patch_stdout(raw=True):
                text = await session.prompt_async(output.sanitize_text(_format_prompt(guild)), placeholder=placeholder)
            line = text.strip() or suggestion
            suggestions.pop(line, None)
            yield line


def _list_completions(guild: DemoGuild) -> list[str]:
    commands = guild.discord.state.commands
    option_names = {option["name"] for command in commands.values() for option in command.get("options") or ()}
    return [
        *(f"{prefix}{name}" for prefix in "!/" for name in commands),
        *(f"{name}:" for name in sorted(option_names)),
        *(f"#{name}" for name in guild.channels.names),
        *(f"@{name}" for name in guild.members.names),
        *dict.fromkeys(usage.split()[0] for usage in GESTURES if usage.startswith(":")),
    ]


def _format_prompt(guild: DemoGuild) -> str:
    return f"#{guild.current_channel.name} {guild.current_user.name}: "
