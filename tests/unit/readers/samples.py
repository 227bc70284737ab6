"""A small file of each format, and functions that read one."""

import io
import json
import zipfile
from pathlib import Path

from models.readers.document import Document, RejectedFile
from models.readers.inputs import read_documents
from models.readers.options import ReadOptions

ANA_ID, BO_ID = 412345678901234567, 523456789012345678
GUILD_ID, CHANNEL_ID, THREAD_ID = 301234567890123456, 634567890123456789, 745678901234567891
NOON = 1_706_702_400  # 2024-01-31T12:00:00Z
INPUT_DIRECTORY = Path(__file__).with_name("inputs")

LINES = """\
the café on the corner is closed again
who’s up for crème brûlée, then?
I’d rather have a “proper” dinner
déjà vu: we said that yesterday
"""

PROSE = """\
The ferry left the harbour at six, long before the café on the quay had
opened its shutters. Mr. Alder stood at the rail and counted the gulls
that followed. Nobody had told him where the boat was going.

By noon the fog had lifted, and the island lay ahead of them like a loaf
left out to cool. He decided that he didn’t mind.
"""

VERSE = """\
The kettle hums a little tune,
The cat pretends to sleep;

The window holds a slice of moon
That’s much too thin to keep.
"""

JSONL = f"""\
{{"id": "{THREAD_ID + 1}", "author": "{ANA_ID}", "channel": "{CHANNEL_ID}", "time": "2024-01-31T12:00:00Z", \
"text": "café?"}}
{{"id": {THREAD_ID + 2}, "author": {BO_ID}, "channel": {CHANNEL_ID}, "thread": {THREAD_ID}, \
"text": "oui, à midi\\nor later"}}
{{"text": "who’s paying"}}
"""

EXPORT_CSV = f'''\
AuthorID,Author,Date,Content,Attachments,Reactions
"{ANA_ID}","ana","2024-01-31T13:00:00.0000000+01:00","café, anyone?","",""
"{BO_ID}","bo","2024-01-31T13:01:00.0000000+01:00","Pinned a message.","",""
"{BO_ID}","bo","2024-01-31T13:02:00.0000000+01:00","only the ""good"" one;
it’s on the quay","",""
'''

EXPORT_TXT = f"""\
{"=" * 62}
Guild: Harbour
Channel: Text / general
Topic: l’été à côté de la mer, près du café
{"=" * 62}

[31/01/2024 12:00] ana
the café is open, who’s coming?

[31/01/2024 12:01] bo (pinned)
déjà vu

we said that yesterday

{{Attachments}}
https://cdn.example.com/menu.png

{{Reactions}}
ok (2)

[01/02/2024 12:02] ana
Pinned a message.


[01/02/2024 12:03] bo

{{Embed}}
A title

[01/02/2024 12:04] ana
crème brûlée, then


{"=" * 62}
Exported 5 message(s)
{"=" * 62}
"""

WHATSAPP = """\
31/01/2024, 11:59 - Messages and calls are end-to-end encrypted.
31/01/2024, 12:00 - Ana Lima: the café is open, who’s coming?
31/01/2024, 12:01 - +1 202 555 0143: déjà vu
we said that yesterday
01/02/2024, 12:02 - Ana Lima: <Media omitted>
01/02/2024, 12:04 - Ana Lima: crème brûlée, then
"""

IRC = """\
--- Log opened Wed Jan 31 11:59:00 2024
11:59 -!- ana [~ana@host.example] has joined #harbour
12:00 < ana> the café is open, who’s coming?
12:01  * bo yawns
--- Day changed Thu Feb 01 2024
12:04 <@bo> déjà vu: crème brûlée
"""

SUBTITLES = """\
1
00:00:01,000 --> 00:00:02,500
<i>The café on the corner</i>

2
00:00:02,600 --> 00:00:04,000
is closed again.

3
00:00:05,000 --> 00:00:07,000
- [door slams] Who’s there?
- ANA: Déjà vu.
"""

TABLE = """\
date,name,text
2024-01-31 12:00,Ana,"the café is open, who’s coming?"
2024-01-31 12:01,Bo,déjà vu &amp; crème brûlée
"""


def dump_json(value, indent=2):
    return json.dumps(value, indent=indent, ensure_ascii=False)


def make_exported_message(number=1, content="café at noon?", **fields):
    """Return one message of a DiscordChatExporter JSON export."""
    author = {"id": str(ANA_ID), "name": "ana", "nickname": "Ana", "isBot": False}
    standard = {"id": str(THREAD_ID + number), "type": "Default", "timestamp": "2024-01-31T13:00:00.123+01:00"}
    return standard | {"content": content, "author": author} | fields


def make_json_export(messages, indent=2, **channel):
    """Return a DiscordChatExporter JSON export. Its `messageCount` is wrong, as it can be in a real one."""
    header = {"id": str(CHANNEL_ID), "type": "GuildTextChat", "categoryId": "99", "name": "general"} | channel
    guild = {"id": str(GUILD_ID), "name": "Harbour"}
    return json.dumps({"guild": guild, "channel": header, "messages": messages, "messageCount": 0}, indent=indent)


def make_telegram_message(number=1, text="the café is open, who’s coming?", **fields):
    standard = {"id": number, "type": "message", "date": "2024-01-31T13:00:00", "date_unixtime": str(NOON)}
    return standard | {"from": "Ana", "from_id": "user11", "text": text} | fields


def make_telegram_chat(messages, name="Harbour", chat_type="private_group", chat_id=7):
    return {"name": name, "type": chat_type, "id": chat_id, "messages": messages}


def make_slack_message(number=0, text="the café is open, who’s coming?", **fields):
    return {"type": "message", "user": "U01", "text": text, "ts": f"{NOON + number}.000100"} | fields


def make_messenger_file(*messages):
    """Return a Messenger file of (sender, text, seconds after noon, other fields), given oldest first."""

    def escape_bytes(text):
        return text.encode().decode("latin-1")

    records = [
        {"sender_name": escape_bytes(name), "timestamp_ms": (NOON + offset) * 1000, "content": escape_bytes(text)}
        | (fields[0] if fields else {})
        for name, text, offset, *fields in reversed(messages)
    ]
    return json.dumps({"participants": [{"name": "Ana"}], "messages": records, "title": "Harbour"}, indent=2)


MARKOV_DISCORD = dump_json(
    [{"message": "café at noon", "attachments": ["https://example.com/menu.png"]}, {"message": "who’s paying"}]
)

SAMPLES = {
    "lines": LINES,
    "prose": PROSE,
    "verse": VERSE,
    "jsonl": JSONL,
    "csv": TABLE,
    "export-csv": EXPORT_CSV,
    "export-json": make_json_export([make_exported_message(), make_exported_message(2)]),
    "export-txt": EXPORT_TXT,
    "markov-discord": MARKOV_DISCORD,
    "whatsapp": WHATSAPP,
    "irc": IRC,
    "subtitles": SUBTITLES,
    "telegram": dump_json(
        make_telegram_chat(
            [make_telegram_message(), make_telegram_message(2, ["déjà vu: ", "crème brûlée à côté du café"])]
        )
    ),
    "slack": dump_json([make_slack_message(), make_slack_message(1, "déjà vu")]),
    "messenger": make_messenger_file(("Ana", "café?", 0), ("Bo", "déjà vu", 60)),
}


def make_zip(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(files):
            archive.writestr(name, files[name])
    return data.getvalue()


def write_file(directory, data, name="file.txt"):
    """Write text or bytes without translating line ends, and return the path."""
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return str(path)


def read_path(path, **options):
    """Return the only document of `path`, and its messages."""
    results = read_documents([str(path)], ReadOptions(**options))
    document = next(results)
    assert isinstance(document, Document), document
    messages = list(document.messages)
    assert next(results, None) is None
    return document, messages


def read_file(directory, data, name="file.txt", **options):
    return read_path(write_file(directory, data, name), **options)


def read_texts(directory, data, name="file.txt", **options):
    return [message.text for message in read_file(directory, data, name, **options)[1]]


def read_chat(directory, data, name="file.txt", **options):
    """Return (author name, seconds after noon or None, text) for each message."""
    document, messages = read_file(directory, data, name, **options)
    return [
        (document.get_author_name(message.author_id), message.timestamp and message.timestamp - NOON, message.text)
        for message in messages
    ]


def get_rejection_reason(directory, data, name="file.txt", **options):
    [result] = read_documents([write_file(directory, data, name)], ReadOptions(**options))
    assert isinstance(result, RejectedFile), result
    return result.reason
