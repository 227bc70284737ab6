import json
from datetime import datetime

import pytest

from models.message import Message
from models.operations.export import export_messages
from models.storage.message_filter import MessageFilter
from tests.support.databases import ingest_messages


async def export_message(database, message):
    await ingest_messages(database, 7, [message])
    [line] = export_messages(database.reader, MessageFilter())
    return json.loads(line)


async def test_export_has_every_stored_field(database):
    record = await export_message(database, Message("some text", 1, 2, 7, 3, 1_700_000_000, reply_to_id=4))
    ids = {"id": "1", "author": "2", "channel": "7", "thread": "3", "reply_to": "4"}
    assert record == ids | {"time": "2023-11-14T22:13:20+00:00", "text": "some text"}


async def test_export_has_the_synthetic_id_and_omits_unknown_fields(database):
    assert await export_message(database, Message("text", -5)) == {"synthetic_id": "-5", "channel": "7", "text": "text"}


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+01:00", "9999-12-31T23:59:59-23:00"])
async def test_time_outside_the_utc_years_is_exported_with_an_offset(database, time):
    timestamp = int(datetime.fromisoformat(time).timestamp())
    assert (await export_message(database, Message("text", 1, timestamp=timestamp)))["time"] == time


async def test_time_that_no_offset_can_represent_is_omitted(database):
    assert "time" not in await export_message(database, Message("text", 1, timestamp=2**60))
