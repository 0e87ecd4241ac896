"""The Label a file tab."""

from sarcdemo.ui import markup
from sarcdemo.ui.tabs.label import result
from sarcdemo.ui.tabs.label.form import Form
from sarcdemo.ui.widgets.jobs import JobPanel


def build() -> None:
    lead = "Get your table back with a verdict on each row, and find out how much of it is really sarcastic."
    markup.panel(markup.heading("Label a file", lead))
    form = Form()
    panel = JobPanel("label", "adapt")
    form.submit_to(panel)
    result.build(panel)
