"""The curves of a training run."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from sarcdemo.evaluation.report.drawing import COLOURS, Plot, add_legend, line_style


def learning_curves(history: Mapping[str, Any]) -> list[Plot]:
    """Plot the loss and the validation macro F1, from the history of a checkpoint or of a run in progress."""
    plots = []
    if history.get("training_loss"):
        caption = "Validation loss that rises while training loss falls is overfitting."
        plots.append(Plot("loss", "Loss", caption, partial(_losses, history)))
    if history.get("validation"):
        caption = "The checkpoint keeps the best epoch, marked with a ring."
        plots.append(Plot("validation", "Validation macro F1", caption, partial(_validation, history)))
    return plots


def _losses(history: Mapping[str, Any], figure: Any) -> None:
    figure.set_size_inches(4.4, 2.4)
    axes = figure.add_subplot(xlabel="Step", ylabel="Loss")
    lines = axes.plot(*zip(*history["training_loss"], strict=True), color=COLOURS[0], linewidth=1)
    if epochs := history.get("validation"):
        lines += axes.plot([each["step"] for each in epochs], [each["loss"] for each in epochs], **line_style(1))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    axes.grid(axis="y")
    add_legend(axes, lines, ["Training", "Validation"][: len(lines)], 0.24)


def _validation(history: Mapping[str, Any], figure: Any) -> None:
    figure.set_size_inches(4.4, 2.4)
    epochs = history["validation"]
    axes = figure.add_subplot(xlabel="Epoch", ylabel="Macro F1", xlim=(0.5, len(epochs) + 0.5), ymargin=0.15)
    axes.plot([each["epoch"] for each in epochs], [100 * each["f1_macro"] for each in epochs], **line_style(1))
    best = max(epochs, key=lambda each: (each["f1_macro"], -each["loss"]))
    axes.plot(best["epoch"], 100 * best["f1_macro"], "o", color=COLOURS[1], fillstyle="none", markersize=13)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.grid(axis="y")
