"""Renders results as HTML: the parts that the Benchmark tab shows, and the report that holds them all."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, FileSystemLoader

from sarcdemo.evaluation.report.comparing import across_datasets
from sarcdemo.evaluation.report.drawing import Plot
from sarcdemo.evaluation.report.formatting import TEMPLATES, dataset_name, headline, scored_datasets
from sarcdemo.evaluation.report.plots import dataset_plots
from sarcdemo.evaluation.report.tables import ReportTable, dataset_tables, provenance_tables, suite_text, summary_tables
from sarcdemo.evaluation.results import Results

_templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True)


def _part(macro: str, *values: Any, **named: Any) -> str:
    return str(getattr(_templates.get_template("parts.html.jinja").module, macro)(*values, **named))


def document(results: Results) -> str:
    """Render the whole report as one page that needs no other file."""
    datasets = [(dataset_name(results, name), on_dataset(results, name)) for name in scored_datasets(results)]
    return _templates.get_template("report.html.jinja").render(
        title=results.suite.heading, summary=summary(results), datasets=datasets, provenance=provenance(results)
    )


def style() -> str:
    return _part("style")


def embedded(tables: Sequence[ReportTable] = (), plots: Sequence[Plot] = ()) -> str:
    """Render tables and plots, with their styles, for use inside another page."""
    return style() + _part("report", tables, plots)


def summary(results: Results) -> str:
    tables, plots = summary_tables(results), across_datasets(results)
    return _part("report", tables, plots, lead=headline(results), about=results.suite.summary)


def on_dataset(results: Results, dataset: str) -> str:
    """Render one dataset's scores and leaderboard, then its other tables and plots."""
    tables, plots = dataset_tables(results, dataset), dataset_plots(results, dataset)
    return _part("report", tables[:1], plots[:1], tables[1:], plots[1:])


def provenance(results: Results) -> str:
    return _part("provenance", provenance_tables(results), suite_text(results))
