"""The body of a request that creates or edits a message, and its validation."""

from dataclasses import dataclass

from bot.demo.fake_discord.entities import Attachment, ComponentType, Json
from bot.demo.fake_discord.errors import ApiError, ErrorCode, make_form_error, validate_length, validate_unique

MAX_CONTENT_LENGTH = 2000
MAX_FILE_BYTES = 10 * 1024 * 1024


@dataclass(frozen=True)
class MessageBody:
    fields: Json
    files: tuple[Attachment, ...] = ()

    @property
    def flags(self) -> int:
        return int(self.fields.get("flags") or 0)

    def validate_limits(self) -> None:
        validate_length("content", self.fields.get("content") or "", 0, MAX_CONTENT_LENGTH)
        validate_length("nonce", str(self.fields.get("nonce", "")), 0, 25)
        validate_length("embeds", self.fields.get("embeds") or [], 0, 10)
        validate_length("attachments", self.files, 0, 10)
        _validate_action_rows(self.fields.get("components") or [])
        _validate_allowed_mentions(self.fields.get("allowed_mentions") or {})
        if any(len(file.data) > MAX_FILE_BYTES for file in self.files):
            raise ApiError(ErrorCode.TOO_LARGE)


def _validate_allowed_mentions(allowed_mentions: Json) -> None:
    for key in ("users", "roles"):
        if allowed_mentions.get(key) and key in (allowed_mentions.get("parse") or ()):
            raise make_form_error("allowed_mentions", f'parse:["{key}"] and {key}: [ids...] are mutually exclusive.')


def _validate_action_rows(rows: list[Json]) -> None:
    validate_length("components", rows, 0, 5)
    for row_index, row in enumerate(rows):
        path, components = f"components.{row_index}.components", row.get("components", [])
        has_only_buttons = all(component["type"] == ComponentType.BUTTON for component in components)
        validate_length(path, components, 1, 5 if has_only_buttons else 1)
        for index, component in enumerate(components):
            _validate_component(f"{path}.{index}", component)
    custom_ids = [component["custom_id"] for row in rows for component in row["components"] if "custom_id" in component]
    validate_unique("components.custom_id", custom_ids)


def _validate_component(path: str, component: Json) -> None:
    validate_length(f"{path}.label", component.get("label") or "", 0, 80)
    if "custom_id" in component:
        validate_length(f"{path}.custom_id", component["custom_id"], 1, 100)
    if component["type"] != ComponentType.STRING_SELECT:
        return
    options = component.get("options") or []
    validate_length(f"{path}.placeholder", component.get("placeholder") or "", 0, 150)
    validate_length(f"{path}.options", options, max(1, component.get("max_values", 1)), 25)
    for index, option in enumerate(options):
        validate_length(f"{path}.options.{index}.label", option["label"], 1, 100)
        validate_length(f"{path}.options.{index}.value", option["value"], 1, 100)
        validate_length(f"{path}.options.{index}.description", option.get("description") or "", 0, 100)
    validate_unique(f"{path}.options.value", [option["value"] for option in options])
