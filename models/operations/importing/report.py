"""The result of importing one file, and its text form."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from models.readers.document import UNREADABLE_RECORD
from models.readers.names import sanitize_name
from models.storage.ingestion import IngestionCounts
from models.storage.sources import IngestionTarget

_MAX_LISTED_FILES = 5
_MAX_LISTED_AUTHORS = 100


@dataclass
class ImportReport:
    """The result for one file. If it has both records and an `error`, the records before the error are learned."""

    name: str
    format_name: str = ""
    encoding: str = "ASCII"
    counts: IngestionCounts = field(default_factory=IngestionCounts)
    targets: set[IngestionTarget] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    error: str = ""
    is_truncated: bool = False
    # Why opt-outs do not apply to the file, if they do not.
    opt_out_notice: str = ""
    # The number of messages by each (author id, name).
    author_counts: Counter[tuple[int, str]] = field(default_factory=Counter)

    @property
    def has_records(self) -> bool:
        """Whether any record of the file could be read."""
        counts = self.counts
        record_count = counts.learned_count + counts.known_count + counts.skipped_counts.total()
        return record_count > counts.skipped_counts[UNREADABLE_RECORD]

    def format_lines(self, *, dry_run: bool = False) -> list[str]:
        """Return the counts and the problems of this file."""
        counts, name = self.counts, sanitize_name(self.name, max_length=255)
        if self.error and not self.has_records:
            return [f"{name}: {self.error}"]
        encoding = "" if self.encoding.upper().startswith(("ASCII", "UTF-8")) else f", {self.encoding}"
        lines = [
            f"{name} ({self.format_name}{encoding}): {'would learn' if dry_run else 'learned'} "
            f"{counts.learned_count:,}, already known {counts.known_count:,}, skipped {counts.skipped_counts.total():,}"
        ]
        lines += [f"  skipped {count:,}: {reason}" for reason, count in counts.skipped_counts.most_common()]
        lines += [f"  {problem}" for problem in self.problems]
        if self.error:
            lines.append(f"  stopped early: {self.error}")
        if self.is_truncated:
            lines.append("  The file is cut off. Its whole records are kept; import a complete copy for the rest.")
        return lines


def format_reports(reports: Sequence[ImportReport], *, dry_run: bool = False) -> list[str]:
    """Return the lines of several reports. A rejection or a notice that several files share is given once."""
    lines: list[str] = []
    names_by_error = defaultdict[str, list[str]](list)
    for report in reports:
        if report.error and not report.has_records:
            names_by_error[report.error].append(sanitize_name(report.name, max_length=255))
        else:
            lines += report.format_lines(dry_run=dry_run)
    lines += dict.fromkeys(report.opt_out_notice for report in reports if report.opt_out_notice)
    for error, names in names_by_error.items():
        omitted = f" and {len(names) - _MAX_LISTED_FILES:,} more" if len(names) > _MAX_LISTED_FILES else ""
        lines.append(f"{', '.join(names[:_MAX_LISTED_FILES])}{omitted}: {error}")
    return lines


def format_author_counts(reports: Sequence[ImportReport]) -> list[str]:
    """Return a table of the most active authors, or [] if the files name none."""
    author_counts = Counter[tuple[int, str]]()
    for report in reports:
        author_counts.update(report.author_counts)
    lines = [
        f"  {count:>9,}  {f'{sanitize_name(name)} ({author_id})' if name else author_id}"
        for (author_id, name), count in author_counts.most_common(_MAX_LISTED_AUTHORS)
    ]
    if len(author_counts) > _MAX_LISTED_AUTHORS:
        lines.append(f"  and {len(author_counts) - _MAX_LISTED_AUTHORS:,} more authors")
    return ["Messages by author (id):", *lines] if lines else []
