"""The Label a file tab."""

from sarcdemo.ui import markup
from sarcdemo.ui.jobs import JobPanel
from sarcdemo.ui.label import result
from sarcdemo.ui.label.form import Form


def build() -> None:
    lead = "Get your table back with a verdict on each row, and find out how much of it is really sarcastic."
    markup.panel(markup.heading("Label a file", lead))
    form = Form()
    panel = JobPanel("label")
    form.submit_to(panel)
    result.build(panel)
