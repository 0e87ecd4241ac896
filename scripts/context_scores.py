"""Run the suite `context`, then write eval/results/context.csv and its table in docs/benchmarks.md."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sarcdemo
from sarcdemo.cli.output import showing_progress
from sarcdemo.evaluation.published import published_for
from sarcdemo.evaluation.report.formatting import points
from sarcdemo.evaluation.suite import load_suite
from sarcdemo.files import shipped

PAGE = shipped("docs", "benchmarks.md")
HEADING = "| system | context |"
USES = {"read": "with", "withheld": "without", "ignored": "ignores it"}


def table(records: Sequence[dict[str, Any]], datasets: Sequence[str]) -> Iterator[str]:
    rows: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for record in records:
        interval = " to ".join(map(points, record["intervals"]["f1_macro"]))
        row = rows[f"`{record['detector']}`", USES[record["context"]]]
        row[record["dataset"]] = f"{points(record['f1_macro'])} ({interval})"
    for dataset in datasets:
        for each in published_for(dataset, set(), whole_test_set=True):
            rows[f"Published: {each.system}", ""][dataset] = points(each.value)
    yield f"{HEADING} {' | '.join(datasets)} |\n| --- | --- |{' ---: |' * len(datasets)}\n"
    for names, cells in rows.items():
        yield f"| {' | '.join([*names, *(cells.get(dataset, '') for dataset in datasets)])} |\n"


def main() -> None:
    with showing_progress():
        records = sarcdemo.evaluate("context", output=shipped("eval", "results", "context.csv"))
    lines = "".join(table(records, load_suite("context").datasets))
    page, found = re.subn(rf"(?m)^{re.escape(HEADING)}.*\n(\|.*\n)*", lambda _: lines, PAGE.read_text(encoding="utf-8"))
    if found != 1:
        raise SystemExit(f"{PAGE} needs one table that starts with {HEADING!r}.")
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
