"""Backup targets: a folder or a Hub dataset. Each is a set of files that are added or removed, never changed."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from sarcdemo.errors import SarcdemoError
from sarcdemo.files import replacing, validated
from sarcdemo.settings import settings
from sarcdemo.settings.backup import DATASET_VARIABLE, FOLDER_VARIABLE, Backup

EVENTS = "events-v2"
EVENT_FOLDERS = ("events-v1", EVENTS)  # those that can be read
PICTURES = "pictures"
PICTURE_SHARDS = "pictures-v2"  # the Hub refuses a folder's 10,001st file
FILES_PER_COMMIT = 100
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

    def create(self) -> None:
        """Make the folder at its first use. Its parents are not made: they may be on a drive that is not mounted."""
        if not self.path.parent.is_dir():
            raise SarcdemoError(f"There is no folder {self.path.parent}. Mount its drive or bucket, or make it.")
        if not self._event_folders():
            (self.path / EVENTS).mkdir(parents=True, exist_ok=True)

    def names(self) -> set[str]:
        self._check_mounted()
        folders = [folder for folder in (self.path / PICTURES, *self._event_folders()) if folder.exists()]
        return {f"{folder.name}/{path.name}" for folder in folders for path in folder.iterdir()}

    def _event_folders(self) -> list[Path]:
        inside = self.path.iterdir() if self.path.exists() else ()  # glob would take "not permitted" for "empty"
        return [path for path in inside if path.name.startswith("events-v") and path.is_dir()]

    def _check_mounted(self) -> None:
        """Refuse a folder that is gone or empty: writing where a drive used to be would fill the local disk."""
        if not self._event_folders():
            raise SarcdemoError(
                f"It is gone or empty. Mount its drive, or to start it afresh make the folder {self.path / EVENTS}."
            )

    def read(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        return ((name, (self.path / name).read_bytes()) for name in names)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        for name, content in files:
            self._check_mounted()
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
        self._paths: dict[str, str] = {}  # by name, as last listed

    @cached_property
    def api(self) -> Any:
        return self.create()

    def create(self) -> Any:
        """Make the dataset if need be, and return a client once it is known to be private."""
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
        self._paths = {_name_at(path): path for path in self.api.list_repo_files(**self.repo)}
        return set(self._paths)

    def read(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        api = self.api

        def download(name: str) -> tuple[str, bytes]:
            # The Hub's cache would keep what is later erased.
            with tempfile.TemporaryDirectory() as folder, _as_file_not_found():
                path = api.hf_hub_download(**self.repo, filename=self._paths[name], local_dir=folder, cache_dir=folder)
                return name, Path(path).read_bytes()

        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            yield from pool.map(download, names)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        from huggingface_hub import CommitOperationAdd

        additions = (CommitOperationAdd(_path_for(name), content) for name, content in files)
        while batch := list(islice(additions, FILES_PER_COMMIT)):
            self.api.create_commit(**self.repo, operations=batch, commit_message="Back up annotations")

    def replace(self, old_names: Collection[str], name: str, content: bytes) -> None:
        """Add one file and delete others in one commit, so that a reader finds either."""
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        changes = [CommitOperationAdd(name, content), *map(CommitOperationDelete, old_names)]
        with _as_file_not_found():
            self.api.create_commit(**self.repo, operations=changes, commit_message="Merge small files")

    def destroy(self, names: Collection[str]) -> None:
        """Delete these files, then every deleted file that the history or the large-file storage still holds."""
        from huggingface_hub import CommitOperationDelete

        if paths := [path for path in self.api.list_repo_files(**self.repo) if _name_at(path) in names]:
            deletions = [CommitOperationDelete(path) for path in paths]
            self.api.create_commit(**self.repo, operations=deletions, commit_message="Erase annotations")
        self.api.super_squash_history(**self.repo)
        large = [
            file
            for file in self.api.list_lfs_files(**self.repo)
            if _name_at(file.filename) in names or file.filename.startswith(EVENT_FOLDERS)
        ]
        # Listed second, so that another copy's new file is in it. Files with the same bytes share one large file.
        live = list(self.api.list_repo_tree(**self.repo, recursive=True))
        kept = {each.path for each in live} | {each.lfs.sha256 for each in live if getattr(each, "lfs", None)}
        if unused := [file for file in large if kept.isdisjoint((file.filename, file.file_oid))]:
            self.api.permanently_delete_lfs_files(**self.repo, lfs_files=unused)


def _path_for(name: str) -> str:
    return re.sub(rf"^{PICTURES}/(..)", rf"{PICTURE_SHARDS}/\1/\1", name)


def _name_at(path: str) -> str:
    return re.sub(rf"^{PICTURE_SHARDS}/../", f"{PICTURES}/", path)


@contextmanager
def _as_file_not_found() -> Iterator[None]:
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        yield
    except RemoteEntryNotFoundError as error:
        raise FileNotFoundError(str(error)) from error


def configured() -> Target | None:
    variables = {"folder": FOLDER_VARIABLE, "dataset": DATASET_VARIABLE}
    given = {key: value for key, variable in variables.items() if (value := os.environ.get(variable))}
    backup = validated(Backup, given, " or ".join(variables.values())) if given else settings().backup
    if backup.folder:
        return Folder(backup.folder)
    return HubDataset(backup.dataset) if backup.dataset else None
