"""Results as tables, plots and files."""

from sarcdemo.evaluation.report.exports import FORMATS, check_format, export

__all__ = ["FORMATS", "check_format", "export"]
