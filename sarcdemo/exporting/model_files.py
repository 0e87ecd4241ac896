"""Writes a checkpoint's model in the files of transformers and of PEFT, and checks that they give its scores."""

import math
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import pipeline

from sarcdemo import progress
from sarcdemo.core import NON_SARCASTIC, SARCASTIC
from sarcdemo.errors import SarcdemoError
from sarcdemo.exporting import layout, modeling_sarcasm, stock
from sarcdemo.exporting.stock import Head, Weights
from sarcdemo.exporting.tokenizer import tokenizer_of
from sarcdemo.files import validated
from sarcdemo.models.backbone.model import BackboneClassifier
from sarcdemo.models.backbone.spec import BackboneSpec
from sarcdemo.runtime import hub
from sarcdemo.runtime.checkpoint import Calibration, Checkpoint, Manifest, trainable
from sarcdemo.runtime.model_cache import release_memory

TOLERANCE = 0.01
CHECK_POSTS = (
    "Oh good, the printer is jammed again.",
    "@ann @bob Love the 6am call 🙄 https://example.com/a?b=1 #blessed #sarcasm",
    "Fish &amp; chips at Joe&#39;s… it’s &quot;fine&quot; &lt;3",
    "they do n't mind , it ' s a \" quick fix \" !",
    "The library closes at six on Fridays.\nBring your card.",
    "#not",
)


def write(saved: Checkpoint, folder: Path) -> None:
    expected = _write(saved, folder)
    release_memory()
    progress.report("Checking the exported model")
    with hub.LOADING:
        classify = pipeline(
            "text-classification", str(folder), device="cpu", trust_remote_code=layout.has_custom_code(folder)
        )
    answers = classify(list(CHECK_POSTS), top_k=None, truncation=True, batch_size=len(CHECK_POSTS))
    for text, wanted, answer in zip(CHECK_POSTS, expected, answers, strict=True):
        score = next(each["score"] for each in answer if each["label"] == SARCASTIC)
        if not abs(score - wanted) <= TOLERANCE:
            raise SarcdemoError(
                f"Nothing was exported, since transformers scores {score:.2f} where sarcdemo scores {wanted:.2f}, "
                f"on {text!r}. Use this checkpoint through sarcdemo, or train on a BERT, RoBERTa or Llama backbone."
            )


def _write(saved: Checkpoint, folder: Path) -> list[float]:
    """Write the files, and return the checkpoint's own scores for `CHECK_POSTS`."""
    manifest = saved.manifest
    spec = validated(BackboneSpec, manifest.model, saved.folder)
    snapshot = hub.fetch(spec.base_model, manifest.base_revision)
    progress.report(f"Converting {spec.base_model}")
    model = BackboneClassifier(spec, snapshot).cpu()
    saved.restore(model)
    if spec.kind == "lora":
        _write_adapter(model, manifest, folder / layout.ADAPTER)
    model.requires_grad_(False).eval().merge_adapters()
    if probes := [probe.text for probe in manifest.probes]:
        saved.check_probes(model.logits(model.encode(probes)))

    if spec.int8:  # its weights are rounded, but plain
        del model.backbone.config.quantization_config
    tokenizer, form = tokenizer_of(model), stock.form_for(model)
    config, weights = (form or _as_custom)(model, _head(model, manifest))
    if not form:
        shutil.copyfile(modeling_sarcasm.__file__, folder / layout.CUSTOM_CODE)
    config.id2label = {0: NON_SARCASTIC, 1: SARCASTIC}
    config.label2id = {NON_SARCASTIC: 0, SARCASTIC: 1}
    config.problem_type = "single_label_classification" if manifest.threshold == 0.5 else "multi_label_classification"
    config.pad_token_id, config.dtype = tokenizer.pad_token_id, torch.float32
    config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    _save(weights, folder / layout.WEIGHTS)
    return [manifest.score(logit) for logit in model.logits(model.encode(CHECK_POSTS))]


def _head(model: BackboneClassifier, manifest: Manifest) -> Head:
    """Fold calibration and the threshold into the head, so that the label with the larger logit is the verdict.

    At a threshold of 0.5 the pipeline takes a softmax. At any other it takes each label's sigmoid, so that the
    sarcastic score is still the checkpoint's, and the other score crosses it at the threshold.
    """
    hidden, output = model.head[0], model.head[-1]
    calibration = manifest.calibration or Calibration()
    weight, bias = calibration.scale * output.weight, calibration.scale * output.bias + calibration.shift
    crossing = math.log(manifest.threshold / (1 - manifest.threshold))
    head = Head(hidden.weight, hidden.bias, torch.cat([-weight, weight]), torch.cat([2 * crossing - bias, bias]))
    if manifest.threshold == 0.5:  # a softmax sees the gap between the two logits
        return replace(head, output_weight=head.output_weight / 2, output_bias=head.output_bias / 2)
    return head


def _as_custom(model: BackboneClassifier, head: Head) -> tuple[Any, Weights]:
    settings = model.backbone.config.to_dict()
    config = modeling_sarcasm.SarcasmConfig()
    config.backbone_settings = {key: value for key, value in settings.items() if key != "_name_or_path"}
    config.pooling, config.head_width = str(model.spec.pooling), model.spec.head_width
    config.architectures = [modeling_sarcasm.SarcasmForSequenceClassification.__name__]
    module = Path(layout.CUSTOM_CODE).stem
    config.auto_map = {
        "AutoConfig": f"{module}.{type(config).__name__}",
        "AutoModelForSequenceClassification": f"{module}.{config.architectures[0]}",
    }
    return config, model.backbone.state_dict(prefix="backbone.") | {
        "hidden.weight": head.hidden_weight,
        "hidden.bias": head.hidden_bias,
        "output.weight": head.output_weight,
        "output.bias": head.output_bias,
    }


def _write_adapter(model: BackboneClassifier, manifest: Manifest, folder: Path) -> None:
    config = replace(
        model.backbone.peft_config["default"],
        task_type="FEATURE_EXTRACTION",
        base_model_name_or_path=manifest.base_model,
        revision=manifest.base_revision,
        inference_mode=True,
    )
    config.save_pretrained(folder)
    adapters = trainable(model.backbone)
    _save(
        {f"base_model.model.{name.replace('.default.', '.')}": weight for name, weight in adapters.items()},
        folder / "adapter_model.safetensors",
    )


def _save(weights: Weights, path: Path) -> None:
    save_file({name: weight.detach().contiguous() for name, weight in weights.items()}, path, {"format": "pt"})
    shutil.copymode(next(path.parent.glob("*.json")), path)  # safetensors leaves it readable by its owner alone
