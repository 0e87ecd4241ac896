"""A checkpoint's model card, written from its manifest and, where it has been benchmarked, its scores."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sarcdemo.data.catalog import DATASETS
from sarcdemo.data.language import ENGLISH
from sarcdemo.files import replacing
from sarcdemo.models.registry import KINDS, PictureKind
from sarcdemo.runtime.checkpoint import CARD, Checkpoint, Manifest


def write_card(checkpoint: Checkpoint, scores: Sequence[Mapping[str, Any]] = (), failures: Sequence[str] = ()) -> None:
    """Write the card. `scores` are records of `sarcdemo eval --json`, and `failures` say what it gets wrong."""
    manifest, name = checkpoint.manifest, checkpoint.folder.name
    warnings = [f"On {score['dataset']}: {warning}" for score in scores for warning in score["warnings"]]
    parts = [
        f"# {name}",
        manifest.summary,
        _facts(manifest),
        "## Training data",
        _table(
            ("dataset", "rows", "credit", "licence"),
            [
                (data.dataset, f"{data.rows:,}", getattr(DATASETS.get(data.dataset), "credit", ""), data.licence)
                for data in manifest.data
            ],
        ),
        "The terms of this data and of the base model may bind whoever uses the checkpoint.",
        "## Scores",
        *_scores(manifest, name, scores),
        "## Known failures",
        "\n".join(f"- {line}" for line in (*failures, *warnings, *_limits(manifest))),
    ]
    with replacing(checkpoint.folder / CARD) as draft:
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _facts(manifest: Manifest) -> str:
    revision = f", revision `{manifest.base_revision[:12]}`" if manifest.base_revision else ""
    has_new_head = "head_penalty" in manifest.history
    calibrated_on = "the reviews" if has_new_head else "validation rows"
    calibration = f"calibrated on {calibrated_on}" if manifest.calibration else "not calibrated"
    picture = manifest.model.get("picture_model")
    elders = dict.fromkeys((manifest.parent, manifest.recipe.get("teacher")))
    learnt_from = " and ".join(f"`{name}`" for name in elders if name)
    facts = (
        manifest.base_model and f"Base model: `{manifest.base_model}`{revision}.",
        picture and f"Picture encoder: `{picture}`, revision `{manifest.model['picture_revision'][:12]}`.",
        learnt_from and f"Learnt from {learnt_from}, whose other datasets are listed too.",
        f"Scores are {calibration}; the threshold is {manifest.threshold:g}.",
        "Only its head differs from its parent's, whose recipe is in `manifest.json`."
        if has_new_head
        else "The whole recipe and the training curves are in `manifest.json`.",
    )
    return "\n".join(f"- {fact}" for fact in facts if fact)


def _scores(manifest: Manifest, name: str, scores: Sequence[Mapping[str, Any]]) -> Iterable[str]:
    if "f1_macro" in manifest.history:
        yield f"Macro F1 on the validation rows that chose the epoch: {100 * manifest.history['f1_macro']:.1f}."
    if finding := manifest.history.get("finding"):
        yield finding[0].upper() + finding[1:]
    if not scores:
        yield f"It has not been benchmarked. To test it: `sarcdemo eval -d {name} --dataset NAME_OR_FILE`."
        return
    yield "On test rows, in points, with 95% bootstrap intervals:"
    yield _table(
        ("test set", "rows", "macro F1", "sarcastic F1"),
        [
            (score["dataset"], f"{score['n']:,}", _interval(score, "f1_macro"), _interval(score, "f1_sarcastic"))
            for score in scores
        ],
    )


def _interval(score: Mapping[str, Any], metric: str) -> str:
    low, high = score["intervals"][metric]
    return f"{100 * score[metric]:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def _limits(manifest: Manifest) -> Iterable[str]:
    sees = "a post and the turn that it answers" if manifest.reads_context else "one post, without the conversation"
    yield f"It sees {sees}. It knows nothing of the author, and only posts like those it was trained on."
    if isinstance(KINDS.get(manifest.kind), PictureKind):
        yield "It reads only the start of a long caption, and its answer then says so."
    if tokens := manifest.model.get("max_tokens"):
        missed = "one sarcastic sentence before the last" if manifest.pooling else "a single sarcastic sentence"
        yield f"It reads a post of over {tokens} tokens in windows, and usually misses {missed} in it."
        if manifest.known_languages == [ENGLISH]:
            yield "It was trained only on English, and refuses posts that are clearly in another language."


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)
