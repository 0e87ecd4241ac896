import pytest

from sarcdemo.detectors import registry
from sarcdemo.detectors.classifier import sarcastic_outputs
from sarcdemo.errors import InputError, UnavailableError

TEXTS = ["oh great, the bus is late", "hi", "they say my laptop works " * 3]


def save_classifier(folder, backbone, labels):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(
        backbone, id2label=dict(enumerate(labels)), initializer_range=0.5
    )
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(backbone).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("labels", "chosen", "outputs"),
    [
        (["non_irony", "irony"], None, [1]),
        (["SARCASM", "NOT_SARCASM"], None, [0]),
        (["Not Sarcastic", "Sarcastic"], None, [1]),
        (["regular", "irony", "sarcasm"], None, [1, 2]),
        (["LABEL_0", "LABEL_1"], "LABEL_0", [0]),
        (["LABEL_0"], "LABEL_0", [0]),
    ],
)
def test_label_names_are_mapped(labels, chosen, outputs):
    assert sarcastic_outputs("org/name", labels, chosen) == outputs


@pytest.mark.parametrize(
    ("labels", "chosen"),
    [(["LABEL_0", "LABEL_1"], None), (["negative", "positive"], None), (["irony", "sarcasm"], None), (["a", "b"], "c")],
)
def test_unclear_label_names_are_asked_for(labels, chosen):
    with pytest.raises(InputError, match=f"classifier/org/name:{labels[-1]}"):
        sarcastic_outputs("org/name", labels, chosen)


@pytest.mark.parametrize("backbone", ["tiny_encoder", "tiny_decoder"])
def test_scores_equal_the_pipelines(backbone, request, tmp_path):
    from transformers import pipeline

    folder = save_classifier(tmp_path / "model", request.getfixturevalue(backbone), ["irony", "non_irony"])
    theirs = pipeline("text-classification", str(folder), top_k=None, device="cpu")(TEXTS)
    expected = [next(each["score"] for each in scores if each["label"] == "irony") for scores in theirs]
    found = registry.load(f"classifier/{folder}").predict(TEXTS)
    assert [prediction.score for prediction in found] == pytest.approx(expected, abs=1e-4)


def test_the_chosen_label_decides_the_score_and_a_long_text_is_marked(tiny_encoder, tmp_path):
    folder = save_classifier(tmp_path / "model", tiny_encoder, ["LABEL_0", "LABEL_1"])
    with pytest.raises(InputError, match="which label"):
        registry.load(f"classifier/{folder}").predict(TEXTS)
    first, second = (registry.load(f"classifier/{folder}:LABEL_{number}") for number in (0, 1))
    short, long = first.predict(["hi", "word " * 2000])
    assert short.score + second.predict(["hi"])[0].score == pytest.approx(1, abs=1e-4)
    assert (short.cut, long.cut) == (False, True)
    assert first.fingerprint != second.fingerprint


def test_a_model_with_no_trained_head_is_refused(tiny_encoder):
    with pytest.raises(UnavailableError, match="no weight classifier"):
        registry.load(f"classifier/{tiny_encoder}:LABEL_1").predict(["hi"])
