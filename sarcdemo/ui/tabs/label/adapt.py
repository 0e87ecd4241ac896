"""“Adapt to this file”: what it needs, starting it, and what came of it."""

from typing import TYPE_CHECKING

from sarcdemo import jobs
from sarcdemo.files import validated
from sarcdemo.labelling.review import SavedReview
from sarcdemo.training.adapting.comparison import ADVISED_REVIEWS, comparison_in
from sarcdemo.ui import markup
from sarcdemo.ui.tabs.label.finished import before_adapting
from sarcdemo.ui.widgets.jobs import submit_once

if TYPE_CHECKING:
    from sarcdemo.labelling.adapt import Adaptation


def label_adapt_plan(job_id: int) -> str:
    """Say what adapting a detector to this job's file needs, and how long it will take."""
    from sarcdemo.labelling.adapt import plan

    asked = _asked(job_id)
    lines, ready = plan(asked)
    done, advised = len(asked.answers), min(ADVISED_REVIEWS, len(asked.summary.sample))
    goal = advised if done < advised else None
    lines += [f"It works best from {ADVISED_REVIEWS} posts."] * bool(ready and goal)
    return str(markup.render("label/adapt.html", lines=lines, ready=ready, done=done, goal=goal))


def start(job_id: int) -> int:
    asked = _asked(job_id)
    asked.check_source()
    asked.usable_reviews().require_enough("Review more posts.")
    return submit_once("adapt", asked.model_dump(mode="json"), f"Adapt {asked.parent} to {asked.label.source.name}")


def outcome(job: jobs.Job) -> str:
    if not job.result or not (comparison := comparison_in(job.result)):
        return ""
    name = job.result["detector"]
    done = f"The file is labelled again with {name}, which is now in every detector list."
    has_more = len(job.request["answers"]) < len(job.request["summary"]["sample"])
    advice = comparison.advice() if has_more else f"Its whole sample is reviewed, so keep {comparison.old}."
    following = done if comparison.is_better else f"The file is as it was. {advice}"
    lines = markup.join(markup.html("<p>{}</p>", line) for line in (comparison.sentence(name), following))
    return markup.notice(lines, "success" if comparison.is_better else "warning")


def _asked(job_id: int) -> "Adaptation":
    from sarcdemo.labelling.adapt import Adaptation

    first = before_adapting(job_id)
    answers = SavedReview(first.summary).finished_answers()
    summary = first.summary.model_dump(exclude={"sample": {"__all__": {"text", "context"}}})
    return validated(Adaptation, {"label": first.request, "summary": summary, "answers": answers}, "The job")
