"""Moved to server.access."""

from sarcdemo.ui.server.access import NO_ROOM  # noqa: F401
