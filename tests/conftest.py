import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from sarcdemo.cli.main import main
from sarcdemo.runtime.devices import uses_cuda

os.environ |= {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_NUM_THREADS": "1",  # the models are tiny, and threads only fight the app and the browser for cores
}

if HAS_CUDA := uses_cuda():  # tests pin the CPU's fingerprints and scores; tests/gpu asks for CUDA itself
    os.environ["SARCDEMO_DEVICE"] = "cpu"

pytest_plugins = [f"tests.support.{name}" for name in ("tiny_models", "tiny_clip", "stub_api", "stub_hub", "browser")]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    """A fresh home and working folder, with no key, and no way to a vendor or to the benchmarks' host."""
    reads_benchmarks = any(map(request.node.get_closest_marker, ("live", "gpu")))
    for name in list(os.environ):
        kept = name == "SARCDEMO_DATA_MIRROR" and reads_benchmarks
        if name.startswith(("SARCDEMO_", "OPENAI_", "ANTHROPIC_", "SPACE_", "HF_TOKEN")) and not kept:
            monkeypatch.delenv(name)
    if not reads_benchmarks:
        monkeypatch.setenv("SARCDEMO_DATA_MIRROR", str(tmp_path / "mirror"))
    if HAS_CUDA:
        monkeypatch.setenv("SARCDEMO_DEVICE", "cpu")
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("SARCDEMO_HOME", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The backup folder, turned on."""
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    return tmp_path / "backup"


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    """Switches to another home, by name."""
    return lambda name: monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / name))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
