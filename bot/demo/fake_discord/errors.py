"""Discord's JSON error responses."""

from collections.abc import Sized
from enum import Enum

from bot.demo.fake_discord.entities import Json


class ErrorCode(Enum):
    """Each value is the HTTP status, the JSON error code and the message."""

    UNAUTHORIZED = 401, 0, "401: Unauthorized"
    UNKNOWN_ROUTE = 404, 0, "404: Not Found"
    UNKNOWN_CHANNEL = 404, 10003, "Unknown Channel"
    UNKNOWN_GUILD = 404, 10004, "Unknown Guild"
    UNKNOWN_MEMBER = 404, 10007, "Unknown Member"
    UNKNOWN_MESSAGE = 404, 10008, "Unknown Message"
    UNKNOWN_USER = 404, 10013, "Unknown User"
    UNKNOWN_EMOJI = 400, 10014, "Unknown Emoji"
    UNKNOWN_WEBHOOK = 404, 10015, "Unknown Webhook"
    UNKNOWN_INTERACTION = 404, 10062, "Unknown interaction"
    WRONG_APPLICATION = 403, 20012, "You are not authorized to perform this action on this application"
    TOO_MANY_REACTIONS = 403, 30010, "Maximum number of reactions reached (20)"
    TOO_LARGE = 413, 40005, "Request entity too large"
    ALREADY_ACKNOWLEDGED = 400, 40060, "Interaction has already been acknowledged."
    MISSING_ACCESS = 403, 50001, "Missing Access"
    NOT_THE_AUTHOR = 403, 50005, "Cannot edit a message authored by another user"
    EMPTY_MESSAGE = 400, 50006, "Cannot send an empty message"
    DMS_CLOSED = 403, 50007, "Cannot send messages to this user"
    NOT_A_TEXT_CHANNEL = 400, 50008, "Cannot send messages in a non-text channel"
    MISSING_PERMISSIONS = 403, 50013, "Missing Permissions"
    WRONG_CHANNEL_TYPE = 400, 50024, "Cannot execute action on this channel type"
    INVALID_WEBHOOK_TOKEN = 401, 50027, "Invalid Webhook Token"
    INVALID_FORM = 400, 50035, "Invalid Form Body"
    THREAD_ARCHIVED = 400, 50083, "Thread is archived"
    INVALID_JSON = 400, 50109, "The request body contains invalid JSON."
    REPLY_NEEDS_HISTORY = 403, 160002, "Cannot reply without permission to read message history"
    THREAD_LOCKED = 403, 160005, "Thread is locked"


class ApiError(Exception):
    def __init__(self, error_code: ErrorCode, field_errors: Json | None = None) -> None:
        self.status, self.code, message = error_code.value
        super().__init__(message)
        self.body: Json = {"code": self.code, "message": message} | ({"errors": field_errors} if field_errors else {})


def make_form_error(path: str, message: str) -> ApiError:
    """Return error 50035 for the field at the dotted `path`, nested as in Discord's response."""
    field_errors: Json = {"_errors": [{"code": "INVALID", "message": message}]}
    for key in reversed(path.split(".")):
        field_errors = {key: field_errors}
    return ApiError(ErrorCode.INVALID_FORM, field_errors)


def validate_length(path: str, value: Sized, min_length: int, max_length: int) -> None:
    if not min_length <= len(value) <= max_length:
        expected = f"between {min_length} and {max_length}" if min_length else f"{max_length} or fewer"
        raise make_form_error(path, f"Must be {expected} in length.")


def validate_unique(path: str, values: list[object]) -> None:
    if len(set(values)) < len(values):
        raise make_form_error(path, "Values must be unique.")
