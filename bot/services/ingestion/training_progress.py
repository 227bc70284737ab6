"""Format the progress message of a training."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from bot.access.visibility import VisibilityPolicy
from bot.discord_api.channels import MessageChannel
from bot.discord_api.formatting import CommandFormatter
from bot.services.ingestion.history_sync import ALREADY_LEARNED
from models.storage.repositories.trainings import DONE, STOPPED, Training
from models.text.plurals import format_count

# A training of more channels is summarized, so that its message stays within Discord's limit.
_MAX_CHANNEL_LINES = 8
_MAX_MENTIONS_PER_FAILURE = 12
_MAX_REASONS = 3


def format_progress(trainings: Sequence[Training], destination: object, formatter: CommandFormatter) -> str:
    """Describe `trainings`. The name and counts of a channel that is not visible in `destination` are omitted."""
    visibility = VisibilityPolicy(destination) if isinstance(destination, MessageChannel) else None
    visible = [training for training in trainings if visibility and visibility.can_use_source(training.channel_id)]
    lines = [_format_heading(trainings, formatter)]
    if len(trainings) > _MAX_CHANNEL_LINES:
        lines += _format_summary(trainings, visible)
    else:
        lines += [
            _format_channel(training) if training in visible else f"a restricted channel: {_get_status(training)}"
            for training in trainings
        ]
    return "\n".join(lines)


def _format_heading(trainings: Sequence[Training], formatter: CommandFormatter) -> str:
    outcomes, format_command = {training.outcome for training in trainings}, formatter.format_command
    if not all(outcomes):
        return f"Training… I keep answering meanwhile. {format_command('train stop')} stops it."
    if outcomes != {DONE}:
        return f"Training {'stopped' if outcomes <= {DONE, STOPPED} else 'ended early'}. What is learned stays."
    if not any(training.learned_count or training.skipped_counts[ALREADY_LEARNED] for training in trainings):
        return "Training is done, but I found nothing to learn. I learn new messages as they are posted."
    return (
        f"Training is done. Try {format_command('mimic')}. "
        f"With {format_command('set reply_chance 5')} I also answer 5% of messages unasked."
    )


def _get_status(training: Training) -> str:
    return training.outcome or "reading"


def _format_channel(training: Training) -> str:
    line = f"<#{training.channel_id}>: {_format_counts([training])}; {_get_status(training)}"
    return line + _format_reasons([training]) if training.outcome == DONE else line


def _format_counts(trainings: Sequence[Training]) -> str:
    read_count = sum(training.read_count for training in trainings)
    return f"read {read_count:,}, learned {sum(training.learned_count for training in trainings):,} new"


def _format_reasons(trainings: Sequence[Training]) -> str:
    """Return why `trainings` learned nothing, or an empty string if they learned something."""
    if any(training.learned_count for training in trainings):
        return ""
    if not any(training.read_count for training in trainings):
        return " (there are no messages)"
    skipped_counts = sum((training.skipped_counts for training in trainings), Counter[str]())
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped_counts.most_common(_MAX_REASONS))
    return f" ({reasons})" if reasons else ""


def _format_summary(trainings: Sequence[Training], visible: Sequence[Training]) -> Iterator[str]:
    done_count = sum(training.outcome == DONE for training in trainings)
    summary = f"{done_count:,} of {len(trainings):,} channels are done: {_format_counts(visible)}"
    yield summary + (_format_reasons(visible) if visible and done_count == len(trainings) else "")
    if restricted_count := len(trainings) - len(visible):
        yield f"-# The message counts leave out {format_count(restricted_count, 'restricted channel')}."
    yield from [_format_channel(row) for row in visible if row.read_count and not row.outcome][:_MAX_CHANNEL_LINES]
    failed_ids = defaultdict[str, list[int]](list)
    for training in trainings:
        if training.outcome not in ("", DONE, STOPPED):
            failed_ids[training.outcome].append(training.channel_id)
    visible_ids = {training.channel_id for training in visible}
    for outcome, channel_ids in failed_ids.items():
        names = [f"<#{key}>" for key in channel_ids if key in visible_ids][:_MAX_MENTIONS_PER_FAILURE]
        if other_count := len(channel_ids) - len(names):
            names.append(format_count(other_count, "more channel" if names else "restricted channel"))
        yield f"{', '.join(names)}: {outcome}"
