"""The tables as Markdown and as LaTeX. Every name is escaped: a file or a model may be called anything."""

import re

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
    tables = map(markdown_table, all_tables(results))
    suite = "\n".join(f"    {line}" for line in suite_text(results).splitlines())
    return "\n\n".join([f"# {_md(results.suite.heading)}", *tables, "## Suite", suite]) + "\n"


def markdown_table(table: ReportTable) -> str:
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
    """Tables to \\input into a paper. What is needed to repeat the run follows as comments."""
    tables = all_tables(results)
    head = [results.suite.heading, r"Needs \usepackage{booktabs} and \usepackage{adjustbox}."]
    facts = [", ".join(cell.text for cell in row) for table in tables if table.for_repeating for row in table.rows]
    floats = [_latex_table(table) for table in tables if not table.for_repeating]
    return "\n\n".join([_comments(head), *floats, _comments([*facts, suite_text(results)])]) + "\n"


def _comments(texts: list[str]) -> str:
    return "\n".join(f"% {line}" for text in texts for line in text.splitlines())


def _tex(text: str) -> str:
    return " ".join(text.split()).translate(LATEX_ESCAPES)


def _latex_cell(cell: Cell) -> str:
    text = rf"\textbf{{{_tex(cell.text)}}}" if cell.best else _tex(cell.text)
    detail = rf" {{\scriptsize ({_tex(cell.detail)})}}" if cell.detail else ""
    return text + (r"$^\dagger$" if cell.caution else "") + detail


def _latex_table(table: ReportTable) -> str:
    # A column of sentences wraps, or it would shrink the whole table.
    longest = [max(len(cell.text + cell.detail) for cell in column) for column in zip(*table.rows, strict=True)]
    kinds = [
        "r" if number else "l" if size < 70 else "p{7cm}" for number, size in zip(table.numeric, longest, strict=True)
    ]
    cautions = dict.fromkeys(each for row in table.rows for cell in row for each in cell.caution.split(", ") if each)
    notes = " ".join(table.warnings) or (f"With a warning: {', '.join(cautions)}." if cautions else "")
    lines = [
        r"\begin{table*}[htbp]",
        r"\centering",
        rf"\caption{{{_tex(f'{table.title}. {table.caption}')}}}",
        rf"\label{{tab:{re.sub('[^a-z0-9]+', '-', table.title.lower()).strip('-')}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        r"\toprule",
        " & ".join(map(_tex, table.columns)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_latex_cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        rf"\par\smallskip{{\footnotesize $^\dagger$ {_tex(notes)}\par}}" if notes else "",
        r"\end{table*}",
    ]
    return "\n".join(filter(None, lines))
