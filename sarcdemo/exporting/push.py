"""Uploads an exported folder to the Hugging Face Hub."""

from pathlib import Path

from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.exporting import layout
from sarcdemo.runtime.hub_checkpoints import REPOSITORY


def check_destination(repository: str) -> None:
    """Refuse, without using the network, an upload that could not succeed."""
    from huggingface_hub import get_token

    if not REPOSITORY.fullmatch(repository):
        raise InputError(f"{repository!r} is not the name of a model on the Hub. Write it as USER/NAME.")
    if not get_token():
        raise InputError("You are not signed in to Hugging Face. Run `hf auth login` with a token that may write.")


def push(folder: Path, repository: str, *, public: bool = False) -> str:
    """Upload the export's own files in one commit, and return the address. A repository's visibility never changes."""
    from huggingface_hub import HfApi

    hub = HfApi()
    try:
        address = hub.create_repo(repository, private=not public, exist_ok=True)
        if hub.model_info(repository).private == public:
            state, cure = ("private", "Drop --public") if public else ("public", "Add --public")
            raise InputError(f"Nothing was uploaded: {repository} exists and is {state}. {cure}, or use another name.")
        hub.upload_folder(
            repo_id=repository,
            folder_path=folder,
            allow_patterns=list(layout.FILES),
            delete_patterns=list(layout.FILES),  # what an earlier export had, and this one lacks
            commit_message="Export from sarcdemo",
        )
    except SarcdemoError:
        raise
    except Exception as error:  # the Hub's client raises many kinds for a refusal or a network that fails
        reason = " ".join((getattr(error, "server_message", None) or one_line(error)).split())
        raise SarcdemoError(
            f"Cannot upload to {repository} ({reason[:300]}). The export is in {folder}. "
            "Check the network and your token's rights, then run the same command again."
        ) from error
    return str(address)
