"""`!autopost`."""

from dataclasses import replace

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.bot_permissions import format_missing_permissions
from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.channel_lookup import get_managed_channels
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.pagination import send_pages
from bot.commands.parsers.autopost import AddSchedule, AutopostOptions, EndSchedules, parse_autopost_arguments
from bot.commands.parsers.voice import SOURCE_DESCRIPTION
from bot.config.time_zones import get_time_zones
from bot.discord_api.channels import MessageChannel
from bot.discord_api.send_permissions import get_missing_send_permissions
from bot.services.posting.schedules import ActiveSchedule, ScheduleService
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.generation.request import MAX_CHAOS, MAX_SENTENCES
from models.text.plurals import format_count

_AUTOPOST = CommandMetadata(
    PermissionLevel.ADMIN,
    {
        "every 6h": "post here every six hours, as long as people talk; `every 2-6h` varies the interval",
        "daily 9:00 Berlin": "at nine, Berlin time",
        "weekly mon,thu 18:30 quiz in:#games": "a quiz round in another channel",
        "cron 0 9 1 * * pizza chaos:8": "by cron, with any option of `mimic`",
        "every 4h from:server quiet:23-7 always": "in another voice, never at night, even if nobody has spoken",
        "list": "this server's schedules, with their ids",
        "off 3": "end one; `off` alone ends all of this channel's",
    },
)
_SCHEDULE_SUGGESTIONS = ("every 6h", "every 2-6h", "daily 9:00", "weekly mon 18:30", "cron 0 9 * * 1", "list", "off")


class ScheduleCog(commands.Cog):
    def __init__(self, schedules: ScheduleService, voices: VoiceService, settings: SettingsService) -> None:
        self._schedules = schedules
        self._voices = voices
        self._settings = settings

    @hybrid_command("autopost", _AUTOPOST)
    @app_commands.rename(source="from", destination="in")
    @app_commands.describe(
        schedule="every 6h, daily 9:00, weekly mon 18:30, cron 0 9 * * 1, list, off or off ID",
        source=SOURCE_DESCRIPTION,
        channel="Speak in this channel's voice",
        timezone="Such as Europe/Berlin, PST or UTC+2",
        quiet="Hours without posts, such as 23-7",
        always="Post even if nobody has spoken since the last post",
        destination="Where to post, if not here",
        quiz="Post a quiz round instead of a sentence",
        member="Whose voice to imitate",
        topic="Words to put in the sentence",
        chaos="0 is most coherent, 10 is word salad",
        words="A length, such as 8 or 5-12",
        sentences="How many sentences",
        start="The first word",
    )
    async def manage_schedules(
        self,
        ctx: CommandContext,
        *,
        schedule: str = "",
        source: str = "",
        channel: ChannelOption = None,
        timezone: str = "",
        quiet: str = "",
        always: bool = False,
        destination: discord.TextChannel | discord.VoiceChannel | discord.StageChannel | None = None,
        quiz: bool = False,
        member: discord.User | None = None,
        topic: str = "",
        chaos: commands.Range[int, 0, MAX_CHAOS] | None = None,
        words: str = "",
        sentences: commands.Range[int, 1, MAX_SENTENCES] | None = None,
        start: str = "",
    ) -> None:
        """Post sentences or quiz rounds on a schedule."""
        options = AutopostOptions(
            destination, member, channel, source, timezone, quiet, always, quiz, topic, chaos, words, sentences, start
        )
        default_time_zone = self._settings.get_channel_settings(ctx.guild_channel).timezone
        match parse_autopost_arguments(schedule, options, default_time_zone, ctx.author.id):
            case AddSchedule() as request:
                await self._add_schedule(ctx, request)
            case EndSchedules() as request:
                await self._end_schedules(ctx, request)
            case _:
                await self._send_schedule_list(ctx)

    @manage_schedules.autocomplete("schedule")
    async def complete_schedule(self, interaction: discord.Interaction, query: str) -> Choices:
        schedules = self._schedules.list_schedules(interaction.guild) if interaction.guild else []
        own_ids = [schedule.schedule_id for schedule in schedules if schedule.channel_id == interaction.channel_id]
        return filter_choices([*_SCHEDULE_SUGGESTIONS, *(f"off {schedule_id}" for schedule_id in own_ids)], query)

    @manage_schedules.autocomplete("source")
    async def complete_source(self, interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(self._voices.list_visible_source_names(interaction.channel), query)

    @manage_schedules.autocomplete("timezone")
    async def complete_time_zone(self, _interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(get_time_zones().values(), query.replace(" ", "_"))

    async def _add_schedule(self, ctx: CommandContext, request: AddSchedule) -> None:
        channel = _get_destination(ctx, request.channel_id)
        location = _format_location(ctx, channel.id)
        if missing_permissions := get_missing_send_permissions(channel):
            raise UserError(format_missing_permissions(missing_permissions, ctx.visibility.format_channel(channel.id)))
        has_sources = await self._schedules.check_content(channel, request.spec)
        schedule = await self._schedules.add_schedule(channel.id, request.spec)
        ctx.audit.add_channels([channel.id])
        ctx.audit.add_counts(schedules_added=1)
        lines = [f"Schedule {schedule.schedule_id} will post {location}: {_format_schedule(ctx, schedule)}"]
        if not has_sources:
            lines.append(f"I have nothing to say yet. {self._voices.format_training_advice([channel.id])}")
        schedules = self._schedules.list_schedules(channel.guild)
        if other_count := sum(other.channel_id == channel.id for other in schedules) - 1:
            list_command, off_command = ctx.format_command("autopost list"), ctx.format_command("autopost off ID")
            lines.append(
                f"-# The channel has {format_count(other_count, 'other schedule')}. "
                f"{list_command} shows all, and {off_command} ends one."
            )
        await ctx.send_reply("\n".join(lines))

    async def _end_schedules(self, ctx: CommandContext, request: EndSchedules) -> None:
        if request.schedule_id is None:
            channel = _get_destination(ctx, request.channel_id)
            ended_count = await self._schedules.end_channel_schedules(channel.id)
            ctx.audit.add_channels([channel.id])
            ctx.audit.add_counts(schedules_ended=ended_count)
            ended = format_count(ended_count, "schedule")
            await ctx.send_reply(f"Ended {ended}. I post nothing {_format_location(ctx, channel.id)} on a schedule.")
            return
        guild = ctx.guild_channel.guild
        channel_ids = {schedule.schedule_id: schedule.channel_id for schedule in self._schedules.list_schedules(guild)}
        channel_id = channel_ids.get(request.schedule_id)
        if channel_id is None or request.channel_id not in (None, channel_id):
            list_command = ctx.format_command("autopost list")
            raise UserError(f"There is no schedule {request.schedule_id} there. {list_command} shows the ids.")
        await self._schedules.end_schedule(_get_destination(ctx, channel_id).guild, request.schedule_id)
        ctx.audit.add_channels([channel_id])
        ctx.audit.add_counts(schedules_ended=1)
        await ctx.send_reply(f"Ended schedule {request.schedule_id}.")

    async def _send_schedule_list(self, ctx: CommandContext) -> None:
        ctx.audit.skip_entry()
        lines = [
            f"**{schedule.schedule_id}** {ctx.visibility.format_channel(schedule.channel_id)}: "
            + _format_schedule(ctx, schedule, show_text=ctx.visibility.can_use_source(schedule.channel_id))
            + (" (from the config)" if schedule.is_from_config else "")
            for schedule in self._schedules.list_schedules(ctx.guild_channel.guild)
        ]
        empty_text = f"This server has no schedules. Try {ctx.format_command('autopost every 6h')}."
        await send_pages(ctx, "", lines or [empty_text])


def _get_destination(ctx: CommandContext, channel_id: int | None) -> MessageChannel:
    """Return the channel `channel_id`, or the command's channel, if the admin can view it and it can have schedules."""
    channel_id = channel_id or ctx.guild_channel.id
    if ctx.guild_channel.guild.get_thread(channel_id):
        raise UserError("A thread cannot have a schedule, because it archives itself. Name its channel with `in:`.")
    [channel] = get_managed_channels(ctx, [channel_id])
    if isinstance(channel, discord.ForumChannel):
        raise UserError("A forum cannot have a schedule, because it holds only threads.")
    return channel


def _format_location(ctx: CommandContext, channel_id: int) -> str:
    return "here" if channel_id == ctx.guild_channel.id else f"in {ctx.visibility.format_channel(channel_id)}"


def _format_schedule(ctx: CommandContext, schedule: ActiveSchedule, *, show_text: bool = True) -> str:
    """Without `show_text`, omit the topic, the first word and the voice, which can disclose a restricted channel."""
    spec = schedule.spec
    if not show_text:
        spec = replace(spec, voice="", content=replace(spec.content, topic="", start=""))
    voice = f" from {VoiceSelector.from_setting(spec.voice).format_label(ctx.visibility)}" if spec.voice else ""
    if schedule.next_run_time is None:
        next_run = "never, because all of its times are within its quiet hours"
    else:
        next_run = f"{spec.to_local_time(schedule.next_run_time):%a %Y-%m-%d %H:%M} {spec.timezone}"
    return f"`{spec.format_options().replace('`', '')}`{voice}. Next: {next_run}"
