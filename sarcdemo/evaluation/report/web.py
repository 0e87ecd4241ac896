"""Results as HTML: the parts that the Benchmark tab shows, and the report that holds them all in one file."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from sarcdemo.evaluation.report import comparing, tables
from sarcdemo.evaluation.report.drawing import Plot
from sarcdemo.evaluation.report.formatting import (
    by_system,
    dataset_name,
    mean_macro_f1,
    points,
    sampling_note,
    scored_datasets,
    standing,
)
from sarcdemo.evaluation.report.plots import dataset_plots
from sarcdemo.evaluation.report.tables import Cell, ReportTable
from sarcdemo.evaluation.results import Results

STYLESHEET = Path(__file__).with_name("report.css")
PAGE_STYLE = "body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: auto; padding: 1rem }"


def document(results: Results) -> str:
    title = escape(results.suite.heading)
    parts = [in_report(f"<h1>{title}</h1>"), summary(results)]
    for dataset in scored_datasets(results):
        parts += [in_report(f"<h2>{escape(dataset_name(results, dataset))}</h2>"), on_dataset(results, dataset)]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{title}</title><style>{PAGE_STYLE}</style>{style()}</head>"
        f"<body>{''.join(parts)}{provenance(results)}</body></html>\n"
    )


def style() -> str:
    return f"<style>{STYLESHEET.read_text(encoding='utf-8')}</style>"


def embedded(tables: Iterable[ReportTable] = (), plots: Iterable[Plot] = ()) -> str:
    """Render tables and plots, with their styles, for use inside another page."""
    return style() + in_report(*map(table_html, tables), figures(plots))


def summary(results: Results) -> str:
    lead = f'<p class="report-lead">{escape(headline(results))}</p>'
    about = f"<p>{escape(results.suite.summary)}</p>" if results.suite.summary else ""
    overview = map(table_html, tables.summary_tables(results))
    return in_report(lead, about, *overview, figures(comparing.across_datasets(results)))


def on_dataset(results: Results, dataset: str) -> str:
    scores, *others = map(table_html, tables.dataset_tables(results, dataset))
    leaderboard, *plots = dataset_plots(results, dataset)
    return in_report(scores, figures([leaderboard]), *others, figures(plots))


def provenance(results: Results) -> str:
    facts = "".join(map(table_html, tables.provenance_tables(results)))
    suite = f"<h3>Suite</h3><pre>{escape(tables.suite_text(results))}</pre>"
    return in_report(f"<details><summary>What is needed to repeat this run</summary>{facts}{suite}</details>")


def headline(results: Results) -> str:
    if not results.scores:
        return "Nothing was scored."
    systems = by_system(results)
    best, scores = next(iter(systems.items()))
    where = f"on {dataset_name(results, next(iter(scores)))}" if len(scores) == 1 else f"over {len(scores)} datasets"
    figure = f"{'' if len(scores) == 1 else 'mean '}macro F1 of {points(mean_macro_f1([*scores.values()]))} {where}"
    if len(scores) == 1:
        finding = standing(results, *scores.values())
    else:
        wins = sum(map(results.is_winner, scores.values()))
        finding = f"It is clearly ahead of the rest on {wins or 'none'} of them." if results.differences else ""
    lead = f"{best} has a {figure}. {finding}".strip() + sampling_note(results)
    return lead + (" Read its warnings below." if any(score.warnings for score in scores.values()) else "")


def in_report(*parts: str) -> str:
    return f'<div class="report">{"".join(parts)}</div>'


def figures(plots: Iterable[Plot]) -> str:
    drawn = "".join(
        f"<figure><figcaption><h3>{escape(plot.title)}</h3><p>{escape(plot.caption)}</p></figcaption>"
        f'<div class="report-scroll" tabindex="0">{plot.inline()}</div></figure>'
        for plot in plots
    )
    return f'<div class="report-figures">{drawn}</div>' if drawn else ""


def table_html(table: ReportTable) -> str:
    title = escape(table.title)
    head = "".join(
        f'<th scope="col" class="{"report-number" if number else ""}">{escape(name)}</th>'
        for name, number in zip(table.columns, table.numeric, strict=True)
    )
    rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.rows)
    warnings = "".join(f"<li>{escape(warning)}</li>" for warning in table.warnings)
    body = (
        (f"<p>{escape(table.caption)}</p>" if table.caption else "")
        + f'<div class="report-scroll" tabindex="0"><table aria-label="{title}">'
        + f"<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
        + (f'<ul class="report-warnings" aria-label="Warnings">{warnings}</ul>' if warnings else "")
    )
    if table.folded:
        return f"<details><summary>{title}</summary>{body}</details>"
    return f"<section><h3>{title}</h3>{body}</section>"


def _cell(cell: Cell) -> str:
    text = f"<strong>{escape(cell.text)}</strong>" if cell.best else escape(cell.text)
    detail = f" <small>{escape(cell.detail)}</small>" if cell.detail else ""
    caution = f' <small class="report-caution">⚠ {escape(cell.caution)}</small>' if cell.caution else ""
    kind = "report-number" if cell.number else "report-prose" if len(cell.text + cell.detail) > 50 else ""
    return f'<td class="{kind}">{text}{detail}{caution}</td>'
