"""CUDA's answers against the CPU's. REHEARSE_GPU_TESTS=1 puts the CPU in CUDA's place, to check these tests."""

import os
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean

import pytest
import torch
from accelerate import PartialState

from sarcdemo.core import MODES, Options
from sarcdemo.data import catalog
from sarcdemo.detectors import registry
from sarcdemo.evaluation.measured import BENCHMARKS
from sarcdemo.runtime.model_cache import MODELS
from sarcdemo.settings import SMALL_LLM
from sarcdemo.training.recipe import Recipe, load_recipe
from sarcdemo.training.run import train
from tests.support.tiny_clip import toy_posts, write_picture_table
from tests.support.tiny_models import toy_recipe, toy_rows, write_labelled

IS_REHEARSAL = bool(os.environ.get("REHEARSE_GPU_TESTS"))
GPU = "cpu" if IS_REHEARSAL else "cuda"
TEXTS, LABELS = map(list, zip(*toy_rows(), strict=True))

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.timeout(3600),
    pytest.mark.skipif(not (IS_REHEARSAL or torch.cuda.is_available()), reason="PyTorch finds no CUDA GPU"),
]


@contextmanager
def on(device):
    """Run the block on this device, with no model left from another, and check that it did use the GPU."""
    MODELS.clear()
    PartialState._reset_state()  # it keeps the first training run's device for the whole process
    before = allocations()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SARCDEMO_DEVICE", device)
        yield
    assert device == "cpu" or allocations() > before


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0) if GPU == "cuda" else 0


def on_both(name, posts, **options):
    """Return the CPU's predictions, and the GPU's."""
    answers = []
    for device in ("cpu", GPU):
        with on(device):
            answers.append(registry.load(str(name), Options(any_language=True, **options)).predict(posts))
    return answers


def gaps(cpu, gpu):
    return [abs(one.score - other.score) for one, other in zip(cpu, gpu, strict=True)]


def agreement(predictions, labels):
    return fmean(prediction.label == label for prediction, label in zip(predictions, labels, strict=True))


@pytest.fixture
def cpu_threads():
    """The other tests keep to one thread, on which the real models' CPU answers would take hours."""
    before = torch.get_num_threads()
    torch.set_num_threads(before if IS_REHEARSAL else os.cpu_count())
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("name", ["fast", "general", "general-llm", "headlines", "headlines-paper"])
def test_fewer_than_one_verdict_in_200_changes(name, cpu_threads):
    datasets = ["headlines"] if name.startswith("headlines") else BENCHMARKS
    posts = [
        row.post for dataset in datasets[: 1 if IS_REHEARSAL else None] for row in catalog.load(dataset).validation
    ]
    cpu, gpu = on_both(name, posts[: 16 if IS_REHEARSAL else None])
    changed = 1 - agreement(gpu, [prediction.label for prediction in cpu])
    print(f"{name}: {changed:.2%} of {len(cpu):,} verdicts changed, scores at most {max(gaps(cpu, gpu)):.4f} apart")
    assert changed < 0.005


def test_bfloat16_has_its_own_fingerprint_and_float32_gives_the_cpus_scores(tiny_checkpoint):
    with on("cpu"):
        on_cpu = registry.load(str(tiny_checkpoint)).fingerprint
    with on(GPU):
        detector = registry.load(str(tiny_checkpoint))
        detector.predict(TEXTS)
        is_lowered = GPU == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        assert (detector.precision == "bfloat16") == (detector.fingerprint != on_cpu) == is_lowered
    assert max(gaps(*on_both(tiny_checkpoint, TEXTS, float32=True))) < 1e-3


@pytest.mark.parametrize(
    ("backbone", "changes"),
    [
        ("tiny_encoder", {}),
        ("tiny_encoder", {"model.kind": "full", "schedule.learning_rate": 3e-3}),
        ("tiny_decoder", {}),
        ("tiny_decoder", {"model.int8": True}),
        (None, {}),
    ],
    ids=["lora", "full", "decoder", "int8", "network"],
)
def test_a_model_trained_on_the_gpu_learns_and_answers_alike_on_the_cpu(backbone, changes, request, tmp_path):
    data = write_labelled(tmp_path / "toy.csv")
    if backbone:
        recipe = toy_recipe(request.getfixturevalue(backbone), data, **changes)
    else:
        model, schedule = {"kind": "network", "architecture": "bilstm"}, {"epochs": 4, "learning_rate": 1e-2}
        recipe = Recipe(name="toy", model=model, data=[{"dataset": str(data)}], schedule=schedule)
    with on(GPU):
        saved = train(recipe)
    cpu, gpu = on_both(saved.folder, TEXTS)
    assert min(agreement(cpu, LABELS), agreement(gpu, LABELS)) >= 0.95
    assert fmean(gaps(cpu, gpu)) < 0.01


@pytest.mark.parametrize(("mode", "int8"), [("zero-shot", False), ("few-shot", False), ("zero-shot", True)])
def test_a_local_llm_scores_alike(mode, int8, tiny_decoder, cpu_threads):
    name = f"hf/{tiny_decoder}" if IS_REHEARSAL else SMALL_LLM
    cpu, gpu = on_both(name, TEXTS[:: 64 if IS_REHEARSAL else 6], mode=mode, int8=int8, correct_prior=False)
    print(f"{mode}, int8={int8}: scores {fmean(gaps(cpu, gpu)):.4f} apart on average")
    assert fmean(gaps(cpu, gpu)) < (0.1 if int8 else 0.03)


def test_a_local_llm_writes_its_reasoning(tiny_decoder, monkeypatch):
    monkeypatch.setitem(MODES, "cot", replace(MODES["cot"], new_tokens=6))
    for answers in on_both(f"hf/{tiny_decoder}", TEXTS[:4], mode="cot", shots=0, correct_prior=False):
        assert all(answer.status == "ok" and answer.reasoning for answer in answers)


def test_cue_trained_on_the_gpu_learns_and_answers_alike_on_the_cpu(use_tiny_clip, tmp_path):
    table = write_picture_table(tmp_path, toy_posts("warm", 200))
    changes = {
        "data.0.dataset": str(table),
        "model.fusion": "sum",
        "schedule.learning_rate": 2e-3,
        "schedule.epochs": 15,
    }
    with on(GPU):
        saved = train(load_recipe("cue").varied(changes))
    unseen = list(toy_posts("warm", 100, seed=1))
    cpu, gpu = on_both(saved.folder, [example.post for example in unseen])
    assert agreement(gpu, [example.label for example in unseen]) >= 0.85
    assert max(gaps(cpu, gpu)) < 0.01
