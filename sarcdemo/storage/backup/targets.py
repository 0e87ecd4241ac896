"""The places that a backup can be in. Each is a set of files that are added or removed, never changed."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from sarcdemo.errors import SarcdemoError
from sarcdemo.files import replacing, validated
from sarcdemo.settings import on_space, settings
from sarcdemo.settings.backup import Backup

EVENTS = "events-v1"
PICTURES = "pictures"
FILES_A_COMMIT = 100
DOWNLOADS_AT_ONCE = 8


class Target(Protocol):
    name: str
    immediate: bool  # quick enough to write to before each annotation is confirmed

    def names(self) -> set[str]: ...
    def read(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]: ...
    def write(self, files: Iterable[tuple[str, bytes]]) -> None: ...
    def destroy(self, names: Collection[str]) -> None: ...


class Folder:
    immediate = True

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.name = str(self.path)

    def names(self) -> set[str]:
        self._make()
        folders = [self.path / PICTURES, *self.path.glob("events-v*/")]
        return {f"{folder.name}/{path.name}" for folder in folders for path in folder.iterdir()}

    def _make(self) -> None:
        if on_space() and not self.path.parent.is_dir():  # it would be made on the disk that a restart wipes
            raise SarcdemoError(f"Nothing is mounted at {self.path.parent}. Mount a bucket in the Space's settings.")
        for part in (EVENTS, PICTURES):
            (self.path / part).mkdir(parents=True, exist_ok=True)

    def read(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        return ((name, (self.path / name).read_bytes()) for name in names)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        self._make()
        for name, content in files:
            if not (self.path / name).exists():
                with replacing(self.path / name) as draft:
                    draft.write_bytes(content)

    def destroy(self, names: Collection[str]) -> None:
        # A write that was killed leaves a draft, which may hold what is being erased. A live one fails and is retried.
        drafts = [name for name in self.names() if ".part." in name]
        for name in (*names, *drafts):
            (self.path / name).unlink(missing_ok=True)


class HubDataset:
    immediate = False  # the Hub limits commits an hour

    def __init__(self, repo_id: str) -> None:
        self.name = f"the Hub dataset {repo_id}"
        self.repo = {"repo_id": repo_id, "repo_type": "dataset"}

    @cached_property
    def api(self) -> Any:
        from huggingface_hub import HfApi
        from huggingface_hub.errors import RepositoryNotFoundError

        api = HfApi()
        try:
            private = api.repo_info(**self.repo, timeout=30).private
        except RepositoryNotFoundError:
            api.create_repo(**self.repo, private=True, exist_ok=True)
            private = api.repo_info(**self.repo, timeout=30).private
        if not private:
            raise SarcdemoError("It is public, and annotations go only to a private one. Make it private.")
        return api

    def names(self) -> set[str]:
        return set(self.api.list_repo_files(**self.repo))

    def read(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        api = self.api

        def download(name: str) -> tuple[str, bytes]:
            with tempfile.TemporaryDirectory() as folder:  # the Hub's cache would keep what is later erased
                path = api.hf_hub_download(**self.repo, filename=name, local_dir=folder, cache_dir=folder)
                return name, Path(path).read_bytes()

        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            yield from pool.map(download, names)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        from huggingface_hub import CommitOperationAdd

        additions = (CommitOperationAdd(name, content) for name, content in files)
        while batch := list(islice(additions, FILES_A_COMMIT)):
            self.api.create_commit(**self.repo, operations=batch, commit_message="Back up annotations")

    def destroy(self, names: Collection[str]) -> None:
        """A deleted file stays in the repository's history and in its large-file storage, so those go too."""
        from huggingface_hub import CommitOperationDelete

        if deletions := [CommitOperationDelete(name) for name in sorted(self.names().intersection(names))]:
            self.api.create_commit(**self.repo, operations=deletions, commit_message="Erase annotations")
        self.api.super_squash_history(**self.repo)
        if large := [file for file in self.api.list_lfs_files(**self.repo) if file.filename in names]:
            self.api.permanently_delete_lfs_files(**self.repo, lfs_files=large)


def configured() -> Target | None:
    variables = {"folder": "SARCDEMO_BACKUP_DIR", "dataset": "SARCDEMO_BACKUP_DATASET"}
    given = {key: value for key, variable in variables.items() if (value := os.environ.get(variable))}
    backup = validated(Backup, given, " or ".join(variables.values())) if given else settings().backup
    if backup.folder:
        return Folder(backup.folder)
    return HubDataset(backup.dataset) if backup.dataset else None
