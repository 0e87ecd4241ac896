"""Holds the style that all plots share, and renders a plot as a file or as inline SVG."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

INK = "#111111"
# After Okabe and Ito: told apart by colour-blind readers, and visible on white and on black.
COLOURS = ("#2b7bd3", "#e08000", "#009e73", "#cc79a7", "#8e6bd0", "#d5452e", "#3fa9d9", "#9a8a00")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", ":")
STYLE = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # a dollar sign in a name is not mathematics
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.markersize": 5,
    "grid.alpha": 0.15,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
    "grid.color": INK,
}
NO_METADATA = {"svg": dict.fromkeys(("Creator", "Date", "Format", "Type")), "pdf": {"CreationDate": None}}

_drawing = threading.Lock()  # matplotlib's settings belong to the whole process


@dataclass(frozen=True)
class Plot:
    """A figure with its title and caption. It is drawn only when it is rendered."""

    name: str  # for a file
    title: str
    caption: str
    draw: Callable[[Any], None]  # on a matplotlib Figure

    def render(self, extension: str) -> bytes:
        """Draw the plot as "svg" or "pdf", in black on a transparent background."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        file = io.BytesIO()
        # The salt keeps the ids of two plots on one page apart.
        with _drawing, rc_context(STYLE | {"svg.hashsalt": self.name}):
            warnings.filterwarnings("ignore", message="Glyph .* missing from")  # a browser has more fonts
            figure = Figure(figsize=(4.6, 3.2))
            self.draw(figure)
            figure.savefig(
                file, format=extension, transparent=True, bbox_inches="tight", metadata=NO_METADATA[extension]
            )
        return file.getvalue()

    def inline(self) -> str:
        """Draw the plot as SVG for a web page, in the page's text colour so that it follows dark mode."""
        svg = self.render("svg").decode()
        svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", svg[svg.index("<svg") + 4 :], flags=re.DOTALL)
        svg = re.sub(rf"(fill|stroke): {INK}", r"\1: currentColor", svg)
        width = float(re.findall(r'width="([\d.]+)pt"', svg)[0])
        # On a phone it shrinks only while its text can be read, and then scrolls.
        return f'<svg role="img" aria-label="{escape(self.title)}" style="min-width: {0.75 * width:.0f}pt"{svg}'


def line_style(position: int) -> dict[str, str]:
    """Choose a line's colour, marker and dashes, so that colour is never the only difference between two lines."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": MARKERS[position % len(MARKERS)],
        "linestyle": DASHES[(position + position // len(COLOURS)) % len(DASHES)],
    }


def wrapped(name: str, width: int = 36) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return textwrap.fill(printable, width, max_lines=4, placeholder=" …")


def add_legend(axes: Any, lines: Sequence[Any], names: Sequence[str], below: float = 0.18) -> None:
    """Add a legend under the axes, where long names hide no data."""
    labels = [wrapped(name, 64) for name in names]
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(0, -below), borderaxespad=0, handlelength=3)


def shade_cell(axes: Any, row: int, column: int, strength: float, text: str, outlined: bool = False) -> None:
    """Draw a cell of a heat map. The shade is translucent, so its text reads on a light page and on a dark one."""
    from matplotlib.patches import Rectangle

    corner = column - 0.47, row - 0.47
    axes.add_patch(Rectangle(corner, 0.94, 0.94, facecolor=(COLOURS[0], 0.06 + 0.56 * strength), linewidth=0))
    if outlined:
        axes.add_patch(Rectangle(corner, 0.94, 0.94, fill=False, edgecolor=INK, linewidth=1.4))
    axes.text(column, row, text, ha="center", va="center")


def label_cells(axes: Any, rows: Sequence[str], columns: Sequence[str]) -> None:
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
