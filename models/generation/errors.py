"""The reasons why no text was generated. No message repeats what the user typed."""

from models.errors import UserError


class InsufficientDataError(UserError):
    """The voice has too few suitable messages for a new sentence that satisfies the request."""


class UnknownTopicError(UserError):
    """No message of the voice contains the topic, or begins with the start words."""
