"""Tables in memory as datasets, our splits as tables, and every row's prediction."""

import csv
import json

import datasets
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics as reference

import sarcdemo
from sarcdemo.data import catalog
from sarcdemo.evaluation.report import export
from sarcdemo.evaluation.report.exports import FORMATS
from sarcdemo.evaluation.results import LATER_METRICS, Results

TEXTS = ["Great, rain #not", "It rains.", "Oh joy, a queue", "Lunch was fine #irony", "=1+1 is my mood", "Fine by me"]
LABELS = [1, 0, 1, 0, 1, 0]
HASHTAG = {"tp": 1, "fp": 1, "fn": 2, "tn": 2}


def scored(data, detectors="baseline/hashtag", **more):
    (record,) = sarcdemo.evaluate(detectors=detectors, datasets=data, **more)
    return record


def same(first, second):
    return all(first[key] == second[key] for key in ("n", "confusion", "auc", "intervals"))


def test_a_dataframe_scores_as_its_file_does(tmp_path):
    frame = pd.DataFrame({"reply": [*TEXTS, None, "No label"], "gold": pd.array([*LABELS, 1, None], dtype="Int64")})
    frame["parent"] = [["How is it?", "Well?"], *[[]] * 7]
    frame["gold"] = frame["gold"].map({1: "S", 0: "regular"}).astype("category")
    frame.to_json("mine.jsonl", orient="records", lines=True)
    options = {"context_column": "parent", "label_values": {"S": "sarcastic", "regular": "non-sarcastic"}}
    record = scored(frame, **options, rows="rows.jsonl", output="scores.tex")
    assert (record["dataset"], record["confusion"], record["context"]) == ("your DataFrame", HASHTAG, "ignored")
    assert record["dataset_sha256"] == scored("mine.jsonl", **options)["dataset_sha256"]
    assert pd.read_json("rows.jsonl", lines=True)["context"][0] == ["How is it?", "Well?"]
    with pytest.raises(sarcdemo.InputError, match=r"your DataFrame.*'S' and 'regular' are not labels"):
        scored(frame, label_column="gold")


def test_a_class_label_is_read_by_its_names():
    names = datasets.ClassLabel(names=["irony", "non_irony"])  # so 0 is the sarcastic class
    data = datasets.Dataset.from_dict({"text": [*TEXTS, "Hidden"], "label": [1 - each for each in LABELS] + [-1]})
    data = data.cast_column("label", names)
    assert scored(data)["confusion"] == scored(data.shuffle(seed=1).with_format("numpy"))["confusion"] == HASHTAG
    assert scored(data.select([0, 1]))["n"] == 2
    assert scored(datasets.DatasetDict(train=data))["confusion"] == HASHTAG  # as `load_dataset("csv")` gives


def test_splits_in_memory_score_as_the_dataset_does():
    splits = sarcdemo.load_dataset("starter")
    starter = catalog.load("starter")
    assert [(row["text"], row["label"]) for row in splits["train"]] == [(e.post.text, e.label) for e in starter.train]
    assert sarcdemo.load_dataset("starter", "test") == splits["test"]
    on_the_hub = datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in splits.items()})
    ours, *others = sarcdemo.evaluate(detectors="baseline/tfidf", datasets=["starter", splits, on_the_hub])
    assert [(other["dataset"], same(ours, other)) for other in others] == [
        ("your table", True),
        ("your DatasetDict", True),
    ]
    assert same(
        ours, scored(splits["test"], "baseline/tfidf", pool=pd.DataFrame(splits["train"] + splits["validation"]))
    )


def test_a_table_cannot_be_its_own_pool():
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS})
    with pytest.raises(sarcdemo.SarcdemoError, match="rows that it is tested on"):
        scored(frame, "baseline/tfidf", pool=frame)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (pd.DataFrame({"text": [], "label": []}), "no rows in your DataFrame"),
        (pd.DataFrame({"text": TEXTS}), "labels of your DataFrame"),
        ({"text": TEXTS, "label": LABELS}, "Cannot read dict as a dataset"),
        (datasets.Dataset.from_dict({"text": TEXTS}).to_iterable_dataset(), "Cannot read IterableDataset"),
    ],
)
def test_what_is_no_table_is_named(data, complaint):
    with pytest.raises(sarcdemo.InputError, match=complaint):
        scored(data)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_an_export_holds_the_very_splits(cli, suffix):
    rows = [
        {"text": text, "context": [f'Turn, "{number}"'] * (number % 3), "label": label, "split": split}
        for number, (text, label, split) in enumerate(zip(TEXTS, LABELS, ["train", "dev", "test"] * 2, strict=True))
    ]
    pd.DataFrame([*rows, rows[2] | {"split": "train"}]).to_json("leaky.jsonl", orient="records", lines=True)
    for name in ("starter", "leaky.jsonl"):
        outcome = cli("datasets", "export", name, f"out{suffix}")
        assert outcome.status == 0
        assert sarcdemo.load_dataset(f"out{suffix}") == sarcdemo.load_dataset(name)
    assert "2 train, 2 validation, 2 test" in outcome.err
    assert ("apostrophe" in outcome.err) == (suffix == ".csv")


def test_an_export_scores_as_the_dataset_does(cli):
    assert "MIT" in cli("datasets", "export", "starter", "starter.csv").err
    assert list(pd.read_csv("starter.csv").columns) == ["text", "context", "label", "split"]
    ours, exported = sarcdemo.evaluate(detectors="baseline/tfidf", datasets=["starter", "starter.csv"])
    assert same(ours, exported)
    assert "starter" in cli("datasets").out
    assert cli("datasets", "--json").json()[0]["name"] == "starter"
    for arguments, complaint in [
        ("startr a.csv", "Did you mean 'starter'"),
        ("starter a.docx", ".jsonl"),
        ("starter.csv starter.csv", "never overwritten"),
        ("starter a.csv --text-column body", "starter is none"),
    ]:
        outcome = cli("datasets", "export", *arguments.split())
        assert (outcome.status, complaint in outcome.err) == (2, True)


def test_pictures_are_exported_inside_parquet(cli):
    names = ["red.png", "blue.jpg"]
    for name in names:
        Image.effect_noise((24, 24), 60).convert("RGB").save(name)
    frame = pd.DataFrame({"text": ["Monday", "Monday"], "image": names, "label": [1, 0]})
    frame.to_csv("memes.csv")
    assert ".parquet" in cli("datasets", "export", "memes.csv", "out.csv").err
    assert cli("datasets", "export", "memes.csv", "out.parquet").status == 0
    copies = ["memes.csv", "out.parquet", frame, sarcdemo.load_dataset("memes.csv")]
    records = sarcdemo.evaluate(detectors="baseline/random", datasets=copies, picture_words=False)
    assert len({record["dataset_sha256"] for record in records}) == 1


def test_the_rows_give_back_every_score(cli):
    systems = ("-d", "baseline/tfidf", "-d", "baseline/random", "--seed", 0, "--seed", 1)
    records = cli("eval", *systems, "--dataset", "starter", "--limit", 30, "--rows", "rows.csv", "--json").json()
    rows, test = pd.read_csv("rows.csv"), sarcdemo.load_dataset("starter", "test")
    assert rows.groupby("system").size().to_dict() == {"baseline/random": 60, "baseline/tfidf": 30}
    assert [test[number - 1]["text"] for number in rows["row"]] == list(rows["text"])
    for record in records:
        seeds = [seed for _, seed in rows[rows["system"] == record["system"]].groupby("seed")]
        each = [reference.precision_recall_fscore_support(s["label"], s["prediction"], average="macro") for s in seeds]
        means = pd.DataFrame(each).iloc[:, :3].mean().tolist()
        assert means == pytest.approx([record["precision_macro"], record["recall_macro"], record["f1_macro"]])
        assert seeds[0]["score"].notna().all() == (record["auc"] is not None)


@pytest.mark.parametrize("arguments", ["--rows rows.tex", "--rows mine.csv", "--rows a.csv -o a.csv"])
def test_a_bad_name_for_the_rows_is_refused_before_the_run(cli, arguments):
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv("mine.csv")
    outcome = cli("eval", "-d", "baseline/always", "--dataset", "mine.csv", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")


def test_results_without_macro_precision_and_recall_still_export(tmp_path):
    scored("starter", output="now.json")

    def as_released(value):
        return {key: each for key, each in value.items() if key not in LATER_METRICS}

    results = Results.read(json.loads((tmp_path / "now.json").read_text(), object_hook=as_released))
    assert results.records()[0]["precision_macro"] is None
    for suffix in FORMATS:
        export(results, f"then{suffix}")
    (row,) = csv.DictReader((tmp_path / "then.csv").read_text("utf-8-sig").splitlines())
    assert (row["recall_macro"], row["coverage"]) == ("", "1.0")
