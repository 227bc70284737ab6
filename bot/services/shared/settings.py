"""The effective settings of channels."""

import logging
from collections.abc import Collection

import discord

from bot.config.settings import Settings
from bot.discord_api.channels import MessageChannel, ParentChannel, get_parent_channel_id, list_parent_channels
from models.storage.database import Database
from models.storage.repositories import settings as settings_repository

log = logging.getLogger(__name__)


class SettingsService:
    """A channel's override takes precedence over the guild's, and that over the config's defaults.

    Channel id 0 denotes the whole guild.
    """

    def __init__(self, database: Database, defaults: Settings, configured_names: Collection[str]) -> None:
        self._database = database
        self._defaults = defaults
        self._configured_names = configured_names

    def get_settings(self, guild_id: int, channel_id: int) -> Settings:
        overrides = settings_repository.get_overrides(self._database.reader, guild_id, channel_id)
        if not overrides:
            return self._defaults
        return self._defaults.apply_overrides({name: text for name, (text, _) in overrides.items()})

    def get_channel_settings(self, channel: MessageChannel | ParentChannel) -> Settings:
        channel_id = channel.id if isinstance(channel, ParentChannel) else get_parent_channel_id(channel)
        return self.get_settings(channel.guild.id, channel_id)

    def get_inherited_settings(self, guild_id: int, channel_id: int) -> Settings:
        """Return the settings that would apply without the overrides of `channel_id`."""
        return self.get_settings(guild_id, 0) if channel_id else self._defaults

    def get_origins(self, guild_id: int, channel_id: int) -> dict[str, str]:
        """Return, by setting name, where each value that is not a built-in default was set."""
        overrides = settings_repository.get_overrides(self._database.reader, guild_id, channel_id)
        return dict.fromkeys(self._configured_names, "the config") | {
            name: "this channel" if scope_id else "this server" for name, (_, scope_id) in overrides.items()
        }

    def list_inheriting_channel_ids(self, guild: discord.Guild, name: str) -> list[int]:
        """Return the channels of `guild` that have no override of their own for the setting `name`."""
        return [
            channel.id
            for channel in list_parent_channels(guild)
            if not settings_repository.get_overrides(self._database.reader, guild.id, channel.id).get(name, ("", 0))[1]
        ]

    def log_overridden_defaults(self) -> None:
        for name in settings_repository.get_overridden_names(self._database.reader):
            if name in self._configured_names:
                log.info("An admin's command overrides [defaults] %s in some channels.", name)

    async def set_override(self, guild_id: int, channel_id: int, name: str, text: str | None) -> None:
        """Store `text` as the value of the setting `name`, or remove the override if `text` is None."""
        async with self._database.open_transaction() as tx:
            await settings_repository.set_override(tx, guild_id, channel_id, name, text)
