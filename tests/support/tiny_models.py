"""Real transformers models, small enough to train in a second, and a task that they can learn."""

import csv
import itertools

import pytest

from sarcdemo.training.recipe import Recipe

SUBJECTS = ["the bus", "my train", "our meeting", "the printer", "this phone", "the hotel", "my laptop", "the lift"]
EVENTS = ["is late", "broke", "is here", "stopped", "works", "is full"]
OPENINGS = {"sarcastic": ["oh great", "just wonderful"], "non-sarcastic": ["i heard", "they say"]}
CHAT_TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}


def toy_rows():
    """192 (text, label) rows, in which the opening words decide the label."""
    return [
        (f"{opening}, {subject} {event}", label)
        for subject, event in itertools.product(SUBJECTS, EVENTS)
        for label, openings in OPENINGS.items()
        for opening in openings
    ]


def write_labelled(path, rows=None):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *(rows or toy_rows())])
    return path


def toy_recipe(backbone, data, **changes):
    """Dotted keys in `changes` vary it."""
    return Recipe(
        name="toy",
        model={"base_model": str(backbone), "targets": "all-linear"},
        data=[{"dataset": str(data)}],
        schedule={"epochs": 4, "learning_rate": 1e-2},
    ).varied(changes)


def _tokenizer(wraps):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<s>", "<pad>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([f"{text} {label}" for text, label in toy_rows()], trainer)
    if wraps:
        core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>" if wraps else "</s>",
        model_max_length=256 if wraps else 2048,
        chat_template=CHAT_TEMPLATE,
    )


def _saved(folder, build, tokenizer):
    import torch

    torch.manual_seed(0)
    build(vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=2, **SIZES).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from transformers import RobertaConfig, RobertaModel

    def build(**sizes):
        return RobertaModel(RobertaConfig(max_position_embeddings=258, pad_token_id=1, **sizes))

    return _saved(tmp_path_factory.mktemp("tiny-encoder"), build, _tokenizer(wraps=True))


@pytest.fixture(scope="session")
def tiny_decoder(tmp_path_factory):
    from transformers import LlamaConfig, LlamaForCausalLM

    def build(**sizes):
        return LlamaForCausalLM(LlamaConfig(max_position_embeddings=2048, initializer_range=0.1, **sizes))

    return _saved(tmp_path_factory.mktemp("tiny-decoder"), build, _tokenizer(wraps=False))


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory, tiny_encoder):
    """Says sarcastic to "oh great, the bus is late", and non-sarcastic to "i heard, the bus is late"."""
    from sarcdemo.training.run import train

    folder = tmp_path_factory.mktemp("tiny-checkpoint")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SARCDEMO_HOME", str(folder / "home"))
        return train(toy_recipe(tiny_encoder, write_labelled(folder / "toy.csv")), folder / "toy").folder
