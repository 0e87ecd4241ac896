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

NAMES = {"textcnn": "TextCNN", "lstm": "LSTM", "bilstm": "Bi-LSTM", "attention-lstm": "Attention LSTM"}


def create(spec: NetworkSpec, setup: TrainingSetup) -> tuple["TextModel", Manifest]:
    from sarcdemo.models.networks.model import Network

    spec = spec.model_copy(update={"vocabulary": tuple(spec.vocabulary or vocabulary(spec, setup.texts))})
    summary = f"{NAMES[spec.architecture]} trained on {setup.datasets}."
    return Network(spec), Manifest(kind=spec.kind, summary=summary, model=spec.model_dump(mode="json"))


def load(spec: NetworkSpec, checkpoint: Checkpoint) -> "TextModel":
    from sarcdemo.models.networks.model import Network

    model = Network(spec)
    checkpoint.restore(model)
    return model.to(pick_device()).eval()


def vocabulary(spec: NetworkSpec, texts: Iterable[str]) -> list[str]:
    """The commonest words. Those seen once are left out, so that the vector for an unknown word is learnt too."""
    counts = Counter(word for text in texts for word in spec.words(text)[: spec.max_tokens])
    repeated = [word for word, count in counts.items() if count > 1]
    return sorted(repeated, key=lambda word: (-counts[word], word))[: spec.max_words]


NETWORK = TextKind(NetworkSpec, create, load)
