"""Time and peak memory of `sarcdemo label` on ten times the rows, with a floor as the detector and every text new.

python scripts/speed/tables.py [--rows 50000] [--format csv xlsx nested-jsonl nested-json]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from sarcdemo.data import catalog, tables

MAX_TIME_RATIO, MAX_MEMORY_RATIO = 11, 2
NESTED = {"nested-jsonl": "jsonl", "nested-json": "json"}


def made_up_rows(count: int) -> Iterator[list[str]]:
    texts, draw = [example.post.text for example in catalog.load("starter").train], random.Random(0)
    for number in range(count):
        yield [str(10**17 + number), f"{draw.choice(texts)} {draw.choice(texts)} ({number})", "2024-03-01"]


def save(folder: Path, count: int, form: str) -> tuple[Path, Path]:
    """Saves an input, and returns its path and the output's."""
    suffix = NESTED.get(form, form)
    source = folder / f"posts.{suffix}"
    if form not in NESTED:
        tables.write(source, ["id", "text", "day"], made_up_rows(count))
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
        source, output = save(Path(scratch), count, form)
        command = [sys.executable, "-m", "sarcdemo", "label", str(source), "-o", str(output), "-d", "baseline/hashtag"]
        started = time.perf_counter()
        child = subprocess.Popen(command, env=os.environ | {"SARCDEMO_HOME": scratch}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status or tables.read(output).row_count != count:
            sys.exit(f"Labelling {count:,} rows failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"rows": count, "seconds": round(seconds, 2), "peak_mb": round(peak)}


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
        streams = form != "nested-json"  # one JSON value is parsed whole
        missed |= time_ratio > MAX_TIME_RATIO or (streams and memory_ratio > MAX_MEMORY_RATIO)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
