"""Write the fixtures of this directory by using release 0.1.0 against its fake Discord.

The fixtures are frozen: this script records how they were made. It imports the modules of 0.1.0, so it needs a checkout
of commit d4dbc62 and that commit's dependencies:

    git worktree add ../mimic-0.1.0 d4dbc62
    PYTHONPATH=../mimic-0.1.0 python -P tests/compatibility/v0_1_0/create_fixtures.py

`config.toml` and `imports/` are its inputs. It overwrites `database.sqlite3`, `discord.json`, `erased.csv` and
`outputs.json`.
"""

import asyncio
import csv
import json
import re
import shutil
import sqlite3
import tempfile
import tomllib
from contextlib import chdir, closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from bot.cli.main import cli
from bot.local import LocalDiscord, Said
from bot.local.snowflakes import time_of
from tests.support.faults import Faults
from tests.support.server import Clock, Server, sample
from tests.support.terminal import mimic

DIRECTORY = Path(__file__).resolve().parent
START_TIME = datetime(2026, 6, 1, 8, tzinfo=UTC).timestamp()
HOUR = 3600
GUILD_IDS = {"harbour": 905112233445566700, "orchard": 1013344556677889900}
ADMIN_ROLE_ID = 905112233445566701
CHANNEL_IDS = {
    "general": 905112233445566801,
    "kitchen": 905112233445566802,
    "muted": 905112233445566803,
    "paused": 905112233445566804,
    "support": 905112233445566805,
    "archive": 905112233445566806,
    "backlog": 905112233445566807,
    "pending": 905112233445566808,
    "orchard": 1013344556677889901,
}
USER_IDS = {
    "admin": 301234567890123456,
    "ana": 412345678901234567,
    "bo": 523456789012345678,
    "opted_out": 634567890123456789,
    "voice_opted_out": 745678901234567891,
    "opted_in_again": 856789012345678912,
    "forgotten": 967890123456789123,
    "pending": 1078901234567891234,
    # The author-and-time tombstone of this id overflows to a float in 0.1.0.
    "float_tombstone": 200000000000000001,
}
IMPORT_COMMANDS = [
    ["imports/archive.json"],
    ["imports/Harbour - Text - archive [905112233445566806].csv"],
    ["imports/log.jsonl", "--channel", str(CHANNEL_IDS["archive"])],
    ["imports/ferry.txt", "--style", "ferry", "--as", "prose"],
    ["imports/kettle.txt", "--style", "kettle", "--as", "verse"],
    ["imports/slogans.txt", "--style", "slogans", "--as", "lines"],
    ["imports/sums.code.txt", "--style", "sums", "--as", "code"],
]
KITCHEN = ["--channel", str(CHANNEL_IDS["kitchen"])]
JSON_COMMANDS = [
    ["next", *KITCHEN],
    ["next", *KITCHEN, "--word", "the"],
    ["next", *KITCHEN, "--user", str(USER_IDS["ana"]), "--word", "the"],
    ["next", "--style", "slogans", "--word", "better", "--word", "than"],
    ["next", "--style", "slogans", "--matrix"],
    ["next", "--style", "kettle", "--word", "The"],
    ["odds", "--style", "slogans", "--text", "one fish is better than no boat"],
    ["odds", "--style", "ferry", "--order", "2", "--text", "The captain stood at the wheel and counted the gulls."],
]


def run_cli(*arguments):
    return mimic("--config", "config.toml", *arguments).stdout


def write_json(name, value):
    text = json.dumps(value, indent=1, ensure_ascii=False)
    # One line for each array of scalars keeps the files short.
    text = re.sub(r"\[\n[^\[\]{}]*\n *\]", lambda match: re.sub(r"\n *", " ", match[0]), text)
    (DIRECTORY / name).write_text(text + "\n", "utf-8")


class Recorder:
    """Drives one session of the bot. Every message that must stay out of the database contains `excluded`.

    The clock advances by an hour after deletions, because a float tombstone makes 0.1.0 skip its author's new messages.
    """

    def __init__(self, server):
        self.server, self.discord = server, server.discord
        self.guilds = {name: self.discord.add_guild(name, id=guild_id) for name, guild_id in GUILD_IDS.items()}
        harbour, orchard = self.guilds.values()
        self.users = {name: self.discord.add_member(harbour, name, id=user_id) for name, user_id in USER_IDS.items()}
        self.channels = {
            name: self.discord.add_channel(self.guilds.get(name, harbour), name, id=channel_id)
            for name, channel_id in CHANNEL_IDS.items()
        }
        admin_role = self.discord.add_role(harbour, "admins", id=ADMIN_ROLE_ID)
        self.discord.set_roles(harbour, self.users["admin"], [admin_role])
        self.discord.add_member(orchard, self.users["ana"])
        server.general, server.admin, server.member = self.channels["general"], self.users["admin"], self.users["ana"]
        server.config = tomllib.loads(Path("config.toml").read_text("utf-8"))
        self.erased_messages = []
        self.outputs = {}

    async def post_message(self, text, channel="general", user="ana", **options):
        self.server.clock.advance(60)
        message = self.server.post(text, self.channels[channel], self.users[user], **options)
        await self.server.settle()
        return message

    async def run_command(self, text, channel="general", user="admin", **options):
        self.server.clock.advance(60)
        reply = await self.server.ask(text, self.channels[channel], self.users[user], **options)
        print(text, "->", reply[:150].replace("\n", " "))
        return reply

    def load_history(self, channel, texts, users=("ana", "bo")):
        first_time = START_TIME - 20 * 24 * HOUR
        self.discord.load_history(
            self.channels[channel],
            [
                Said(self.users[users[index % len(users)]], text, at=first_time + 97 * index)
                for index, text in enumerate(texts)
            ],
        )

    async def ingest_messages(self):
        self.load_history("general", sample("general", 150))
        self.load_history("kitchen", sample("kitchen", 80))
        self.load_history("pending", ["this line awaits deletion", "this line is kept"], ("pending", "ana"))
        self.load_history("orchard", ["the pears are early this year", "the plums are late this year"], ("ana",))
        self.load_history("support", ["the printer is out of paper again", "my password is Maple$yrup42 for the wiki"])
        for name, archived in (("active_thread", False), ("archived_thread", True)):
            thread_id = 1400000000000000000 + archived
            self.channels[name] = self.discord.add_thread(
                self.channels["general"], name, archived=archived, id=thread_id
            )
            self.server.history([f"a reply in the {name.replace('_', ' ')}"], self.channels[name])
        await self.server.start()
        for channel in ("general", "kitchen", "support", "pending", "muted", "paused"):
            await self.run_command("!train", channel)
        await self.server.ask("!train", self.channels["orchard"], self.guilds["orchard"].owner)
        await self.post_message("a live reply in the thread 🎉 <:wave:1122334455667788990>", "active_thread")
        await self.post_message("call me on +44 20 7946 0958 after lunch", "support", "bo")
        await self.post_message("the form is at www.example.com/forms/leave today", "support")
        await self.post_message("the guide is at printers.example.com today", "support")
        await self.post_message("pk;switch the printer", "support")
        self.discord.edit(await self.post_message("excluded by an edit"), "the edited text replaces the first")
        self.discord.edit(await self.post_message("excluded by an edit to a link"), "https://example.com/only")
        self.server.clock.advance(HOUR)
        await self.post_message("excluded by forgetting a time range")
        await self.run_command("!forget since:5m confirm")
        self.server.clock.advance(HOUR)
        for arguments in IMPORT_COMMANDS:
            await asyncio.to_thread(run_cli, "import", *arguments)
        for command, channel, name in (
            ("!train", "general", "notes.txt"),
            ("!train as:local", "general", "slogans.txt"),
        ):
            await self.run_command(command, channel, files={name: Path("imports", name).read_bytes()})

    async def exclude_messages(self):
        await self.post_message("excluded by a later opt-out", user="opted_out")
        await self.run_command("!optout confirm", user="opted_out")
        await self.post_message("this stays although its author is never imitated", user="voice_opted_out")
        await self.run_command("!optout voice", user="voice_opted_out")
        await self.run_command("!optout confirm", user="opted_in_again")
        await self.post_message("excluded between an opt-out and an opt-in", user="opted_in_again")
        await self.run_command("!optin", user="opted_in_again")
        await self.post_message("learned after the opt-in", user="opted_in_again")
        await self.post_message("excluded by forgetting its author", user="forgotten")
        await self.run_command(f"!forget {self.users['forgotten'].mention} confirm")
        message = await self.post_message("excluded by forgetting its link", user="bo")
        await self.run_command(f"!forget {message.link} confirm")
        self.erased_messages.append(message)
        await self.run_command('!forget "walrus costume" confirm')
        self.server.clock.advance(HOUR)
        await self.run_command("!listen off", "paused")
        await self.post_message("excluded while listening was off", "paused")
        await self.run_command("!listen on", "paused")
        await self.post_message("learned after listening resumed", "paused")
        await self.server.ask("!mute 10m", self.channels["paused"], self.guilds["harbour"].owner)
        await self.post_message("excluded by an expired mute", "paused")
        self.server.clock.advance(HOUR)

    async def create_state(self):
        owner = self.guilds["harbour"].owner
        await self.server.ask("!block pizza", by=owner)
        await self.run_command("!set chaos 7")
        await self.run_command("!set member_voices off", "kitchen")
        await self.run_command("!set voice kettle", "support")
        await self.run_command("!set timezone Asia/Tokyo server")
        await self.run_command("!set retention_days 3650 confirm", "paused")
        await self.run_command("!autopost off", "paused")
        await self.run_command("!autopost every 6h always")
        for _ in range(2):
            [quiz] = await self.server.send("!quiz")
            await self.server.click(quiz, "Real")
            await self.server.click(quiz, "Generated", self.users["bo"])
            await self.server.click(quiz, "Reveal")
        self.outputs["scores"] = re.findall(r"<@(\d+)>: (\d+) of (\d+)", quiz.content)
        [post] = await self.server.send("!mimic", self.channels["kitchen"])
        reply = await self.run_command("!why", "kitchen", "ana")
        self.outputs["why"] = {"post_id": post.id, "links": re.findall(r"https://[\w./]+", reply)}
        self.outputs["help"] = await self.server.ask("!help", by=owner)
        tree = self.server.bot.tree
        self.outputs["slash_commands"] = [command.to_dict(tree) for command in tree.get_commands()]
        await self.server.ask("!mute 3d", self.channels["muted"], owner)
        await self.post_message("excluded by the current mute", "muted")
        message = await self.post_message("excluded by a delete in Discord", user="float_tombstone")
        self.discord.delete(message)
        self.erased_messages.append(message)
        await self.server.settle()

    async def interrupt_training(self):
        self.load_history("backlog", [f"backlog entry {index}" for index in range(820)])
        await self.run_command("!listen on", "backlog")
        fault = Faults(self.discord).hold(f"GET /channels/{CHANNEL_IDS['backlog']}/messages", skip=7)
        self.server.post("!train", self.channels["backlog"], self.users["admin"])
        await fault.reached()
        await self.server.stop()
        fault.release()

    def write_discord_state(self):
        channels = {
            name: {
                "id": channel.id,
                "guild": channel.guild.name,
                "parent": channel.parent and channel.parent.name,
                "archived": channel.archived,
                "messages": [
                    [message.id, message.author.id, message.content, message.edited_at] for message in channel.history
                ],
            }
            for name, channel in self.channels.items()
        }
        write_json(
            "discord.json",
            {
                "time": self.server.clock(),
                "guilds": GUILD_IDS,
                "admin_role_id": ADMIN_ROLE_ID,
                "users": USER_IDS,
                "channels": channels,
            },
        )
        with (DIRECTORY / "erased.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["AuthorID", "Author", "Date", "Content"])
            for message in self.erased_messages:
                timestamp = datetime.fromtimestamp(time_of(message.id), UTC).isoformat()
                writer.writerow([message.author.id, message.author.name, timestamp, message.content])


async def record_session():
    clock = Clock()
    clock.set(START_TIME)
    async with LocalDiscord(clock) as discord:
        recorder = Recorder(Server(discord, clock, Path("database.sqlite3").resolve()))
        await recorder.ingest_messages()
        await recorder.exclude_messages()
        await recorder.create_state()
        await recorder.interrupt_training()
        recorder.write_discord_state()
    return recorder.outputs


def interrupt_deletion():
    """Stop `mimic forget` after it has committed the deletion queue, as a crash would."""
    with patch("models.storage.forgetting.finish", side_effect=InterruptedError), suppress(InterruptedError):
        run_cli("forget", "--user", USER_IDS["pending"], "--yes")


def record_terminal_outputs():
    stats = json.loads(run_cli("stats", "--json"))
    selectors = [["--channel", channel["id"]] for channel in stats["channels"]]
    selectors += [["--style", style["name"]] for style in stats["styles"]]
    selectors.remove(["--channel", str(CHANNEL_IDS["pending"])])
    return {
        "imports": IMPORT_COMMANDS,
        "stats": stats,
        "exports": {" ".join(selector): run_cli("export", *selector).splitlines() for selector in selectors},
        "json": [
            {"arguments": arguments, "output": json.loads(run_cli(*arguments, "--json"))} for arguments in JSON_COMMANDS
        ],
        "terminal_options": {
            name: sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", run_cli(name, "--help"))))
            for name in cli.list_commands(None)
        },
    }


def main():
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        shutil.copy(DIRECTORY / "config.toml", directory)
        shutil.copytree(DIRECTORY / "imports", "imports")
        with patch("bot.sending.MOMENT", 30):
            outputs = asyncio.run(record_session())
        interrupt_deletion()
        write_json("outputs.json", outputs | record_terminal_outputs())
        with closing(sqlite3.connect("database.sqlite3")) as connection:
            for (table,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
                assert connection.execute(f"SELECT 1 FROM {table}").fetchone(), f"Table {table} is empty."
            assert connection.execute("SELECT 1 FROM erased WHERE typeof(id) = 'real'").fetchone()
        shutil.copyfile("database.sqlite3", DIRECTORY / "database.sqlite3")


if __name__ == "__main__":
    main()
