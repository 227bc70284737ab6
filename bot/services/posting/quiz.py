"""Score the rounds of `!quiz`, and format their results."""

from collections.abc import Iterable, Mapping

from bot.discord_api.channels import MessageChannel
from bot.services.posting.blocklists import BlocklistService
from bot.services.posting.provenance import ProvenanceService
from bot.services.posting.quiz_questions import QuizMode, QuizQuestion, QuizQuestionService
from models.storage.database import Database
from models.storage.repositories import scores
from models.storage.repositories.scores import Score

_MAX_SCORES_IN_REVEAL = 5

# The scores of a game of several rounds, by member id.
type GameScores = dict[int, Score]


class QuizService:
    def __init__(
        self,
        database: Database,
        questions: QuizQuestionService,
        provenance: ProvenanceService,
        blocklists: BlocklistService,
    ) -> None:
        self._database = database
        self._questions = questions
        self._provenance = provenance
        self._blocklists = blocklists

    def format_leaderboard(self, guild_id: int) -> list[str]:
        return self._format_scores(guild_id, scores.get_scores(self._database.reader, guild_id))

    async def score_round(
        self, channel: MessageChannel, question: QuizQuestion, votes: Mapping[int, int], game_scores: GameScores | None
    ) -> str:
        """Store the results of `votes`, which are choice indexes by member id, and return the text of the reveal.

        If `game_scores` is given, it is updated, and is shown in place of the guild's leaderboard.
        """
        guild_id = channel.guild.id
        can_show_text = await self._questions.can_show_text(channel, question)
        if question.mode is QuizMode.WHO and not can_show_text:
            return "**This round does not count.** Its text may no longer be shown."
        lines = [
            _format_answer(question),
            question.format_quote() if can_show_text else "The text is no longer available.",
        ]
        if can_show_text and question.record and (link := self._provenance.get_link(channel, question.record.key)):
            lines.append(link)
        results = {member_id: vote == question.answer_index for member_id, vote in votes.items()}
        lines.append(f"{sum(results.values())} of {len(results)} got it right." if results else "Nobody voted.")
        async with self._database.open_transaction() as tx:
            await scores.record_answers(tx, guild_id, results)
        if game_scores is None:
            return "\n".join(lines + self.format_leaderboard(guild_id)[:_MAX_SCORES_IN_REVEAL])
        for member_id, is_correct in results.items():
            _, correct_count, answer_count = game_scores.get(member_id, (member_id, 0, 0))
            game_scores[member_id] = Score(member_id, correct_count + is_correct, answer_count + 1)
        if score_lines := self._format_scores(guild_id, game_scores.values()):
            lines += ["**This game:**", *score_lines[:_MAX_SCORES_IN_REVEAL]]
        return "\n".join(lines)

    def _format_scores(self, guild_id: int, member_scores: Iterable[Score]) -> list[str]:
        """Return a line for each member who is neither opted out nor ignored, the highest score first."""
        protected_ids = self._blocklists.get_protected_member_ids(guild_id)
        ranking = sorted(
            (score for score in member_scores if score.member_id not in protected_ids),
            key=lambda score: (-score.correct_count, score.answer_count),
        )
        return [
            f"{rank}. <@{score.member_id}>: {score.correct_count:,} of {score.answer_count:,}"
            for rank, score in enumerate(ranking, 1)
        ]


def _format_answer(question: QuizQuestion) -> str:
    if question.mode is QuizMode.WHO:
        return f"**It was an imitation of <@{question.voice_spec.member_ids[0]}>.**"
    return f"**It was {question.choices[question.answer_index].lower()}.**"
