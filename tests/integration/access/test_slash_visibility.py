"""Where and to whom Discord offers the slash commands."""


async def test_admin_commands_are_hidden_from_members(harness):
    visible_to_member = harness.discord.get_visible_commands(harness.general, harness.member)
    visible_to_admin = harness.discord.get_visible_commands(harness.general, harness.admin)
    assert "/mimic" in visible_to_member
    assert visible_to_admin - visible_to_member >= {"/train", "/listen", "/autopost", "/set", "/settings", "/forget"}


async def test_admin_commands_are_visible_if_admin_roles_are_configured(stopped_harness):
    stopped_harness.config["discord"] = {"admin_roles": [stopped_harness.admin_role.id]}
    await stopped_harness.start_bot()
    assert "/train" in stopped_harness.discord.get_visible_commands(stopped_harness.general, stopped_harness.member)


async def test_commands_are_for_guild_installs_and_only_privacy_and_help_work_in_dms(harness):
    payloads = harness.discord.state.commands
    assert {tuple(payload["integration_types"]) for payload in payloads.values()} == {(0,)}
    names_in_dms = {name for name, payload in payloads.items() if payload["contexts"] != [0]}
    assert names_in_dms == {"help", "privacy", "optout", "optin", "mydata"}
