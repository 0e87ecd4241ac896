"""Files that the owner uploads and downloads."""

import os
import secrets
import shutil
from pathlib import Path

from gradio.utils import get_upload_folder

from sarcdemo.settings import home

# A script for an event whose input is a hidden gr.File: the browser saves that file.
SAVE = "(file) => { Object.assign(document.createElement('a'), { href: file.url, download: file.orig_name }).click(); }"


def keep_in_home() -> None:
    """Put Gradio's copies of uploads and downloads where erasing and `clean` find them. Call it before building."""
    os.environ["GRADIO_TEMP_DIR"] = str(home("transfers"))


def offer(path: Path, name: str | None = None) -> str:
    """Copy a file into the only folder that Gradio serves, and return the value for a gr.File or DownloadButton."""
    folder = Path(get_upload_folder()) / secrets.token_hex(16)
    folder.mkdir(parents=True, mode=0o700)
    return str(shutil.copyfile(path, folder / (name or path.name)))
