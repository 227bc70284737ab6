"""The terminal functions that the caller of the demo provides."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class DemoOutput:
    """`sanitize_text` removes terminal control characters. Both print functions apply it themselves."""

    print_stdout: Callable[[str], None]
    print_stderr: Callable[[str], None]
    sanitize_text: Callable[[str], str]
