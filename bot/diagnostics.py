"""The checks of `mimic doctor`. They use Discord's REST API and not its gateway, so they can run beside a bot."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import aiohttp
import discord

from bot.access.bot_permissions import OPTIONAL_PERMISSIONS, READ_PERMISSIONS, SEND_PERMISSIONS, get_missing_permissions
from bot.config.durations import HOUR, format_duration
from bot.config.paths import AppPaths
from bot.config.token import build_invite_url
from bot.discord_api import endpoints
from bot.discord_api.channels import ParentChannel
from bot.runtime.status_file import read_bot_status
from models.errors import UserError
from models.storage.connection import is_encrypted
from models.storage.files import has_content
from models.storage.message_filter import MessageFilter
from models.storage.opening import open_read_connection
from models.storage.repositories import channels, schedules
from models.text.plurals import format_count

_LOGIN_TIMEOUT_SECONDS = 20
_INTENT_REVIEW_USER_COUNT = 10_000


class Severity(StrEnum):
    OK = "ok"
    ADVICE = "advice"
    FIX = "FIX"


type CheckResult = tuple[Severity, str]


@dataclass
class _UsedChannels:
    listened_ids: set[int]
    scheduled_ids: set[int]


async def run_checks(paths: AppPaths) -> AsyncIterator[CheckResult]:
    config = paths.config
    yield Severity.OK, f"Config: {paths.config_path or 'none, so the defaults apply'}"
    used_channels = _UsedChannels(
        {table.id for table in config.channels}, {table.channel for table in config.autoposts}
    )
    try:
        yield _check_database(paths, used_channels)
        for result in (*_check_encryption(paths), _check_backups(paths)):
            yield result
    except UserError as error:
        yield Severity.FIX, str(error)
    status = read_bot_status(paths.database_path)
    for problem in status.problems if status.is_running else ():
        yield Severity.FIX, problem
    endpoints.configure_endpoints(config.discord)
    try:
        with endpoints.translate_connection_errors():
            async with discord.Client(intents=discord.Intents.none()) as client:
                await asyncio.wait_for(client.login(paths.get_token()), _LOGIN_TIMEOUT_SECONDS)
                async for result in _check_discord(client, used_channels):
                    yield result
    except UserError as error:
        yield Severity.FIX, str(error)
    except aiohttp.ClientError, OSError:
        yield Severity.FIX, f"Cannot reach {config.discord.api_url or 'Discord'}. Check this machine's network."


def _check_database(paths: AppPaths, used_channels: _UsedChannels) -> CheckResult:
    """Check the database, and update `used_channels` with what admins chose by command."""
    path, key = paths.database_path, paths.key
    if not (_is_writable(path) and _is_writable(path.parent)):
        raise UserError(f"This user cannot write to {path} or its directory. Allow that, or choose another path.")
    if not has_content(path):
        paths.require_database_or_no_backups()
        return Severity.OK, f"Database: `mimic run` will create {path}"
    with open_read_connection(path, key=key, check_integrity=True) as reader:
        used_channels.listened_ids.update(channels.get_listened_channel_ids(reader))
        used_channels.listened_ids -= set(channels.get_disabled_channel_ids(reader, used_channels.listened_ids))
        used_channels.scheduled_ids -= schedules.get_overridden_channel_ids(reader)
        used_channels.scheduled_ids |= {row.channel_id for row in schedules.get_all_schedules(reader) if row.by_command}
        return Severity.OK, f"Database: {path}, with {format_count(MessageFilter().count_messages(reader), 'message')}"


def _check_encryption(paths: AppPaths) -> Iterator[CheckResult]:
    if not paths.key_path:
        command = "encrypt" if has_content(paths.database_path) else "init"
        yield Severity.ADVICE, f"The database is not encrypted, which Discord's terms require. Run `mimic {command}`."
        return
    yield Severity.OK, f"Encryption: on, with the key {paths.key_path}"
    if paths.is_in_data_directory(paths.key_path):
        yield Severity.ADVICE, "The key is in the data directory, so a copy of that directory includes it. Move it."
    for path in paths.backup_directory.list_all_paths():
        if has_content(path) and not is_encrypted(path):
            yield Severity.FIX, f"{path} is not encrypted. Run `mimic encrypt`, or delete it."


def _check_backups(paths: AppPaths) -> CheckResult:
    if not (table := paths.config.backup):
        return Severity.ADVICE, "Scheduled backups are off. Set `directory` under [backup] in the config."
    directory, now = paths.backup_directory, time.time()
    if not _is_writable(directory.path):
        return Severity.FIX, f"This user cannot write to the backup directory {directory.path}. Allow that."
    backup = directory.get_last_backup(now)
    age = int(now - backup.timestamp) if backup else None
    summary = "there is none yet" if age is None else f"the newest is {format_duration(age)} old"
    reports = read_bot_status(paths.database_path).reports
    has_run_for_an_hour = any(time.monotonic() - report.started_at > HOUR for report in reports)
    if has_run_for_an_hour and (age is None or age > table.interval_seconds + HOUR):
        return Severity.FIX, f"A backup to {directory.path} is overdue: {summary}. The bot's log has the cause."
    return Severity.OK, f"Backups: every {table.every} to {directory.path}; {summary}"


def _is_writable(path: Path) -> bool:
    """Return whether this user can write to `path`, or create it."""
    return os.access(next(candidate for candidate in (path, *path.parents) if candidate.exists()), os.W_OK)


async def _check_discord(client: discord.Client, used_channels: _UsedChannels) -> AsyncIterator[CheckResult]:
    application = await client.application_info()
    yield Severity.OK, f"Token: logged in as {client.user}"
    guilds = [guild async for guild in client.fetch_guilds(limit=None, with_counts=True)]
    yield check_intent(application.flags, sum(guild.approximate_member_count or 0 for guild in guilds))
    if application.bot_public:
        yield Severity.ADVICE, "Anyone can invite this bot. Turn off Public Bot on the Developer Portal's Bot page."
    invite_url = build_invite_url(application.id)
    if guilds:
        yield Severity.OK, f"In {format_count(len(guilds), 'server')}. The link that invites it: {invite_url}"
    else:
        yield Severity.FIX, f"The bot is in no server. Invite it: {invite_url}"
    yield Severity.ADVICE, "AutoMod does not check the bot's posts. Give its keyword lists to `!block` as well."
    unchecked_ids = used_channels.listened_ids | used_channels.scheduled_ids
    if not unchecked_ids:
        yield Severity.ADVICE, "No channel is listened to yet. Once the bot runs, an admin types `!train` in one."
    while unchecked_ids and guilds and client.user:
        guild = await client.fetch_guild(guilds.pop().id)
        bot_member = await guild.fetch_member(client.user.id)
        for channel in await guild.fetch_channels():
            if channel.id in unchecked_ids and isinstance(channel, ParentChannel):
                unchecked_ids.remove(channel.id)
                yield _check_channel(channel, bot_member, is_listened=channel.id in used_channels.listened_ids)
    for channel_id in sorted(unchecked_ids):
        yield Severity.FIX, f"{channel_id} is no channel that the bot can see. Allow it View Channel, or check the id."


def check_intent(flags: discord.ApplicationFlags, member_count: int) -> CheckResult:
    """`member_count` counts a user once for each server, so it is an upper bound of Discord's user count."""
    if flags.gateway_message_content:
        return Severity.OK, "Message Content intent: approved by Discord. The approval must be renewed every year"
    if not flags.gateway_message_content_limited:
        return Severity.FIX, endpoints.MISSING_INTENT_MESSAGE
    if member_count < _INTENT_REVIEW_USER_COUNT:
        return Severity.OK, (
            f"Message Content intent: on. It needs Discord's review from {_INTENT_REVIEW_USER_COUNT:,} users; "
            f"the bot's servers have {format_count(member_count, 'member')}"
        )
    return Severity.ADVICE, (
        f"The bot's servers have {member_count:,} members. From {_INTENT_REVIEW_USER_COUNT:,} users, Discord removes "
        "the Message Content intent after 90 days unless you apply for it in the Developer Portal."
    )


def _check_channel(channel: ParentChannel, bot_member: discord.Member, *, is_listened: bool) -> CheckResult:
    name = f"#{channel.name} ({channel.id}) in {channel.guild.name}"
    required = get_missing_permissions(channel, bot_member, READ_PERMISSIONS if is_listened else {}, SEND_PERMISSIONS)
    if missing := required or get_missing_permissions(channel, bot_member, OPTIONAL_PERMISSIONS):
        message = f"{name}: allow {' and '.join(missing)} for the bot's role, in the channel's permissions."
        return Severity.FIX if required else Severity.ADVICE, message
    return Severity.OK, name
