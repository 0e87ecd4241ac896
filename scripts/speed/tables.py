"""Time and peak memory of `sarcdemo label` on ten times the rows, with a floor as the detector and every text new.

python scripts/speed/tables.py [--rows 50000] [--format csv]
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


def made_up_rows(count: int) -> Iterator[list[str]]:
    texts, draw = [example.post.text for example in catalog.load("starter").train], random.Random(0)
    for number in range(count):
        yield [str(10**17 + number), f"{draw.choice(texts)} {draw.choice(texts)} ({number})", "2024-03-01"]


def measure(count: int, suffix: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, f"posts.{suffix}"), Path(scratch, f"labelled.{suffix}")
        tables.write(source, ["id", "text", "day"], made_up_rows(count))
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
    parser.add_argument("--format", default="csv", choices=[suffix[1:] for suffix in tables.WRITABLE])
    asked = parser.parse_args()
    small, large = (measure(count, asked.format) for count in (asked.rows, 10 * asked.rows))
    time_ratio, memory_ratio = (round(large[key] / small[key], 2) for key in ("seconds", "peak_mb"))
    figures = {"small": small, "large": large, "time_ratio": time_ratio, "memory_ratio": memory_ratio}
    print(json.dumps({"format": asked.format} | figures, indent=2))
    return int(time_ratio > MAX_TIME_RATIO or memory_ratio > MAX_MEMORY_RATIO)


if __name__ == "__main__":
    sys.exit(main())
