"""Decide which already stored chat messages must be withheld from output."""

from collections.abc import Sequence

from models.text.tokens import HOLE_TOKEN

# Every process that opens the database imports `FILTER_VERSION`, and few need the compiled patterns.
lazy from models.text.links import replace_links
lazy from models.text.secrets.detection import find_secrets

# Increment when a rule detects more secrets or links, so that stored messages are scanned again.
FILTER_VERSION = 1


def find_texts_to_quarantine(texts: Sequence[str]) -> set[int]:
    """Return the indices of the stored chat messages, as joined tokens, with a secret, a link or an e-mail address."""
    return find_secrets(texts) | {index for index, text in enumerate(texts) if replace_links(text, HOLE_TOKEN) != text}
