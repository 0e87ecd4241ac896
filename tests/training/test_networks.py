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


@pytest.mark.parametrize("name", ["textcnn", "lstm", "bilstm", "attention-lstm", "dc-net"])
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


def dc_net():
    from sarcdemo.models.networks.dc_net import DcNet

    words = {"vocabulary": ("i", "love", "rain"), "positive_words": ("love",), "negative_words": ("awful",)}
    return DcNet(NetworkSpec(architecture="dc-net", embedding_size=4, hidden_size=4, **words))


def test_dc_net_splits_a_text_into_channels_and_an_empty_one_reads_the_whole():
    model = dc_net()
    seen = {}

    def read(encoder, ids, mask, read=model.read):
        names = ["", "?", *model.spec.vocabulary]
        seen[encoder] = [" ".join(names[at] for at in row[kept.bool()]) for row, kept in zip(ids, mask, strict=True)]
        return read(encoder, ids, mask)

    model.read = read
    model(**model.collate(model.encode(["I love awful rain", "rain I", "love"])))
    assert seen[model.encoder] == ["i love ? rain", "rain i", "love"]
    assert seen[model.literal.encoder] == ["love ?", "rain i", "love"]
    assert seen[model.implied.encoder] == ["i rain", "rain i", "love"]


def test_dc_nets_implied_sentiment_is_the_opposite_for_sarcasm():
    import torch

    from sarcdemo.models.networks.dc_net import head_targets

    model = dc_net()
    ids = model.collate(model.encode(["love awful", "i love rain", "awful", "awful rain"]))["ids"]
    assert head_targets(torch.tensor([0.0, 1, 0, 1]), ids).tolist() == [[0, 1, 1], [1, 1, 0], [0, 0, 0], [1, 0, 1]]


def test_training_dc_net_teaches_its_side_heads_and_keeps_its_lexicon(tmp_path):
    from sarcdemo.detectors.trained import load_model

    rows = [f"{word} day {number},{int(word == 'awful')}" for word in ("lovely", "awful") for number in range(40)]
    (tmp_path / "days.csv").write_text("\n".join(["text,label", *rows]))
    saved = train(small("dc-net", tmp_path / "days.csv", **{"schedule.batch_size": 4, "schedule.epochs": 2}))
    assert "lovely" in saved.manifest.model["positive_words"] and "awful" in saved.manifest.model["negative_words"]
    model = load_model(saved)
    chances = model.heads(**model.collate(model.encode(["lovely day", "awful day"]))).sigmoid()
    assert chances.flatten().tolist() == pytest.approx([0, 1, 1, 1, 0, 1], abs=0.2)


def test_the_vocabulary_holds_no_test_word(tmp_path):
    rows = [f"{text}\t{label}\ttrain" for text, label in toy_rows()] + ["zebra zebra\tsarcastic\ttest"]
    (tmp_path / "first.tsv").write_text("\n".join(["text\tlabel\tsplit", *rows]))
    saved = train(small("textcnn", tmp_path / "first.tsv", **{"schedule.epochs": 1}))
    words = saved.manifest.model["vocabulary"]
    assert "printer" in words and "zebra" not in words


def test_words_are_split_as_saved_vocabularies_expect():
    words = NetworkSpec(architecture="lstm").words("@Sam LOVE it!! https://example.org/a #not 真棒 🙃")
    assert words == ["@", "love", "it", "!", "!", "http", "#", "not", "真", "棒", "🙃"]
