import json

import pytest

from sarcdemo import deploy
from tests.support.stub_hub import REPO


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    wanted = ["README.md", "app.py", "checkpoints/general/weights.safetensors", "requirements.txt", "sarcdemo/core.py"]
    private = ["sarcdemo.toml", ".env", "eval/flags.sqlite", "eval/.cache/a.json", "sarcdemo/__pycache__/core.pyc"]
    for name in (*wanted, *private):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"the file {name}")
    monkeypatch.setattr(deploy, "ROOT", root)
    return wanted


@pytest.fixture
def spaces_hub(stub_hub, monkeypatch):
    """The stub keeps one repository, and here it answers for a Space."""
    answer_for_a_dataset, stub_hub.asked = stub_hub.answer, {}

    def answer(path, body):
        if (last := path.rpartition("/")[2]) in ("create", "variables", "hardware", "settings", "validate-yaml"):
            stub_hub.asked[last] = json.loads(body)
        if last in ("variables", "hardware", "settings", "validate-yaml"):
            return {"stage": "BUILDING"} if last == "hardware" else {}
        return answer_for_a_dataset(path.replace("/spaces/", "/datasets/"), body)

    monkeypatch.setattr(stub_hub, "answer", answer)
    return stub_hub


def test_a_dry_run_lists_all_that_the_page_needs_and_sends_nothing(cli, spaces_hub):
    outcome = cli("deploy", REPO, "--dry-run")
    assert outcome.status == 0 and "Nothing was sent" in outcome.out and not spaces_hub.asked
    package = [path for path in (deploy.ROOT / "sarcdemo").rglob("*.*") if path.suffix != ".pyc"]
    needed = {path.relative_to(deploy.ROOT).as_posix() for path in package}
    assert needed | {"app.py", "requirements.txt", "README.md"} <= set(outcome.out.split())


def test_deploy_uploads_the_project_and_nothing_private(cli, checkout, spaces_hub):
    spaces_hub.files |= {"sarcdemo/gone.py": b"old", "notes.md": b"the owner's"}
    outcome = cli("deploy", REPO, "--private", "--hardware", "zero-a10g", "--backup-dataset", "lab/flags")
    assert outcome.status == 0, outcome.err
    assert spaces_hub.files == {name: f"the file {name}".encode() for name in checkout} | {"notes.md": b"the owner's"}
    assert spaces_hub.private and spaces_hub.asked["create"]["sdk"] == "gradio"
    assert spaces_hub.asked["hardware"] == {"flavor": "zero-a10g"}
    assert spaces_hub.asked["variables"] == {"key": "SARCDEMO_BACKUP_DATASET", "value": "lab/flags"}
    assert "HF_TOKEN" in outcome.err


def test_a_refusal_gets_one_line(cli, checkout, spaces_hub):
    spaces_hub.refused = "/commit/"
    outcome = cli("deploy", REPO)
    assert outcome.status == 1 and outcome.err.splitlines()[-1].startswith(f"Cannot deploy to {REPO}")


def test_a_bad_name_and_settings_with_passwords_are_refused(cli, tmp_path):
    assert "USER/NAME" in cli("deploy", "sarcdemo", "--dry-run").err
    (tmp_path / "space.toml").write_text('[sharing.accounts]\nada = "secret"')
    outcome = cli("deploy", REPO, "--dry-run", "--settings", "space.toml")
    assert outcome.status == 2 and "SARCDEMO_ACCOUNTS" in outcome.err
    (tmp_path / "space.toml").write_text('[endpoints.big]\nbase_url = "http://me:secret@127.0.0.1/v1"\nmodel = "m"')
    assert "api_key_variable" in cli("deploy", REPO, "--dry-run", "--settings", "space.toml").err
    (tmp_path / "space.toml").write_text("[sharing]\nqueue_size = 5")
    assert "sarcdemo.toml" in cli("deploy", REPO, "--dry-run", "--settings", "space.toml").out
