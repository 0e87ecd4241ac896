"""The exported tokenizer, which gives the ids that `BackboneClassifier.encode` does."""

from typing import Any

from tokenizers import Tokenizer, normalizers, processors
from transformers import TokenizersBackend

from sarcdemo.errors import InputError
from sarcdemo.exporting.normalizers import NORMALIZERS
from sarcdemo.models.backbone.model import BackboneClassifier


def tokenizer_of(model: BackboneClassifier) -> Any:
    """Build it as transformers' generic tokenizer, since a family's own class would drop the added normalizers."""
    base, spec = model.tokenizer, model.spec
    if not hasattr(base, "backend_tokenizer"):
        raise InputError(f"The tokenizer of {spec.base_model} has no tokenizer.json form, so it cannot be exported.")
    core = Tokenizer.from_str(base.backend_tokenizer.to_str())
    core.no_truncation()
    core.no_padding()
    own = [] if core.normalizer is None else [core.normalizer]
    core.normalizer = normalizers.Sequence([*NORMALIZERS[spec.cleaning](), *own])
    added = core.encode("").tokens  # the special tokens that it puts around every text
    if spec.pooling == "eos" and added[-1:] != [base.eos_token]:
        added = [*added, base.eos_token]
        core.post_processor = processors.TemplateProcessing(
            single=[*added[:-1], "$A", added[-1]],
            special_tokens=[(token, core.token_to_id(token)) for token in set(added)],
        )
    # A decoder's stock classifier finds the end of a row by its ids, so padding takes a token that no row holds.
    specials = [token.content for token in core.get_added_tokens_decoder().values() if token.special]
    spare = [token for token in (base.pad_token, *specials) if token and token not in (*added, base.unk_token)]
    return TokenizersBackend(
        tokenizer_object=core,
        pad_token=spare[0] if spare else base.unk_token or base.eos_token,
        padding_side="right",
        model_max_length=spec.max_tokens,
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,
    )
