"""Print results as rows of Markdown tables."""

import math
from collections.abc import Sequence

_MIN_VALUE_WITHOUT_DECIMALS = 100
_MAX_RATIO_AS_FRACTION = 0.5


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= _MIN_VALUE_WITHOUT_DECIMALS else f"{value:.3g}"


def print_ratio(label: str, measured: float, reference: float, unit: str) -> None:
    """Print `measured / reference`, where lower is better. A small ratio is printed as a fraction, such as 1/20."""
    ratio = measured / reference
    cell = f"1/{format_number(1 / ratio)}" if 0 < ratio < _MAX_RATIO_AS_FRACTION else format_number(ratio)
    print_row(label, f"{format_number(measured)} {unit}", f"{format_number(reference)} {unit}", cell)


def compute_percentile(values: Sequence[float], fraction: float) -> float:
    """Return the nearest-rank percentile."""
    return sorted(values)[math.ceil(fraction * len(values)) - 1]
