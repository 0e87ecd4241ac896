"""Uploads sarcdemo to a Hugging Face Space."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.files import read_toml
from sarcdemo.settings import Settings
from sarcdemo.settings.backup import DATASET_VARIABLE, FOLDER_VARIABLE, Backup
from sarcdemo.storage.backup.targets import HubDataset

ROOT = Path(__file__).parent.parent
FOLDERS = ("sarcdemo", "checkpoints", "eval", "docs")
# A Space's files are public, so only the kinds that the project is made of go up: no database, log or key.
CODE_SUFFIXES = {".py", ".css", ".js", ".html", ".jinja"}
SUFFIXES = CODE_SUFFIXES | {".svg", ".png", ".md", ".toml", ".json", ".csv", ".tsv", ".safetensors"}
REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
ENTRY_POINT = 'from sarcdemo.cli.main import main\n\nmain(["serve"])\n'


@dataclass(frozen=True)
class Plan:
    space: str
    files: dict[str, Path | bytes]  # by their paths in the Space
    private: bool
    hardware: str | None
    backup_dataset: str | None  # None keeps the Space's own backup, or makes `default_dataset`
    backup: bool

    @property
    def default_dataset(self) -> str:
        return f"{self.space}-annotations"

    def sizes(self) -> dict[str, int]:
        return {name: len(it) if isinstance(it, bytes) else it.stat().st_size for name, it in self.files.items()}


def plan(
    space: str,
    *,
    private: bool = False,
    hardware: str | None = None,
    backup_dataset: str | None = None,
    backup: bool = True,
    settings_file: Path | None = None,
) -> Plan:
    """Check the arguments and list what `upload` would send, without using the network."""
    for what, name in (("a Space", space), ("a dataset", backup_dataset)):
        if name is not None and not REPOSITORY.fullmatch(name):
            raise InputError(f"{name!r} is not the name of {what}. Write it as USER/NAME.")
    if backup_dataset and not backup:
        raise InputError("Give either --backup-dataset or --no-backup.")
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
    return Plan(space, files, private, hardware, backup_dataset, backup)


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


def upload(planned: Plan, tell: Callable[[str], None]) -> str:
    """Make the Space and its backup if need be, and bring its files up to date in one commit. Returns its address."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
    from huggingface_hub.errors import HfHubHTTPError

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
        there = hub.list_repo_files(space, repo_type="space")
        if planned.backup:
            _set_up_backup(hub, planned, _backup_in_settings(hub, planned, there), tell)
        # An old module would still be imported. Whatever else is there, the owner may have added.
        stale = [name for name in there if name.startswith("sarcdemo/") and name not in planned.files]
        changes = [CommitOperationAdd(name, content) for name, content in planned.files.items()]
        changes += [CommitOperationDelete(name) for name in stale]
        hub.create_commit(space, changes, repo_type="space", commit_message="Deploy sarcdemo")
    except SarcdemoError:
        raise
    except Exception as error:  # the Hub's client raises many kinds for a refusal or a network that fails
        reason, cure = one_line(error), "Check the network and your token's rights."
        if isinstance(error, HfHubHTTPError):
            reason = " ".join((error.server_message or reason).split())
            if error.response.status_code == 402:
                cure = "A free account may have two ZeroGPU Spaces, with --hardware zero-a10g; others need a paid plan."
        raise SarcdemoError(f"Cannot deploy to {space} ({reason[:300]}). {cure}") from error
    return str(address)


def _backup_in_settings(hub: Any, planned: Plan, there: list[str]) -> Backup:
    """Read the backup settings that the Space will have once this upload is done."""
    if isinstance(given := planned.files.get("sarcdemo.toml"), Path):
        return read_toml(given, Settings).backup
    if "sarcdemo.toml" not in there:
        return Backup()
    with tempfile.TemporaryDirectory() as folder:
        path = hub.hf_hub_download(planned.space, "sarcdemo.toml", repo_type="space", local_dir=folder)
        return read_toml(Path(path), Settings).backup


def _set_up_backup(hub: Any, planned: Plan, in_settings: Backup, tell: Callable[[str], None]) -> None:
    """Give the Space a private dataset and a token for it. A backup or a token that it has already is kept."""
    from huggingface_hub import get_token

    space = planned.space
    given = {*hub.get_space_variables(space), *hub.get_space_secrets(space)}
    has_folder = FOLDER_VARIABLE in given or (in_settings.folder and DATASET_VARIABLE not in given)
    if planned.backup_dataset or not (has_folder or DATASET_VARIABLE in given or in_settings.dataset):
        dataset = planned.backup_dataset or planned.default_dataset
        try:
            HubDataset(dataset).create()
        except SarcdemoError as error:
            raise SarcdemoError(f"Cannot back up to {dataset}. {error}") from error
        hub.add_space_variable(space, DATASET_VARIABLE, dataset)
        tell(f"Annotations will be backed up to the private dataset {dataset}.")
    else:
        tell("The Space keeps the backup that is set for it.")
        if has_folder:
            return
    if "HF_TOKEN" in given:
        return
    # A browser sign-in's token has no name, and expires. In another's Space, others could get at the secret.
    me = hub.whoami()
    is_lasting = me.get("auth", {}).get("accessToken", {}).get("displayName")
    if is_lasting and me["name"].lower() == space.partition("/")[0].lower():
        hub.add_space_secret(space, "HF_TOKEN", get_token())
        tell("Your token is now the Space's secret HF_TOKEN. You can replace it by one for the backup dataset alone.")
        return
    cure = f"In the settings of {space}, add the secret HF_TOKEN, with a token that may write to its backup dataset."
    if not planned.backup_dataset:
        raise SarcdemoError(f"Nothing was uploaded, since the Space could not back up. {cure} Then deploy again.")
    tell(cure)
