"""What is installed on which machine, and what is said where a package is missing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from sarcdemo.errors import SarcdemoError
from sarcdemo.jobs import control

ROOT = Path(__file__).parents[1]
REQUIREMENTS = [Requirement(line) for line in (ROOT / "requirements.txt").read_text().splitlines() if line[0] != "#"]
NEED_TORCH = {"accelerate", "bitsandbytes", "open_clip_torch", "peft", "torch", "torchvision"}
WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
from sarcdemo.cli.main import main
main(sys.argv[2:])
"""


def run_without(modules, *arguments):
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}){WITHOUT}", modules, *arguments]
    done = subprocess.run(
        command, env=os.environ | {"HF_HUB_OFFLINE": "1", "COLUMNS": "999"}, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("system", "machine", "release", "left_out"),
    [
        ("linux", "x86_64", "6.1.0-22-amd64", set()),
        ("win32", "AMD64", "11", set()),
        ("darwin", "arm64", "23.6.0", set()),
        ("darwin", "arm64", "22.6.0", {"bitsandbytes"}),
        ("darwin", "x86_64", "24.1.0", NEED_TORCH),
    ],
)
def test_no_machine_is_asked_for_a_package_that_is_not_built_for_it(system, machine, release, left_out):
    version = f"Darwin Kernel Version {release}: Mon Jul 29" if system == "darwin" else "#1 SMP"
    there = {
        "sys_platform": system,
        "platform_machine": machine,
        "platform_release": release,
        "platform_version": version,
    }
    installed = {each.name for each in REQUIREMENTS if not each.marker or each.marker.evaluate(there)}
    assert NEED_TORCH - installed == left_out


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("system", "gpu", "index", "asks_for_cpu_build"),
    [
        ("Linux", False, "working", True),
        ("Linux", False, "unreachable", True),
        ("Linux", False, "", False),
        ("Linux", True, "working", False),
        ("Darwin", False, "working", False),
    ],
)
def test_make_tries_the_cpu_build_first_where_cuda_is_of_no_use(system, gpu, index, asks_for_cpu_build, tmp_path):
    programs = {
        "python": "",
        "uname": f"echo {system}",
        "nvidia-smi": f"exit {int(not gpu)}",
        "pip": 'echo "$*" >> asked; [ "$3" != unreachable ]',
    }
    (folder := tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    command = ["make", ".venv/.run", f"CPU_TORCH_INDEX={index}"]
    for _ in range(2):  # the second run has nothing to do
        subprocess.run(command, cwd=tmp_path, env={"PATH": f"{folder}:{os.environ['PATH']}"}, check=True)
    *before, last = (tmp_path / "asked").read_text().splitlines()
    assert last == "install -e ."
    assert [line.split()[2] for line in before] == [index] * asks_for_cpu_build


def test_gradio_is_held_to_the_minor_version_that_a_space_runs():
    (gradio,) = [each.specifier for each in REQUIREMENTS if each.name == "gradio"]
    major, minor, patch = re.search(r"sdk_version: (\S+)", (ROOT / "README.md").read_text("utf-8"))[1].split(".")
    assert f"{major}.{minor}.{patch}" in gradio and f"{major}.{int(minor) + 1}.0" not in gradio


def test_without_bitsandbytes_only_eight_bits_are_refused(tiny_checkpoint, tiny_decoder):
    _, said = run_without(
        "bitsandbytes", "predict", "oh great", "-d", tiny_checkpoint, "-d", f"hf/{tiny_decoder}", "--int8"
    )
    assert "sarcastic" in said and said.count("macOS 14") == 1, said


@pytest.mark.parametrize("name", ["general", "cue", "hf/lab/not-downloaded", "hf/.", "classifier/lab/not-downloaded"])
def test_without_torch_a_local_model_says_what_it_needs(name):
    status, said = run_without("torch", "predict", "oh great", "-d", name)
    assert status == 1 and "Intel Mac" in said, said


def test_without_torch_an_api_model_and_the_lists_work(stub_api):
    stub_api.reply = "sarcastic"
    assert run_without("torch", "predict", "oh great", "-d", "openai/chat")[0] == 0
    status, said = run_without("torch", "detectors")
    assert status == 0 and "general" in said


def test_a_job_opens_no_console_window_on_windows(monkeypatch):
    asked = {}

    def refuse(_, **options):
        asked.update(options)
        raise OSError

    monkeypatch.setattr(subprocess, "DETACHED_PROCESS", 0x8, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x8000000, raising=False)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(SarcdemoError):
        control.submit("label", {}, "A job")
    assert asked["creationflags"] == subprocess.CREATE_NO_WINDOW
