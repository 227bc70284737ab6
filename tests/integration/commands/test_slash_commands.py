"""Registration and autocomplete of slash commands."""


async def test_options_autocomplete(harness):
    def request_choices(*arguments, **options):
        return harness.discord.request_autocomplete(harness.general, harness.admin, *arguments, **options)

    assert await request_choices("set", "name", "repl") == ["reply_chance", "replies"]
    assert await request_choices("set", "value", "berl", name="timezone") == ["Europe/Berlin"]
    assert await request_choices("help", "command", "opt") == ["optout", "optin"]
    assert await request_choices("forget", "since", "m") == ["10m", "30m"]


async def test_unchanged_commands_are_not_synchronized_again(harness):
    await harness.restart_bot()
    assert len(harness.discord.request_log.find_requests("PUT *")) == 1
