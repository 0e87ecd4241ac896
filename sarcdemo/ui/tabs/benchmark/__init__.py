"""The Benchmark tab: choose what to run, follow the job, and read its results."""

from sarcdemo.ui import markup
from sarcdemo.ui.tabs.benchmark import form, results
from sarcdemo.ui.widgets.jobs import JobPanel


def build() -> None:
    lead = "Score detectors on labelled posts, with intervals, trivial baselines and significance tests."
    markup.panel(markup.heading("Benchmark", lead))
    choices = form.Form()
    panel = JobPanel("eval")
    choices.start_in(panel)
    results.build(panel)
