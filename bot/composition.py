"""The composition root: construct every service and cog, and pass each its dependencies."""

import time
from dataclasses import dataclass
from random import Random

from discord.ext import commands

from bot.client import MimicBot
from bot.cogs.blocklist import BlocklistCog
from bot.cogs.conversation import ConversationCog
from bot.cogs.deletion import DeletionCog
from bot.cogs.generation import GenerationCog
from bot.cogs.guild_events import GuildEventsCog
from bot.cogs.help import HelpCog
from bot.cogs.ignore import IgnoreCog
from bot.cogs.message_events import MessageEventsCog
from bot.cogs.mute import MuteCog
from bot.cogs.privacy import PrivacyCog
from bot.cogs.provenance import ProvenanceCog
from bot.cogs.quiz import QuizCog
from bot.cogs.schedules import ScheduleCog
from bot.cogs.settings import SettingsCog
from bot.cogs.statistics import StatisticsCog
from bot.cogs.successors import SuccessorCog
from bot.cogs.training import TrainingCog
from bot.cogs.undo import UndoCog
from bot.commands.checks import InvocationGuard
from bot.commands.context import PROGRESS_NOTICE_DELAY_SECONDS, CommandEnvironment
from bot.commands.quiz_rounds import DEFAULT_ROUND_SECONDS, QuizHost
from bot.config.schema import Config
from bot.discord_api.formatting import CommandFormatter
from bot.runtime.clock import Clock
from bot.runtime.metrics import Metrics
from bot.runtime.tasks import TaskOwner, TaskRegistry
from bot.services.ingestion.archived_threads import ArchivedThreadBackfill
from bot.services.ingestion.backfill import BackfillService
from bot.services.ingestion.channel_lifecycle import ChannelLifecycleService
from bot.services.ingestion.downtime import DowntimeService
from bot.services.ingestion.guild_lifecycle import GuildLifecycleService
from bot.services.ingestion.history_sync import HistorySynchronizer
from bot.services.ingestion.live_ingestion import LiveIngestionService
from bot.services.ingestion.member_export import MemberExportService
from bot.services.ingestion.missed_history import MissedHistoryReader
from bot.services.ingestion.notices import NoticeService
from bot.services.ingestion.opt_outs import OptOutService
from bot.services.ingestion.recheck import RecheckService
from bot.services.ingestion.request_pacer import DEFAULT_INTERVAL_SECONDS, RequestPacer
from bot.services.ingestion.retention import RetentionService
from bot.services.ingestion.thread_imports import ThreadImportService
from bot.services.ingestion.training import TrainingService
from bot.services.ingestion.uploads import DEFAULT_MAX_MESSAGES, UploadService
from bot.services.posting.blocklists import BlocklistService
from bot.services.posting.conversation import ConversationService
from bot.services.posting.generation import GenerationService
from bot.services.posting.ignored_members import IgnoreService
from bot.services.posting.mutes import MuteService
from bot.services.posting.output_validation import OutputValidator
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.posting.provenance import ProvenanceService
from bot.services.posting.quiz import QuizService
from bot.services.posting.quiz_questions import QuizQuestionService
from bot.services.posting.replies import DEFAULT_MAX_TYPING_SECONDS, ReplyService
from bot.services.posting.scheduler import Scheduler
from bot.services.posting.schedules import ScheduleService
from bot.services.posting.statistics import StatisticsService
from bot.services.posting.successors import SuccessorService
from bot.services.posting.voices import VoiceService
from bot.services.process.backups import BackupService
from bot.services.process.health import HealthService
from bot.services.process.maintenance import MaintenanceService
from bot.services.shared.audit import AuditLog
from bot.services.shared.deletion import DeletionService
from bot.services.shared.discord_clock import DiscordClock
from bot.services.shared.generation_executor import GenerationExecutor
from bot.services.shared.rate_limit import RateLimiter
from bot.services.shared.settings import SettingsService
from bot.services.shared.write_buffer import DEFAULT_CAPACITY, WriteBuffer
from models.storage.database import Database


@dataclass(frozen=True)
class ApplicationOptions:
    """The values that the tests, the demo and the benchmarks override. Durations are in seconds."""

    clock: Clock = time.time
    monotonic_clock: Clock = time.monotonic
    seed: int | None = None
    guild_ready_timeout: float = 2
    progress_notice_delay: float = PROGRESS_NOTICE_DELAY_SECONDS
    max_typing_seconds: float = DEFAULT_MAX_TYPING_SECONDS
    quiz_round_seconds: float = DEFAULT_ROUND_SECONDS
    write_buffer_capacity: int = DEFAULT_CAPACITY
    background_request_interval: float = DEFAULT_INTERVAL_SECONDS
    max_upload_messages: int = DEFAULT_MAX_MESSAGES


class Components:
    """The object graph of one bot. Only `bot.app` and the tests hold it: it is never passed to a service or a cog."""

    def __init__(self, config: Config, database: Database, options: ApplicationOptions) -> None:
        self._config = config
        self._options = options
        self._rng = Random(options.seed)
        self._formatter = CommandFormatter(config.discord.prefix)
        self.database = database
        self.metrics = Metrics()
        self.request_tasks = TaskRegistry()
        self.settings = SettingsService(database, config.get_default_settings(), config.defaults.keys())
        audit_log = AuditLog(self.settings)
        environment = CommandEnvironment(
            self._formatter, config.discord.admin_roles, self.request_tasks, audit_log, options.progress_notice_delay
        )
        self.client = MimicBot(config.discord, environment, options.guild_ready_timeout)
        self._create_base_services()
        self._create_output_services()
        self._create_history_services()
        self._create_ingestion_services()
        self.health = HealthService(
            self.client, database, self.metrics, config.monitoring.parse_address(), options.monotonic_clock
        )
        self.backups = BackupService(database, config.backup, self.metrics, options.clock) if config.backup else None

    @property
    def task_owners(self) -> list[TaskOwner]:
        """The services that run tasks, each before the services that it depends on."""
        return [component for component in reversed(vars(self).values()) if isinstance(component, TaskOwner)]

    async def add_cogs(self) -> None:
        InvocationGuard(self.posting_policy, self.discord_clock).install_hooks(self.client)
        for cog in self._create_cogs():
            await self.client.add_cog(cog)

    def _create_base_services(self) -> None:
        database, clock, config = self.database, self._options.clock, self._config
        self.discord_clock = DiscordClock(database, clock)
        self.rate_limiter = RateLimiter(clock)
        self.mutes = MuteService(database, self.discord_clock.get_expiry_time)
        self.ignores = IgnoreService(database)
        self.blocklists = BlocklistService(database)
        self.write_buffer = WriteBuffer(
            database, config.discord.prefix, self.metrics, self._options.write_buffer_capacity
        )
        self.deletion = DeletionService(database, self.write_buffer)
        self.retention = RetentionService(database, self.settings, self.write_buffer, self.deletion, self.discord_clock)

    def _create_output_services(self) -> None:
        client, database, formatter, rng = self.client, self.database, self._formatter, self._rng
        write_buffer, settings = self.write_buffer, self.settings
        self.executor = executor = GenerationExecutor(database.reader, formatter.prefix, self.metrics)
        self.voices = voices = VoiceService(database, settings, formatter)
        self.posting_policy = policy = PostingPolicy(settings, self.mutes, self.ignores, self.rate_limiter, formatter)
        self.provenance = provenance = ProvenanceService(database, write_buffer, voices, self.blocklists, settings)
        validator = OutputValidator(database, write_buffer, self.blocklists, policy, settings)
        self.generation = generation = GenerationService(
            write_buffer, voices, executor, validator, provenance, self.metrics, rng
        )
        self.successors = SuccessorService(write_buffer, voices, executor, validator, provenance)
        self.conversations = ConversationService(generation, voices)
        questions = QuizQuestionService(
            client, write_buffer, voices, self.blocklists, executor, generation, validator, formatter, rng
        )
        self.quiz = QuizService(database, questions, provenance, self.blocklists)
        self.statistics = StatisticsService(
            database, write_buffer, voices, self.blocklists, settings, policy, executor, validator
        )
        self.replies = ReplyService(generation, settings, policy, rng, self._options.max_typing_seconds)
        self.schedules = ScheduleService(database, voices, settings, executor, self._options.clock, rng)
        self.quiz_host = QuizHost(
            questions, self.quiz, provenance, policy, self.request_tasks, self._options.quiz_round_seconds
        )
        self.scheduler = Scheduler(
            client, database, generation, voices, settings, policy, self.quiz_host.post_round, self._options.clock, rng
        )

    def _create_history_services(self) -> None:
        client, database, formatter, clock = self.client, self.database, self._formatter, self._options.clock
        write_buffer, deletion, retention, metrics = self.write_buffer, self.deletion, self.retention, self.metrics
        self.opt_outs = opt_outs = OptOutService(database, deletion, formatter)
        self.downtime = DowntimeService(database, opt_outs, self.discord_clock)
        self.notices = NoticeService(database, formatter, clock)
        self.history = history = HistorySynchronizer(
            client, database, write_buffer, deletion, retention, formatter.prefix, metrics
        )
        pacer = RequestPacer(self._options.background_request_interval, metrics)
        missed_history = MissedHistoryReader(database, history, opt_outs)
        self.recheck = RecheckService(client, database, history, pacer, metrics)
        self.thread_imports = ThreadImportService(client, database, deletion, pacer)
        self.archived_threads = ArchivedThreadBackfill(client, database, missed_history, pacer)
        self.backfill = BackfillService(
            client, database, write_buffer, self.downtime, missed_history, self.archived_threads, self.notices, clock
        )
        self.training = TrainingService(client, database, history, retention, self.thread_imports, formatter)

    def _create_ingestion_services(self) -> None:
        client, database, formatter, clock = self.client, self.database, self._formatter, self._options.clock
        backfill, recheck, training, notices = self.backfill, self.recheck, self.training, self.notices
        self.member_export = MemberExportService(database, self.write_buffer)
        self.uploads = UploadService(database, self.settings, formatter, clock, self._options.max_upload_messages)
        self.live_ingestion = LiveIngestionService(
            client,
            database,
            self.write_buffer,
            self.deletion,
            self.history,
            backfill,
            recheck,
            training,
            notices,
            self.retention,
            formatter.prefix,
        )
        self.channel_lifecycle = ChannelLifecycleService(
            database, self.settings, self.deletion, backfill, training, self.uploads, clock
        )
        self.guild_lifecycle = GuildLifecycleService(
            client,
            database,
            self.channel_lifecycle,
            self.downtime,
            backfill,
            recheck,
            training,
            notices,
            self._config,
            self.discord_clock,
        )
        self.maintenance = MaintenanceService(
            client, database, self.retention, self.executor, self.rate_limiter, clock, self.discord_clock
        )

    def _create_cogs(self) -> list[commands.Cog]:
        """Return the cogs in the order in which `!help` lists their commands."""
        backup = self._config.backup
        return [
            GenerationCog(self.generation, self.replies, self.voices, self.settings),
            ConversationCog(self.conversations, self.voices, self.settings),
            QuizCog(self.quiz_host, self.quiz, self.voices),
            ProvenanceCog(self.provenance, self.deletion, self.posting_policy),
            SuccessorCog(self.successors, self.voices),
            StatisticsCog(self.statistics, self.provenance),
            HelpCog(self.client.all_commands),
            PrivacyCog(
                self.opt_outs,
                self.member_export,
                self._config.discord.contact,
                backup.retention_seconds if backup else None,
            ),
            BlocklistCog(self.blocklists, self.settings),
            IgnoreCog(self.ignores),
            UndoCog(self.provenance, self.deletion),
            MuteCog(self.mutes),
            TrainingCog(self.channel_lifecycle, self.training, self.uploads),
            ScheduleCog(self.schedules, self.voices, self.settings),
            SettingsCog(self.settings, self.voices, self.retention),
            DeletionCog(self.deletion, self.channel_lifecycle, self.voices),
            MessageEventsCog(
                self.client,
                self.live_ingestion,
                self.downtime,
                self.replies,
                self.scheduler,
                self._formatter.prefix,
                self.metrics,
            ),
            GuildEventsCog(self.guild_lifecycle),
        ]
