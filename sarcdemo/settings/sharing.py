"""Settings for a page that other people can reach."""

import os

from pydantic import Field, NonNegativeFloat, PositiveInt, SecretStr

from sarcdemo.errors import InputError
from sarcdemo.settings.section import Section

OWNER = "owner"


class Sharing(Section):
    accounts: dict[str, SecretStr] = Field(default_factory=dict)  # name = "password"
    owners: tuple[str, ...] = ()  # Hugging Face users who own a Space, beside its author
    require_sign_in: bool = False
    detectors: tuple[str, ...] | None = None  # all that visitors may choose from; the listed ones if unset
    daily_budget_dollars: NonNegativeFloat = 0  # what all visitors together may spend of the owner's keys
    comparisons_per_minute: PositiveInt = 20
    flags_per_minute: PositiveInt = 30
    requests_per_minute: PositiveInt = 600
    queue_size: PositiveInt = 100

    def passwords(self) -> dict[str, str]:
        """Get each account's password. A Space's files are public, so it uses the secret SARCDEMO_ACCOUNTS."""
        passwords = {name: password.get_secret_value() for name, password in self.accounts.items()}
        for entry in filter(None, map(str.strip, os.environ.get("SARCDEMO_ACCOUNTS", "").split(","))):
            name, _, password = entry.partition(":")
            passwords[name] = password
        if OWNER in passwords:
            raise InputError(f"No account may be named {OWNER!r}. Set SARCDEMO_OWNER_PASSWORD instead.")
        if not all(name and password for name, password in passwords.items()):
            raise InputError("An account lacks its name or password. Write SARCDEMO_ACCOUNTS as NAME:PASSWORD,…")
        return passwords


def owner_password() -> str | None:
    return os.environ.get("SARCDEMO_OWNER_PASSWORD") or None
