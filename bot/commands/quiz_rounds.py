"""Run quiz rounds, for `!quiz` and for schedules."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import discord

from bot.commands.views import BaseView
from bot.discord_api.channels import MessageChannel
from bot.discord_api.errors import SilentError, format_error_message
from bot.discord_api.formatting import escape_markdown
from bot.discord_api.sending import edit_message, send_message
from bot.runtime.tasks import TaskRegistry
from bot.services.posting.posting_policy import PostingPolicy
from bot.services.posting.provenance import ProvenanceService
from bot.services.posting.quiz import GameScores, QuizService
from bot.services.posting.quiz_questions import QuizMode, QuizQuestion, QuizQuestionService
from bot.services.posting.voices import VoiceSelector
from models.errors import UserError

DEFAULT_ROUND_SECONDS = 30
# The round's own timer ends it. The view's timeout, which each click restarts, is only a fallback.
_VIEW_TIMEOUT_SECONDS = 300
_HEADINGS = frozendict({QuizMode.REAL: "Real or generated?", QuizMode.WHO: "Whose voice is this imitation?"})

type _ViewSender = Callable[..., Awaitable[discord.Message]]


@dataclass
class QuizGame:
    """One or several rounds. Only `starter_id`, which is None for a schedule, can reveal an answer early."""

    channel: MessageChannel
    selector: VoiceSelector
    mode: QuizMode = QuizMode.REAL
    round_count: int = 1
    starter_id: int | None = None
    round_number: int = 1
    scores: GameScores = field(default_factory=dict)


class QuizHost:
    def __init__(
        self,
        questions: QuizQuestionService,
        quiz: QuizService,
        provenance: ProvenanceService,
        posting_policy: PostingPolicy,
        tasks: TaskRegistry,
        round_seconds: float = DEFAULT_ROUND_SECONDS,
    ) -> None:
        self._questions = questions
        self._quiz = quiz
        self._provenance = provenance
        self._posting_policy = posting_policy
        self._tasks = tasks
        self._round_seconds = round_seconds
        # Later rounds bypass the cooldown, so a channel has at most one game of several rounds.
        self._long_games: dict[int, QuizGame] = {}

    async def post_round(self, channel: MessageChannel, selector: VoiceSelector) -> discord.Message:
        """Post one round that nobody asked for."""
        return await self._post_question(QuizGame(channel, selector), partial(send_message, channel))

    async def start_game(self, game: QuizGame, send: _ViewSender) -> None:
        """Post the first round through `send`. Each reveal posts the next round, unless nobody voted."""
        if game.round_count > 1 and self._long_games.setdefault(game.channel.id, game) is not game:
            raise UserError("A quiz of several rounds is already running here. Join in, or wait until it ends.")
        try:
            await self._post_question(game, send)
        except BaseException:
            self._end_game(game)
            raise

    async def _post_question(self, game: QuizGame, send: _ViewSender) -> discord.Message:
        question = await self._questions.create_question(game.channel, game.mode, game.selector, game.starter_id)
        view = QuizView(self._tasks, self._posting_policy, game, question, partial(self._finish_round, game, question))
        progress = f" Round {game.round_number} of {game.round_count}." if game.round_count > 1 else ""
        text = (
            f"**{_HEADINGS[game.mode]}**{progress} You have {self._round_seconds:g} seconds.\n{question.format_quote()}"
        )
        message = await self._provenance.record_post(
            game.channel, send(text, view=view), [question.result], game.starter_id, is_concealed=True
        )
        view.start_timer(message, self._round_seconds)
        return message

    async def _finish_round(
        self, game: QuizGame, question: QuizQuestion, message: discord.Message, votes: dict[int, int]
    ) -> None:
        text, has_next_round = "", False
        try:
            game_scores = game.scores if game.round_count > 1 else None
            text = await self._quiz.score_round(game.channel, question, votes, game_scores)
            is_last_round = game.round_number == game.round_count
            with suppress(discord.NotFound, discord.Forbidden):
                await edit_message(message, text if votes or is_last_round else f"{text}\nThat ends the game.")
                has_next_round = bool(votes) and not is_last_round and await self._try_next_round(game)
        finally:
            if not has_next_round:
                self._end_game(game)
            await self._provenance.reveal_post(message.id, text, [question.result])

    async def _try_next_round(self, game: QuizGame) -> bool:
        game.round_number += 1
        try:
            await self._post_question(game, partial(send_message, game.channel))
        except UserError as error:
            if not isinstance(error, SilentError):
                await send_message(game.channel, f"The game ends here. {format_error_message(error)}")
            return False
        return True

    def _end_game(self, game: QuizGame) -> None:
        if self._long_games.get(game.channel.id) is game:
            del self._long_games[game.channel.id]


class QuizView(BaseView):
    """The buttons and the votes of one round. `finish_round` is called once, with the post and the votes."""

    def __init__(
        self,
        tasks: TaskRegistry,
        posting_policy: PostingPolicy,
        game: QuizGame,
        question: QuizQuestion,
        finish_round: Callable[[discord.Message, dict[int, int]], Awaitable[None]],
    ) -> None:
        super().__init__(tasks, _VIEW_TIMEOUT_SECONDS)
        self._posting_policy = posting_policy
        self._game = game
        self._finish_round = finish_round
        self._votes: dict[int, int] = {}
        self._is_revealed = False
        for choice_index, label in enumerate(question.choices):
            self.add_item(
                _CallbackButton(label, discord.ButtonStyle.primary, partial(self._record_vote, choice_index, label))
            )
        if game.starter_id:
            self.add_item(_CallbackButton("Reveal", discord.ButtonStyle.secondary, self._reveal_early))

    def start_timer(self, message: discord.Message, delay_seconds: float) -> None:
        self.message = message
        if not self._is_revealed:
            self._tasks.start_task(self._reveal_after_delay(message, delay_seconds), self, is_daemon=True)

    async def _record_vote(self, choice_index: int, label: str, interaction: discord.Interaction) -> None:
        self._posting_policy.require_not_ignored(self._game.channel.guild.id, interaction.user.id)
        if self._is_revealed:
            raise UserError("That round is over.")
        if interaction.user.id in self._votes:
            raise UserError("You have voted already. Wait for the reveal.")
        self._votes[interaction.user.id] = choice_index
        await send_message(interaction, f"You voted: {escape_markdown(label)}.", ephemeral=True)

    async def _reveal_early(self, interaction: discord.Interaction) -> None:
        if interaction.user.id != self._game.starter_id:
            raise UserError("Only the one who started this round can end it early.")
        await interaction.response.defer()
        if (message := self.message or interaction.message) and not self._is_revealed:
            self._tasks.cancel_tasks(self)
            await self._reveal_answer(message)

    async def _reveal_after_delay(self, message: discord.Message, delay_seconds: float) -> None:
        await asyncio.sleep(delay_seconds)
        await self._reveal_answer(message)

    async def _reveal_answer(self, message: discord.Message) -> None:
        self._is_revealed = True
        self.stop()
        await self._finish_round(message, self._votes)


class _CallbackButton(discord.ui.Button[QuizView]):
    def __init__(
        self, label: str, style: discord.ButtonStyle, on_click: Callable[[discord.Interaction], Awaitable[None]]
    ) -> None:
        super().__init__(label=label, style=style)
        self._on_click = on_click

    async def callback(self, interaction: discord.Interaction) -> None:
        await self._on_click(interaction)
