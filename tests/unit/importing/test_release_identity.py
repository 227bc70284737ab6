"""No change in reading or clean-up duplicates or restores a message that release 0.1.0 stored."""

import shutil
from pathlib import Path

import pytest

from models.operations.importing.importer import import_files
from models.operations.importing.job import ImportJob
from models.storage.database import open_database

DIRECTORY = Path(__file__).with_name("v0_1_0")


@pytest.mark.parametrize("database_name", ["imported.sqlite3", "erased.sqlite3"])
async def test_repeated_import_into_old_database_learns_nothing(tmp_path, database_name):
    async with open_database(Path(shutil.copy(DIRECTORY / database_name, tmp_path))) as database:
        for number, path in enumerate(sorted((DIRECTORY / "inputs").iterdir()), 1):
            for job in (ImportJob([str(path)], channel_id=number), ImportJob([str(path)], style=f"s{number}")):
                [report] = await import_files(database, job, 0)
                counts = report.counts
                assert counts.learned_count == 0, (path.name, job.style)
                assert counts.known_count + counts.skipped_counts["erased before"] > 0
