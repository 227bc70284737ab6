"""`!quiz`."""

import discord
from discord import app_commands
from discord.ext import commands

from bot.access.levels import PermissionLevel
from bot.commands.arguments import ChannelOption
from bot.commands.autocomplete import Choices, filter_choices
from bot.commands.context import CommandContext
from bot.commands.metadata import CommandMetadata, hybrid_command
from bot.commands.pagination import send_pages
from bot.commands.parsers.quiz import MAX_ROUNDS, StartQuiz, parse_quiz_arguments
from bot.commands.parsers.voice import SOURCE_DESCRIPTION
from bot.commands.quiz_rounds import QuizGame, QuizHost
from bot.services.posting.quiz import QuizService
from bot.services.posting.voices import VoiceService

_QUIZ = CommandMetadata(
    PermissionLevel.MEMBER,
    {
        "": "real or generated? A round in this channel's voice",
        "who": "whose voice is this imitation?",
        "rounds:5": f"up to {MAX_ROUNDS} rounds in a row",
        "scores": "this server's leaderboard",
        "from:server": "in any voice that `mimic` takes",
    },
    emits_learned_text=True,
)


class QuizCog(commands.Cog):
    def __init__(self, host: QuizHost, quiz: QuizService, voices: VoiceService) -> None:
        self._host = host
        self._quiz = quiz
        self._voices = voices

    @hybrid_command("quiz", _QUIZ)
    @app_commands.rename(source="from")
    @app_commands.describe(
        voice="Several members or channels to draw from",
        mode="Which game, or the leaderboard",
        rounds="How many rounds",
        member="Whose messages to draw from",
        channel="Another channel to draw from",
        source=SOURCE_DESCRIPTION,
    )
    @app_commands.choices(
        mode=[
            app_commands.Choice(name="Real or generated?", value="real"),
            app_commands.Choice(name="Whose voice is it?", value="who"),
            app_commands.Choice(name="Leaderboard", value="scores"),
        ]
    )
    async def start_quiz(
        self,
        ctx: CommandContext,
        *,
        voice: str = "",
        mode: str = "",
        rounds: app_commands.Range[int, 1, MAX_ROUNDS] | None = None,
        member: discord.User | None = None,
        channel: ChannelOption = None,
        source: str = "",
    ) -> None:
        """Real or generated? Whose voice is it? Vote with the buttons."""
        request = parse_quiz_arguments(
            voice, author_id=ctx.author.id, mode=mode, rounds=rounds, member=member, channel=channel, source=source
        )
        if isinstance(request, StartQuiz):
            game = QuizGame(ctx.guild_channel, request.selector, request.mode, request.round_count, ctx.author.id)
            await self._host.start_game(game, ctx.send_reply)
        elif lines := self._quiz.format_leaderboard(ctx.guild_id):
            await send_pages(ctx, "**Quiz leaderboard**", lines)
        else:
            await ctx.send_reply(f"Nobody has a score yet. Start a round with {ctx.format_command('quiz')}.")

    @start_quiz.autocomplete("source")
    async def complete_source(self, interaction: discord.Interaction, query: str) -> Choices:
        return filter_choices(self._voices.list_visible_source_names(interaction.channel), query)
