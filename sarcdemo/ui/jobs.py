"""Moved to widgets.jobs."""

from sarcdemo.ui.widgets.jobs import keep_uploads  # noqa: F401
