"""Creates a small network for training, and loads a trained one."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sarcdemo.models.kind import TextKind, TrainingSetup
from sarcdemo.models.networks.spec import NetworkSpec
from sarcdemo.runtime.checkpoint import Checkpoint, Manifest
from sarcdemo.runtime.devices import pick_device

if TYPE_CHECKING:
    from sarcdemo.models.text_model import TextModel

NAMES = {
    "textcnn": "TextCNN",
    "lstm": "LSTM",
    "bilstm": "Bi-LSTM",
    "attention-lstm": "Attention LSTM",
    "dc-net": "DC-Net",
}


def create(spec: NetworkSpec, setup: TrainingSetup) -> tuple["TextModel", Manifest]:
    spec = spec.model_copy(update={"vocabulary": tuple(spec.vocabulary or vocabulary(spec, setup.texts))})
    if spec.architecture == "dc-net" and not (spec.positive_words or spec.negative_words):
        spec = spec.model_copy(update=_vader_lexicon(spec))
    summary = f"{NAMES[spec.architecture]} trained on {setup.datasets}."
    return _build(spec), Manifest(kind=spec.kind, summary=summary, model=spec.model_dump(mode="json"))


def load(spec: NetworkSpec, checkpoint: Checkpoint) -> "TextModel":
    model = _build(spec)
    checkpoint.restore(model)
    return model.to(pick_device()).eval()


def _build(spec: NetworkSpec) -> "TextModel":
    from sarcdemo.models.networks.dc_net import DcNet
    from sarcdemo.models.networks.model import Network

    return DcNet(spec) if spec.architecture == "dc-net" else Network(spec)


def _vader_lexicon(spec: NetworkSpec) -> dict[str, tuple[str, ...]]:
    """List VADER's single words by their sign. A checkpoint keeps them, so a later lexicon cannot change its scores."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    lexicon = SentimentIntensityAnalyzer().lexicon
    words = sorted(word for word in lexicon if spec.words(word) == [word])
    return {
        "positive_words": tuple(word for word in words if lexicon[word] > 0),
        "negative_words": tuple(word for word in words if lexicon[word] < 0),
    }


def vocabulary(spec: NetworkSpec, texts: Iterable[str]) -> list[str]:
    """The commonest words. Those seen once are left out, so that the vector for an unknown word is learnt too."""
    counts = Counter(word for text in texts for word in spec.words(text)[: spec.max_tokens])
    repeated = [word for word, count in counts.items() if count > 1]
    return sorted(repeated, key=lambda word: (-counts[word], word))[: spec.max_words]


NETWORK = TextKind(NetworkSpec, create, load)
