"""Measures the memory of a process that has built the page and answered with the three default detectors."""

import psutil

from sarcdemo.core import MAX_TEXT_CHARACTERS, Post
from sarcdemo.predicting.compare import compare, plan
from sarcdemo.settings import settings
from sarcdemo.ui.page import build


def main() -> None:
    build()
    remark = "Oh great, the train is late again. "
    longest = (remark * MAX_TEXT_CHARACTERS)[:MAX_TEXT_CHARACTERS]
    for title, text, modes in (
        ("a remark, zero-shot", remark, ["zero-shot"]),
        ("a remark, few-shot too", remark, ["zero-shot", "few-shot"]),
        ("the longest post allowed", longest, ["zero-shot", "few-shot"]),
    ):
        for _, verdict in compare(Post(text), plan(settings().default_detectors, modes)):
            if verdict.prediction.status != "ok":
                raise SystemExit(f"{verdict.detector}: {verdict.prediction.message}")
        print(f"after {title}: {psutil.Process().memory_info().rss / 1e9:.2f} GB resident")


if __name__ == "__main__":
    main()
