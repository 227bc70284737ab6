"""Rendering of the bot's posts, edits, deletions and reactions in the terminal."""

import re
import sys
import tempfile
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import click

from bot.demo.fake_discord import Attachment, Message
from bot.demo.fixtures import DemoGuild
from bot.demo.output import DemoOutput

_MARKDOWN = re.compile(
    r"```\n(?P<block>.*?)\n```|\\(?P<escaped>[^\w\s]|_)|`(?P<code>[^`\n]+)`|\*\*(?P<bold>[^\n]+?)\*\*"
    r"|(?m:^)-# (?P<subtext>[^\n]*)",
    re.DOTALL,
)
_MESSAGE_LINK = re.compile(r"\s?<?https://discord\.com/channels/[0-9]+/([0-9]+)/([0-9]+)>?")
_MENTION = re.compile(r"<(@&|@|#)!?([0-9]{1,19})>")
_GUILD_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")
_TIMESTAMP = re.compile(r"<t:([0-9]{1,11})(?::\w)?>")
_EXCERPT_LENGTH = 40


class ComponentLabel(NamedTuple):
    """`key` is the custom id of a button, or the value of a select menu option."""

    label: str
    key: str
    is_button: bool


def list_component_labels(message: Message) -> list[ComponentLabel]:
    """Return the enabled select menu options and buttons of `message`, in the order in which they are numbered."""
    buttons = [button for button in message.buttons if not button.disabled]
    options = [option for menu in message.select_menus if not menu.disabled for option in menu.labels.items()]
    return [
        *(ComponentLabel(label, value, is_button=False) for value, label in options),
        *(ComponentLabel(button.label, button.custom_id, is_button=True) for button in buttons if button.custom_id),
    ]


class TerminalRenderer:
    def __init__(self, guild: DemoGuild, output: DemoOutput) -> None:
        self._guild = guild
        self._discord = guild.discord
        self._output = output
        self._rendered_contents: dict[int, tuple[str, list[ComponentLabel]]] = {}
        self._rendered_counts = (0, 0, 0, 0)

    def has_updates(self) -> bool:
        return self._rendered_counts != self._count_updates()

    def _count_updates(self) -> tuple[int, int, int, int]:
        discord = self._discord
        return len(discord.posts), len(discord.edits), len(discord.deletions), len(discord.reactions)

    def render_updates(self) -> None:
        """Print everything that the bot has done since the previous call."""
        discord = self._discord
        post_count, edit_count, deletion_count, reaction_count = self._rendered_counts
        self._rendered_counts = self._count_updates()
        for message, emoji in discord.reactions[reaction_count:]:
            emoji_name, _, emoji_id = emoji.partition(":")
            self._print_action(f"reacted with {f':{emoji_name}:' if emoji_id else emoji} to", message)
        for message in [*discord.posts[post_count:], *discord.edits[edit_count:]]:
            content = message.content, list_component_labels(message)
            previous = self._rendered_contents.get(message.id)
            # An edit that only removes the components is not printed.
            if previous is None or content not in (previous, (previous[0], [])):
                self._print_message(message)
                self._rendered_contents[message.id] = content
        for message in discord.deletions[deletion_count:]:
            self._print_action("deleted", message)

    def _print_action(self, action: str, message: Message) -> None:
        self._output.print_stdout(f"({self._discord.bot.name} {action} {self._format_excerpt(message)})")

    def _format_excerpt(self, message: Message) -> str:
        text = " ".join(self._replace_markup(message.content).split())
        return f'"{text}"' if len(text) <= _EXCERPT_LENGTH else f'"{text[:_EXCERPT_LENGTH].rstrip()}…"'

    def _print_message(self, message: Message) -> None:
        content = self._output.sanitize_text(self._replace_markup(_MESSAGE_LINK.sub(self._quote_link, message.content)))
        lines = [_MARKDOWN.sub(_style_markdown, content)]
        lines += [f"[file: {self._save_attachment(file)}]" for file in message.files]
        if components := list_component_labels(message):
            labels = " ".join(
                f"[{number} {component.label.removeprefix(f'{number}. ')}]"
                for number, component in enumerate(components, 1)
            )
            lines.append(f"{self._output.sanitize_text(labels)}  type a number to choose one")
        header = click.style(self._output.sanitize_text(self._format_header(message)), fg="magenta", bold=True)
        separator = "\n" if message.content.startswith("```") else " "
        # `sys.stdout` is passed explicitly because prompt_toolkit replaces it while the prompt is active.
        click.echo(header + separator + "\n".join(lines), sys.stdout)

    def _format_header(self, message: Message) -> str:
        channel, annotations = message.channel, []
        if message.reply_to and not message.interaction_metadata:
            annotations.append(f"replying to {message.reply_to.author.name}")
        if message.id in self._rendered_contents:
            annotations.append("edited")
        if message.ephemeral:
            annotations.append("only you can see this")
        if channel.guild is None:
            annotations.append("by DM")
        elif channel is not self._guild.current_channel:
            annotations.append(f"in #{channel.name}")
        return f"{message.author.name} ({', '.join(annotations)}):" if annotations else f"{message.author.name}:"

    def _replace_markup(self, text: str) -> str:
        """Replace mentions, guild emoji and timestamps with the text that Discord's client displays."""
        text = _TIMESTAMP.sub(lambda match: f"{datetime.fromtimestamp(int(match[1])):%Y-%m-%d %H:%M}", text)
        return _MENTION.sub(self._format_mention, _GUILD_EMOJI.sub(r"\1", text))

    def _format_mention(self, match: re.Match[str]) -> str:
        state, entity_id = self._discord.state, int(match[2])
        entity = state.users.get(entity_id) or state.channels.get(entity_id) or self._guild.guild.roles.get(entity_id)
        return f"{match[1][0]}{entity.name.removeprefix('@') if entity else 'unknown'}"

    def _quote_link(self, match: re.Match[str]) -> str:
        channel = self._discord.state.channels.get(int(match[1]))
        message = channel.history.get_message(int(match[2])) if channel else None
        return f"\n   ↳ {message.author.name} in #{message.channel.name}: {message.content}" if message else match[0]

    @cached_property
    def _attachment_directory(self) -> Path:
        # Not removed at exit, so that an image can still be opened after piped input has ended.
        return Path(tempfile.mkdtemp(prefix="mimic-files-"))

    def _save_attachment(self, attachment: Attachment) -> Path:
        path = self._attachment_directory / f"{len(self._rendered_contents)}-{Path(attachment.filename).name}"
        path.write_bytes(attachment.data)
        return path


def _style_markdown(match: re.Match[str]) -> str:
    group = str(match.lastgroup)
    if group == "escaped":
        return match[group]
    if group == "code" and not sys.stdout.isatty():
        return match[0]
    return click.style(
        match[group], fg="cyan" if group == "code" else None, bold=group == "bold", dim=group == "subtext"
    )
