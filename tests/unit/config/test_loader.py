"""Loading and validating the config file."""

import re
from pathlib import Path

import pytest

from bot.config.loader import load_config
from bot.config.paths import AppPaths
from bot.config.schema import get_known_keys
from bot.config.settings import Settings
from models.errors import UserError

EXAMPLE_PATH = Path(__file__).parents[3] / "config.example.toml"
VALID_CONFIG = """# Réglages du café, à garder privés
[discord]
contact = "Le café des étés passés"
admin_roles = [11, " 12"]

[[channels]]
id = "123456789012345678"
"""


def load_config_text(text, encoding="utf-8"):
    Path("config.toml").write_bytes(text.encode(encoding))
    return load_config(Path("config.toml"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_encoding_and_line_ends_do_not_change_values(encoding, line_end):
    config = load_config_text(VALID_CONFIG.replace("\n", line_end), encoding)
    assert (config.discord.contact, config.discord.admin_roles) == ("Le café des étés passés", [11, 12])
    assert config.channels[0].id == 123456789012345678


@pytest.mark.parametrize(
    ("text", "expected_hint"),
    [
        ("[discrod]", "Did you mean `discord`?"),
        ('[discord]\ntokn = "SECRET"', "Did you mean `token`?"),
        ('token = "SECRET"', "It belongs under [discord]."),
        ("[discord]\ntoken = SECRET", "straight quotes"),
        ('[discord]\ntoken = ["SECRET"]', "`discord token`"),
        ('[discord]\napi_url = "http://127.0.0.1:1"', "both api_url and gateway_url"),
        ('[discord]\napi_url = "SECRET"\ngateway_url = "ws://127.0.0.1:1"', "api_url must be a URL"),
        ('[storage]\ndatabase = "C:\\Users\\mimic.db"', "single quotes"),
        ('[storage]\ndatabase = "C:\\temp\\new.db"', "single quotes"),
        ('[storage]\nkey_file = "C:\\temp\\new.key"', "single quotes"),
        ("[discord]\nshard_ids = [0]", "needs shard_count"),
        ("[defaults]\ncooldwn = 1", "Did you mean `cooldown`?"),
        ("[defaults]\nchaos = 20", "0 to 10"),
        ('[defaults]\nlog_channel = "#mods"', "channel's mention or id"),
        ('[defaults]\nrequired_role = "<#123456789012345678>"', "role's mention or id"),
        ("[backup]\nkeep = 3", "`backup` needs the key `directory`"),
        ('[backup]\ndirectory = "b"\nkeep = 0', "`backup keep`"),
        ('[backup]\ndirectory = "b"\nevery = "daily"', "such as `30m`"),
        ('[backup]\ndirectory = "b"\nevery = "5s"', "at least `1m`"),
        ('[monitoring]\nlisten = ":9464"', "a host and a port"),
        ('[monitoring]\nlisten = "127.0.0.1:99999"', "from 1 to 65535"),
        ("[channels]\nid = 1", "[[channels]]"),
        ("channels = [1]", "[[channels]]"),
        ('[[channels]]\nid = "general"', "`channels number 1 id`: it must be a Discord id"),
        ("[[channels]]\nid = 1.2e17", "Copy ID"),
        ('[[autoposts]]\nchanel = 1\nevery = "1h"', "Did you mean `channel`?"),
        ('[[autoposts]]\nchannel = 1\nevery = "30s"', "shortest interval"),
        ('[[autoposts]]\nchannel = 1\ncron = "0 9 * *"', "five fields"),
        ('[[autoposts]]\nchannel = 1\ncron = "0 9 30 2 *"', "five fields"),
        ('[[autoposts]]\nchannel = 1\nevery = "1h"\ntimezone = "Europe/Berln"', "Europe/Berlin"),
        ("[[autoposts]]\nchannel = 1", "`every`"),
        ("#" * 3_000_000, "too large"),
    ],
    ids=lambda value: value[:30],
)
def test_error_names_the_fix_and_omits_the_value(text, expected_hint):
    with pytest.raises(UserError, match=re.escape(expected_hint)) as error:
        load_config_text(text)
    assert "SECRET" not in str(error.value)


def test_repr_omits_the_token():
    assert "SECRET" not in repr(load_config_text('[discord]\ntoken = "SECRET"'))


@pytest.mark.parametrize("role", ["123456789012345678", '"123456789012345678"', '"<@&123456789012345678>"'])
def test_required_role_accepts_an_id_or_a_mention(role):
    settings = load_config_text(f"[defaults]\nrequired_role = {role}\nspeak = false").get_default_settings()
    assert settings == Settings(required_role=123456789012345678, speak=False)


@pytest.mark.parametrize(
    ("listen", "expected_address"), [("127.0.0.1:9464", ("127.0.0.1", 9464)), ("[::1]:80", ("::1", 80)), ("", None)]
)
def test_monitoring_address_is_parsed(listen, expected_address):
    assert load_config_text(f'[monitoring]\nlisten = "{listen}"').monitoring.parse_address() == expected_address


def test_example_config_has_every_key_with_its_default():
    text = EXAMPLE_PATH.read_text("utf-8")
    assert load_config_text(text).get_default_settings() == Settings()
    for table, keys in get_known_keys().items():
        for key in keys if table else ():
            assert re.search(rf"^#? ?{key} = ", text, re.MULTILINE), key
    uncommented = load_config_text(re.sub(r"^# (\[+\w+\]+$|\w+ = )", r"\1", text, flags=re.MULTILINE))
    assert len(uncommented.get_schedules()) == 2
    assert uncommented.backup.retention_seconds == 7 * 86_400


def test_paths_are_relative_to_the_config(tmp_path):
    Path("etc").mkdir()
    Path("etc/mimic.toml").write_text('[storage]\ndatabase = "words.db"\nkey_file = "k"\n[backup]\ndirectory = "b"')
    paths = AppPaths(Path("etc/mimic.toml"))
    assert (paths.database_path, paths.key_path, paths.backup_directory.path) == tuple(
        tmp_path / "etc" / name for name in ("words.db", "k", "b")
    )
    paths = AppPaths(Path("etc/mimic.toml"), Path("other.db"), Path("other.key"))
    assert (paths.database_path, paths.key_path) == (tmp_path / "other.db", tmp_path / "other.key")
