"""`--config`, `--database` and `--log-level`, which are accepted before or after the command name."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy import logging

import click

from bot.config.paths import AppPaths

_PATH_TYPE = click.Path(path_type=Path, readable=False)
_LOG_LEVEL_TYPE = click.Choice(["debug", "info", "warning", "error", "critical"], case_sensitive=False)
_OPTIONS = (
    ("log-level", _LOG_LEVEL_TYPE, "LEVEL", "What `run` logs: debug, info (the default), warning or error."),
    (
        "database",
        _PATH_TYPE,
        "FILE",
        "The database. Default: MIMIC_DATABASE, the config's, or one in the data directory.",
    ),
    ("config", _PATH_TYPE, "FILE", "The config. Default: MIMIC_CONFIG, ./config.toml, or the user config directory."),
)


def add_global_options[F: Callable[..., Any]](*, is_group: bool = False) -> Callable[[F], F]:
    """Return a decorator that adds the options. Only the group lists them in its help and reads the environment."""

    def decorate_command(function: F) -> F:
        for name, option_type, metavar, help_text in _OPTIONS:
            function = click.option(
                f"--{name}",
                type=option_type,
                metavar=metavar,
                envvar=f"MIMIC_{name.upper().replace('-', '_')}" if is_group else None,
                callback=_store_option,
                expose_value=False,
                hidden=not is_group,
                help=help_text,
            )(function)
        return function

    return decorate_command


def get_app_paths(key_path: Path | None = None) -> AppPaths:
    values = click.get_current_context().meta
    if not key_path and (key_file := os.environ.get("MIMIC_KEY_FILE")):
        key_path = Path(key_file)
    return AppPaths(values.get("config"), values.get("database"), key_path)


def get_log_level() -> int:
    return logging.getLevelNamesMapping()[click.get_current_context().meta.get("log_level", "info").upper()]


def _store_option(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        ctx.meta[str(option.name)] = value
