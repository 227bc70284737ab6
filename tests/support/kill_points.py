"""A script that kills a terminal command with SIGKILL at successive points.

Usage: kill_points.py TEMPLATE_DIRECTORY COMMAND... Attempt N runs in a copy of the template, `attempt-N`, and is killed
at its Nth point: before a rename, an unlink or the creation of a key, or in the middle of a long SQL statement. The
last attempt is the first that finishes.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import apsw

SQL_INSTRUCTIONS_PER_POINT = 20_000


def run_until_point(arguments, point_index):
    from bot.cli.main import cli

    counter = itertools.count()

    def pass_point():
        if next(counter) == point_index:
            os.kill(os.getpid(), signal.SIGKILL)
        return False

    def on_audit_event(event, event_arguments):
        is_key_creation = event == "open" and isinstance(event_arguments[0], int) and event_arguments[1] == "w"
        if event in ("os.rename", "os.remove", "shutil.copyfile") or is_key_creation:
            pass_point()

    apsw.connection_hooks.append(lambda driver: driver.set_progress_handler(pass_point, SQL_INSTRUCTIONS_PER_POINT))
    sys.addaudithook(on_audit_event)
    cli(arguments, standalone_mode=False)


def main(template_directory, *arguments):
    # Import once, before forking.
    for module_name in ("bot.cli.main", "bot.config.writer", "models.storage.restore", "filelock"):
        __import__(module_name)
    for point_index in itertools.count():
        directory = shutil.copytree(template_directory, Path(f"attempt-{point_index}").absolute())
        if not (process_id := os.fork()):
            os.chdir(directory)
            run_until_point(list(arguments), point_index)
            os._exit(0)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1])
        if exit_code != -signal.SIGKILL:
            sys.exit(exit_code)


if __name__ == "__main__":
    main(*sys.argv[1:])
