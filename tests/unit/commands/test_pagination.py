"""`split_into_pages`."""

import pytest

from bot.commands.pagination import split_into_pages
from bot.discord_api.formatting import MAX_MESSAGE_LENGTH


def test_single_page_has_no_page_number():
    assert split_into_pages("Heading", ["a", "b"]) == ["Heading\na\nb"]


@pytest.mark.parametrize("line_length", [5, 99, 700])
def test_pages_hold_every_line_in_order_within_length_limit(line_length):
    lines = [str(index).ljust(line_length, "x") for index in range(75)]
    pages = split_into_pages("Heading", lines)
    assert [line for page in pages for line in page.splitlines()[1:-1]] == lines
    assert max(map(len, pages)) <= MAX_MESSAGE_LENGTH
    assert pages[-1].endswith(f"Page {len(pages)} of {len(pages)}")
