import json
from dataclasses import dataclass, field

import pytest

from sarcdemo import deploy
from tests.support.stub_hub import REPO, TOKEN, Refusal, StubHub

SPACE = "lab/demo"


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


@dataclass
class Account:
    space: StubHub
    datasets: dict[str, StubHub] = field(default_factory=dict)
    asked: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)
    me: dict = field(default_factory=lambda: {"name": "lab", "auth": {"accessToken": {"displayName": "mine"}}})
    is_free: bool = False

    def answer(self, path, body):
        last, sent = (
            path.rpartition("/")[2],
            json.loads(body) if body and "/commit/" not in path and "/lfs/" not in path else {},
        )
        if last == "whoami-v2":
            return self.me
        if last in ("variables", "secrets"):
            stored = getattr(self, last)
            stored |= {sent["key"]: sent["value"]} if sent else {}
            return {key: {"value": value} for key, value in stored.items()}
        if last == "create" and sent["type"] == "dataset":
            return self.datasets.setdefault(f"{sent['organization']}/{sent['name']}", StubHub(self.space.url)).answer(
                path, body
            )
        if path.startswith("/api/datasets/"):
            dataset = self.datasets.get(path.removeprefix("/api/datasets/"))
            return dataset and dataset.answer(f"/api/datasets/{REPO}", body)
        if last == "create" and self.is_free and sent.get("hardware") != "zero-a10g":
            raise Refusal(402, "Gradio Spaces on this hardware need a subscription.")
        if last in ("create", "hardware", "settings", "validate-yaml"):
            self.asked[last] = sent
            if last != "create":
                return {"stage": "BUILDING"} if last == "hardware" else {}
        return self.space.answer(path.replace(f"/spaces/{SPACE}", f"/datasets/{REPO}"), body)


@pytest.fixture
def account(stub_hub, monkeypatch):
    account = Account(StubHub(stub_hub.url))
    monkeypatch.setattr(stub_hub, "answer", account.answer)
    return account


def test_a_dry_run_lists_all_that_the_page_needs_and_sends_nothing(cli, account):
    outcome = cli("deploy", REPO, "--dry-run")
    assert outcome.status == 0 and "Nothing was sent" in outcome.out and not account.asked
    package = [path for path in (deploy.ROOT / "sarcdemo").rglob("*.*") if path.suffix != ".pyc"]
    needed = {path.relative_to(deploy.ROOT).as_posix() for path in package}
    assert needed | {"app.py", "requirements.txt", "README.md"} <= set(outcome.out.split())


def test_deploy_uploads_the_project_and_nothing_private(cli, checkout, account):
    space = account.space
    space.files |= {"sarcdemo/gone.py": b"old", "notes.md": b"the owner's"}
    outcome = cli("deploy", SPACE, "--private", "--hardware", "zero-a10g", "--backup-dataset", "lab/flags")
    assert outcome.status == 0, outcome.err
    assert space.files == {name: f"the file {name}".encode() for name in checkout} | {"notes.md": b"the owner's"}
    assert space.private and account.asked["create"]["sdk"] == "gradio"
    assert account.asked["hardware"] == {"flavor": "zero-a10g"}
    assert account.variables == {"SARCDEMO_BACKUP_DATASET": "lab/flags"}


def test_a_new_space_gets_a_private_backup_that_it_can_write_to(cli, checkout, account):
    outcome = cli("deploy", SPACE)
    assert outcome.status == 0, outcome.err
    assert account.variables == {"SARCDEMO_BACKUP_DATASET": "lab/demo-annotations"}
    assert account.datasets["lab/demo-annotations"].private and account.secrets == {"HF_TOKEN": TOKEN}
    assert "HF_TOKEN" in outcome.err and TOKEN not in outcome.err + outcome.out


def test_no_backup_is_set_up_when_told_so(cli, checkout, account):
    outcome = cli("deploy", SPACE, "--no-backup")
    assert outcome.status == 0 and "loses its annotations" in outcome.err
    assert account.datasets == account.variables == account.secrets == {}
    assert cli("deploy", SPACE, "--no-backup", "--backup-dataset", "lab/flags").status == 2


@pytest.mark.parametrize(
    ("variables", "secrets", "settings"),
    [
        ({"SARCDEMO_BACKUP_DATASET": "lab/older"}, {"HF_TOKEN": "narrow"}, None),
        ({}, {"SARCDEMO_BACKUP_DATASET": "lab/older", "HF_TOKEN": "narrow"}, None),
        ({"SARCDEMO_BACKUP_DIR": "/data/annotations"}, {}, None),
        ({}, {}, b'[backup]\nfolder = "/data/annotations"'),
        ({}, {"HF_TOKEN": "narrow"}, b'[backup]\ndataset = "lab/older"'),
    ],
)
def test_deploying_again_keeps_the_spaces_own_backup_and_token(cli, checkout, account, variables, secrets, settings):
    account.variables, account.secrets = dict(variables), dict(secrets)
    account.space.files |= {"sarcdemo.toml": settings} if settings else {}
    outcome = cli("deploy", SPACE)
    assert outcome.status == 0, outcome.err
    assert (account.variables, account.secrets, account.datasets) == (variables, secrets, {})


@pytest.mark.parametrize("me", [{"name": "a-member"}, {"auth": {"type": "oauth"}}], ids=["organisation", "expiring"])
def test_a_token_that_others_could_read_or_that_expires_is_not_given_to_the_space(cli, checkout, account, me):
    account.me |= me
    outcome = cli("deploy", SPACE)
    assert outcome.status == 1 and "HF_TOKEN" in outcome.err and account.space.files == account.secrets == {}
    account.secrets["HF_TOKEN"] = "narrow"
    assert cli("deploy", SPACE).status == 0 and "app.py" in account.space.files


def test_a_public_dataset_is_no_backup(cli, checkout, account):
    account.datasets["lab/demo-annotations"] = StubHub(exists=True, private=False)
    outcome = cli("deploy", SPACE)
    assert outcome.status == 1 and "lab/demo-annotations" in outcome.err and "Make it private" in outcome.err
    assert account.space.files == account.variables == {}


def test_a_free_account_is_told_the_hubs_reason_and_what_it_may_have(cli, checkout, account):
    account.is_free = True
    last_line = cli("deploy", SPACE).err.splitlines()[-1]
    assert "need a subscription" in last_line and "--hardware zero-a10g" in last_line and not account.datasets
    assert cli("deploy", SPACE, "--hardware", "zero-a10g").status == 0


def test_a_refusal_gets_one_line(cli, checkout, account, stub_hub):
    stub_hub.refused = "/commit/"
    outcome = cli("deploy", SPACE)
    assert outcome.status == 1 and outcome.err.splitlines()[-1].startswith(f"Cannot deploy to {SPACE}")


def test_a_bad_name_and_settings_with_passwords_are_refused(cli, tmp_path):
    assert "USER/NAME" in cli("deploy", "sarcdemo", "--dry-run").err
    (tmp_path / "space.toml").write_text('[sharing.accounts]\nada = "secret"')
    outcome = cli("deploy", REPO, "--dry-run", "--settings", "space.toml")
    assert outcome.status == 2 and "SARCDEMO_ACCOUNTS" in outcome.err
    (tmp_path / "space.toml").write_text('[endpoints.big]\nbase_url = "http://me:secret@127.0.0.1/v1"\nmodel = "m"')
    assert "api_key_variable" in cli("deploy", REPO, "--dry-run", "--settings", "space.toml").err
    (tmp_path / "space.toml").write_text("[sharing]\nqueue_size = 5")
    assert "sarcdemo.toml" in cli("deploy", REPO, "--dry-run", "--settings", "space.toml").out
