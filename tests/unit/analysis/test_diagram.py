import subprocess
import sys
from collections import Counter
from unittest.mock import Mock
from xml.etree import ElementTree

import pygraphviz
import pytest

from models.analysis.diagram import MAX_DIAGRAM_SUCCESSORS, render_diagram, render_legible_png, render_voice_diagram
from models.analysis.fonts import find_missing_font_packages
from models.analysis.labels import MAX_LABEL_LENGTH, format_percentage
from models.analysis.successors import get_successors
from models.errors import UserError
from tests.support.voices import make_voice
from tests.unit.analysis.examples import make_fish_voice


def read_labels(diagram):
    svg = ElementTree.fromstring(diagram.image)
    return Counter(text.text.replace("\xa0", " ") for text in svg.iter("{http://www.w3.org/2000/svg}text"))


def render_labels(voice, *words, **options):
    return read_labels(render_voice_diagram(voice, words, image_format="svg", **options))


@pytest.fixture
def only_latin_fonts(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 0, "20-7e e9\n"))


def test_diagram_of_small_voice_has_every_state():
    states = dict.fromkeys(["start", "One", "fish", "two", "red", "blue", "end"], 1)
    assert render_labels(make_fish_voice()) == states | {"25%": 4, "100%": 5}


def test_higher_order_state_label_has_all_its_words():
    assert {"▸ One", "One fish", "blue fish"} <= set(render_labels(make_fish_voice(), order=2))


def test_diagram_groups_successors_past_the_limit_as_others():
    labels = render_labels(make_voice(f"the w{number}" for number in range(100)), "the")
    assert (labels["1%"], labels["others"], labels["90%"]) == (MAX_DIAGRAM_SUCCESSORS, 1, 1)


@pytest.mark.parametrize(
    "word", ['"hi"', "<b>", "<b>x</b>", "a\\", r"\N\n\l\G", "&amp;&#65;", "{a|b}", "Привет", "你好"]
)
def test_label_markup_is_escaped(word):
    assert render_labels(make_voice([word]))[word] == 1


@pytest.mark.parametrize(
    ("word", "label"),
    [
        ("a\0b\x1b\u202e\uffff", "a\ufffdb\ufffd\ufffd\ufffd"),
        ("w" * 4000, "w" * (MAX_LABEL_LENGTH - 1) + "…"),
        ("z" + "\u0301" * 50, "z\u0301\u0301"),
    ],
    ids=["control", "long", "stacked diacritics"],
)
def test_label_is_sanitized_and_truncated(word, label):
    assert render_labels(make_voice([word]))[label] == 1


def test_learned_words_start_and_end_differ_from_the_markers():
    assert render_labels(make_voice(["start end"])) == {"start": 2, "end": 2, "100%": 3}


def test_hidden_words_are_not_drawn():
    labels = render_labels(make_fish_voice(), "fish", is_hidden=lambda phrase: "red" in phrase)
    assert set(labels) == {"fish", "two", "blue", "end", "others", "25%"}


def test_words_are_formatted_and_single_message_words_are_omitted():
    distribution = get_successors(make_voice(["a b", "a b", "a c"]), ["a"], require_two_messages=True)
    diagram = render_diagram([distribution], image_format="svg", format_word=str.upper)
    assert set(read_labels(diagram)) == {"A", "B", "others", "66.7%", "33.3%"}


def test_terminal_png_names_its_missing_font(only_latin_fonts):
    diagram = render_voice_diagram(make_voice(["你好"]))
    assert diagram.image.startswith(b"\x89PNG")
    assert diagram.note.endswith("install fonts-noto-cjk")


def test_discord_png_is_withheld_if_a_font_is_missing(only_latin_fonts):
    assert render_legible_png(get_successors(make_voice(["你好"]))) is None
    assert render_legible_png(get_successors(make_voice(["café"]))).startswith(b"\x89PNG")


@pytest.mark.parametrize(("text", "package"), [("да", "dejavu-core"), ("ดี", "noto-core"), ("🙂", "noto-color-emoji")])
def test_each_script_maps_to_its_font_package(only_latin_fonts, text, package):
    assert find_missing_font_packages(f"café {text}") == [f"fonts-{package}"]


def test_missing_fontconfig_is_reported(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", "")
    assert find_missing_font_packages("fish") == ["fontconfig", "fonts-dejavu-core"]


def test_missing_graphviz_is_an_error_at_the_terminal_and_no_image_in_discord(monkeypatch):
    monkeypatch.setattr(pygraphviz, "AGraph", Mock(side_effect=ImportError))
    with pytest.raises(UserError, match=r'pip install "\.\[diagrams\]"'):
        render_voice_diagram(make_fish_voice())
    assert render_legible_png(get_successors(make_fish_voice())) is None


def test_percentage_never_rounds_to_0_or_100():
    assert list(map(format_percentage, [0, 0.00001, 1 / 3, 0.99999, 1])) == ["0%", "<0.1%", "33.3%", ">99.9%", "100%"]
