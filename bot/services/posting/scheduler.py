"""Send the scheduled posts that are due."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from random import Random

import discord

from bot.access.bot_permissions import format_missing_permissions
from bot.config.schedule import PostContent, ScheduleSpec
from bot.discord_api.channels import MessageChannel, get_parent_channel
from bot.discord_api.errors import SilentError
from bot.discord_api.messages import is_user_message
from bot.discord_api.send_permissions import get_missing_send_permissions
from bot.discord_api.sending import send_message
from bot.runtime.clock import Clock
from bot.runtime.tasks import TaskOwner
from bot.services.posting.generation import GenerationService
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.posting.schedules import build_generation_request
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.generation.errors import UnknownTopicError
from models.storage.database import Database
from models.storage.repositories import schedules
from models.storage.repositories.schedules import Schedule

log = logging.getLogger(__name__)
# A smaller backward step of the clock only delays a run by as much.
_CLOCK_TOLERANCE_SECONDS = 60


class Scheduler(TaskOwner):
    def __init__(
        self,
        client: discord.Client,
        database: Database,
        generation: GenerationService,
        voices: VoiceService,
        settings: SettingsService,
        posting_policy: PostingPolicy,
        post_quiz: Callable[[MessageChannel, VoiceSelector], Awaitable[discord.Message]],
        clock: Clock,
        rng: Random,
    ) -> None:
        super().__init__()
        self._client = client
        self._database = database
        self._generation = generation
        self._voices = voices
        self._settings = settings
        self._posting_policy = posting_policy
        self._post_quiz = post_quiz
        self._clock = clock
        self._rng = rng
        self._last_user_message_ids: dict[int, int] = {}

    def start_periodic_tasks(self) -> None:
        self.tasks.start_periodic_task(self.start_due_posts, 1)

    def record_activity(self, message: discord.Message) -> None:
        """Remember that a user wrote `message`, which lets the next scheduled post of its channel proceed."""
        if channel := get_parent_channel(message.channel):
            self._last_user_message_ids[channel.id] = message.id

    async def start_due_posts(self) -> None:
        """Start a task for each post that is due. A run is claimed before it is sent, so a crash cannot repeat it."""
        now = self._clock()
        await self._replan_after_clock_correction(now)
        for schedule in schedules.get_due_schedules(self._database.reader, now):
            channel = self._client.get_channel(schedule.channel_id)
            if not isinstance(channel, MessageChannel) or channel.guild.unavailable:
                continue
            spec, due_time = ScheduleSpec.from_json(schedule.spec_json), schedule.next_run_time or now
            run_time = spec.get_claimable_run_time(due_time, now, self._rng)
            next_run_time = spec.get_next_run_time(now, due_time, self._rng)
            async with self._database.open_transaction() as tx:
                is_claimed = await schedules.reschedule(
                    tx, schedule, next_run_time, now, run_time or schedule.last_run_time
                )
            if is_claimed and run_time:
                self.tasks.start_task(self._send_scheduled_post(channel, schedule, spec))

    async def _replan_after_clock_correction(self, now: float) -> None:
        """Recompute the run times that were computed while the clock was ahead. The last run is not repeated."""
        for schedule in schedules.get_schedules_planned_after(self._database.reader, now + _CLOCK_TOLERANCE_SECONDS):
            spec, anchor = ScheduleSpec.from_json(schedule.spec_json), schedule.next_run_time or now
            next_run_time = spec.get_next_run_time(now, anchor, self._rng)
            if next_run_time and abs(next_run_time - schedule.last_run_time) < 1:
                next_run_time = spec.get_next_run_time(next_run_time + 1, anchor, self._rng)
            async with self._database.open_transaction() as tx:
                await schedules.reschedule(tx, schedule, next_run_time, now, schedule.last_run_time)

    async def _send_scheduled_post(self, channel: MessageChannel, schedule: Schedule, spec: ScheduleSpec) -> None:
        selector = VoiceSelector.from_setting(spec.voice)
        try:
            if missing_permissions := get_missing_send_permissions(channel):
                raise UserError(format_missing_permissions(missing_permissions, "that channel"))
            self._posting_policy.require_posting_allowed(channel)
            requires_activity = schedule.last_post_id and not spec.always
            if requires_activity and not await self._has_recent_activity(channel, selector, schedule.last_post_id):
                return
            message = await self._post_content(channel, selector, spec.content)
        except SilentError:
            return
        except (UserError, discord.Forbidden) as error:
            # The message of an `UnknownTopicError` can quote the topic.
            cause = "Its topic is not learned." if isinstance(error, UnknownTopicError) else error
            log.warning("Schedule %d skips a post in #%s (%d). %s", schedule.id, channel.name, channel.id, cause)
            return
        async with self._database.open_transaction() as tx:
            await schedules.mark_posted(tx, schedule.id, message.id)

    async def _post_content(
        self, channel: MessageChannel, selector: VoiceSelector, content: PostContent
    ) -> discord.Message:
        if content.is_quiz:
            return await self._post_quiz(channel, selector)
        request = build_generation_request(content, self._settings.get_channel_settings(channel).chaos)
        return await self._generation.post_message(
            channel, selector, request, partial(send_message, channel), kind="autopost"
        )

    async def _has_recent_activity(self, channel: MessageChannel, selector: VoiceSelector, last_post_id: int) -> bool:
        """Return whether the voice is a style, or a user wrote in `channel` or in a source after `last_post_id`."""
        sources = self._voices.select_sources(channel, selector)
        channel_ids = {channel.id, *(source.channel_id or 0 for source in sources)}
        if any(source.style for source in sources):
            return True
        if any(self._last_user_message_ids.get(channel_id, 0) > last_post_id for channel_id in channel_ids):
            return True
        # Messages from before a restart are known only to Discord.
        threads = [
            thread for thread in channel.guild.threads if thread.parent_id in channel_ids and not thread.is_private()
        ]
        for candidate in [*map(self._client.get_channel, channel_ids), *threads]:
            if isinstance(candidate, MessageChannel) and await _has_user_message_after(candidate, last_post_id):
                return True
        return False


async def _has_user_message_after(channel: MessageChannel, message_id: int) -> bool:
    if (channel.last_message_id or 0) <= message_id:
        return False
    try:
        return any([is_user_message(message) async for message in channel.history(after=discord.Object(message_id))])
    except discord.Forbidden:
        return False
