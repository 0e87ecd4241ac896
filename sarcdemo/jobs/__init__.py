"""Long work in a process of its own, with progress, cancel, resume and history."""

from sarcdemo.jobs.control import cancel, resume, submit
from sarcdemo.jobs.records import Job, State, folder, get, history
from sarcdemo.jobs.running import run_here

__all__ = ["Job", "State", "cancel", "folder", "get", "history", "resume", "run_here", "submit"]
