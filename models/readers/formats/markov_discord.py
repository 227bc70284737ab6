"""The training file of markov-discord: `[{"message": "text"}, …]`, without ids or authors."""

from collections.abc import Iterator

from models.readers.document import Document, FileMessage
from models.readers.fields import InvalidRecordError, get_objects, parse_object, parse_text
from models.readers.format_spec import FormatSpec
from models.readers.json_stream import JsonStream
from models.readers.peekable_text import PeekableText


def _detect_training_file(text: PeekableText) -> bool:
    return any("message" in record for record in get_objects(text.json_elements))


def _read_records(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    stream = JsonStream(text.iter_blocks())
    for record_number, record in enumerate(stream.iter_elements(), 1):
        try:
            yield FileMessage(parse_text(parse_object(record).get("message"), "message"))
        except InvalidRecordError as error:
            document.reject_record(f"record {record_number:,}", error)
    stream.require_end()


SPEC = FormatSpec(name="markov-discord", detect=_detect_training_file, read=_read_records, allows_long_lines=True)
