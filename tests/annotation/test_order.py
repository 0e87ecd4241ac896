"""All that is derived depends on the set of events alone, whatever the files that hold them and their order."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarcdemo.annotation import agreement, consensus, erasing, flags, queue
from sarcdemo.annotation.importing import import_file
from sarcdemo.annotation.study import methods, people, planning
from sarcdemo.core import Post
from sarcdemo.errors import InputError
from sarcdemo.storage import backup
from sarcdemo.storage.annotations import identity, log, sampling, schema, views
from sarcdemo.storage.annotations.consensus import consensus_rows
from sarcdemo.storage.annotations.events import Annotator, Event
from tests.support.annotating import LEAD, NO, YES, enqueue, events, verdict
from tests.support.studying import answer, set_gold, take_part

NAMES = ("a", "b", "c")


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    return lambda name: monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / name))


def import_votes(votes, time=""):
    records = [
        {"text": text, "label": label, "annotator": name, "source": "review", "created_at": time}
        for text, label, name in votes
    ]
    Path("votes.json").write_text(json.dumps(records))
    import_file(Path("votes.json"))


def all_say(text, label):
    return [(text, label, name) for name in NAMES]


def decided():
    return {each.post.text: each.label for each in consensus.examples()}


@pytest.mark.parametrize("time", ["", "2026-03-31"])
def test_a_correction_outlives_an_erasure_and_a_restore(time, move_to):
    import_votes(all_say("Corrected", YES) + all_say("Other", YES), time)
    import_votes(all_say("Corrected", NO), time)
    erasing.erase_post(Post("Other").key)
    move_to("restored")
    assert decided() == {"Corrected": NO}


def as_released(label, *texts):
    """Imported votes as the first release stored them: with no time, and no sequence."""
    return [
        {"id": f"{name} {text} {label}", "source": "review", "created_at": "", "annotator_id": name}
        | {"text": text, "label": label}
        for text in texts
        for name in NAMES
    ]


def write_released_backup(folder, files):
    (folder / "events-v1").mkdir(parents=True)
    names = [f"events-v1/2026010{day}T000000000000-{'0' * 32}.jsonl" for day in range(1, len(files) + 1)]
    for name, records in zip(names, files, strict=True):
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return names


@pytest.mark.parametrize("erased", ["First", "Second"])
def test_a_released_backup_keeps_its_order_when_one_of_its_files_is_rewritten(erased, move_to, tmp_path):
    files = [as_released(YES, "Corrected", "First"), as_released(NO, "Corrected", "Second")]
    write_released_backup(tmp_path / "backup", files)
    erasing.erase_post(Post(erased).key)
    move_to("restored")
    assert decided()["Corrected"] == NO


@pytest.mark.parametrize("erased", ["First", "Second"])
@pytest.mark.parametrize("step", [1, -1], ids=["backup in order", "backup out of order"])
def test_a_released_database_keeps_its_order_and_gives_it_to_its_backup(erased, step, move_to, home, tmp_path):
    files = [as_released(YES, "Corrected", "First"), as_released(NO, "Corrected", "Second")]
    names = write_released_backup(tmp_path / "backup", files[::step])[::step]
    shutil.copy(Path(__file__).parents[1] / "promises/homes/0.1.0/home/annotations.db", home)
    with closing(sqlite3.connect(home / "annotations.db")) as db, db:
        columns = [row[1] for row in db.execute("PRAGMA table_info(events)")][1:]
        for table in ("events", "posts", "votes", "model_errors", "backup_rows"):
            db.execute(f"DELETE FROM {table}")
        for name, records in zip(names, files, strict=True):
            for event in map(Event.model_validate, records):
                db.execute(f"INSERT INTO events VALUES (NULL, :{', :'.join(columns)})", event.row())
                db.execute("INSERT INTO backup_rows VALUES (?, ?, '')", [name, event.id])

    erasing.erase_post(Post(erased).key)
    before = events()
    move_to("restored")
    assert decided()["Corrected"] == NO
    assert events() == before


def test_a_released_database_derives_what_its_backup_does(home, tmp_path, monkeypatch):
    release = Path(__file__).parents[1] / "promises/homes/0.1.0"
    shutil.copy(release / "home/annotations.db", home)
    shutil.copytree(release / "backup", tmp_path / "backup")
    before = observed()
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(tmp_path / "backup"))
    monkeypatch.setenv("SARCDEMO_HOME", str(tmp_path / "restored"))
    backup.sync()
    assert observed() == before


def observed():
    """What people see of a home: the exports, the figures, the lead's list and a newcomer's queue."""
    seen = [events(), list(consensus_rows()), agreement.stats(), views.search(views.Filter()), queue.study()]
    newcomer = Annotator("newcomer")
    with schema.STORE.writing() as db:
        db.execute("DELETE FROM leases")
    if design := planning.find():
        reports = people.reports()
        seen += [planning.overview(design), reports, methods.paragraph(reports), sampling.of_posts()]
        seen.append(take_part("newcomer", lambda _: YES, posts=1))
    while task := queue.next_post(newcomer):
        seen.append(task.text)
        queue.skip(newcomer, task.post_key)
    return seen


def act(action, text, label, name, votes, time):
    person, post = Annotator.named(name), Post(text, context=["Earlier"] * (len(votes) > 2))
    match action:
        case "import":
            import_votes(votes, time)
        case "flag":
            flags.flag(post, label, [verdict(0.4 if label == YES else 0.9)], annotator=person)
        case "visitor's flag":
            flags.flag(post, label, annotator=person, origin="visitor")
        case "approve":
            queue.approve(post.key)
        case "enqueue":
            enqueue(*(text for text, _, _ in votes))
        case "review" if task := queue.next_post(person):
            queue.vote(person, task.post_key, label)
        case "undo":
            queue.undo_last(person)
        case "settle":
            consensus.settle(post.key, label, LEAD)
        case "sign in":
            identity.link(person.id, Annotator.named(votes[0][2]).id)
        case "study":
            queue.set_study("", len(votes))
        case "erase post":
            log.erase(post_key=post.key)
        case "erase person":
            log.erase(annotator_id=person.id)
        case "design":
            planning.save(consent="I agree.", posts_per_person=len(votes), places=len(votes) % 3)
        case "gold":
            set_gold("checks" if time else "practice", {text: label})
        case "step":
            answer(name, label)
        case "take part":
            take_part(name, lambda _: label, posts=None if time else len(votes))
        case "set aside" | "restored" | "counted":
            people.decide([name], action)
        case "erase participant":
            log.erase(annotator_id=people.require(name).id)


VOTE = st.sampled_from(["One", "Two", "Three"]), st.sampled_from([YES, NO, "unsure"]), st.sampled_from(NAMES)
ACTIONS = [
    *("import", "import", "import", "flag", "visitor's flag", "approve", "enqueue", "review", "review", "undo"),
    *("settle", "sign in", "study", "erase post", "erase person"),
]
STUDY_ACTIONS = [
    *("take part", "take part", "take part", "step", "design", "gold", "set aside", "restored", "counted"),
    *("erase participant", "erase post", "enqueue", "review", "flag", "settle", "study"),
]


def steps_of(actions, least=1, most=1):
    votes, time = st.lists(st.tuples(*VOTE), min_size=1, max_size=4), st.sampled_from(["", "2026-03-31"])
    return st.lists(st.tuples(st.sampled_from(actions), *VOTE, votes, time), min_size=least, max_size=most)


STUDY = st.tuples(*(steps_of([each]) for each in ("enqueue", "design", "take part")), steps_of(STUDY_ACTIONS, 8, 20))


@pytest.mark.parametrize(
    "histories", [steps_of(ACTIONS, 8, 25), STUDY.map(lambda parts: list(chain(*parts)))], ids=["reviews", "paid study"]
)
@given(data=st.data(), random=st.randoms())
def test_any_history_in_any_files_and_order_gives_the_same_state(monkeypatch, tmp_path, histories, data, random):
    monkeypatch.setattr(schema.STORE, "synchronous", "OFF")
    monkeypatch.delenv("SARCDEMO_BACKUP_DIR", raising=False)
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    monkeypatch.setenv("SARCDEMO_HOME", str(folder / "first"))
    lines = {}  # with those that are erased later, as an old copy of the backup would hold them
    for step in data.draw(histories):
        with suppress(InputError):
            act(*step)
        with schema.STORE.reading() as db:
            stored = map(Event.from_row, db.query("SELECT * FROM events"))
            lines |= dict.fromkeys(event.model_dump_json() + "\n" for event in stored)
    before = observed()

    (files := folder / "backup" / "events-v1").mkdir(parents=True)
    for line in random.sample(list(lines) * 2, 2 * len(lines)):
        with (files / f"{random.randrange(5)}.jsonl").open("a") as file:
            file.write(line)
    monkeypatch.setenv("SARCDEMO_BACKUP_DIR", str(files.parent))
    monkeypatch.setenv("SARCDEMO_HOME", str(folder / "second"))
    assert backup.sync().error is None
    monkeypatch.delenv("SARCDEMO_BACKUP_DIR")
    assert observed() == before
