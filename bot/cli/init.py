"""`mimic init`."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from bot.cli.global_options import add_global_options, get_app_paths
from bot.cli.options import key_file_option
from bot.cli.output import print_stderr, print_stdout
from bot.config.paths import AppPaths, get_default_config_path
from bot.config.token import build_invite_url, normalize_bot_token, parse_application_id
from models.storage.files import has_content
lazy from bot.cli.key_setup import prepare_key
lazy from bot.config.schema import BackupTable
lazy from bot.config.writer import edit_config
lazy from models.storage.connection import create_private_file
lazy from models.storage.opening import inspect_database, prepare_database

_TOKEN_INSTRUCTIONS = """\
Create an application at https://discord.com/developers/applications. On its Bot page, turn on
Message Content Intent, turn off Public Bot, and press Reset Token."""


@click.command("init")
@key_file_option
@click.option(
    "--backup-directory",
    type=click.Path(path_type=Path, readable=False),
    envvar="MIMIC_BACKUP_DIRECTORY",
    metavar="DIRECTORY",
    help="Where backups go. Default: MIMIC_BACKUP_DIRECTORY, or `backups` beside the database.",
)
@add_global_options()
def initialize_installation(key_path: Path | None, backup_directory: Path | None) -> None:
    """Write a config with your bot's token, and print the link that invites it.

    A new database is encrypted, and backed up daily. For an existing one, only the token changes.
    With MIMIC_TOKEN set, the token is not stored.
    """
    paths = get_app_paths(key_path)
    config_path = paths.config_path or get_default_config_path()
    environment_token = normalize_bot_token(os.environ.get("MIMIC_TOKEN", ""))
    token = environment_token or normalize_bot_token(_read_token())
    invite_url = build_invite_url(parse_application_id(token))
    with edit_config(config_path) as document:
        if not environment_token:
            document.setdefault("discord", {})["token"] = token
        if paths.explicit_database_path and not config_path.exists():
            document["storage"] = {"database": str(paths.database_path)}
    token_location = "The token stays in MIMIC_TOKEN and is not stored." if environment_token else "It holds the token."
    print_stderr(f"The config is {config_path.absolute()}. {token_location}")

    # `replace` drops the cached config, which has just changed.
    paths = replace(paths)
    if has_content(paths.database_path):
        inspect_database(paths.database_path, key=paths.key, check_integrity=False)
        print_stderr(f"The database {paths.database_path} exists, and is unchanged.")
        if not paths.key:
            print_stderr("It is not encrypted. `mimic encrypt` encrypts it.")
    else:
        if paths.is_configured_database and not paths.config.backup:
            _enable_backups(config_path, backup_directory or paths.database_path.parent / "backups")
        _create_database(replace(paths))
    print_stderr("\nInvite the bot with this link:")
    print_stdout(invite_url)
    print_stderr(
        "\nThen `mimic doctor` checks the set-up, and `mimic run` starts the bot. In Discord, begin with `!train`."
    )


def _read_token() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline()
    print_stderr(_TOKEN_INSTRUCTIONS)
    token: str = click.prompt("Paste the token (it will not show)", hide_input=True, err=True)
    return token


def _enable_backups(config_path: Path, directory: Path) -> None:
    table = BackupTable(str(directory.expanduser().absolute()))
    with edit_config(config_path) as document:
        document["backup"] = {"directory": table.directory, "every": table.every, "keep": table.keep}


def _create_database(paths: AppPaths) -> None:
    key_path = paths.select_key_path()
    key = prepare_key(paths, key_path) if key_path else None
    create_private_file(paths.database_path)
    prepare_database(paths.database_path, key=key)
    if key:
        print_stderr(f"The database is {paths.database_path}, encrypted with {key_path}.")
    else:
        print_stderr(
            f"The database is {paths.database_path}. It is NOT encrypted, because no key file outside its directory "
            "was named. `mimic encrypt --key-file FILE` encrypts it."
        )
    if table := paths.config.backup:
        print_stderr(f"Backups go to {paths.backup_directory.path} every {table.every}; {table.keep} are kept.")
        if backups := paths.backup_directory.list_backups():
            print_stderr(f"The new database is empty. To continue with the old one: mimic restore {backups[-1].path}")
