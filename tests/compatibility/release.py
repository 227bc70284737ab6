"""Load what release 0.1.0 recorded in `v0_1_0/`. `v0_1_0/create_fixtures.py` shows how each state came about."""

import json
from pathlib import Path

from bot.demo.fake_discord import HistoryEntry
from tests.support.terminal import invoke_cli

SUPPRESS_EMBEDS = 4
DIRECTORY = Path(__file__).parent / "v0_1_0"
DISCORD_STATE = json.loads((DIRECTORY / "discord.json").read_text("utf-8"))
OUTPUTS = json.loads((DIRECTORY / "outputs.json").read_text("utf-8"))


def get_channel_id(name):
    return DISCORD_STATE["channels"][name]["id"]


def export_texts(channel_name):
    """Return the texts that `mimic export` prints for one channel."""
    lines = invoke_cli("export", "--channel", get_channel_id(channel_name)).stdout.splitlines()
    return [json.loads(line)["text"] for line in lines]


def get_message_counts():
    """Return the message count of each channel id and style name, from `mimic stats`."""
    stats = json.loads(invoke_cli("stats", "--json").stdout)
    return {source.get("id") or source["name"]: source["messages"] for source in stats["channels"] + stats["styles"]}


def select_recorded_fields(actual, recorded):
    """Return `actual` without the object keys that `recorded` lacks, since later releases may add fields."""
    if isinstance(actual, dict) and isinstance(recorded, dict):
        return {key: select_recorded_fields(actual[key], recorded[key]) for key in recorded if key in actual}
    if isinstance(actual, list) and isinstance(recorded, list) and len(actual) == len(recorded):
        return list(map(select_recorded_fields, actual, recorded, strict=True))
    return actual


class RestoredDiscord:
    """Recreates the recorded guilds, members, channels and messages, and makes them the harness's defaults."""

    def __init__(self, harness):
        self.harness = harness
        discord = harness.discord
        harness.clock.set_time(DISCORD_STATE["time"] + 60)
        guilds = {
            name: discord.add_guild(name, guild_id=guild_id) for name, guild_id in DISCORD_STATE["guilds"].items()
        }
        self.guild = guilds["harbour"]
        self.users = {
            name: discord.add_member(self.guild, name, user_id=user_id)
            for name, user_id in DISCORD_STATE["users"].items()
        }
        admin_role = discord.add_role(self.guild, "admins", role_id=DISCORD_STATE["admin_role_id"])
        discord.set_roles(self.guild, self.users["admin"], [admin_role])
        authors = {user.id: user for user in [discord.bot, *self.users.values()]}
        self.channels, self.messages = {}, {}
        for name, state in DISCORD_STATE["channels"].items():
            guild = guilds[state["guild"]]
            if state["parent"]:
                parent = self.channels[state["parent"]]
                channel = discord.add_thread(parent, name, archived=state["archived"], thread_id=state["id"])
            else:
                channel = discord.add_channel(guild, name, channel_id=state["id"])
            self.channels[name] = channel
            for message_id, author_id, content, edited_at in state["messages"]:
                # Guild owners are the only other authors, and they only ran commands.
                [message] = discord.load_history(
                    channel, [HistoryEntry(authors.get(author_id, guild.owner), content, message_id)]
                )
                message.edited_at = edited_at
                message.flags = SUPPRESS_EMBEDS if message.author is discord.bot else 0
                self.messages[message_id] = message
        harness.guild, harness.general = self.guild, self.channels["general"]
        harness.admin, harness.member, harness.other_member = (self.users[name] for name in ("admin", "ana", "bo"))
