"""Training a small network from nothing."""

from collections import Counter
from collections.abc import Iterable

from sarcdemo.files import validated
from sarcdemo.models.networks.spec import NetworkSpec
from sarcdemo.runtime.checkpoint import Manifest
from sarcdemo.training.learned import Learned, Workspace
from sarcdemo.training.mix import gather
from sarcdemo.training.recipe import Recipe

Spec = NetworkSpec

NAMES = {"textcnn": "TextCNN", "lstm": "LSTM", "bilstm": "Bi-LSTM", "attention-lstm": "Attention LSTM"}


def learn(recipe: Recipe, workspace: Workspace) -> Learned:
    spec = validated(NetworkSpec, recipe.model, f"Recipe {recipe.name}, [model]")
    mix = gather(recipe)

    import torch

    from sarcdemo.models.networks.model import Network
    from sarcdemo.training.text import learn_text

    words = spec.vocabulary or vocabulary(spec, (row.post.text for row in mix.used()))
    spec = spec.model_copy(update={"vocabulary": tuple(words)})
    torch.manual_seed(recipe.schedule.seed)
    manifest = Manifest(
        kind=spec.kind,
        summary=f"{NAMES[spec.architecture]} trained on {', '.join(mix.names)}.",
        model=spec.model_dump(mode="json"),
    )
    return learn_text(Network(spec), manifest, mix, recipe, workspace)


def vocabulary(spec: NetworkSpec, texts: Iterable[str]) -> list[str]:
    """The commonest words. Those seen once are left out, so that the vector for an unknown word is learnt too."""
    counts = Counter(word for text in texts for word in spec.words(text)[: spec.max_tokens])
    repeated = [word for word, count in counts.items() if count > 1]
    return sorted(repeated, key=lambda word: (-counts[word], word))[: spec.max_words]
