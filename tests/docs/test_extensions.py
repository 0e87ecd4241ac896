"""The example modules in the developers' pages work once they are registered as the pages say."""

import re
from pathlib import Path

import sarcdemo
from sarcdemo.core import MODES
from sarcdemo.detectors.registry import FAMILIES, Family

ROOT = Path(__file__).parents[2]


def example(page, name):
    """Run the code block whose first line names this file, and return what it defines."""
    code = re.search(rf"^```python\n# \S+/{name}\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.M | re.S)[1]
    exec(code, module := {})
    return module


def test_the_detector(monkeypatch):
    shout = example("CONTRIBUTING.md", "shout.py")
    monkeypatch.setitem(FAMILIES, "shout", Family(shout["build"], shout["listed"]))
    assert [each.label for each in sarcdemo.load("shout").predict(["GREAT", "great"])] == ["sarcastic", "non-sarcastic"]


def test_the_dataset(tmp_path):
    (train := tmp_path / "train.tsv").write_text("".join(f"joke {number}\t{number % 2}\n" for number in range(21)))
    (test := tmp_path / "test.tsv").write_text("Joke 1!\t1\n")
    jokes = example("CONTRIBUTING.md", "jokes.py")["read"]("jokes", {"train": train, "test": test})
    assert (len(jokes.train), len(jokes.validation), len(jokes.test)) == (18, 2, 1)


def test_the_mode(monkeypatch, stub_api):
    monkeypatch.setitem(MODES, "review", example("docs/architecture.md", "review.py")["REVIEW"])
    stub_api.reply = lambda call: "sarcastic"
    (prediction,) = sarcdemo.load("openai/m", mode="review").predict(["Oh good."])
    assert (prediction.label, len(stub_api.calls)) == ("sarcastic", 2)
