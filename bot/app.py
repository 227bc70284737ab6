"""The life cycle of the bot: lock and open the database, connect, and shut down."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path

import discord

from bot.composition import ApplicationOptions, Components
from bot.config.schema import Config
from bot.discord_api.endpoints import configure_endpoints, translate_connection_errors
from bot.discord_api.retry import retry_with_backoff
from bot.runtime.error_logging import log_exception
from bot.runtime.locks import acquire_instance_locks
from bot.runtime.tasks import TaskRegistry
from bot.services.process.registration import store_bot_id, synchronize_application_commands
from models.errors import StorageError
from models.storage.connection import create_private_file
from models.storage.database import open_database

log = logging.getLogger(__name__)
_SHUTDOWN_TIMEOUT_SECONDS = 2
_DEFAULT_OPTIONS = ApplicationOptions()


class Application:
    """A running bot. `connection_task` ends only if Discord rejects the connection permanently."""

    def __init__(self, components: Components, token: str) -> None:
        self.components = components
        self.client = components.client
        self.connection_task = asyncio.create_task(self._run_connection(token))

    async def wait_until_idle(self) -> None:
        """Wait until every received event is answered and committed, and no training or backfill is running."""
        while True:
            await asyncio.sleep(0)
            await self.components.backfill.start_pending_backfills()
            await self.components.write_buffer.flush_channels()
            busy_registries = [registry for registry in self._get_task_registries() if registry.is_busy]
            if not busy_registries:
                return
            for registry in busy_registries:
                await registry.wait_for_tasks()

    async def shut_down(self) -> None:
        """Let the commands in progress finish, stop all other tasks, and commit the buffered changes."""
        components = self.components
        self.connection_task.cancel()
        await asyncio.gather(self.connection_task, return_exceptions=True)
        await components.request_tasks.wait_for_tasks(timeout=_SHUTDOWN_TIMEOUT_SECONDS)
        await self._stop_tasks()
        await self.client.close()
        # Events that arrived while the client was closing can have started new tasks.
        await self._stop_tasks()
        await components.executor.close_worker()
        components.database.lock_timeout = _SHUTDOWN_TIMEOUT_SECONDS
        try:
            await components.write_buffer.flush_channels()
            await components.downtime.save_positions()
            await components.database.truncate_wal()
        except StorageError as error:
            log_exception(error)
            log.warning("The last messages are not written. The next start fetches them again.")

    async def _run_connection(self, token: str) -> None:
        client, database = self.client, self.components.database
        # Outages are retried here, because an exit would make a supervisor restart the process in a loop.
        with translate_connection_errors():
            await retry_with_backoff(partial(self._log_in, token))
            await retry_with_backoff(partial(store_bot_id, database, client.user.id if client.user else 0))
            self.components.request_tasks.start_task(
                retry_with_backoff(partial(synchronize_application_commands, database, client.tree))
            )
            for owner in self.components.task_owners:
                owner.start_periodic_tasks()
            await retry_with_backoff(client.connect)

    async def _log_in(self, token: str) -> None:
        # Each attempt opens an HTTP session, and discord.py closes only the last one.
        await self.client.http.close()
        self.client.http.connector = discord.utils.MISSING
        await self.client.login(token)

    def _get_task_registries(self) -> list[TaskRegistry]:
        return [self.components.request_tasks, *(owner.tasks for owner in self.components.task_owners)]

    async def _stop_tasks(self) -> None:
        for registry in self._get_task_registries():
            await registry.stop_all_tasks()


@asynccontextmanager
async def create_application(
    config: Config,
    token: str,
    database_path: Path,
    options: ApplicationOptions = _DEFAULT_OPTIONS,
    *,
    key: bytes | None = None,
) -> AsyncIterator[Application]:
    """Run the bot for the duration of the block. `key` is the encryption key of the database."""
    configure_endpoints(config.discord)
    create_private_file(database_path)
    with acquire_instance_locks(database_path, config.discord.shard_ids):
        async with open_database(database_path, key=key) as database:
            components = Components(config, database, options)
            await components.channel_lifecycle.apply_config([table.id for table in config.channels])
            await components.schedules.apply_config(config.get_schedules())
            components.settings.log_overridden_defaults()
            async with (
                components.client,
                components.health.run_monitoring(),
                components.backups.run_schedule() if components.backups else nullcontext(),
            ):
                await components.add_cogs()
                application = Application(components, token)
                try:
                    yield application
                finally:
                    await application.shut_down()


async def run_until_signal(config: Config, token: str, database_path: Path, *, key: bytes | None = None) -> None:
    """Run the bot until SIGINT or SIGTERM, or until Discord rejects the connection permanently."""
    _tune_interpreter()
    stop_event, loop = asyncio.Event(), asyncio.get_running_loop()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(stop_event.set))
    async with create_application(config, token, database_path, key=key) as application:
        log.info("Using the database %s.", database_path)
        application.connection_task.add_done_callback(lambda _: stop_event.set())
        await stop_event.wait()
        if application.connection_task.done():
            application.connection_task.result()
    log.info("Stopped.")


def _tune_interpreter() -> None:
    # The SQLite driver releases the GIL for each row. At the default 5 ms switch interval, a CPU-bound thread delays
    # every row by 5 ms.
    sys.setswitchinterval(0.0002)
    # At the default threshold, the messages of a history page survive the young collections and trigger full ones,
    # each of which blocks replies for 50 ms. Freezing excludes the imported modules from all collections.
    gc.freeze()
    gc.set_threshold(10_000)
