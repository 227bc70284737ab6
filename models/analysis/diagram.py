"""State diagrams, rendered by Graphviz."""

import html
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

lazy import pygraphviz

from models.analysis.fonts import find_missing_font_packages
from models.analysis.labels import WordFormatter, format_percentage, sanitize_label
from models.analysis.matrix import get_all_distributions
from models.analysis.states import State, advance_state
from models.analysis.successors import PhrasePredicate, SuccessorDistribution, get_successors
from models.errors import UserError
from models.markov.voice import Voice

type ImageFormat = Literal["png", "svg"]

MAX_DIAGRAM_SUCCESSORS = 10

_FONT_NAMES = "DejaVu Sans,Helvetica,Arial,sans-serif"
_WORD_STYLE = {"shape": "box", "style": "rounded,filled", "fillcolor": "#e8eaff", "color": "#5865f2"}
# Shape and color distinguish these nodes from the learned words "start", "end" and "others".
_MARKER_STYLE = {"style": "filled", "fillcolor": "#313338", "color": "#313338", "fontcolor": "white"}
_START_STYLE = _MARKER_STYLE | {"shape": "circle", "margin": "0.03"}
_END_STYLE = _START_STYLE | {"shape": "doublecircle"}
_OTHERS_STYLE = {"shape": "ellipse", "style": "dashed", "color": "#80848e", "fontcolor": "#5c5e66"}

# Graphviz has global state.
_GRAPHVIZ_LOCK = threading.Lock()


class GraphvizMissingError(UserError):
    """The optional `diagrams` dependency is not installed."""


@dataclass(frozen=True)
class Diagram:
    """An image, and the font packages without which it shows boxes in place of some characters."""

    image: bytes
    missing_font_packages: list[str]

    @property
    def note(self) -> str | None:
        """Installation advice for the operator's terminal, if a font is missing."""
        if not self.missing_font_packages:
            return None
        return (
            "The image may show boxes for characters that have no installed font. "
            f"On Debian or Ubuntu: sudo apt install {' '.join(self.missing_font_packages)}"
        )


def render_voice_diagram(
    voice: Voice,
    words: Sequence[str] = (),
    *,
    order: int | None = None,
    image_format: ImageFormat = "png",
    is_hidden: PhrasePredicate | None = None,
) -> Diagram:
    """Render the most frequent successors of `words` or, without words, all states of a small voice."""
    if words:
        distributions = [get_successors(voice, words, order=order, limit=MAX_DIAGRAM_SUCCESSORS, is_hidden=is_hidden)]
    else:
        distributions = get_all_distributions(voice, order=1 if order is None else order, is_hidden=is_hidden)
    return render_diagram(distributions, image_format=image_format)


def render_legible_png(distribution: SuccessorDistribution, format_word: WordFormatter = str) -> bytes | None:
    """Render an image for Discord. Return None if Graphviz or a font is missing, which a member cannot fix."""
    try:
        diagram = render_diagram([distribution], format_word=format_word)
    except GraphvizMissingError:
        return None
    return None if diagram.missing_font_packages else diagram.image


def render_diagram(
    distributions: Sequence[SuccessorDistribution],
    *,
    image_format: ImageFormat = "png",
    format_word: WordFormatter = str,
) -> Diagram:
    """Render states and their successors. This does not read the database, so it can run in any thread."""
    with _GRAPHVIZ_LOCK, _create_graph() as graph:
        if image_format == "png":
            graph.graph_attr.update(dpi="120", size="32,32")
        builder = _GraphBuilder(graph, format_word)
        for distribution in distributions:
            builder.add_distribution(distribution)
        image: bytes = graph.draw(format=image_format, prog="dot")
    # An SVG is displayed with the viewer's fonts.
    return Diagram(image, find_missing_font_packages(builder.label_text) if image_format == "png" else [])


def _create_graph() -> Any:
    try:
        return pygraphviz.AGraph(directed=True, strict=False, rankdir="LR", pad="0.2", nodesep="0.2")
    except ImportError:
        raise GraphvizMissingError(
            'Diagrams need an optional dependency. In your clone of Mimic, run: pip install ".[diagrams]"'
        ) from None


class _GraphBuilder:
    """Builds a graph in which learned text is only ever an escaped label, never a node name or another attribute."""

    def __init__(self, graph: Any, format_word: WordFormatter) -> None:
        self.label_text = ""
        self._graph = graph
        self._format_word = format_word
        self._node_names: dict[object, str] = {}

    def add_distribution(self, distribution: SuccessorDistribution) -> None:
        state, order = distribution.state, distribution.order
        source = self._add_state(state, order)
        for successor in distribution.successors:
            if successor.word is None:
                target = self._add_node(None, "end", _END_STYLE)
            else:
                target = self._add_state(advance_state(state, successor.word, order), order)
            self._add_edge(source, target, successor.probability, "solid")
        if distribution.omitted_count:
            target = self._add_node(source, "others", _OTHERS_STYLE)
            self._add_edge(source, target, distribution.omitted_count / distribution.total_count, "dashed")

    def _add_state(self, state: State, order: int) -> str:
        if not state:
            return self._add_node(state, "start", _START_STYLE)
        label = " ".join(sanitize_label(self._format_word(word)) for word in state)
        return self._add_node(state, f"▸ {label}" if len(state) < order else label, _WORD_STYLE)

    def _add_node(self, key: object, label: str, style: dict[str, str]) -> str:
        """Return the name of the node for `key`, adding the node if it is new."""
        if key not in self._node_names:
            self._node_names[key] = f"n{len(self._node_names)}"
            self._graph.add_node(self._node_names[key], label=_escape_label(label), fontname=_FONT_NAMES, **style)
            self.label_text += label
        return self._node_names[key]

    def _add_edge(self, source: str, target: str, probability: float, line_style: str) -> None:
        style = {"style": line_style, "penwidth": f"{1 + 2 * probability:.2f}", "color": "#80848e", "arrowsize": "0.8"}
        label = _escape_label(format_percentage(probability))
        self._graph.add_edge(source, target, label=label, fontname=_FONT_NAMES, fontsize="12", **style)


def _escape_label(label: str) -> str:
    """Graphviz expands entities and `\\N`, and pygraphviz treats `<…>` as markup."""
    return html.escape(label).replace("\\", "\\\\")
