"""Expected errors. Any other exception is a bug."""


class UserError(Exception):
    """An error whose message states the cause and the fix, and can be shown without a traceback."""


class StorageError(UserError):
    """The database cannot be used. The message is for the operator and may contain a file path."""


class TransientStorageError(StorageError):
    """A retry can succeed: the database is locked, or the disk is full or reported an I/O error."""


class DatabaseLockedError(TransientStorageError):
    """Another connection holds a conflicting lock."""


class PermanentStorageError(StorageError):
    """A retry cannot succeed until the operator changes the file, the configuration or the installed version."""


class ReadOnlyDatabaseError(PermanentStorageError):
    """The database file or its directory is not writable."""


class DamagedDatabaseError(PermanentStorageError):
    """The file is corrupt, or is not a Mimic database."""


class EncryptionKeyError(PermanentStorageError):
    """The supplied key, or the absence of one, does not match the file."""


class MissingKeyError(EncryptionKeyError):
    """The file is encrypted and no key was supplied."""


class WrongKeyError(EncryptionKeyError):
    """The file is encrypted with a different key."""


class UnexpectedKeyError(EncryptionKeyError):
    """A key was supplied for a file that is not encrypted."""
