"""Write `inputs/`, `imported.sqlite3` and `erased.sqlite3`. Run it with the checkout of release 0.1.0 on PYTHONPATH.

Each input is read or cleaned differently by a later release. File number N goes to channel N and to the style `sN`.
"""

import asyncio
import json
import sqlite3
from pathlib import Path

from models.importing.importer import import_files
from models.importing.job import Job
from models.storage.selection import Selection
from models.storage.store import open_store

from models.storage import bars, forgetting

DIRECTORY = Path(__file__).parent
AUTHOR_ID = 412345678901234567
TEXTS = [
    "ok",
    "ok",
    "see example.xyz/claim?id=7 or https://example.com/map before noon",
    "write to ana@example.com ||not this|| today",
    "\x1b[32mthe build is green\x1b[0m",
    "ask @Unknown in #deleted-channel or #lounge [voice]",
    "call me on +1 202 555 0143",
    "pk;switch ana",
    "the café is open",
]
DATES = ["10/6/2023 12:37 AM", "10/6/2023 12:37 AM", "10/25/2023 1:05 PM", "25.10.2023 um 13.05"] * 3
INPUTS = {
    "ambiguous_dates.csv": "AuthorID,Author,Date,Content\n"
    + "".join(f"{AUTHOR_ID},ana,{date},{text}\n" for date, text in zip(DATES, TEXTS, strict=False)),
    "author_names.csv": "Author;Date;Content\n" + "".join(f'ana#1;31-Jan-24 12:00 PM;"{text}"\n' for text in TEXTS),
    "dates.jsonl": "".join(
        json.dumps({"text": text, "author": AUTHOR_ID, "time": date}) + "\n"
        for date, text in zip(["0001-01-01T00:00:00+01:00", *DATES], TEXTS, strict=False)
    ),
    "lines.txt": "\n".join(TEXTS),
    "markov_discord.json": json.dumps([{"message": text} for text in TEXTS]),
    "one_column.csv": 'the bus is late\n"well, that went badly"\nwell, maybe\n',
    "prose.txt": "“Keep back! Keep back!” said H. G. Alder, who stood at the rail and counted the gulls that followed "
    "the ferry. Nobody had told him where it was going.\n",
    "stray_byte.txt": "the café is open, voilà\nshe said “no” 😂\n".encode() * 3 + b"old client says ol\xe9\n",
}


async def create_database(path: Path, *, is_erased: bool) -> None:
    path.unlink(missing_ok=True)
    async with open_store(path, create=True) as store:
        for number, name in enumerate(sorted(INPUTS), 1):
            for job_options in ({"channel": number}, {"style": f"s{number}"}):
                [report] = await import_files(store, Job([str(DIRECTORY / "inputs" / name)], **job_options), 1.7e9)
                assert report.tally.learned, report
        if is_erased:
            async with store.transaction() as tx:
                await bars.bury(tx, Selection())
                await forgetting.forget(tx, await forgetting.select(tx, Selection()))
    connection = sqlite3.connect(path)
    connection.executescript("PRAGMA journal_mode = DELETE; VACUUM")
    connection.close()


if __name__ == "__main__":
    for file_name, content in INPUTS.items():
        (DIRECTORY / "inputs" / file_name).write_bytes(content.encode() if isinstance(content, str) else content)
    asyncio.run(create_database(DIRECTORY / "imported.sqlite3", is_erased=False))
    asyncio.run(create_database(DIRECTORY / "erased.sqlite3", is_erased=True))
