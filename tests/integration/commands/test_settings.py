"""`!set` and `!settings`."""

import pytest

from bot.demo.fake_discord import Permission, deny_permissions
from bot.services.posting.voices import VoiceSelector
from tests.support.harness import make_prefixed_messages


async def test_channel_setting_overrides_guild_setting_which_overrides_config(stopped_harness):
    stopped_harness.config["defaults"]["chaos"] = 1
    await stopped_harness.start_bot()
    for command, expected in (
        ("!settings", "`1` (the config)"),
        ("!set chaos 7 server", "`7` (this server)"),
        ("!set Chaos 9", "`9` (this channel)"),
        ("!set chaos default", "`7` (this server)"),
        ("!set chaos default server", "`1` (the config)"),
    ):
        await stopped_harness.send_as_admin(command)
        assert f"**chaos** {expected}" in await stopped_harness.send_as_admin("!settings")


async def test_voice_setting_selects_default_voice(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("bb"), games)
    await harness.invoke_slash_command("set", harness.general, harness.admin, name="voice", value=games.mention)
    assert (await harness.send_as_member("!mimic")).startswith("bb")
    assert (await harness.send_as_member("!mimic from:channel")).startswith("aa")


async def test_timezone_setting_applies_to_new_schedules(harness):
    await harness.send_as_admin("!set timezone europe/berlin server")
    assert "09:00 Europe/Berlin" in await harness.send_as_admin("!autopost cron 0 9 * * *")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("kaos 3", "`chaos`"),
        ("chaos 11", "0 to 10"),
        ("replies maybe", "`on` or `off`"),
        ("timezone Tokyo", "Asia/Tokyo"),
        ("reply_chance 101", "0 to 100"),
        ("log_channel", "`log_channel` needs a value"),
        ("", "!set chaos 6"),
        ("voice nothing", "no style"),
    ],
)
async def test_invalid_setting_names_valid_values(harness, arguments, expected):
    assert expected in await harness.send_as_admin(f"!set {arguments}")


async def test_startup_logs_config_values_overridden_by_commands(harness, caplog):
    await harness.send_as_admin("!listen off")
    await harness.send_as_admin("!set cooldown 5")
    caplog.set_level("INFO", "bot")
    await harness.restart_bot()
    assert "overrides [[channels]]" in caplog.text
    assert "overrides [defaults] cooldown" in caplog.text


async def test_voice_setting_blends_channels_like_the_command(harness):
    games = harness.add_channel("games")
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("bb"), games)
    await harness.send_as_admin(f"!set voice {harness.general.mention} {games.mention}")
    channel, voices = harness.client.get_channel(harness.general.id), harness.components.voices
    voice_spec = voices.build_voice_spec(channel, VoiceSelector())
    assert voice_spec.is_blend
    assert voice_spec == voices.build_voice_spec(channel, VoiceSelector(channel_ids=(harness.general.id, games.id)))


@pytest.mark.parametrize("change", ["!optout voice", "!ignore {}", "!set member_voices off"])
async def test_member_is_default_voice_until_they_may_not_be_imitated(harness, change):
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("bb"), by=harness.admin)
    await harness.invoke_slash_command("set", None, harness.admin, name="voice", member=harness.admin)
    reply = await harness.send_as_member("!mimic")
    assert reply.startswith("bb")
    assert f"an imitation of {harness.admin.mention}" in reply
    await harness.send_as_admin(change.format(harness.admin.mention))
    reply = await harness.send_as_member("!mimic")
    assert reply.startswith(("aa", "bb"))
    assert "imitation" not in reply
    assert "is now" not in await harness.send_as_admin(f"!set voice {harness.admin.mention}")


async def test_values_are_validated_against_the_guild(harness):
    discord, initial_settings = harness.discord, await harness.send_as_admin("!settings")
    staff, games = harness.add_staff_channel(), harness.add_channel("games")
    read_only = harness.add_channel("rules", overwrites={discord.bot: deny_permissions(Permission.SEND_MESSAGES)})
    other_guild = discord.add_guild()
    for arguments, expected in {
        f"required_role {other_guild.bot_role.id}": "no such role",
        "required_role Nonexistent": "role's mention",
        f"log_channel {discord.add_channel(other_guild, 'log').mention}": "no channel of this server",
        f"log_channel {discord.add_thread(games, 'thread').mention}": "thread",
        f"log_channel {read_only.mention}": "Send Messages",
        f"log_channel {games.mention} channel": "whole server",
        f"voice {harness.member.mention}": "learned nothing",
        f"voice {staff.mention}": "can't use that channel",
        f"voice nothing {games.mention}": "no style",
        f"chaos 3 {harness.member.mention}": "no member",
    }.items():
        assert expected in await harness.send_as_admin(f"!set {arguments}"), arguments
    assert await harness.send_as_admin("!settings") == initial_settings


async def test_slash_form_takes_typed_values_and_scopes(harness):
    games = harness.add_channel("games")
    for options, expected in (
        (
            {"name": "required_role", "role": harness.admin_role, "scope": "server"},
            f"{harness.admin_role.id}> for this",
        ),
        ({"name": "speak", "value": "off", "channel": games}, f"`off` for {games.mention}"),
        ({"name": "log_channel", "channel": games}, f"{games.mention} for this server"),
    ):
        reply, *_ = await harness.invoke_slash_command("set", None, harness.admin, **options)
        assert expected in reply.content


async def test_default_voice_falls_back_to_the_channel_where_it_may_not_be_used(harness):
    staff, staff_lounge = harness.add_staff_channel(), harness.add_staff_channel("lounge")
    await harness.train_channel(make_prefixed_messages("aa"))
    await harness.train_channel(make_prefixed_messages("zz"), staff)
    await harness.send_as_admin(f"!set voice {staff.mention} server", staff)
    assert (await harness.send_as_admin("!mimic", staff_lounge)).startswith("zz")
    assert (await harness.send_as_member("!mimic")).startswith("aa")
    assert "can't use that channel" in await harness.send_as_member(f"!mimic {staff.mention}")
