"""Decide which messages are learned, and as which tokens. Live messages, history and files all pass through here."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from models.markov.batch import MAX_MESSAGE_TOKENS, Batch, build_batch, extract_metadata
from models.markov.voice import TextKind
from models.message import Message
from models.text.addressing import strip_bot_name
from models.text.cleanup import find_texts_to_clean, is_command, mark_holes, strip_color_codes, strip_control_characters
from models.text.identity import apply_base_cleanup
from models.text.tokens import HOLE_TOKEN, pack_tokens, tokenize, unpack_tokens
lazy from models.text.secrets.detection import find_secrets


class SkipReason(StrEnum):
    """Why a message is not learned. The value is the label in an import report."""

    COMMAND = "a command"
    ADDRESSED_TO_BOT = "addressed to the bot"
    SECRET = "contains a secret"
    EMPTY = "nothing left after clean-up"
    TOO_LONG = f"longer than {MAX_MESSAGE_TOKENS:,} words"


type PreprocessingResult = list[str] | SkipReason


@dataclass(frozen=True)
class MessagePreprocessor:
    """Filters and cleans chat. Other kinds of text lose only control characters and color codes."""

    prefix: str = "!"
    bot_id: int = 0
    bot_names: tuple[str, ...] = ()

    def is_command(self, text: str) -> bool:
        """Return whether `text` is a command for this bot or another."""
        return is_command(text, self.prefix)

    def preprocess_messages(self, messages: Sequence[Message]) -> tuple[list[Batch], Counter[str]]:
        """Return the batches to learn from chat `messages`, and the number of skipped messages by reason."""
        results = self.preprocess_texts([message.text for message in messages])
        pairs = zip(messages, results, strict=True)
        batches = list(build_batches((message, result) for message, result in pairs if isinstance(result, list)))
        return batches, Counter(result.value for result in results if isinstance(result, SkipReason))

    def preprocess_text(self, text: str, kind: TextKind = "chat") -> PreprocessingResult:
        """Call `preprocess_texts` for one text."""
        return self.preprocess_texts([text], kind)[0]

    def preprocess_texts(self, texts: Sequence[str], kind: TextKind = "chat") -> list[PreprocessingResult]:
        """Return for each text the tokens to learn, or the reason why it is skipped."""
        packed_tokens, skip_reasons = self.preprocess_texts_packed(texts, kind)
        return [skip_reasons.get(index) or unpack_tokens(packed) for index, packed in enumerate(packed_tokens)]

    def preprocess_texts_packed(self, texts: Sequence[str], kind: TextKind) -> tuple[list[str], dict[int, SkipReason]]:
        """Return the packed tokens of each text, and by index the reasons for skipping some of them.

        For chat, a call has a fixed cost of about 15 texts.
        """
        if kind == "chat":
            packed_tokens, skip_reasons = self._clean_chat(texts)
        else:
            keep_indent, skip_reasons = kind == "code", {}
            packed_tokens = [pack_tokens(tokenize(strip_color_codes(text), keep_indent=keep_indent)) for text in texts]
        for index, packed in enumerate(packed_tokens):
            if len(packed) > MAX_MESSAGE_TOKENS and len(unpack_tokens(packed)) > MAX_MESSAGE_TOKENS:
                skip_reasons.setdefault(index, SkipReason.TOO_LONG)
            elif not packed or packed == HOLE_TOKEN or packed.isspace():
                skip_reasons.setdefault(index, SkipReason.EMPTY)
        return packed_tokens, skip_reasons

    def _clean_chat(self, texts: Sequence[str]) -> tuple[list[str], dict[int, SkipReason]]:
        prefix, bot_names = self.prefix, self.bot_names
        mention, nickname_mention = f"<@{self.bot_id}>", f"<@!{self.bot_id}>"
        skip_reasons = {
            index: SkipReason.ADDRESSED_TO_BOT
            for index, text in enumerate(texts)
            if ("<" in text and (mention in text or nickname_mention in text))
            or (bot_names and strip_bot_name(text, bot_names) is not None)
        } | {index: SkipReason.COMMAND for index, text in enumerate(texts) if is_command(text, prefix)}
        cleaned_texts, packed_tokens = list(texts), list(texts)
        for index in skip_reasons:
            cleaned_texts[index] = ""
        for index in find_texts_to_clean(cleaned_texts):
            cleaned_texts[index] = mark_holes(texts[index])
            packed_tokens[index] = pack_tokens(tokenize(cleaned_texts[index]))
        return packed_tokens, skip_reasons | dict.fromkeys(find_secrets(cleaned_texts), SkipReason.SECRET)


def get_identity_tokens(text: str, kind: TextKind = "chat", tokens: list[str] | None = None) -> list[str]:
    """Return the tokens of `text` under the clean-up of release 0.1.0, which synthetic ids hash.

    If `tokens`, a result of `preprocess_texts`, is given and no newer rule applied to `text`, it is returned as is.
    """
    # Every newer rule either leaves a hole or removes a color code, which begins with a control character.
    stripped_text = strip_control_characters(text)
    if tokens is not None and stripped_text == text and HOLE_TOKEN not in "".join(tokens):
        return tokens
    if kind == "chat":
        stripped_text = apply_base_cleanup(stripped_text)
    return tokenize(stripped_text, keep_indent=kind == "code")


def build_batches(messages: Iterable[tuple[Message, list[str]]]) -> Iterator[Batch]:
    """Pack tokenized messages into the fewest batches."""
    pairs = list(messages)
    metadata, token_lists = extract_metadata(message for message, _ in pairs), [tokens for _, tokens in pairs]
    while token_lists:
        batch = build_batch(metadata, token_lists)
        metadata, token_lists = metadata[len(batch) :], token_lists[len(batch) :]
        yield batch
