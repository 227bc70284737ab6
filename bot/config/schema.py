"""The tables and keys of the config file. `loader.parse_config` builds and validates a `Config`."""

import re
from typing import Annotated, Any, Self, get_args

from msgspec import Meta, Struct, field, structs

from bot.config.durations import MINUTE, parse_duration
from bot.config.settings import SETTINGS, Settings, format_setting, parse_voice
from models.errors import UserError
from models.message import is_valid_id
lazy from bot.config.schedule import MAX_SCHEDULES_PER_CHANNEL, ScheduleSpec

WINDOWS_PATH_HINT = "a Windows path needs 'single quotes'"
_MAX_PORT = 65_535


class DiscordId(int):
    """An id that the config gives as a number or a string."""

    @classmethod
    def parse_value(cls, value: object) -> Self:
        digits = str(value).strip()
        if not is_valid_id(digits):
            raise ValueError("it must be a Discord id. Turn on Developer Mode in Discord, then right-click and Copy ID")
        return cls(digits)


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A TOML table, with a field for each key. `__post_init__` raises a `ValueError` that does not quote the value."""


class DiscordTable(Table, frozen=True):
    token: str = ""
    prefix: Annotated[str, Meta(max_length=20)] = "!"
    admin_roles: list[DiscordId] = field(default_factory=list)
    contact: Annotated[str, Meta(max_length=300)] = ""
    api_url: str = ""
    gateway_url: str = ""
    shard_count: Annotated[int, Meta(ge=1)] | None = None
    shard_ids: Annotated[list[int], Meta(min_length=1)] | None = None

    def __post_init__(self) -> None:
        if not self.prefix or self.prefix != self.prefix.lstrip():
            raise ValueError('prefix must begin with a visible character, such as "!"')
        if bool(self.api_url) != bool(self.gateway_url):
            raise ValueError("set both api_url and gateway_url, or neither")
        for name, url, scheme in (("api_url", self.api_url, "http"), ("gateway_url", self.gateway_url, "ws")):
            if url and not re.fullmatch(rf"{scheme}s?://\S+", url):
                raise ValueError(f"{name} must be a URL that begins with {scheme}:// or {scheme}s://")
        if not all(0 <= shard_id < (self.shard_count or 0) for shard_id in self.shard_ids or ()):
            raise ValueError("shard_ids needs shard_count, and each id must be below it")

    def __repr__(self) -> str:
        return "DiscordTable(...)"  # The default would include the token.


class StorageTable(Table, frozen=True):
    database: str = ""
    key_file: str = ""

    def __post_init__(self) -> None:
        _validate_path("database", self.database)
        _validate_path("key_file", self.key_file)


class BackupTable(Table, frozen=True):
    directory: str
    every: str = "1d"
    keep: Annotated[int, Meta(ge=1, le=10_000)] = 7

    def __post_init__(self) -> None:
        if not self.directory.strip():
            raise ValueError("directory is empty. To turn backups off, remove the whole table")
        _validate_path("directory", self.directory)
        try:
            if self.interval_seconds < MINUTE:
                raise ValueError("every must be at least `1m`")
        except UserError as error:
            raise ValueError(f"every is invalid. {error}") from None

    @property
    def interval_seconds(self) -> int:
        return parse_duration(self.every)

    @property
    def retention_seconds(self) -> int:
        """How long a running bot keeps a backup, and with it the text that is erased afterwards."""
        return self.keep * self.interval_seconds


class MonitoringTable(Table, frozen=True):
    listen: str = ""

    def __post_init__(self) -> None:
        self.parse_address()

    def parse_address(self) -> tuple[str, int] | None:
        """Return the host and the port of `listen`, or None if monitoring is off."""
        if not self.listen:
            return None
        match = re.fullmatch(r"(?:([\w.-]+)|\[([0-9a-fA-F:.]+)\]):([0-9]{1,5})", self.listen.strip(), re.ASCII)
        if not match or not 0 < int(match[3]) <= _MAX_PORT:
            raise ValueError(f'listen must be a host and a port from 1 to {_MAX_PORT}, such as "127.0.0.1:9464"')
        return match[1] or match[2], int(match[3])


class ChannelTable(Table, frozen=True):
    id: DiscordId


class AutopostTable(Table, frozen=True):
    channel: DiscordId
    every: str = ""
    cron: str = ""
    timezone: str = ""
    voice: str | int = field(default="", name="from")
    quiet: str = ""
    always: bool = False

    def build_schedule(self, default_time_zone: str) -> ScheduleSpec:
        voice = str(self.voice)
        return ScheduleSpec.parse_options(
            every=self.every,
            cron=self.cron,
            timezone=self.timezone or default_time_zone,
            voice=f"<#{voice}>" if voice.isdigit() else voice and parse_voice(voice),
            quiet=self.quiet,
            always=self.always,
        )


class Config(Table, frozen=True):
    discord: DiscordTable = field(default_factory=DiscordTable)
    storage: StorageTable = field(default_factory=StorageTable)
    backup: BackupTable | None = None
    monitoring: MonitoringTable = field(default_factory=MonitoringTable)
    defaults: dict[str, Any] = field(default_factory=dict)
    channels: list[ChannelTable] = field(default_factory=list)
    autoposts: list[AutopostTable] = field(default_factory=list)

    def get_default_settings(self) -> Settings:
        try:
            return Settings().apply_overrides({name: format_setting(value) for name, value in self.defaults.items()})
        except UserError as error:
            raise UserError(f"[defaults]: {error}") from None

    def get_schedules(self) -> dict[int, list[ScheduleSpec]]:
        """Return the schedules by channel id."""
        schedules: dict[int, list[ScheduleSpec]] = {}
        default_time_zone = self.get_default_settings().timezone
        for number, table in enumerate(self.autoposts, 1):
            try:
                channel_schedules = schedules.setdefault(table.channel, [])
                if len(channel_schedules) == MAX_SCHEDULES_PER_CHANNEL:
                    raise UserError(f"A channel can have {MAX_SCHEDULES_PER_CHANNEL} schedules.")
                channel_schedules.append(table.build_schedule(default_time_zone))
            except UserError as error:
                raise UserError(f"[[autoposts]] number {number}: {error}") from None
        return schedules


def get_known_keys() -> dict[str, list[str]]:
    """Return the keys of each table. The entry "" lists the tables."""
    tables = structs.fields(Config)
    known_keys = {"": [table.name for table in tables], "defaults": list(SETTINGS)}
    for table in tables:
        for kind in (table.type, *get_args(table.type)):
            if isinstance(kind, type) and issubclass(kind, Table):
                known_keys[table.name] = list(kind.__struct_encode_fields__)
    return known_keys


def _validate_path(key: str, path: str) -> None:
    if any(character < " " for character in path):
        raise ValueError(f"a backslash in {key} produced a control character: {WINDOWS_PATH_HINT}")
