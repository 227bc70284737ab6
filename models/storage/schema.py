"""Schema versions and migrations.

A migration is a file `migrations/NNN_subject.sql`, numbered consecutively and without transaction statements. If its
data needs Python, add a function to `_DATA_MIGRATIONS`; it runs after the file with the same number.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

from models.errors import PermanentStorageError
from models.storage.connection import Connection, make_damage_error
from models.storage.migrations.packed_tombstones import unpack_tombstones
from models.text.tokens import TOKENIZER_VERSION

APPLICATION_ID = 0x4D494D49
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
_DATA_MIGRATIONS: Mapping[int, Callable[[Connection], None]] = frozendict({2: unpack_tombstones})


def get_schema_version(connection: Connection) -> int:
    """Return the number of applied migrations. Raise for another application's file or a newer release's."""
    # One statement, so that all three values come from the same state.
    [(version, application_id, has_tables)] = connection.fetch_all(
        """SELECT user_version, application_id, EXISTS (SELECT 1 FROM sqlite_schema)
           FROM pragma_user_version, pragma_application_id"""
    )
    if (application_id != APPLICATION_ID or version <= 0) and (has_tables or version):
        raise make_damage_error(connection.name)
    if version > len(MIGRATIONS):
        raise PermanentStorageError(
            f"The database {connection.name} was written by a newer Mimic (schema version {version}; this one supports "
            f"{len(MIGRATIONS)}), and was left untouched. Upgrade Mimic, or restore a backup from before the upgrade."
        )
    return int(version)


def verify_tokenizer_version(connection: Connection) -> None:
    """Raise if the stored tokens have a different format from the one that this release reads and writes."""
    stored_version = connection.get_metadata("tokenizer")
    if stored_version != TOKENIZER_VERSION:
        raise PermanentStorageError(
            f"The database {connection.name} has tokenizer version {stored_version}, but this Mimic supports version "
            f"{TOKENIZER_VERSION}. It was left untouched. Install the release that wrote it, or a later one."
        )


def apply_migrations(connection: Connection) -> None:
    """Apply all pending migrations in one transaction. The version is read under the write lock."""
    with connection.open_transaction():
        applied_count = get_schema_version(connection)
        for version, path in enumerate(MIGRATIONS[applied_count:], applied_count + 1):
            # The first migration was released with its own transaction statements.
            connection.execute_sql(
                path.read_text("utf-8").strip().removeprefix("BEGIN IMMEDIATE;").removesuffix("COMMIT;")
            )
            if migrate_data := _DATA_MIGRATIONS.get(version):
                migrate_data(connection)
            connection.execute_sql(f"PRAGMA user_version = {version}")
        verify_tokenizer_version(connection)
