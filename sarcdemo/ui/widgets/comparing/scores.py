"""One line on how a detector scored, from the results that ship in eval/results."""

import csv
from functools import cache
from pathlib import Path

from sarcdemo.core import DEFAULT_MODE, DetectorInfo
from sarcdemo.detectors import registry
from sarcdemo.files import shipped
from sarcdemo.runtime import checkpoint
from sarcdemo.settings import settings

# The same few for every detector, so that the lines can be compared.
DATASETS = {"semeval": "SemEval", "isarcasm": "iSarcasm", "headlines": "Headlines"}


def line(info: DetectorInfo) -> str | None:
    name = settings().aliases.get(info.name, info.name)
    rows = _measured(shipped("eval", "results"))
    found = {title: rows[name, dataset] for dataset, title in DATASETS.items() if (name, dataset) in rows}
    if found and name in checkpoint.folders():  # other weights may have come to bear the name
        fingerprint = registry.load(name).fingerprint
        found = {title: row for title, row in found.items() if fingerprint in row["fingerprints"]}
    if not found:
        return None
    scores = ", ".join(f"{title} {100 * float(row['f1_macro']):.0f}" for title, row in found.items())
    fewest = min(int(row["n"]) for row in found.values())
    return f"Macro F1: {scores}" + (f" ({DEFAULT_MODE}, {fewest:,} posts or more each)" if info.modes else "")


@cache
def _measured(folder: Path) -> dict[tuple[str, str], dict[str, str]]:
    """Read each detector's largest plain or zero-shot run on each dataset."""
    rows: list[dict[str, str]] = []
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows += csv.DictReader(file)
    plain = [row for row in rows if row.get("f1_macro") and row["mode"] in ("", DEFAULT_MODE) and not row.get("varied")]
    return {(row["detector"], row["dataset"]): row for row in sorted(plain, key=lambda row: int(row["n"]))}
