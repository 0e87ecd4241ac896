import pytest

from sarcdemo import progress
from sarcdemo.core import Detector, DetectorInfo, Prediction, label_of
from sarcdemo.data import tables
from sarcdemo.errors import Cancelled, InputError, SarcdemoError
from sarcdemo.labelling import review
from sarcdemo.labelling.plan import plan
from sarcdemo.labelling.request import Request
from sarcdemo.labelling.run import run_job
from sarcdemo.labelling.tally import Summary


class Counting(Detector):
    info = DetectorInfo("counting", "Scores a post by its number.")
    fingerprint = "counting"
    chunk_size = 10

    def __init__(self):
        self.asked, self.failing = [], set()

    def answer(self, posts):
        self.asked += [post.text for post in posts]
        return [self._answer(post.text) for post in posts]

    def _answer(self, text):
        if text in self.failing:
            return Prediction("error", message="The server is down.")
        score = int(text.split()[-1]) % 100 / 100
        return Prediction("ok", label_of(score >= 0.5), score)


@pytest.fixture
def detector(monkeypatch):
    counting = Counting()
    monkeypatch.setattr("sarcdemo.detectors.registry.load", lambda name, options: counting)
    monkeypatch.setattr("sarcdemo.labelling.request.CHUNK_ROWS", 40)
    return counting


@pytest.fixture
def request_for(tmp_path):
    def made(texts, output="out.csv"):
        tables.write(tmp_path / "in.csv", ["id", "text"], [[f"{at:03}", text] for at, text in enumerate(texts)])
        return Request(source=tmp_path / "in.csv", output=tmp_path / output, detector="counting")

    return made


def run(request):
    return Summary.model_validate(run_job(request.model_dump(mode="json"), request.output.parent))


def posts(count):
    return [f"post {number}" for number in range(count)]


def test_a_text_repeated_across_chunks_is_counted_and_predicted_once(detector, request_for):
    planned = plan(request_for([*posts(100), " ", *posts(100)]))
    assert (planned.request.rows, planned.without_text, planned.to_predict) == (201, 1, 100)
    summary = run(planned.request)
    assert sorted(detector.asked) == sorted(posts(100))
    assert (summary.posts, summary.raw_share, summary.histogram) == (200, 0.5, [20] * 10)
    assert "every answer is stored" in plan(planned.request).lines()[-1]


def test_a_cancel_leaves_no_output_and_the_next_run_does_only_the_rest(detector, request_for, tmp_path):
    request, heard = request_for(posts(200)), []

    def cancel_halfway(now):
        heard.append(now.done)
        if now.done >= 100:
            raise Cancelled

    with progress.watched_by(cancel_halfway), pytest.raises(Cancelled):
        run(request)
    assert heard == sorted(heard)
    assert (len(detector.asked), [path.name for path in tmp_path.glob("*.csv")]) == (100, ["in.csv"])
    assert run(request).answered == 200
    assert sorted(detector.asked) == sorted(posts(200))


def test_errors_stay_statuses_and_are_retried(detector, request_for):
    request = request_for([*posts(3), "x" * 20_001])
    detector.failing = {"post 1"}
    summary = run(request)
    assert [row[2:5] for row in tables.read(request.output).rows][1::2] == [["", "", "error"], ["", "", "unsupported"]]
    assert "2 posts got no verdict" in summary.gaps()[0] and "The server is down." in summary.gaps()[1]
    detector.failing, detector.asked = set(), []
    assert (run(request).answered, detector.asked) == (3, ["post 1"])


def test_a_run_with_nothing_but_errors_fails(detector, request_for):
    detector.failing = set(posts(2))
    with pytest.raises(SarcdemoError, match="The server is down"):
        run(request := request_for(posts(2)))
    assert not request.output.exists()


def test_a_fault_in_the_last_row_is_found_before_any_prediction(detector, request_for):
    request = request_for(posts(300))
    with request.source.open("a") as file:
        file.write("300,one, too many\n")
    for step in (plan, run):
        with pytest.raises(InputError, match="line 302"):
            step(request)
    with pytest.raises(InputError, match="more than xlsx holds"):
        plan(request_for([*posts(50), "x" * 40_000], "out.xlsx"))
    assert not detector.asked


@pytest.mark.parametrize("suffix", tables.WRITABLE)
def test_the_labelled_file_gives_the_jobs_own_summary(detector, request_for, suffix):
    request = request_for(["", *posts(50), "=post 7"], f"out{suffix}")
    stored, found = run(request), review.summarise(review.read_labelled(request.output))
    for position, drawn in enumerate(stored.sample):
        drawn.text = review.sampled_post(stored, position).text
    assert stored == found


def test_a_review_does_not_go_on_with_a_labelled_file_that_was_sorted(detector, request_for):
    summary = run(request := request_for(posts(40)))
    table = tables.read(request.output)
    tables.write(request.output, table.headings, list(table.rows)[::-1])
    with pytest.raises(InputError, match="has changed"):
        review.sampled_post(summary, 0)


def test_the_sample_is_spread_over_the_whole_file(detector, request_for, monkeypatch):
    monkeypatch.setattr("sarcdemo.labelling.request.CHUNK_ROWS", 5000)
    sample = run(request_for(posts(100) * 30)).sample
    assert len({drawn.row for drawn in sample}) == 1000
    assert 1200 < sum(drawn.row for drawn in sample[:200]) / 200 < 1800


def test_a_saved_review_ignores_a_repeated_click_and_outlives_its_job(detector, request_for):
    saved = review.SavedReview(run(request_for(posts(40))))
    saved.aim_for(3)
    for position, answer in [(0, "sarcastic"), (0, "non-sarcastic"), (1, None), (2, "sarcastic"), (3, "sarcastic")]:
        saved.answer(position, answer)
    saved.take_back(3)
    saved.take_back(3)
    assert review.SavedReview(run(request_for(posts(40), "again.csv"))).read().answers == ["sarcastic", None]
    assert review.SavedReview(run(request_for(posts(41), "other.csv"))).read().answers == []


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".jsonl"])
def test_a_file_overwritten_while_it_is_labelled_fails_the_run(detector, tmp_path, suffix):
    source = tmp_path / f"in{suffix}"
    lines = [f'"a post that is long enough to fill several buffers {number}"\n' for number in range(3000)]
    source.write_text("".join(line if suffix == ".jsonl" else line.replace('"', "") for line in lines))

    def overwrite(now):
        if detector.asked:
            source.write_text("")

    detector._answer = lambda text: Prediction("ok", "sarcastic")
    with progress.watched_by(overwrite), pytest.raises(SarcdemoError, match="changed while"):
        run(Request(source=source, output=tmp_path / "out.csv", detector="counting"))
    assert not (tmp_path / "out.csv").exists()


def test_a_file_that_changed_after_its_estimate_is_not_labelled(detector, request_for):
    planned = plan(request_for(posts(5)))
    request_for(posts(900))
    with pytest.raises(SarcdemoError, match="changed since"):
        run(planned.request)
    assert len(detector.asked) == 5


def test_a_post_that_crashes_the_detector_stops_no_other(detector, request_for):
    request = request_for([*posts(20), "no number", *posts(70), "nor here"])
    summary = run(plan(request).request)
    assert summary.statuses == {"ok": 90, "error": 2} and "ValueError" in summary.notes[0]
    assert run(request).statuses == summary.statuses


def test_a_detector_that_crashes_on_every_post_fails_at_once(detector, request_for):
    detector._answer = lambda text: 1 / 0
    with pytest.raises(ZeroDivisionError):
        run(request_for(posts(200)))
    assert len(detector.asked) < 20
