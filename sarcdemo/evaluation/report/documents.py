"""Renders the tables as Markdown and as LaTeX. Every name is escaped, since users choose them."""

import re

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from sarcdemo.evaluation.report.formatting import TEMPLATES
from sarcdemo.evaluation.report.tables import Cell, ReportTable, all_tables, suite_text
from sarcdemo.evaluation.results import Results

LATEX_ESCAPES = str.maketrans(
    {
        **{letter: "\\" + letter for letter in "&%$#_{}"},
        **{letter: f"{{{letter}}}" for letter in "[]*"},  # opening a row, these would be read as part of \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "±": r"$\pm$",
        "·": r"$\cdot$",
    }
)


def markdown(results: Results) -> str:
    tables = map(_markdown_table, all_tables(results))
    suite = "\n".join(f"    {line}" for line in suite_text(results).splitlines())
    return "\n\n".join([f"# {_md(results.suite.heading)}", *tables, "## Suite", suite]) + "\n"


def _markdown_table(table: ReportTable) -> str:
    rules = ["---:" if number else "---" for number in table.numeric]
    lines = [list(map(_md, table.columns)), rules, *([_md_cell(cell) for cell in row] for row in table.rows)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    warnings = "\n".join(f"- Warning: {_md(warning)}" for warning in table.warnings)
    return "\n\n".join(filter(None, [f"## {_md(table.title)}", _md(table.caption), grid, warnings]))


def _md(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(text.split()))


def _md_cell(cell: Cell) -> str:
    text = f"**{_md(cell.text)}**" if cell.best else _md(cell.text)
    return " ".join(filter(None, [text, cell.detail and f"({_md(cell.detail)})", cell.caution and f"⚠ {cell.caution}"]))


def latex(results: Results) -> str:
    """Render tables to \\input into a paper. What is needed to repeat the run follows as comments."""
    tables = all_tables(results)
    head = [results.suite.heading, r"Needs \usepackage{booktabs} and \usepackage{adjustbox}."]
    facts = [", ".join(cell.text for cell in row) for table in tables if table.is_provenance for row in table.rows]
    floats = [_latex_table(table) for table in tables if not table.is_provenance]
    return "\n\n".join([_comments(head), *floats, _comments([*facts, suite_text(results)])]) + "\n"


def _comments(texts: list[str]) -> str:
    return "\n".join(f"% {line}" for text in texts for line in text.splitlines())


def _tex(text: str) -> str:
    """Escape every value that the template prints, unless the template marks it `safe`."""
    return text if isinstance(text, Markup) else " ".join(text.split()).translate(LATEX_ESCAPES)


# Jinja's usual braces are LaTeX's too.
_latex = Environment(
    "<%", "%>", "<<", ">>", loader=FileSystemLoader(TEMPLATES), finalize=_tex, trim_blocks=True, lstrip_blocks=True
)


def _latex_table(table: ReportTable) -> str:
    # A column of sentences wraps, or it would shrink the whole table.
    longest = [max(len(cell.text + cell.detail) for cell in column) for column in zip(*table.rows, strict=True)]
    alignment = "".join(
        "r" if number else "l" if size < 70 else "p{7cm}" for number, size in zip(table.numeric, longest, strict=True)
    )
    cautions = dict.fromkeys(each for row in table.rows for cell in row for each in cell.caution.split(", ") if each)
    notes = " ".join(table.warnings) or (f"With a warning: {', '.join(cautions)}." if cautions else "")
    label = re.sub("[^a-z0-9]+", "-", table.title.lower()).strip("-")
    return _latex.get_template("table.tex.jinja").render(table=table, label=label, alignment=alignment, notes=notes)
