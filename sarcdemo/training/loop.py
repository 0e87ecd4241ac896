"""The training loop that every kind of model shares."""

import math
import random
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from sklearn.metrics import f1_score
from torch.nn.functional import binary_cross_entropy_with_logits

from sarcdemo import progress
from sarcdemo.errors import Cancelled, SarcdemoError
from sarcdemo.runtime.checkpoint import trainable
from sarcdemo.runtime.devices import by_length, is_out_of_memory
from sarcdemo.training.processes import all_reduce, processes, shard
from sarcdemo.training.recipe import Schedule
from sarcdemo.training.state import State

SAVE_EVERY_SECONDS = 60
BATCHES_IN_A_BUCKET = 32  # rows are sorted by length within a bucket, to spare padding without fixing the batches
CURVE_POINTS = 200
CPU_TOKENS_AT_ONCE = 2048


@dataclass(frozen=True)
class Rows:
    """Rows as a model takes them: `model(**inputs(positions))` gives one logit for each."""

    targets: Sequence[float]  # P(sarcastic): 0 or 1, or a teacher's score
    lengths: Sequence[int]  # in tokens; all the same where length does not matter
    inputs: Callable[[Sequence[int]], dict[str, torch.Tensor]]
    sources: Sequence[str] | None = None  # validation macro F1 is the mean over these
    groups: Sequence[Hashable] | None = None  # rows of one group are learnt side by side


def fit(
    model: torch.nn.Module,
    rows_of_epoch: Callable[[int], Rows],
    validation: Rows,
    schedule: Schedule,
    state_file: Path,
    autocast: torch.dtype | None = None,
    parent_share: float = 0.0,
    stop_loss: float = 0.0,
    rate_shares: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """Train the parameters that require a gradient, leave the best epoch's in the model, and return the curves.

    Every epoch must have the same number of rows. A run goes on from `state_file` if that exists.
    What is validated and kept takes `parent_share` from the weights that the model came with.
    It stops early after an epoch whose mean training loss is below `stop_loss`.
    `rate_shares` multiplies the learning rate of the model's parts, by their attribute names.
    """
    stepper = _Stepper(model.to(processes().device), schedule, autocast, rate_shares or {})
    parents = {name: weight.detach().clone() for name, weight in stepper.weights.items() if parent_share}
    state = State.restore(state_file, model, stepper.optimizer) if state_file.exists() else State()
    per_epoch = math.ceil(len(rows_of_epoch(0).targets) / schedule.batch_size)
    total = per_epoch * schedule.epochs
    saved_at = time.monotonic()

    def save() -> None:
        nonlocal saved_at
        if processes().is_local_main_process:
            state.save(state_file, stepper.weights, stepper.optimizer)
        saved_at = time.monotonic()

    def tell(phase: str) -> None:
        try:
            progress.report(phase, state.step, total, history=state.history())
        except Cancelled:
            save()
            raise

    recent: list[float] = []
    while (epoch := len(state.epochs)) < schedule.epochs:
        if epoch and epoch - state.best_epoch["epoch"] >= schedule.patience:
            break
        last_losses = [loss for step, loss in state.losses if (epoch - 1) * per_epoch < step <= epoch * per_epoch]
        if last_losses and fmean(last_losses) < stop_loss:
            break
        rows = rows_of_epoch(epoch)
        batches = bucketed(rows.lengths, schedule.batch_size, random.Random(f"{schedule.seed}/{epoch}"), rows.groups)
        for batch in batches[state.step - epoch * per_epoch :]:
            tell("Training")
            recent.append(stepper.step(rows, batch, state.step, total))
            state.step += 1
            if state.step % math.ceil(total / CURVE_POINTS) == 0:
                state.losses.append([state.step, round(fmean(recent), 4)])
                recent.clear()
            if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                save()
        tell(f"Validating epoch {epoch + 1}")
        with _blended(stepper.weights, parents, parent_share):
            scores = _measure(stepper.logits(validation), validation)
            state.epochs.append({"epoch": epoch + 1, "step": state.step, **scores})
            if state.best_epoch is state.epochs[-1]:
                state.best = {name: weight.detach().cpu().clone() for name, weight in stepper.weights.items()}
        save()
    model.load_state_dict(state.best, strict=False)
    model.eval()
    progress.report("Training", state.step, state.step, history=state.history())
    best = state.best_epoch
    return state.history() | {
        "best_epoch": best["epoch"],
        "f1_macro": best["f1_macro"],
        "processes": processes().num_processes,
    }


@contextmanager
def _blended(weights: dict[str, torch.Tensor], others: dict[str, torch.Tensor], share: float) -> Iterator[None]:
    own = {name: weights[name].detach().clone() for name in others}
    for name, other in others.items():
        weights[name].detach().lerp_(other, share)
    yield
    for name, weight in own.items():
        weights[name].detach().copy_(weight)


def bucketed(
    lengths: Sequence[int], batch_size: int, chance: random.Random, groups: Sequence[Hashable] | None = None
) -> list[list[int]]:
    """Split the rows into batches of similar length, in a random order. The rows of a group stay adjacent."""
    members: dict[Hashable, list[int]] = {}
    for position, group in enumerate(groups or range(len(lengths))):
        members.setdefault(group, []).append(position)
    shuffled = chance.sample(list(members.values()), len(members))
    bucket = batch_size * BATCHES_IN_A_BUCKET
    order = [
        position
        for start in range(0, len(shuffled), bucket)
        for group in sorted(shuffled[start : start + bucket], key=lambda group: max(lengths[at] for at in group))
        for position in group
    ]
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    chance.shuffle(batches)
    return batches


def rate_at(step: int, total: int, schedule: Schedule) -> float:
    warm_steps = int(total * schedule.warmup)
    if step < warm_steps:
        return schedule.learning_rate * (step + 1) / warm_steps
    return schedule.learning_rate * ((total - step) / (total - warm_steps) if schedule.decay == "linear" else 1)


def _measure(logits: torch.Tensor, rows: Rows) -> dict[str, float]:
    targets = torch.tensor(rows.targets, dtype=torch.float32)
    sources = rows.sources or [""] * len(targets)
    masks = [torch.tensor([source == name for source in sources]) for name in set(sources)]
    truth, said = targets > 0.5, logits > 0
    # Over the labels that a source has, or one false alarm would halve the score of a source that is all sincere.
    f1 = fmean(
        f1_score(truth[mask], said[mask], labels=truth[mask].unique(), average="macro", zero_division=0)
        for mask in masks
    )
    return {"loss": round(binary_cross_entropy_with_logits(logits, targets).item(), 4), "f1_macro": round(f1, 4)}


class _Stepper:
    """One optimiser step, or one pass without learning, shared among the processes."""

    def __init__(
        self, model: torch.nn.Module, schedule: Schedule, autocast: torch.dtype | None, rate_shares: Mapping[str, float]
    ) -> None:
        self.model, self.schedule, self.autocast = model, schedule, autocast
        self.device = processes().device
        self.weights = trainable(model)
        by_share: dict[float, list[torch.Tensor]] = {}
        for name, weight in self.weights.items():
            by_share.setdefault(rate_shares.get(name.partition(".")[0], 1.0), []).append(weight)
        groups = [{"params": weights, "share": share} for share, weights in by_share.items()]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        self.rows_at_once = schedule.batch_size

    def step(self, rows: Rows, batch: list[int], step: int, total: int) -> float:
        # Seeding each step makes a resumed run draw the dropout that an unbroken one would.
        torch.manual_seed(random.Random(f"{self.schedule.seed}/{step}/{processes().process_index}").getrandbits(32))
        self.model.train()
        loss = self._gradients(rows, batch)
        if processes().num_processes > 1:
            for weight in self.weights.values():
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
            all_reduce([loss, *(weight.grad for weight in self.weights.values())])
        if not loss.isfinite():
            raise SarcdemoError(f"The loss stopped being a number at step {step + 1}. Lower the learning rate.")
        if self.schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.weights.values(), self.schedule.clip, foreach=self.device.type != "mps")
        for group in self.optimizer.param_groups:
            group["lr"] = group["share"] * rate_at(step, total, self.schedule)
        self.optimizer.step()
        return loss.item()

    def _gradients(self, rows: Rows, batch: list[int]) -> torch.Tensor:
        """Compute the batch's gradients and loss, in as many parts as memory needs. They add up to the same."""
        mine = shard(batch)
        longest = max(rows.lengths[position] for position in batch)
        # A CPU gets no error when memory runs out, only a kill, so its parts are kept small from the start.
        fitting = max(1, CPU_TOKENS_AT_ONCE // max(1, longest)) if self.device.type == "cpu" else len(batch)
        while True:
            size = min(self.rows_at_once, fitting)
            self.optimizer.zero_grad()
            total = torch.zeros(1, device=self.device)
            try:
                for start in range(0, len(mine), size):
                    part = mine[start : start + size]
                    loss = self._loss(rows, part) / len(batch)
                    loss.backward()
                    total += loss.detach()
                return total
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise SarcdemoError("One post does not fit in memory. Use int8, or a smaller model.") from error
                self.rows_at_once = size // 2

    @torch.no_grad()
    def logits(self, rows: Rows) -> torch.Tensor:
        self.model.eval()
        mine = shard(list(range(len(rows.targets))))
        logits = torch.zeros(len(rows.targets), device=self.device)
        lengths = [max(rows.lengths[position], 16) for position in mine]
        found = by_length(lengths, lambda batch: self._run(rows, [mine[index] for index in batch]).tolist(), 1024)
        logits[mine] = torch.tensor(found, device=self.device)
        all_reduce([logits])
        return logits.cpu()

    def _loss(self, rows: Rows, positions: Sequence[int]) -> torch.Tensor:
        """Sum the rows' losses. A model with several heads gives its own, as `loss(targets, **inputs)`."""
        targets = torch.tensor([float(rows.targets[position]) for position in positions], device=self.device)
        if hasattr(self.model, "loss"):
            return self._run(rows, positions, partial(self.model.loss, targets))
        return binary_cross_entropy_with_logits(self._run(rows, positions), targets, reduction="sum")

    def _run(self, rows: Rows, positions: Sequence[int], method: Callable[..., Any] | None = None) -> torch.Tensor:
        inputs = {name: tensor.to(self.device) for name, tensor in rows.inputs(positions).items()}
        with torch.autocast(self.device.type, self.autocast, enabled=self.autocast is not None):
            return (method or self.model)(**inputs).float()
