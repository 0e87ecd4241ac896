PYTHON ?= python3
BIN := .venv/bin
# Where torch's CPU build comes from. Set it empty to take the default build, with CUDA, on any machine.
CPU_TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
export GRADIO_ANALYTICS_ENABLED := False
export HF_HUB_DISABLE_TELEMETRY := 1

.PHONY: run test test-live test-gpu

run: .venv/.run
	$(BIN)/sarcdemo serve

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist worksteal

# Needs llama-server, and downloads the benchmark files.
test-live: .venv/.dev
	$(BIN)/pytest -m live -n 2 --dist worksteal

# Needs an NVIDIA GPU, and downloads the shipped models and the benchmark files. Without a GPU it skips, and says so.
test-gpu: .venv/.dev
	$(BIN)/pytest -m gpu -rfEsP tests/gpu
	$(BIN)/python scripts/speed/gpu.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

# On Linux the default torch brings gigabytes of CUDA, which only an NVIDIA GPU can use. Elsewhere it has none.
# Whatever this step does not install, torch's own dependencies included, comes with the project.
.venv/.torch: | $(BIN)/python
	@if [ -n "$(CPU_TORCH_INDEX)" ] && [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
	  $(BIN)/pip install --index-url "$(CPU_TORCH_INDEX)" --no-deps --retries 0 --timeout 10 torch torchvision \
	  || echo "Cannot get torch's CPU build. Installing the default one, which is larger and works as well."; \
	fi
	touch $@

.venv/.run: pyproject.toml requirements.txt | .venv/.torch
	$(BIN)/pip install -e .
	touch $@

.venv/.dev: pyproject.toml requirements.txt | .venv/.torch
	$(BIN)/pip install -e '.[dev]'
	touch .venv/.run $@
