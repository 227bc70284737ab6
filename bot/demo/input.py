"""Translation of each typed line to an action on the fake Discord."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bot.demo.fake_discord import Message, User
from bot.demo.fake_discord.commands import CommandType
from bot.demo.fixtures import DemoGuild
from bot.demo.output import DemoOutput
from bot.demo.renderer import list_component_labels
from bot.demo.slash_options import convert_option, read_attachment, split_options
from models.errors import UserError

# The typed equivalents of actions in Discord's user interface.
GESTURES = frozendict(
    {
        "#channel": "switch to that channel",
        "/command a:1 b:2": "run a slash command with named options",
        ":as NAME": "act as a member who is not an admin; `:as you` switches back",
        ":reply TEXT": "reply to the bot's last post",
        ":edit TEXT": "edit your last message",
        ":delete": "delete your last message",
        ":attach FILE TEXT": "post with a file, as in `:attach poems.txt !train as:poems`",
        ":menu COMMAND": "right-click the bot's last post, as in `:menu Why`",
        ":menu COMMAND @NAME": "right-click a member, as in `:menu Mimic @you`",
        ":quit": "exit; Ctrl+D also exits",
    }
)


class InputHandler:
    def __init__(self, guild: DemoGuild, output: DemoOutput) -> None:
        self._guild = guild
        self._discord = guild.discord
        self._output = output
        self._sent_messages: list[Message] = []

    async def handle_line(self, line: str) -> None:
        """Perform the action for `line`, or raise UserError."""
        first_word, _, arguments = line.partition(" ")
        if await self._try_component(line):
            return
        if re.fullmatch(r"#[\w-]+", line):
            self._switch_channel(line[1:])
        elif re.fullmatch(r":[a-z]{2,}", first_word):
            self._handle_gesture(first_word, arguments.strip())
        elif re.fullmatch(r"/\w+", first_word):
            self._invoke_slash_command(first_word[1:].lower(), arguments.strip())
        else:
            self._post_message(line)

    def _handle_gesture(self, name: str, arguments: str) -> None:
        match name:
            case ":as":
                self._switch_user(arguments)
            case ":reply":
                self._post_message(arguments, reply_to=self._get_last_bot_post())
            case ":edit":
                self._discord.edit_message(self._get_last_chat_message(), self._guild.resolve_mentions(arguments))
            case ":delete":
                self._discord.delete_message(self._get_last_chat_message())
            case ":attach":
                self._post_attachment(arguments)
            case ":menu":
                self._invoke_context_menu(arguments)
            case _:
                self._output.print_stderr("\n".join(f"  {usage:<20} {effect}" for usage, effect in GESTURES.items()))

    def _post_message(self, text: str, reply_to: Message | None = None, files: dict[str, bytes] | None = None) -> None:
        guild = self._guild
        content = guild.resolve_mentions(text)
        self._sent_messages.append(
            self._discord.post_message(
                guild.current_channel, guild.current_user, content, reply_to=reply_to, files=files
            )
        )

    def _post_attachment(self, arguments: str) -> None:
        match = re.fullmatch(r"""("[^"]+"|'[^']+'|\S+)\s*(.*)""", arguments)
        if match is None:
            raise UserError("`:attach` requires a file, as in `:attach poems.txt !train as:poems`.")
        self._post_message(match[2] or "!train", files=dict([read_attachment(match[1])]))

    async def _try_component(self, line: str) -> bool:
        """If `line` is the number or label of a button or menu option of the newest post that has any, use it."""
        user = self._guild.current_user
        posts = (post for post in reversed(self._discord.posts) if post.components and post.is_visible_to(user))
        if (post := next(posts, None)) is None:
            return False
        for number, (label, key, is_button) in enumerate(list_component_labels(post), 1):
            if line.casefold() in (str(number), label.casefold()):
                with _translate_client_errors():
                    await (self._discord.click_button if is_button else self._discord.select_options)(post, user, key)
                if not is_button:
                    self._output.print_stderr(f"Selected option {number}.")
                return True
        return False

    def _switch_channel(self, name: str) -> None:
        channel = self._guild.channels.get_entry(name)
        if channel is None:
            raise UserError(f"No channel is named #{name}. The channels are #{', #'.join(self._guild.channels.names)}.")
        self._guild.current_channel = channel
        self._output.print_stderr(f"You are in #{channel.name}, which has {len(channel.history):,} messages.")

    def _switch_user(self, name: str) -> None:
        user = self._get_member(name)
        if user is self._discord.bot:
            raise UserError(f"{user.name} is the bot. Try `:as {self._guild.members.names[-1]}`.")
        self._guild.current_user = user

    def _invoke_slash_command(self, name: str, arguments: str) -> None:
        guild = self._guild
        command = self._discord.state.commands.get(name)
        if command is None:
            raise UserError(f"There is no command /{name}. /help lists the commands.")
        self._require_visible_command(f"/{name}")
        definitions = {option["name"]: option for option in command.get("options") or ()}
        texts = split_options(command, arguments)
        options = {key: convert_option(guild, definitions[key], text) for key, text in texts.items()}
        with _translate_client_errors():
            self._discord.invoke_slash_command(guild.current_channel, guild.current_user, name, **options)

    def _invoke_context_menu(self, arguments: str) -> None:
        query, _, member_name = arguments.partition("@")
        command_type = CommandType.USER if member_name else CommandType.MESSAGE
        commands = self._discord.state.context_menu_commands
        names = (name for other_type, name in commands if other_type == command_type)
        name = next((name for name in names if name.casefold() == query.strip().casefold()), None)
        if name is None:
            usages = [f"`:menu {name}{' @NAME' if key == CommandType.USER else ''}`" for key, name in commands]
            raise UserError(f"Right-click commands: {', '.join(usages) or 'none'}.")
        self._require_visible_command(name)
        target = self._get_member(member_name) if member_name else self._get_last_bot_post()
        with _translate_client_errors():
            self._discord.invoke_context_menu(self._guild.current_channel, self._guild.current_user, name, target)

    def _require_visible_command(self, name: str) -> None:
        user = self._guild.current_user
        if name not in self._discord.get_visible_commands(self._guild.current_channel, user):
            raise UserError(f"Discord hides {name} from {user.name}. `:as you` switches back to the admin.")

    def _get_member(self, name: str) -> User:
        members = self._guild.members
        user = members.get_entry(name.removeprefix("@"))
        if user is None:
            raise UserError(f"No member is named {name!r}. Try {members.names[-1]!r}, or type @ and press Tab.")
        return user

    def _get_last_bot_post(self) -> Message:
        channel = self._guild.current_channel
        for post in reversed(self._discord.posts):
            if post.channel is channel and not (post.ephemeral or post.deleted):
                return post
        raise UserError(f"The bot has no post in #{channel.name} yet.")

    def _get_last_chat_message(self) -> Message:
        for message in reversed(self._sent_messages):
            if message.author is self._guild.current_user and not (message.deleted or message.content.startswith("!")):
                return message
        raise UserError("You have not posted a message yet, apart from commands.")


@contextmanager
def _translate_client_errors() -> Iterator[None]:
    """Convert the ValueError that the fake Discord raises for input that Discord's client would reject."""
    try:
        yield
    except ValueError as error:
        raise UserError(str(error)) from None
