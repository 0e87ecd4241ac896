"""The public surface, a line for each name. `python -m tests.promises.surface` prints it."""

import dataclasses
import inspect
from typing import get_args

import typer
from pydantic import BaseModel

import sarcdemo
from sarcdemo import core
from sarcdemo.cli.main import build
from sarcdemo.data.catalog import DATASETS
from sarcdemo.detectors import registry
from sarcdemo.evaluation.suite import Suite
from sarcdemo.models.registry import KINDS as LEARNERS
from sarcdemo.settings import Settings
from sarcdemo.training.recipe import Recipe
from sarcdemo.ui import http_api


def parameters(prefix, function):
    for position, part in enumerate(inspect.signature(function).parameters.values()):
        if part.name not in ("self", "request"):
            place = "keyword" if part.kind is part.KEYWORD_ONLY else f"position {position}"
            yield f"{prefix}({part.name}) {place}, {'required' if part.default is part.empty else repr(part.default)}"


def python_names():
    for name in sarcdemo.__all__:
        yield f"python {name}"
        if inspect.isfunction(thing := getattr(sarcdemo, name)) or dataclasses.is_dataclass(thing):
            yield from parameters(f"python {name}", thing)
    yield from parameters("python Detector.predict", core.Detector.predict)


def commands(command, path="sarcdemo"):
    yield f"command {path}"
    arguments = [part for part in command.params if part.param_type_name == "argument"]
    for position, part in enumerate(arguments):
        yield f"command {path} argument {position}{', required' * part.required}"
    for part in command.params:
        if part not in arguments:
            kind = "switch" if part.is_flag else "values" if part.multiple else "value"
            for flag in (*part.opts, *part.secondary_opts):
                yield f"command {path} {flag} {kind}{', required' * part.required}"
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def keys(kind, annotation, path=""):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield f"{kind} {path}{name}"
            yield from keys(kind, field.annotation, f"{path}{name}.")
    for inner in get_args(annotation):
        yield from keys(kind, inner, path)


def spec_of(kind):
    return LEARNERS[kind].spec


def surface():
    return {
        *python_names(),
        *commands(typer.main.get_command(build())),
        *parameters("endpoint /predict", http_api.predict),
        *parameters("endpoint /flag", http_api.flag),
        *keys("setting", Settings),
        *keys("recipe", Recipe),
        *(line for kind in LEARNERS for line in keys(f"recipe of kind {kind}", spec_of(kind), "model.")),
        *keys("suite", Suite),
        *(f"label {name}" for name in core.LABELS),
        *(f"mode {name}" for name in core.MODES),
        *(f"status {name}" for name in get_args(core.Status)),
        *(f"dataset {name}" for name in DATASETS),
        *(f"detector family {name}" for name in registry.FAMILIES),
    }


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
