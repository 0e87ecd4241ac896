"""Figures from the literature, read from eval/published.toml."""

from collections.abc import Set
from functools import cache
from typing import Literal

from sarcdemo.evaluation.results import Published
from sarcdemo.files import read_toml, shipped
from sarcdemo.settings.section import Section


class PublishedTable(Section):
    source: str
    kind: Literal["f1_sarcastic", "f1_macro", "unclear"]
    mode: str | None = None
    human: bool = False
    same_split: bool = False
    note: str = ""
    datasets: list[str]
    points: dict[str, list[float]]  # by system, a figure for each of `datasets`


class PublishedFile(Section):
    table: list[PublishedTable]


@cache
def tables() -> list[PublishedTable]:
    return read_toml(shipped("eval", "published.toml"), PublishedFile).table


def published_for(dataset: str, modes: Set[str | None], whole_test_set: bool) -> list[Published]:
    """List a dataset's published scores, those of prompted models only in the given modes."""
    corpus = dataset.removesuffix("-tagged")  # a tagged version, like a sample, is never the same split
    return [
        Published(
            system=system,
            dataset=dataset,
            value=round(points[table.datasets.index(corpus)] / 100, 4),
            same_split=table.same_split and whole_test_set and dataset == corpus,
            **table.model_dump(include={"source", "kind", "mode", "human", "note"}),
        )
        for table in tables()
        if corpus in table.datasets and (table.mode is None or table.mode in modes)
        for system, points in table.points.items()
    ]
