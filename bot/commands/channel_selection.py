"""Resolve the channels, categories and exceptions of `!train`."""

from dataclasses import dataclass

import discord

from bot.access.levels import can_manage_channel
from bot.commands.channel_lookup import get_managed_channels
from bot.commands.context import CommandContext
from bot.commands.parsers.train import ChannelSelection, TrainRequest
from bot.discord_api.channels import ParentChannel, list_parent_channels
from models.errors import UserError

_MAX_QUOTED_NAME_LENGTH = 100


@dataclass(frozen=True)
class SelectedChannels:
    """`is_bulk` is true for `all` and for categories. `unseen_count` of their channels are hidden from the admin."""

    channels: list[ParentChannel]
    is_bulk: bool
    unseen_count: int


def select_channels(ctx: CommandContext, request: TrainRequest) -> SelectedChannels:
    guild = ctx.guild_channel.guild
    categories, channel_ids = _split_selection(guild, request.included)
    is_bulk = request.is_all or bool(categories)
    named_channels = get_managed_channels(ctx, channel_ids) if channel_ids or not is_bulk else []
    excluded_categories, excluded_ids = _split_selection(guild, request.excluded)
    if not all(isinstance(guild.get_channel(channel_id), ParentChannel) for channel_id in excluded_ids):
        raise UserError("`except` takes channels and categories of this server. A thread is trained with its channel.")
    bulk_channels = [
        channel for channel in list_parent_channels(guild) if request.is_all or channel.category in categories
    ]
    candidates = [
        channel
        for channel in dict.fromkeys([*named_channels, *bulk_channels])
        if channel.id not in excluded_ids and channel.category not in excluded_categories
    ]
    admin = ctx.author
    channels = [
        channel for channel in candidates if isinstance(admin, discord.Member) and can_manage_channel(admin, channel)
    ]
    return SelectedChannels(channels, is_bulk, len(candidates) - len(channels))


def _split_selection(
    guild: discord.Guild, selection: ChannelSelection
) -> tuple[set[discord.CategoryChannel], list[int]]:
    """Return the categories of `selection`, and its other ids."""
    categories = {category for category in guild.categories if category.id in selection.channel_ids}
    other_ids = [key for key in selection.channel_ids if all(key != category.id for category in categories)]
    return categories | {_find_category(guild, name) for name in selection.category_names}, other_ids


def _find_category(guild: discord.Guild, name: str) -> discord.CategoryChannel:
    matches = [category for category in guild.categories if _normalize_name(category.name) == _normalize_name(name)]
    if len(matches) == 1 and not name.startswith("#"):
        return matches[0]
    quoted_name = name.replace("`", "")[:_MAX_QUOTED_NAME_LENGTH]
    if len(matches) > 1:
        raise UserError(f"Several categories are named `{quoted_name}`. Give the id of one, or use `/train`.")
    raise UserError(
        f"`{quoted_name}` is not a category of this server, nor `all`, `status` or `stop`. "
        "To name a channel, type # and pick it from Discord's list."
    )


def _normalize_name(name: str) -> str:
    """Ignore case, and the emoji and punctuation that decorate category names."""
    return "".join(filter(str.isalnum, name.casefold())) or name
