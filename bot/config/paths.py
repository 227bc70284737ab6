"""Resolution of the config, the token, the database, its key and the backup directory."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

lazy import platformdirs
lazy from msgspec import structs

from bot.config.token import normalize_bot_token
from models.errors import UserError
lazy from bot.config.keys import read_key_file
lazy from bot.config.loader import load_config
lazy from bot.config.schema import Config
lazy from models.storage.backup_directory import BackupDirectory
lazy from models.storage.files import has_content

_APP_NAME = "mimic"


@dataclass(frozen=True)
class AppPaths:
    """The paths that an option or an environment variable gave. The others come from the config or the platform."""

    explicit_config_path: Path | None = None
    explicit_database_path: Path | None = None
    explicit_key_path: Path | None = None

    @cached_property
    def config_path(self) -> Path | None:
        if self.explicit_config_path:
            return self.explicit_config_path
        return next((path for path in (Path("config.toml"), get_default_config_path()) if path.is_file()), None)

    @cached_property
    def config(self) -> Config:
        """The config, with the backup directory as an absolute path."""
        config = load_config(self.config_path) if self.config_path else Config()
        if config.backup:
            directory = str(self._resolve_config_path(config.backup.directory))
            config = structs.replace(config, backup=structs.replace(config.backup, directory=directory))
        return config

    @cached_property
    def database_path(self) -> Path:
        if self.explicit_database_path:
            return self.explicit_database_path.expanduser().absolute()
        if self.config_path and self.config.storage.database:
            return self._resolve_config_path(self.config.storage.database)
        return platformdirs.user_data_path(_APP_NAME, appauthor=False) / "mimic.db"

    @cached_property
    def key_path(self) -> Path | None:
        if self.explicit_key_path:
            return self.explicit_key_path.expanduser().absolute()
        if self.config_path and self.config.storage.key_file:
            return self._resolve_config_path(self.config.storage.key_file)
        return None

    @cached_property
    def key(self) -> bytes | None:
        """The encryption key, or None if no key file is configured."""
        return read_key_file(self.key_path) if self.key_path else None

    @cached_property
    def backup_directory(self) -> BackupDirectory:
        """The directory of `[backup]`. Without that table, the database's, where a restore keeps the replaced file."""
        table = self.config.backup
        path = Path(table.directory) if table else self.database_path.parent
        return BackupDirectory(path, self.database_path)

    @property
    def is_configured_database(self) -> bool:
        """False if `--database` names a second database, for which the config's key must not be changed."""
        configured_path = AppPaths(self.config_path).database_path
        return not configured_path.exists() or configured_path.resolve() == self.database_path.resolve()

    def select_key_path(self) -> Path | None:
        """Return `key_path`, or for the configured database the first default path outside its directory."""
        if self.key_path or not self.is_configured_database:
            return self.key_path
        directories = [get_default_config_path().parent, Path.home() / ".config" / _APP_NAME]
        if self.explicit_config_path:
            directories.insert(0, self.explicit_config_path.absolute().parent)
        key_paths = (directory / "mimic.key" for directory in directories)
        return next((path for path in key_paths if not self.is_in_data_directory(path)), None)

    def is_in_data_directory(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.database_path.resolve().parent)

    def require_database_or_no_backups(self) -> None:
        """Refuse to start with an empty database in place of a lost one: its backups would rotate out the good ones."""
        if not has_content(self.database_path) and (backups := self.backup_directory.list_backups()):
            raise UserError(
                f"The database {self.database_path} is missing, but it has backups. "
                f"`mimic restore {backups[-1].path}` restores the newest, and `mimic init` creates an empty database."
            )

    def get_token(self) -> str:
        token = normalize_bot_token(os.environ.get("MIMIC_TOKEN") or self.config.discord.token)
        if not token:
            raise UserError("There is no bot token. Run `mimic init`, or set MIMIC_TOKEN.")
        if not (token.isascii() and token.isprintable()):
            raise UserError(
                "The bot token has characters outside printable ASCII. Copy it again, and run `mimic init`."
            )
        return token

    def protect_token(self) -> None:
        """Make a config that holds a token readable by its owner only."""
        if self.config_path and self.config.discord.token and self.config_path.stat().st_mode & 0o077:
            # chmod fails on a read-only mount and on another user's file, whose modes are deliberate.
            with suppress(OSError):
                self.config_path.chmod(0o600)

    def _resolve_config_path(self, value: str) -> Path:
        """Resolve a path in the config against the config's directory."""
        return ((self.config_path or Path()).parent / Path(value).expanduser()).absolute()


def get_default_config_path() -> Path:
    return platformdirs.user_config_path(_APP_NAME, appauthor=False) / "config.toml"
