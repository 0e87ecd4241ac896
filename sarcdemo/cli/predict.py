"""`sarcdemo predict`."""

from pathlib import Path
from typing import Annotated

import typer

from sarcdemo.cli.output import AsJson, print_json, print_table, showing_progress
from sarcdemo.core import MODES, SARCASTIC, Options, Post, Prediction, Verdict, check_post
from sarcdemo.errors import InputError, SarcdemoError
from sarcdemo.settings import settings


def predict(
    text: Annotated[str, typer.Argument(help="The post. It may be empty beside --image.")] = "",
    image: Annotated[Path | None, typer.Option(help="The post's picture.")] = None,
    context: Annotated[
        list[str] | None, typer.Option(metavar="TURN", help="What the post replies to. Repeat it, oldest turn first.")
    ] = None,
    detectors: Annotated[
        list[str] | None, typer.Option("--detector", "-d", help="Repeat it to compare. See `sarcdemo detectors`.")
    ] = None,
    modes: Annotated[
        list[str] | None, typer.Option("--mode", help=f"For LLMs: {', '.join(MODES)}, or your own. Repeatable.")
    ] = None,
    shots: Annotated[int, typer.Option(help="Demonstrations in few-shot and cot.")] = Options.shots,
    pool: Annotated[str, typer.Option(help="The dataset that demonstrations come from.")] = Options.pool,
    generate: Annotated[bool, typer.Option("--generate", help="A local LLM writes a reply, which is parsed.")] = False,
    int8: Annotated[bool, typer.Option("--int8", help="Load a local LLM in 8 bits.")] = False,
    uncorrected: Annotated[bool, typer.Option("--uncorrected", help="Leave a local LLM's label prior in.")] = False,
    any_language: Annotated[
        bool, typer.Option("--any-language", help="Let models that know only English guess at other languages.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether one post is sarcastic."""
    from sarcdemo.data.pictures.loading import load_picture
    from sarcdemo.predicting.compare import BAD_INPUT, compare, plan

    post = check_post(Post(text, load_picture(image) if image else None, tuple(context or ())))
    options = Options(
        shots=shots, pool=pool, generate=generate, int8=int8, any_language=any_language, correct_prior=not uncorrected
    )
    cells = plan(detectors or [settings().default_detector], modes or [], options)
    with showing_progress():
        verdicts = [verdict for _, verdict in sorted(compare(post, cells), key=lambda arrived: arrived[0])]
    first = verdicts[0].prediction
    all_failed = all(verdict.prediction.status == "error" for verdict in verdicts)
    if all_failed and first.extras.get(BAD_INPUT):
        raise InputError(first.message)
    if as_json:
        print_json([verdict.record() for verdict in verdicts])
    else:
        _print_verdicts(verdicts, options)
    if all_failed:
        raise SarcdemoError(first.message)


def _print_verdicts(verdicts: list[Verdict], options: Options) -> None:
    from sarcdemo.evaluation.measured import measured, score_line
    from sarcdemo.evaluation.summary import summarise

    scores = [measured(verdict.detector, verdict.mode, options) for verdict in verdicts]
    if len(verdicts) > 1:
        summary = summarise(dict(enumerate(verdicts)), scores)
        details = f" ({', '.join(summary.details)})" if summary.details else ""
        print(f"{summary.headline}{details}. {summary.reason}".strip(), end="\n\n")
    print_table(
        ("detector", "macro F1", "mode", "verdict", "P(sarcastic)", "note"),
        [
            (verdict.detector, score_line(score), verdict.mode, *_cells(verdict.prediction))
            for verdict, score in zip(verdicts, scores, strict=True)
        ],
    )


def _cells(prediction: Prediction) -> tuple[str, str, str]:
    raw = prediction.extras.get("uncorrected")
    notes = (
        *prediction.notes(),
        prediction.language and "To get a verdict anyway, add --any-language.",
        prediction.unsure and "Unsure: the score is near the threshold.",
        prediction.label == SARCASTIC and prediction.passage and f"Decided by the passage: {prediction.passage!r}",
        raw and f"Before the correction for its label prior: {raw['label']}, {raw['score']:.2f}.",
        prediction.picture_words and f"With the picture's words: {prediction.picture_words!r}",
    )
    score = "" if prediction.score is None else f"{prediction.score:.2f}"
    return prediction.label or prediction.status, score, " ".join(note for note in notes if note)


def register(app: typer.Typer) -> None:
    app.command()(predict)
