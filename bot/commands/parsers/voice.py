"""The arguments that select a voice, which several commands share."""

from bot.commands.arguments import Arguments
from bot.services.posting.voices import VoiceSelector

SOURCE_DESCRIPTION = "Every channel that may be used here (server), or a style"


def parse_voice_selector(arguments: Arguments, source: str = "") -> VoiceSelector:
    """Combine the mentions with the option `from`. `source` is the value of that option in the slash form."""
    return VoiceSelector(arguments.options.get("from", source).casefold(), arguments.channel_ids, arguments.member_ids)
