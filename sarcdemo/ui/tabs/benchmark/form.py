"""The form that starts a benchmark run. A run that costs money is estimated and confirmed first."""

from typing import Any

import gradio as gr

from sarcdemo.core import DEFAULT_MODE
from sarcdemo.data.catalog import DATASETS
from sarcdemo.detectors import registry
from sarcdemo.errors import InputError
from sarcdemo.evaluation.suite import OWN, Suite, compose, load_suite, shipped_suites
from sarcdemo.settings import all_modes, settings
from sarcdemo.ui import markup
from sarcdemo.ui.widgets import numbers, reading
from sarcdemo.ui.widgets.jobs import JobPanel, submit_once
from sarcdemo.ui.widgets.opening import on_open

NO_SUITE = "My own choice"
MAX_SEEDS = 20
VOTE, GENERATE, INT8 = "Add a majority vote of these detectors", "Local LLMs write a reply", "Local LLMs in 8 bits"
UNCORRECTED = "Local LLMs uncorrected for their label prior"
CONTEXT = {"With context": True, "Without context": False}

Values = dict[Any, Any]  # by component


class Form:
    def __init__(self) -> None:
        with gr.Row():
            self.suite = gr.Dropdown(
                [NO_SUITE], value=NO_SUITE, label="Suite", info="A paper's whole study, or your own."
            )
            self.limit = numbers.field("Rows from each test set", "All", "A seeded, stratified sample.")
        self.about = markup.panel(visible=False)
        with gr.Column() as self.own:
            self._build_choices()
        with gr.Accordion("Spending and stored answers", open=False), gr.Row():
            self.max_calls = numbers.field("Most API calls", "No cap")
            self.max_dollars = numbers.field("Most dollars", "No cap")
            self.rescore = gr.Checkbox(label="Only score stored answers", info="No model is asked.")
        self.run = gr.Button("Run", variant="primary")
        self.waiting = gr.State(None)  # the suite that was estimated
        with gr.Column(visible=False, elem_classes="sd-job") as self.confirmation:
            self.estimate = markup.panel()
            with gr.Row():
                self.pay = gr.Button("Start the paid run", variant="primary", size="md")
                self.decline = gr.Button("Not now", size="md")
        on_open(self._offer, self.detectors, [self.suite, self.detectors])
        self.suite.change(self._show_suite, self.suite, [self.about, self.own], show_progress="hidden")

    def _build_choices(self) -> None:
        benchmarks = [name for name, info in DATASETS.items() if info.benchmark]
        with gr.Row():
            self.detectors = gr.Dropdown(
                [],
                value=[],
                multiselect=True,
                allow_custom_value=True,
                label="Detectors",
                elem_id="benchmark-detectors",
                info="Pick some, or type a name such as classifier/ORG/NAME or openai/MODEL.",
            )
            self.datasets = gr.Dropdown(
                [*benchmarks, "annotations"],
                value=["starter"],
                multiselect=True,
                label="Datasets",
                info="starter needs no download. The -tagged sets give their labels away.",
            )
        self.modes = gr.CheckboxGroup(list(all_modes()), value=[DEFAULT_MODE], label="Modes, for prompted LLMs")
        self.context = gr.CheckboxGroup(
            list(CONTEXT), value=["With context"], label="For conversations", info="Tick both to see what context adds."
        )
        with gr.Accordion("Your own labelled files", open=False):
            upload = gr.File(label="A text column and a label column", file_count="multiple", height=140)
            self.files = reading.TablePreview(upload, "dataset", "benchmark-preview").chosen
        with gr.Accordion("Seeds, demonstrations and a vote", open=False):
            with gr.Row():
                self.seeds = gr.Number(1, label="Seeds", info="Several give a mean and a spread.", precision=0)
                self.shots = gr.CheckboxGroup(
                    [0, 2, 4, 6, 8], value=[2], label="Demonstrations", info="Several give a curve."
                )
                self.pool = gr.Dropdown(
                    [("Each dataset's training rows", OWN), "corrections", *benchmarks],
                    value=OWN,
                    label="Drawn from",
                    info="baseline/tfidf learns from these too.",
                )
            self.extras = gr.CheckboxGroup([VOTE, GENERATE, INT8, UNCORRECTED], label="Also")

    def start_in(self, panel: JobPanel) -> None:
        def run(values: Values) -> dict[Any, Any]:
            from sarcdemo.evaluation.spending import estimate

            suite = self._chosen(values)
            spending = estimate(suite)
            if not spending.calls:
                return closed() | panel.started(_submit(suite))
            shown = markup.render("benchmark/estimate.html", suite=suite, lines=spending.lines())
            return {self.waiting: suite, self.estimate: shown, self.confirmation: gr.Column(visible=True)}

        def pay(suite: Suite | None) -> dict[Any, Any]:
            if suite is None:
                raise InputError("No run is waiting. Press Run for a fresh estimate.")
            return closed() | panel.started(_submit(suite))

        def closed() -> dict[Any, Any]:
            return {self.waiting: None, self.estimate: "", self.confirmation: gr.Column(visible=False)}

        fields = {self.suite, self.limit, self.max_calls, self.max_dollars, self.rescore, self.detectors, self.datasets}
        fields |= {self.modes, self.files, self.seeds, self.shots, self.pool, self.extras, self.context}
        outputs = [self.waiting, self.estimate, self.confirmation]
        # An estimate may first have to download a dataset.
        busy = self.run.click(lambda: gr.Button("Starting…", interactive=False), None, self.run)
        ran = panel.start_on(busy.success, run, fields, outputs)
        for ended in (ran.success, ran.failure):  # in the browser, `then` does not follow an error
            ended(lambda: gr.Button("Run", interactive=True), None, self.run)
        panel.start_on(self.pay.click, pay, self.waiting, outputs)
        self.decline.click(closed, None, outputs, show_progress="hidden")

    def _offer(self, chosen: list[str]) -> tuple[Any, Any]:
        offered = registry.listed_names()
        first = (
            {}
            if chosen
            else {"value": [name for name in (settings().default_detector, "baseline/tfidf") if name in offered]}
        )
        return gr.Dropdown(choices=[NO_SUITE, *shipped_suites()]), gr.Dropdown(choices=offered, **first)

    def _show_suite(self, name: str) -> tuple[Any, Any]:
        about = "" if name == NO_SUITE else markup.render("benchmark/suite.html", suite=load_suite(name))
        return gr.update(value=about, visible=bool(about)), gr.Column(visible=not about)

    def _chosen(self, values: Values) -> Suite:
        common = {
            "limit": numbers.whole(values[self.limit], "the rows from each test set"),
            "max_calls": numbers.whole(values[self.max_calls], "the most API calls", least=0),
            "max_dollars": numbers.dollars(values[self.max_dollars]),
            "rescore": values[self.rescore],
        }
        if values[self.suite] != NO_SUITE:
            return compose(values[self.suite], **common)
        detectors = [name.strip() for name in values[self.detectors] or () if name.strip()]
        files = reading.kept(values[self.files])
        datasets = [*(values[self.datasets] or ()), *files]
        if not detectors or not datasets:
            raise InputError("Choose at least one detector, and at least one dataset or file.")
        if values[self.seeds] not in range(1, MAX_SEEDS + 1):
            raise InputError(f"Give a number of seeds from 1 to {MAX_SEEDS}.")
        extras = values[self.extras] or ()
        if VOTE in extras:
            detectors.append(f"vote/{'+'.join(detectors)}")
        for name in detectors:
            registry.load(name)  # a wrong name is refused now, not in the job
        return compose(
            detectors=detectors,
            datasets=datasets,
            files={name: options for name, options in files.items() if options.chosen()},
            modes=values[self.modes],
            shots=sorted(values[self.shots]),
            seeds=list(range(values[self.seeds])),
            pool=values[self.pool],
            context=[CONTEXT[choice] for choice in values[self.context] or ()],
            generate=GENERATE in extras,
            int8=INT8 in extras,
            correct_prior=UNCORRECTED not in extras,
            **common,
        )


def _submit(suite: Suite) -> int:
    return submit_once("eval", suite.model_dump(mode="json"), suite.heading)
