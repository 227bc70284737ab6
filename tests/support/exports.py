"""Build import files from messages of the fake Discord."""

import json

from models.message import snowflake_to_timestamp


def make_export_attachment(messages, *, include_ids=True):
    """Return the `files` argument that attaches `messages` as JSON Lines."""
    records = (
        {"author": message.author.id, "time": snowflake_to_timestamp(message.id), "text": message.content}
        | ({"id": message.id} if include_ids else {})
        for message in messages
    )
    return {"export.jsonl": "\n".join(map(json.dumps, records)).encode()}
