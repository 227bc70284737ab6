"""Create, list and end schedules."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random

import discord

from bot.config.schedule import MAX_SCHEDULES_PER_CHANNEL, PostContent, ScheduleSpec
from bot.discord_api.channels import MessageChannel
from bot.runtime.clock import Clock
from bot.services.posting.voices import VoiceSelector, VoiceService
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.settings import SettingsService
from models.errors import UserError
from models.generation.errors import InsufficientDataError
from models.generation.request import GenerationRequest
from models.operations.generate import GenerationJob, TextGenerator
from models.storage.database import Database, Transaction
from models.storage.repositories import schedules
from models.storage.repositories.schedules import Schedule

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ActiveSchedule:
    """`next_run_time` is None if all of the schedule's times are within its quiet hours."""

    schedule_id: int
    channel_id: int
    spec: ScheduleSpec
    next_run_time: float | None
    is_from_config: bool = False


class ScheduleService:
    def __init__(
        self,
        database: Database,
        voices: VoiceService,
        settings: SettingsService,
        executor: GenerationExecutor,
        clock: Clock,
        rng: Random,
    ) -> None:
        self._database = database
        self._voices = voices
        self._settings = settings
        self._executor = executor
        self._clock = clock
        self._rng = rng

    def list_schedules(self, guild: discord.Guild) -> list[ActiveSchedule]:
        return [
            ActiveSchedule(row.id, row.channel_id, _load_spec(row), row.next_run_time, not row.by_command)
            for row in self._get_guild_rows(guild)
        ]

    async def check_content(self, channel: MessageChannel, spec: ScheduleSpec) -> bool:
        """Return whether anything is learned for `spec`. Raise `UserError` if it could never post in `channel`."""
        if not self._settings.get_channel_settings(channel).speak:
            raise UserError("That schedule can never post: the setting `speak` is off in its channel.")
        selector = VoiceSelector.from_setting(spec.voice)
        if not self._voices.select_sources(channel, selector):
            return False
        request = build_generation_request(spec.content, self._settings.get_channel_settings(channel).chaos)
        job = GenerationJob(self._voices.build_voice_spec(channel, selector), request, self._rng.getrandbits(64))
        with suppress(InsufficientDataError):
            await self._executor.run_job(channel.guild.id, partial(TextGenerator.generate_text, job=job))
        return True

    async def add_schedule(self, channel_id: int, spec: ScheduleSpec) -> ActiveSchedule:
        now = self._clock()
        next_run_time = spec.get_next_run_time(now, now, self._rng)
        if next_run_time is None:
            raise UserError("That schedule can never post: all of its times are within its quiet hours.")
        async with self._database.open_transaction() as tx:
            if len(schedules.get_channel_schedules(tx.reader, [channel_id])) >= MAX_SCHEDULES_PER_CHANNEL:
                raise UserError(f"A channel can have {MAX_SCHEDULES_PER_CHANNEL} schedules. End one first.")
            schedule_id = await schedules.add_schedule(
                tx, channel_id, spec.to_json(), next_run_time, now, by_command=True
            )
        return ActiveSchedule(schedule_id, channel_id, spec, next_run_time)

    async def end_schedule(self, guild: discord.Guild, schedule_id: int) -> None:
        async with self._database.open_transaction() as tx:
            for row in self._get_guild_rows(guild):
                if row.id == schedule_id:
                    await schedules.end_schedule(tx, row)

    async def end_channel_schedules(self, channel_id: int) -> int:
        """End the schedules of a channel, including those of the config, and return how many there were."""
        async with self._database.open_transaction() as tx:
            schedule_count = len(schedules.get_channel_schedules(tx.reader, [channel_id]))
            await schedules.end_channel_schedules(tx, channel_id)
        return schedule_count

    async def apply_config(self, specs_by_channel: Mapping[int, Sequence[ScheduleSpec]]) -> None:
        """Make the stored schedules of the config equal `specs_by_channel`. An unchanged one keeps its next run."""
        async with self._database.open_transaction() as tx:
            overridden_ids = schedules.get_overridden_channel_ids(tx.reader)
            for channel_id in overridden_ids & specs_by_channel.keys():
                log.info("An admin's command overrides [[autoposts]] for channel %d.", channel_id)
            new_specs = {
                channel_id: list(specs)
                for channel_id, specs in specs_by_channel.items()
                if channel_id not in overridden_ids
            }
            for row in schedules.get_all_schedules(tx.reader):
                spec = _load_spec(row)
                if not row.by_command and spec not in new_specs.get(row.channel_id, ()):
                    await schedules.delete_schedule(tx, row.id)
                    continue
                if not row.by_command:
                    new_specs[row.channel_id].remove(spec)
                await self._move_out_of_quiet_hours(tx, row, spec)
            for channel_id, specs in new_specs.items():
                for spec in specs:
                    await self._add_configured_schedule(tx, channel_id, spec)

    async def _add_configured_schedule(self, tx: Transaction, channel_id: int, spec: ScheduleSpec) -> None:
        now = self._clock()
        next_run_time = spec.get_next_run_time(now, now, self._rng)
        if next_run_time is None:
            log.warning("A schedule for channel %d never posts: all its times are in its quiet hours.", channel_id)
        await schedules.add_schedule(tx, channel_id, spec.to_json(), next_run_time, now, by_command=False)

    async def _move_out_of_quiet_hours(self, tx: Transaction, row: Schedule, spec: ScheduleSpec) -> None:
        """Schema 1 stored run times within quiet hours, and skipped them when they were due."""
        if row.next_run_time and spec.is_quiet(row.next_run_time):
            next_run_time = spec.get_next_run_time(row.next_run_time, row.next_run_time, self._rng)
            await schedules.reschedule(tx, row, next_run_time, self._clock(), row.last_run_time)

    def _get_guild_rows(self, guild: discord.Guild) -> list[Schedule]:
        return schedules.get_channel_schedules(self._database.reader, [channel.id for channel in guild.channels])


def build_generation_request(content: PostContent, default_chaos: int) -> GenerationRequest:
    return GenerationRequest(
        topic=content.topic,
        start=content.start,
        chaos=default_chaos if content.chaos is None else content.chaos,
        min_words=content.min_words,
        max_words=content.max_words,
        sentences=content.sentences,
    )


def _load_spec(row: Schedule) -> ScheduleSpec:
    return ScheduleSpec.from_json(row.spec_json)
