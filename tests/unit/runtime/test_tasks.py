"""`TaskRegistry`."""

import asyncio

from bot.runtime.tasks import TaskRegistry


async def test_daemon_task_is_stopped_but_does_not_make_registry_busy():
    registry = TaskRegistry()
    daemon_task = registry.start_task(asyncio.Event().wait(), is_daemon=True)
    assert not registry.is_busy
    await registry.wait_for_tasks()
    task = registry.start_task(asyncio.Event().wait(), "key")
    assert registry.is_busy
    await registry.stop_all_tasks()
    assert (daemon_task.cancelled(), task.cancelled(), "key" in registry) == (True, True, False)


async def test_stop_tasks_cancels_only_the_given_keys():
    registry = TaskRegistry()
    for key in (1, 2):
        registry.start_task(asyncio.Event().wait(), key)
    await registry.stop_tasks(1, 3)
    assert (1 in registry, 2 in registry) == (False, True)
    await registry.stop_all_tasks()


async def test_failure_is_logged_by_category(caplog):
    async def raise_error(error):
        raise error

    registry = TaskRegistry()
    for error in (KeyError("text"), ConnectionResetError(), OSError(28, "No space left on device")):
        registry.start_task(raise_error(error))
    await registry.wait_for_tasks()
    assert [(record.levelname, record.getMessage()) for record in caplog.records] == [
        ("ERROR", "This is a bug in Mimic. Please report it."),
        ("WARNING", "A request to Discord failed: ConnectionResetError"),
        ("WARNING", "A system call failed: No space left on device."),
    ]
