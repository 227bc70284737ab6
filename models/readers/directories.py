"""Select the files of a directory or an archive that can hold text."""

from pathlib import Path, PurePosixPath

_SYSTEM_NAMES = frozenset({"__macosx", "__pycache__", "node_modules", "thumbs.db", "desktop.ini"})
_MEDIA_SUFFIXES = (
    "3gp aac amr avi avif bmp flac gif heic ico jpeg jpg m4a mkv mov mp3 mp4 ogg opus otf png svg tgs ttf vcf wav webm "
    "webp woff woff2"
)


def is_importable_path(path: PurePosixPath) -> bool:
    """Return False for hidden files, media, contact cards and DiscordChatExporter's attachment directories."""
    if path.suffix[1:].lower() in _MEDIA_SUFFIXES.split():
        return False
    return not any(map(_is_excluded_directory, path.parts[:-1])) and not _is_hidden(path.name)


def list_importable_files(directory: Path) -> list[Path]:
    """Return the importable files below `directory`, sorted by path."""
    files: list[Path] = []
    for parent, directory_names, file_names in directory.walk(on_error=_raise_error):
        directory_names[:] = [name for name in directory_names if not _is_excluded_directory(name)]
        files += filter(Path.is_file, (parent / name for name in file_names if is_importable_path(PurePosixPath(name))))
    return sorted(files)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def _is_excluded_directory(name: str) -> bool:
    return _is_hidden(name) or name.endswith("_Files")


def _raise_error(error: OSError) -> None:
    raise error
