"""Where a training run stands, saved so that a killed run goes on from there."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from sarcdemo.errors import SarcdemoError
from sarcdemo.files import replacing


@dataclass
class State:
    step: int = 0
    losses: list[list[float]] = field(default_factory=list)  # [step, mean training loss since the last point]
    epochs: list[dict[str, float]] = field(default_factory=list)  # epoch, step, loss and f1_macro on validation rows
    best: dict[str, torch.Tensor] = field(default_factory=dict)

    @property
    def best_epoch(self) -> dict[str, float]:
        return max(self.epochs, key=lambda epoch: (epoch["f1_macro"], -epoch["loss"]))

    def history(self) -> dict[str, Any]:
        return {"training_loss": self.losses, "validation": self.epochs}

    def save(self, path: Path, weights: dict[str, torch.Tensor], optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"now/{name}": weight for name, weight in weights.items()}
        tensors |= {f"best/{name}": weight for name, weight in self.best.items()}
        for index, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": value for name, value in moments.items()}
        position = json.dumps([self.step, self.losses, self.epochs])
        with replacing(path) as draft:
            on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
            draft.write_bytes(save(on_cpu, {"position": position}))

    @classmethod
    def restore(cls, path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> "State":
        groups: dict[str, dict[str, torch.Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                step, losses, epochs = json.loads(file.metadata()["position"])
                for key in file.keys():  # noqa: SIM118 (it is not a dict)
                    group, _, name = key.rpartition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except SafetensorError:
            raise SarcdemoError(f"The saved training state is damaged. Delete {path} to start afresh.") from None
        model.load_state_dict(groups.pop("now"), strict=False)
        best = groups.pop("best", {})
        moments = {int(group.removeprefix("optimizer/")): values for group, values in groups.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        return cls(step, losses, epochs, best)
