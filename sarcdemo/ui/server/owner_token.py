"""The owner's token, which stands in for SARCDEMO_OWNER_PASSWORD where that is not set."""

import secrets

from filelock import FileLock

from sarcdemo.files import replacing
from sarcdemo.settings import home, on_space
from sarcdemo.settings.sharing import owner_password


def owner_token() -> str | None:
    """The token in the home, made on first use. A Space has none, since it would be printed in the Space's log."""
    if owner_password() or on_space():
        return None
    path = home() / "owner.token"
    with FileLock(home() / "owner.token.lock"):
        if not path.exists():
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(24))
    return path.read_text().strip()
