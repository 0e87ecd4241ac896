"""Uploads sarcdemo to a Hugging Face Space."""

import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.files import read_toml
from sarcdemo.settings import Settings

ROOT = Path(__file__).parent.parent
FOLDERS = ("sarcdemo", "checkpoints", "eval", "docs")
# A Space's files are public, so only the kinds that the project is made of go up: no database, log or key.
SUFFIXES = {".py", ".css", ".js", ".html", ".svg", ".png", ".md", ".toml", ".json", ".csv", ".tsv", ".safetensors"}
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
ENTRY_POINT = 'from sarcdemo.cli.main import main\n\nmain(["serve"])\n'


@dataclass(frozen=True)
class Plan:
    space: str
    files: dict[str, Path | bytes]  # by their paths in the Space
    private: bool
    hardware: str | None
    backup_dataset: str | None

    def sizes(self) -> dict[str, int]:
        return {name: len(it) if isinstance(it, bytes) else it.stat().st_size for name, it in self.files.items()}


def plan(
    space: str,
    *,
    private: bool = False,
    hardware: str | None = None,
    backup_dataset: str | None = None,
    settings_file: Path | None = None,
) -> Plan:
    """What `upload` would do. Uses no network."""
    for what, name in (("a Space", space), ("a dataset", backup_dataset)):
        if name is not None and not REPOSITORY.fullmatch(name):
            raise InputError(f"{name!r} is not the name of {what}. Write it as USER/NAME.")
    files = _top_files() | _project_files()
    if settings_file:
        given = read_toml(settings_file, Settings)
        if any(urlsplit(endpoint.base_url).username for endpoint in given.endpoints.values()):
            raise InputError(
                f"{settings_file} has a name or password in an endpoint's address, and anyone could read it in the "
                "Space. Take it out, and name a secret of the Space in api_key_variable."
            )
        if given.sharing.accounts:
            raise InputError(
                f"{settings_file} holds passwords, and anyone could read it in the Space. "
                "Move the accounts to the Space's secret SARCDEMO_ACCOUNTS."
            )
        files["sarcdemo.toml"] = settings_file
    return Plan(space, files, private, hardware, backup_dataset)


def _top_files() -> dict[str, Path | bytes]:
    if (ROOT / "app.py").is_file() and (ROOT / "requirements.txt").is_file():
        names = ("app.py", "requirements.txt", "README.md", "LICENSE")
        return {name: ROOT / name for name in names if (ROOT / name).is_file()}
    wheel = metadata.distribution("sarcdemo")
    requirements = "".join(f"{each}\n" for each in wheel.requires or () if "extra ==" not in each)
    readme = (wheel.read_text("METADATA") or "").partition("\n\n")[2]
    return {"app.py": ENTRY_POINT.encode(), "requirements.txt": requirements.encode(), "README.md": readme.encode()}


def _project_files() -> dict[str, Path | bytes]:
    is_wheel = (ROOT / "sarcdemo" / "shipped").is_dir()  # whose neighbours are other people's packages
    found = [path for folder in (FOLDERS[:1] if is_wheel else FOLDERS) for path in sorted((ROOT / folder).rglob("*"))]
    named = {path.relative_to(ROOT).as_posix(): path for path in found if path.is_file() and not path.is_symlink()}
    return {
        name: path
        for name, path in named.items()
        if path.suffix in SUFFIXES and "/." not in name and path.name != "sarcdemo.toml"
    }


def upload(planned: Plan) -> str:
    """Make the Space if need be, and bring its files up to date in one commit. Returns its address."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token

    if not get_token():
        raise InputError("You are not signed in to Hugging Face. Run `hf auth login` with a token that may write.")
    hub, space = HfApi(), planned.space
    try:
        address = hub.create_repo(
            space,
            repo_type="space",
            space_sdk="gradio",
            private=planned.private,
            space_hardware=planned.hardware,
            exist_ok=True,
        )
        if planned.private:  # making it does nothing to one that exists
            hub.update_repo_settings(space, repo_type="space", private=True)
        if planned.hardware:
            hub.request_space_hardware(space, planned.hardware)
        if planned.backup_dataset:
            hub.add_space_variable(space, "SARCDEMO_BACKUP_DATASET", planned.backup_dataset)
        # An old module would still be imported. Whatever else is there, the owner may have added.
        there = hub.list_repo_files(space, repo_type="space")
        stale = [name for name in there if name.startswith("sarcdemo/") and name not in planned.files]
        changes = [CommitOperationAdd(name, content) for name, content in planned.files.items()]
        changes += [CommitOperationDelete(name) for name in stale]
        hub.create_commit(space, changes, repo_type="space", commit_message="Deploy sarcdemo")
    except Exception as error:  # the Hub's client raises many kinds for a refusal or a network that fails
        raise SarcdemoError(
            f"Cannot deploy to {space} ({one_line(error)[:200]}). Check the network and your token's rights."
        ) from error
    return str(address)
