"""Listeners for shards, guilds, channels and permissions."""

import discord
from discord.ext import commands

from bot.services.ingestion.guild_lifecycle import GuildLifecycleService


class GuildEventsCog(commands.Cog):
    def __init__(self, guild_lifecycle: GuildLifecycleService) -> None:
        self._guild_lifecycle = guild_lifecycle

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        self._guild_lifecycle.log_readiness()

    @commands.Cog.listener()
    async def on_shard_connect(self, shard_id: int) -> None:
        await self._guild_lifecycle.handle_new_session(shard_id)

    @commands.Cog.listener()
    async def on_shard_ready(self, shard_id: int) -> None:
        self._guild_lifecycle.handle_shard_ready(shard_id)

    @commands.Cog.listener()
    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        await self._guild_lifecycle.handle_outage(guild.id)

    @commands.Cog.listener()
    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._guild_lifecycle.handle_guild_available(guild)

    @commands.Cog.listener()
    async def on_guild_join(self, guild: discord.Guild) -> None:
        self._guild_lifecycle.handle_guild_join(guild)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._guild_lifecycle.handle_guild_removal(guild.id)

    @commands.Cog.listener()
    async def on_guild_channel_create(self, channel: discord.abc.GuildChannel) -> None:
        self._guild_lifecycle.handle_channel_creation(channel)

    @commands.Cog.listener()
    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self._guild_lifecycle.handle_channel_deletion(channel.id)

    @commands.Cog.listener("on_guild_channel_update")
    @commands.Cog.listener("on_guild_role_update")
    @commands.Cog.listener("on_guild_role_delete")
    @commands.Cog.listener("on_member_update")
    async def on_permission_change(
        self, entity: discord.abc.GuildChannel | discord.Role | discord.Member, *_new_state: object
    ) -> None:
        await self._guild_lifecycle.handle_permission_change(entity.guild)
