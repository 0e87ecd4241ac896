"""Moved to server.downloads."""

from sarcdemo.ui.server.downloads import keep_in_home, offer  # noqa: F401
