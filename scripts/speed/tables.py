"""Measures the processor time and peak memory of `sarcdemo label`, with a trivial baseline, on ten times the rows.

python scripts/speed/tables.py [--rows 50000] [--format csv xlsx nested-jsonl nested-json]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from pathlib import Path

import xlsxwriter

from sarcdemo.data import catalog, tables

MAX_TIME_RATIO, MAX_MEMORY_RATIO = 11, 2
HEADINGS = ["id", "text", "day"]
NESTED = {"nested-jsonl": "jsonl", "nested-json": "json"}


def made_up_rows(count: int) -> Iterator[list[str]]:
    texts, draw = [example.post.text for example in catalog.load("starter").train], random.Random(0)
    for number in range(count):
        yield [str(10**17 + number), f"{draw.choice(texts)} {draw.choice(texts)} ({number})", "2024-03-01"]


def save(folder: Path, count: int, form: str) -> tuple[Path, Path]:
    """Saves an input, and returns its path and the output's."""
    suffix = NESTED.get(form, form)
    source = folder / f"posts.{suffix}"
    if form == "xlsx":  # with the table of shared texts that Excel writes, which a reader must hold in memory
        with xlsxwriter.Workbook(source) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(chain([HEADINGS], made_up_rows(count))):
                sheet.write_row(number, 0, row)
        return source, folder / "labelled.xlsx"
    if form not in NESTED:
        tables.write(source, HEADINGS, made_up_rows(count))
        return source, folder / f"labelled.{suffix}"
    lines = (
        json.dumps({"tweet": {"id": key, "full_text": text, "entities": {"hashtags": []}}, "meta": {"day": day}})
        for key, text, day in made_up_rows(count)
    )
    with source.open("w", encoding="utf-8") as file:
        if suffix == "json":
            file.write("[" + next(lines))
            file.writelines(f",\n{line}" for line in lines)
            file.write("]")
        else:
            file.writelines(f"{line}\n" for line in lines)
    return source, folder / "labelled.jsonl"


def measure(count: int, form: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
            source, output = apart.submit(save, Path(scratch), count, form).result()
        command = [sys.executable, "-m", "sarcdemo", "label", str(source), "-o", str(output), "-d", "baseline/hashtag"]
        with (said := Path(scratch) / "said.txt").open("w") as file:
            child = subprocess.Popen(command, env=os.environ | {"SARCDEMO_HOME": scratch}, stdout=file)
        _, status, usage = os.wait4(child.pid, 0)
        if status or f"{count:,}" not in said.read_text():
            sys.exit(f"Labelling {count:,} rows failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"rows": count, "seconds": round(usage.ru_utime + usage.ru_stime, 2), "peak_mb": round(peak)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="the smaller of the two sizes")
    forms = [*(suffix[1:] for suffix in tables.WRITABLE), *NESTED]
    parser.add_argument("--format", nargs="+", default=["csv", "xlsx", *NESTED], choices=forms)
    asked, missed = parser.parse_args(), False
    for form in asked.format:
        small, large = (measure(count, form) for count in (asked.rows, 10 * asked.rows))
        time_ratio, memory_ratio = (round(large[key] / small[key], 2) for key in ("seconds", "peak_mb"))
        figures = {"small": small, "large": large, "time_ratio": time_ratio, "memory_ratio": memory_ratio}
        print(json.dumps({"format": form} | figures), flush=True)
        streams = form not in ("nested-json", "xlsx")  # one JSON value, and a workbook's texts, are held whole
        missed |= time_ratio > MAX_TIME_RATIO or (streams and memory_ratio > MAX_MEMORY_RATIO)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
