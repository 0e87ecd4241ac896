"""Measure the language check: the English test rows that it refuses, and the foreign sentences that it catches.

The sentences in other_languages.tsv are model-written, and had no part in choosing the rule.
"""

import csv
import time
from collections import defaultdict
from pathlib import Path

from sarcdemo.cli.output import print_table
from sarcdemo.data import catalog
from sarcdemo.data.language import foreign_language

BENCHMARKS = [*catalog.ENGLISH_BENCHMARKS, "figlang-twitter", "figlang-reddit", "mustard", "mmsd2-text", "msd-text"]


def line(name: str, texts: list[str], language: str | None = None) -> list[str]:
    found = [foreign_language(text) for text in texts]
    refused = sum(map(bool, found))
    named = str(found.count(language)) if language else ""
    return [name, f"{len(texts):,}", f"{refused:,}", f"{refused / len(texts):.2%}", named]


def main() -> None:
    english = {name: [row.post.text for row in catalog.load(name).test] for name in BENCHMARKS}
    started = time.process_time()
    lines = [line(name, texts) for name, texts in english.items()]
    speed = sum(map(len, english.values())) / (time.process_time() - started)
    for name in ("isarcasm-ar", "cmma"):
        lines.append(line(name, [row.post.text for row in catalog.load(name).test], catalog.DATASETS[name].language))
    written = defaultdict(list)
    with Path(__file__).with_name("other_languages.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            written[row["language"]].append(row["text"])
    lines += [line(language, texts, language) for language, texts in written.items()]
    print_table(("posts", "rows", "refused", "share", "named rightly"), lines)
    print(f"{speed:,.0f} English posts a second of processor time, with the model's loading.")


if __name__ == "__main__":
    main()
