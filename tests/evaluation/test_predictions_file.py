"""Predictions that were made elsewhere, from a working folder outside the checkout."""

from pathlib import Path

import pandas as pd
import pytest

import sarcdemo
from sarcdemo import jobs
from sarcdemo.evaluation import rows
from sarcdemo.evaluation.results import Results

GOLD = pd.DataFrame(
    [
        (11, "Oh good, more rain #not", [], 1),
        (12, "The bus is late", [], 0),
        (13, "Great.", ["It broke."], 1),
        (14, "Great.", ["It works."], 0),
        (15, "Same again", [], 0),
        (16, "Same again", [], 0),
        (17, "Love a long queue", [], 1),
        (18, "-5 degrees, lovely", [], 1),
    ],
    columns=["id", "text", "context", "label"],
)
SCORES = [0.9, 0.2, 0.8, 0.1, 0.3, 0.6, 0.4, 0.7]
SAID = [int(score > 0.5) for score in SCORES]
CONFUSION = {"tn": 3, "fp": 1, "fn": 1, "tp": 3}
AUC = 15 / 16
MINE = GOLD.assign(prediction=SAID, score=SCORES)
SHUFFLED = MINE.iloc[[3, 7, 4, 0, 2, 5, 6, 1]]
SCRIPT = """import sarcdemo
class Short(sarcdemo.Detector):
    def answer(self, posts): return [sum(" ".join([*post.context, post.text]).encode()) % 7 / 8 for post in posts]
"""


@pytest.fixture(autouse=True)
def gold(home):
    GOLD.to_csv("gold.csv", index=False)


def scored(frame, choice="", dataset="gold.csv", **more):
    frame.to_csv("mine.csv", index=False)
    (record,) = sarcdemo.evaluate(detectors=f"predictions/mine.csv{choice}", datasets=dataset, **more)
    return record


@pytest.mark.parametrize(
    ("frame", "auc"),
    [
        pytest.param(SHUFFLED[["id", "score"]], AUC, id="ids"),
        pytest.param(
            SHUFFLED[["id", "prediction"]].astype(float).rename(columns={"id": "tweet_id"}), None, id="floats"
        ),
        pytest.param(MINE[["text", "prediction"]], None, id="texts in order"),
        pytest.param(SHUFFLED[["text", "context", "score"]], AUC, id="contexts"),
        pytest.param(SHUFFLED[["text", "label", "prediction", "score"]], AUC, id="told apart by the true label"),
        pytest.param(MINE[["text"]].assign(label=SAID), None, id="under label"),
        pytest.param(MINE[["text"]].assign(label=SAID, prob=SCORES), AUC, id="label and probability"),
        pytest.param(GOLD.assign(prediction=SCORES), AUC, id="probabilities under prediction"),
        pytest.param(GOLD.assign(bert=SAID), None, id="any heading"),
        pytest.param(GOLD.assign(score=SAID), None, id="labels under score"),
        pytest.param(GOLD.assign(prob_0=[1 - p for p in SCORES], prob_1=SCORES), AUC, id="both classes"),
        pytest.param(GOLD.assign(score=[f"{100 * p:.1f} %".replace(".", ",") for p in SCORES]), AUC, id="percentages"),
        pytest.param(MINE.assign(score=range(8)), None, id="upvotes"),
        pytest.param(MINE.assign(score=[max(p, 1 - p) for p in SCORES]), AUC, id="confidence"),
        pytest.param(GOLD[["id"]].assign(label=SAID, score=[max(p, 1 - p) for p in SCORES]), AUC, id="a pipeline's"),
        pytest.param(MINE.drop(columns="id").assign(text=GOLD["text"].str.upper()), AUC, id="another case"),
        pytest.param(SHUFFLED.assign(text=SHUFFLED["text"].str.replace(" #not", "")), AUC, id="ids and cleaned texts"),
        pytest.param(MINE.assign(id=range(100, 108)), AUC, id="other ids"),
    ],
)
def test_each_layout_gives_the_same_score(frame, auc):
    record = scored(frame)
    assert (record["confusion"], record["auc"], record["coverage"]) == (CONFUSION, auc, 1)
    assert not [warning for warning in record["warnings"] if "file" in warning]


@pytest.mark.parametrize(
    ("frame", "complaint"),
    [
        (GOLD.assign(split="test"), "Found no predictions.*'label' repeats the dataset's labels"),
        (GOLD.assign(bert=["LABEL_1"] * 8), "Found no predictions"),
        (MINE[["prediction"]], "no column of texts or of ids"),
        (MINE[["id", "score"]].rename(columns={"id": "index"}), "no such ids"),
        (MINE[["id", "score"]].assign(id=range(8)), "No row of predictions/mine.csv matches"),
        (MINE.assign(id=list(MINE["id"])[::-1]), "ids and the texts of predictions/mine.csv disagree"),
        (MINE.assign(text=[f"Another post {n}" for n in range(8)]), "disagree"),
        (SHUFFLED[["text", "score"]], "'Great.' is in 2 rows.*add the column 'context'"),
        (MINE.drop(index=2)[["text", "score"]], "'Great.' is in 2 rows"),
        (pd.concat([MINE, MINE[:1].assign(prediction=0)]), "different predictions.*rows 1, 9"),
        (GOLD.assign(bert=SAID, roberta=SCORES), "could be in 'bert' or 'roberta'"),
        (GOLD.assign(label=[1] * 8, score=SCORES[::-1], prob=SCORES), "could be in"),
        (GOLD.assign(label=[0, *GOLD["label"][1:]], score=SCORES), "could be in 'label' or 'score'"),
        (GOLD.assign(score=[0.5, 2.5, *SCORES[2:]]), "row 2 of the data: '2.5' is not a probability"),
        (MINE.assign(prediction=["LABEL_1"] * 8), "'LABEL_1' is not a label"),
        (MINE.assign(prediction=[*SAID[:7], "maybe"]), "row 8 of the data: 'maybe'"),
    ],
)
def test_what_is_unclear_gets_a_message(frame, complaint):
    with pytest.raises(sarcdemo.InputError, match=complaint):
        scored(frame)


def test_a_column_and_the_meaning_of_its_values_can_be_chosen():
    wide = GOLD.assign(a_pred=[f"LABEL_{said}" for said in SAID], a_score=SCORES, b_pred=1, b_score=0.7)
    meanings = {"LABEL_1": "sarcastic", "LABEL_0": "non-sarcastic"}
    assert scored(wide, ":a_pred", label_values=meanings)["auc"] == scored(wide, ":a_score")["auc"] == AUC
    with pytest.raises(sarcdemo.InputError, match="Did you mean 'a_pred'"):
        scored(wide, ":a_prd")


def test_a_spreadsheets_decimal_commas_and_total_are_understood(caplog):
    total = pd.DataFrame({"id": ["Total"], "score": [4.0]})
    pd.concat([MINE[["id", "score"]], total]).to_csv("mine.csv", sep=";", decimal=",", index=False)
    (record,) = sarcdemo.evaluate(detectors="predictions/mine.csv", datasets="gold.csv")
    assert (record["auc"], "row 9 ('Total')" in caplog.text) == (AUC, True)
    assert scored(MINE.assign(score=[None, *SCORES[1:]]))["auc"] is None
    assert "blank beside 1 of its labels" in caplog.text


def test_the_true_labels_are_not_scored_in_silence():
    assert "Check that they are not the dataset's own" in scored(GOLD[["text", "label"]])["warnings"][-1]
    with pytest.raises(sarcdemo.InputError, match="Found no predictions"):
        sarcdemo.evaluate(detectors="predictions/gold.csv", datasets="gold.csv")


def test_missing_blank_and_stray_rows_are_reported(cli):
    stray = pd.DataFrame({"text": ["From elsewhere"], "score": [0.5]})
    pd.concat([MINE[1:].assign(score=[None, *SCORES[2:]])[["text", "score"]], stray]).to_csv("mine.csv")
    arguments = "eval", "-d", "predictions/mine.csv", "-d", "baseline/always", "--dataset", "gold.csv"
    outcome = cli(*arguments, "-o", "table.tex")
    for told in ("No answer for 2 of 8 rows", "1 of the 8 test rows is missing", "row 8 ('From elsewhere')"):
        assert told in outcome.out
    assert "Matched 7 of 8 test rows by text" in outcome.err
    assert "missing from its file" in Path("table.tex").read_text()
    mine, _ = cli(*arguments, "--json").json()
    assert (mine["coverage"], mine["accuracy"]) == (0.75, 0.5)
    assert "f1_macro" in mine["intervals"]
    assert [(each["detector"], each["p_holm"] > 0) for each in mine["differences"]] == [("baseline/always", True)]
    assert "its predictions" in cli(*arguments, "--rows", "mine.csv").err


def test_each_row_keeps_its_own_answer_and_an_edit_is_seen(cli):
    for scores in (SCORES, SCORES[::-1]):
        GOLD.assign(score=scores).to_csv("mine.csv", index=False)
        assert cli("eval", "-d", "predictions/mine.csv", "--dataset", "gold.csv", "--rows", "rows.csv").status == 0
        written = pd.read_csv("rows.csv")
        assert (list(written["score"]), list(written["id"])) == (scores, list(GOLD["id"]))
    first = min(jobs.history(), key=lambda job: job.id)
    browsed = rows.load_rows(Results.read(jobs.get(first.id).result), "gold.csv")
    assert [row.verdicts["predictions/mine.csv"].prediction.score for row in browsed] == SCORES


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_our_own_files_score_as_their_detectors_did(cli, suffix):
    def records(*detectors, more=()):
        named = [part for name in detectors for part in ("-d", name)]
        return cli("eval", *named, "--dataset", "gold.csv", "--json", *more).json()

    Path("mine.py").write_text(SCRIPT)
    more = "--dataset", "starter", "--seed", 0, "--seed", 1, "--limit", 7
    ours = records("mine.py:Short", "baseline/random", more=(*more, "--rows", f"rows{suffix}"))
    again = records(f"predictions/rows{suffix}:mine.py:Short", f"predictions/rows{suffix}:baseline/random", more=more)
    for key in ("f1_macro", "auc", "intervals", "n"):
        assert [each[key] for each in again] == [
            pytest.approx(each[key]) if key == "auc" else each[key] for each in ours
        ]
    assert "several systems" in cli("eval", "-d", f"predictions/rows{suffix}", "--dataset", "gold.csv").err

    assert cli("label", "gold.csv", "-d", "mine.py:Short", "-o", f"labelled{suffix}").status == 0
    direct, labelled = records("mine.py:Short", f"predictions/labelled{suffix}")
    assert (labelled["confusion"], labelled["auc"]) == (direct["confusion"], direct["auc"])


def test_an_export_with_a_column_added(cli):
    for name in ("starter", "gold.csv"):
        assert cli("datasets", "export", name, "splits.csv").status == 0
        table = pd.read_csv("splits.csv")
        said = [
            len(context + text.lstrip("'")) % 2 for context, text in zip(table["context"], table["text"], strict=True)
        ]
        table = table.assign(prediction=said).sample(frac=1, random_state=0)
        test = table[table["split"] == "test"]
        right = (test["prediction"] == 1) == (test["label"] == "sarcastic")
        for dataset in (name, "splits.csv"):
            record = scored(table, dataset=dataset)
            assert (record["accuracy"], record["coverage"]) == (pytest.approx(right.mean()), 1)
            assert not [warning for warning in record["warnings"] if "file" in warning]


def test_a_file_in_a_vote_a_suite_and_by_itself(cli):
    Path("lab/predictions").mkdir(parents=True)
    MINE.assign(prediction=GOLD["label"]).drop(columns="score").to_csv("lab/predictions/a.csv")
    vote = "vote/predictions/a.csv+baseline/always+baseline/never"
    Path("lab/suite.toml").write_text(f'detectors = ["predictions/a.csv", "{vote}"]\ndatasets = ["gold.csv"]')
    assert [each["accuracy"] for each in cli("eval", "lab/suite.toml", "--json").json()] == [1, 1]
    name = "predictions/lab/predictions/a.csv"
    known, unknown = sarcdemo.load(name).predict(["Love a long queue", "Never seen"])
    assert (known.label, known.score, unknown.status) == ("sarcastic", None, "unsupported")

    outcome = cli("eval", "-d", name, "--dataset", "gold.csv", "--dataset", "starter")
    assert (outcome.status, "gold.csv: 8 test rows" in outcome.out, "No row of" in outcome.err) == (1, True, True)
    assert "There is no file 'gone.csv'" in cli("eval", "-d", "predictions/gone.csv", "--dataset", "starter").err
