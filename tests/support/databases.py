"""Filling and inspecting databases."""

import marshal
import re
import subprocess
import sys
from collections import Counter

from models.markov.ngram_counts import END, FIRST_TOKEN_ID
from models.markov.preprocessing import MessagePreprocessor
from models.message import Message
from models.storage.database import open_in_memory_database
from models.storage.ingestion import ingest_batches
from models.storage.messages import read_messages
from models.storage.sources import IngestionTarget, get_all_sources
from models.storage.voices import load_voice
from models.text.tokens import join_tokens
from tests.support.encryption import decrypt_file


def read_texts(reader, message_filter):
    return sorted(join_tokens(message.tokens) for message in read_messages(reader, message_filter))


def read_ngram_counts(reader):
    """Return the count of each decoded n-gram, so that databases with different token ids can be compared."""
    counts = Counter()
    for source in get_all_sources(reader):
        for segment in load_voice(reader, [source]).segments:
            rows = segment.get_ngram_rows([])
            for token_ids, count in zip(rows["token_ids"].tolist(), rows["count"].tolist(), strict=True):
                tokens = segment.decode_token_ids(token_id for token_id in token_ids if token_id >= FIRST_TOKEN_ID)
                is_start, is_end = token_ids[0] < FIRST_TOKEN_ID, token_ids[-1] == END
                counts[source.channel_id or source.style, is_start, is_end, *tokens] += count
    return counts


async def ingest_messages(database, channel_id, messages, *, file=None, **target_fields):
    """Preprocess and store chat messages, and return the `IngestionCounts`."""
    target = IngestionTarget(channel_id, **target_fields)
    batches, _ = MessagePreprocessor().preprocess_messages(list(messages))
    async with database.open_transaction() as tx:
        return await ingest_batches(tx, [(target, batch) for batch in batches], file)


async def compute_expected_counts(texts_by_channel):
    """Return the counts of a new database that has learned only these texts."""
    async with open_in_memory_database() as database:
        for channel_id, texts in texts_by_channel.items():
            messages = [Message(text, message_id) for message_id, text in enumerate(texts, 1)]
            await ingest_messages(database, channel_id, messages)
        return read_ngram_counts(database.reader)


def read_database_files(database_path):
    """Return the contents of the database, its WAL and its other side files, by path."""
    paths = [path for path in database_path.parent.glob(f"{database_path.name}*") if path.suffix != ".lock"]
    # Closing any descriptor of a file releases all of this process's POSIX locks on it, so a subprocess reads.
    script = (
        "import sys, os, marshal;"
        "contents = [open(name, 'rb').read() if os.path.isfile(name) else b'' for name in sys.argv[1:]];"
        "marshal.dump(contents, sys.stdout.buffer)"
    )
    output = subprocess.run([sys.executable, "-S", "-c", script, *paths], capture_output=True, check=True).stdout
    return dict(zip(paths, marshal.loads(output), strict=True))


def search_database_files(database_path, pattern, *, key=None):
    """Return the matches of `pattern` in the database's files. With `key`, every page is decrypted first."""
    contents = read_database_files(database_path)
    data = b"".join(decrypt_file(path, data, key) if key else data for path, data in contents.items())
    return {match.decode() for match in re.findall(pattern.encode(), data)}
