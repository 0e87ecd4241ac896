import pytest

from sarcdemo.detectors import registry
from sarcdemo.models.networks.spec import NetworkSpec
from sarcdemo.training.recipe import load_recipe
from sarcdemo.training.run import train
from tests.support.tiny_models import toy_rows, write_labelled

SMALL = {
    "model.embedding_size": 16,
    "model.hidden_size": 16,
    "model.dropout": 0.1,
    "schedule.learning_rate": 0.02,
    "schedule.epochs": 5,
    "schedule.batch_size": 16,
}


def small(name, data, **changes):
    return load_recipe(name).varied({"data.0.dataset": str(data), **SMALL, **changes})


@pytest.mark.parametrize("name", ["textcnn", "lstm", "bilstm", "attention-lstm"])
def test_a_network_learns_and_ignores_padding(name, tmp_path):
    from sarcdemo.detectors.trained import load_model

    saved = train(small(name, write_labelled(tmp_path / "toy.csv")))
    texts, labels = zip(*toy_rows(), strict=True)
    said = [prediction.label for prediction in registry.load(name).predict(texts)]
    assert sum(map(str.__eq__, said, labels)) > 0.9 * len(labels)

    model = load_model(saved)
    rows = model.encode(["oh", "", "i heard, the bus is late", "unknown words " * 200])
    alone = [model.logits([row])[0] for row in rows]
    assert model(**model.collate(rows)).tolist() == pytest.approx(alone, abs=1e-4)
    assert [row.truncated for row in rows] == [False, False, False, True]


def test_the_vocabulary_holds_no_test_word(tmp_path):
    rows = [f"{text}\t{label}\ttrain" for text, label in toy_rows()] + ["zebra zebra\tsarcastic\ttest"]
    (tmp_path / "first.tsv").write_text("\n".join(["text\tlabel\tsplit", *rows]))
    saved = train(small("textcnn", tmp_path / "first.tsv", **{"schedule.epochs": 1}))
    words = saved.manifest.model["vocabulary"]
    assert "printer" in words and "zebra" not in words


def test_words_are_split_as_saved_vocabularies_expect():
    words = NetworkSpec(architecture="lstm").words("@Sam LOVE it!! https://example.org/a #not 真棒 🙃")
    assert words == ["@", "love", "it", "!", "!", "http", "#", "not", "真", "棒", "🙃"]
