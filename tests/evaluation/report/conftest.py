import pytest

from sarcdemo.evaluation.results import METRICS, Results

BASELINE = dict.fromkeys(METRICS, 0.333) | {"auc": None}


def score(system, dataset, value, /, **extra):
    metrics = dict.fromkeys(METRICS, value)
    return {
        "system": system,
        "detector": system,
        "dataset": dataset,
        "n": 100,
        "metrics": metrics,
        "intervals": dict.fromkeys(METRICS, (value - 0.05, value + 0.05)),
        "runs": [{"seed": 0, "fingerprint": "f1" * 32, "metrics": metrics}],
        "confusion": {"tn": 41, "fp": 9, "fn": 18, "tp": 32},
        **extra,
    }


@pytest.fixture
def make_results():
    """Made-up results with something for every table and plot. `name` is used wherever a user chooses one."""

    def make(name="mine"):
        datasets = ["semeval", "ghosh", f"/data/{name}.csv"]
        curves = {
            "roc": [(0, 0), (0.2, 0.7), (1, 1)],
            "calibration": {
                "ece": 0.04,
                "brier": 0.2,
                "bins": [{"rows": 50, "mean_score": p, "share_sarcastic": p - 0.04} for p in (0.2, 0.8)],
            },
        }
        warned = {"warnings": [{"kind": "collapsed", "message": f"Collapsed, says {name}."}]}
        scores = [
            score(name, each, 0.75, trained_on=["semeval"], spread={"f1_macro": 0.012}, **curves) for each in datasets
        ]
        scores += [score("weak", each, 0.4, unanswered={"refused": 3}, **warned) for each in datasets]
        scores += [
            score(f"llm (k={k})", "semeval", 0.5 + k / 100, detector="llm", mode="few-shot", shots=k) for k in (8, 0, 2)
        ]
        scores += [
            score(f"cue (shots={shots})", "ghosh", 0.6, detector="cue", varied="model.shots", value=shots)
            for shots in ("all", 128, 16)
        ]
        published = {"system": "Winner", "dataset": "semeval", "value": 0.705, "kind": "f1_sarcastic", "source": "Task"}
        summary = {"sha256": "d5" * 32, "n": 100, "test_rows": 784, "sarcastic": 50}
        summary |= {
            "floors": {"always": BASELINE, "hashtag": BASELINE},
            "published": [published | {"same_split": False}],
        }
        pair = {"only_first_right": 4, "only_second_right": 39, "p": 1e-7, "p_holm": 2e-6}
        return Results(
            suite={
                "title": name,
                "detectors": [name],
                "datasets": datasets,
                "train": [{"recipe": "cue", "set": {"a.b": 1}}],
            },
            datasets=[summary | {"name": each} for each in datasets],
            scores=scores,
            differences=[
                {"dataset": "semeval", "first": "weak", "second": name, "f1_macro": -0.35, "interval": (-0.4, -0.3)}
                | {"p": 1e-4, "p_holm": 1e-4}
            ],
            comparisons=[pair | {"dataset": "semeval", "first": "weak", "second": name}],
            failures=[{"detector": name, "message": "No key."}],
            provenance={
                "finished": "2026-01-02T03:04:05Z",
                "seconds": 1,
                "versions": {"torch": "2.9"},
                "platform": "Linux",
            },
        )

    return make
