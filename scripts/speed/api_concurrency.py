"""Times API calls to a loopback stub that takes 200 ms, together and one at a time.

From a checkout: python -m scripts.speed.api_concurrency [ROWS]
"""

import json
import os
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from sarcdemo.core import Post
from sarcdemo.detectors import registry
from sarcdemo.predicting.prediction_cache import predict_stored
from sarcdemo.settings.llms import Api
from tests.support.stub_api import StubApi

ROWS_ONE_AT_A_TIME = 25


def rows_a_second(name: str, rows: int, concurrency: int) -> float:
    """Time predictions as a job makes them, storing each answer as it arrives."""
    Path("sarcdemo.toml").write_text(f"[api]\nconcurrency = {concurrency}")
    posts = [Post(f"Great, delay {number} of {rows} at {concurrency}.") for number in range(rows)]
    start = time.perf_counter()
    predictions = predict_stored(registry.load(name), posts)
    seconds = time.perf_counter() - start
    assert all(prediction.status == "ok" for prediction in predictions)
    return rows / seconds


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), StubApi() as stub:
        os.environ |= stub.env | {"SARCDEMO_HOME": folder}
        stub.delay = 0.2
        for name in ("openai/stub", "anthropic/stub"):
            rows_a_second(name, 1, 1)  # imports the SDK
            alone = rows_a_second(name, min(rows, ROWS_ONE_AT_A_TIME), 1)
            together = rows_a_second(name, rows, Api().concurrency)
            figures = {"one_at_a_time": alone, "concurrent": together, "times": together / alone}
            print(json.dumps({"detector": name, "rows": rows} | {key: round(each, 1) for key, each in figures.items()}))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 784)
