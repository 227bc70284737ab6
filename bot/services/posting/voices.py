"""Resolve what a user selected to the sources that may be used in a channel."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel, ParentChannel, get_parent_channel_id, list_parent_channels
from bot.discord_api.formatting import CommandFormatter
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.operations.load_voice import VoiceSpec
from models.storage import sources
from models.storage.database import Database
from models.storage.message_filter import MessageFilter
from models.storage.repositories import channels, ignored_members, trainings
from models.storage.sources import Source

MAX_BLENDED_MEMBERS = 5


@dataclass(frozen=True)
class VoiceSelector:
    """`source` is "channel", "server" or a style's name. An empty selector means the channel's `voice` setting."""

    source: str = ""
    channel_ids: tuple[int, ...] = ()
    member_ids: tuple[int, ...] = ()

    @classmethod
    def from_setting(cls, text: str) -> Self:
        """Parse the stored form that settings and schedules use."""
        channel_ids = tuple(map(int, re.findall(r"<#([0-9]+)>", text)))
        member_ids = tuple(map(int, re.findall(r"<@!?([0-9]+)>", text)))
        return cls(re.sub(r"<(?:#|@!?)[0-9]+>", "", text).strip(), channel_ids, member_ids)

    def to_setting(self) -> str:
        return self._join_parts(self.source, (f"<#{channel_id}>" for channel_id in self.channel_ids))

    def format_label(self, visibility: VisibilityPolicy) -> str:
        return self._join_parts(self.source and f"`{self.source}`", map(visibility.format_channel, self.channel_ids))

    def _join_parts(self, source: str, channel_labels: Iterable[str]) -> str:
        return " ".join([source, *channel_labels, *(f"<@{member_id}>" for member_id in self.member_ids)]).strip()


class VoiceService:
    """Runs on the event loop, because visibility depends on discord.py's cache."""

    def __init__(self, database: Database, settings: SettingsService, formatter: CommandFormatter) -> None:
        self._reader = database.reader
        self._settings = settings
        self._formatter = formatter

    def get_visible_sources(self, visibility: VisibilityPolicy) -> list[Source]:
        """Return the source of every learned channel that `visibility` allows."""
        channel_ids = (channel.id for channel in list_parent_channels(visibility.guild))
        channel_sources = sources.get_channel_sources(self._reader, channel_ids)
        return [source for source in channel_sources if visibility.can_use_source(source.channel_id or 0)]

    def get_styles(self, guild_id: int) -> dict[str, Source]:
        """Return a guild's styles by name, including those that may not be used or named in some of its channels."""
        return sources.get_available_styles(self._reader, guild_id)

    def get_visible_styles(self, visibility: VisibilityPolicy) -> dict[str, Source]:
        """Return the styles that `visibility` allows, by name."""
        styles = self.get_styles(visibility.guild.id)
        return {name: style for name, style in styles.items() if visibility.can_use_style(style)}

    def list_visible_source_names(self, channel: object) -> list[str]:
        """Return the values of the option `from` in the channel of an autocomplete request."""
        styles = self.get_visible_styles(VisibilityPolicy(channel)) if isinstance(channel, MessageChannel) else {}
        return ["server", *styles]

    def resolve_selector(self, channel: MessageChannel | ParentChannel, selector: VoiceSelector) -> VoiceSelector:
        """Return `selector`, or if it is empty, the parts of the `voice` setting that may be used in `channel` now."""
        if selector != VoiceSelector():
            return selector
        settings, guild_id = self._settings.get_channel_settings(channel), channel.guild.id
        selector = VoiceSelector.from_setting(settings.voice)
        if selector in (VoiceSelector("channel"), VoiceSelector("server")):
            return selector
        visibility, style = VisibilityPolicy(channel), self.get_styles(guild_id).get(selector.source)
        protected_ids = ignored_members.get_protected_member_ids(self._reader, [guild_id])
        member_ids = [member_id for member_id in selector.member_ids if member_id not in protected_ids]
        selector = VoiceSelector(
            "" if style and not visibility.can_use_style(style) else selector.source,
            tuple(filter(visibility.can_use_source, selector.channel_ids)),
            tuple(member_ids) if settings.member_voices else (),
        )
        return VoiceSelector("channel") if selector == VoiceSelector() else selector

    def select_sources(self, channel: MessageChannel | ParentChannel, selector: VoiceSelector) -> list[Source]:
        """Return the sources of `selector`, all of which may be used in `channel`. The list can be empty."""
        visibility, selector = VisibilityPolicy(channel), self.resolve_selector(channel, selector)
        if selector.channel_ids:
            if selector.source:
                raise UserError("Name either channels or `from:`, not both.")
            return sources.get_channel_sources(self._reader, set(map(visibility.require_source, selector.channel_ids)))
        if selector.source not in ("", "channel", "server"):
            if style := self.get_visible_styles(visibility).get(selector.source):
                return [style]
            stats_command = self._formatter.format_command("stats")
            raise UserError(f"I know no style of that name that I may use here. {stats_command} lists them.")
        own_sources = []
        if selector.source == "channel" and visibility.destination:
            own_sources = sources.get_channel_sources(self._reader, [visibility.destination.id])
        return own_sources or self.get_visible_sources(visibility)

    def validate_selector(self, channel: MessageChannel | ParentChannel, selector: VoiceSelector) -> None:
        """Raise `UserError` unless `selector` can be the default voice of `channel`. Channels may still be empty."""
        source_ids = [source.source_id for source in self.select_sources(channel, selector)]
        self._require_member_voices(channel, selector)
        protected_ids = ignored_members.get_protected_member_ids(self._reader, [channel.guild.id])
        for member_id in selector.member_ids:
            if member_id in protected_ids:
                raise UserError(f"I may not imitate <@{member_id}>: they opted out, or are ignored.")
            message_filter = MessageFilter(author_id=member_id, source_ids=source_ids, is_quarantined=False)
            if not message_filter.count_messages(self._reader):
                raise UserError(f"I have learned nothing from <@{member_id}> that I may use there.")

    def build_voice_spec(self, channel: MessageChannel, selector: VoiceSelector) -> VoiceSpec:
        """Return the voice of `selector` in `channel`, or raise `UserError` with the reason why there is none."""
        settings = self._settings.get_channel_settings(channel)
        selector = self.resolve_selector(channel, selector)
        selected_sources = self.select_sources(channel, selector)
        if not selected_sources:
            location = "there" if selector.channel_ids else "here"
            channel_ids = [*map(VisibilityPolicy(channel).require_source, selector.channel_ids)]
            advice = self.format_training_advice(channel_ids or [get_parent_channel_id(channel)])
            raise UserError(f"I have learned nothing {location} yet. {advice}")
        self._require_member_voices(channel, selector)
        return VoiceSpec(
            tuple(selected_sources),
            frozenset([channel.guild.id]),
            selector.member_ids,
            is_blend=bool(selector.channel_ids),
            block_slurs=settings.slur_filter,
        )

    def format_training_advice(self, channel_ids: Collection[int]) -> str:
        """Return the sentence that says how the bot gets more messages of `channel_ids`."""
        if any(trainings.is_running(self._reader, channel_id) for channel_id in channel_ids):
            return "I am still reading the history."
        if all(channels.is_trained(self._reader, channel_id) for channel_id in channel_ids):
            return "I have read the whole history, and learn from each new message."
        return f"An admin can run {self._formatter.format_command('train')}."

    def _require_member_voices(self, channel: MessageChannel | ParentChannel, selector: VoiceSelector) -> None:
        if selector.member_ids and not self._settings.get_channel_settings(channel).member_voices:
            mimic_command = self._formatter.format_command("mimic")
            raise UserError(f"Imitating members is turned off here. Try a plain {mimic_command}.")
        if len(selector.member_ids) > MAX_BLENDED_MEMBERS:
            raise UserError(f"I can blend up to {MAX_BLENDED_MEMBERS} members.")
