"""Message counts by author."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from models.storage.connection import Connection
from models.storage.message_filter import MessageFilter
from models.storage.sources import Source

_SAMPLE_SIZE = 5_000


def count_recent_messages_by_author(reader: Connection, sources: Sequence[Source]) -> Counter[int]:
    """Count about `_SAMPLE_SIZE` of the newest messages by author id, in proportion to the sizes of `sources`."""
    total_count = sum(source.message_count for source in sources) or 1
    counts: Counter[int] = Counter()
    for source in sources:
        counts.update(
            reader.fetch_column(
                "SELECT author_id FROM messages WHERE source_id = ? ORDER BY message_id DESC LIMIT ?",
                (source.source_id, ceil(_SAMPLE_SIZE * source.message_count / total_count)),
            )
        )
    return counts


def count_author_messages_by_source(reader: Connection, author_id: int, sources: Sequence[Source]) -> dict[int, int]:
    """Return the number of an author's usable messages by source id, for those of `sources` that have any."""
    source_ids = [source.source_id for source in sources]
    message_filter = MessageFilter(author_id=author_id, source_ids=source_ids, is_quarantined=False, is_enqueued=False)
    condition, parameters = message_filter.build_where_clause()
    return dict(
        reader.fetch_all(f"SELECT source_id, count(*) FROM messages WHERE {condition} GROUP BY +source_id", parameters)
    )
