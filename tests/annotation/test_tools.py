"""Annotation tools' exports give the right label from the right person."""

import json
import zipfile
from pathlib import Path

import pytest

from sarcdemo.annotation import agreement, consensus, erasing, queue
from sarcdemo.annotation.enqueue import enqueue_file
from sarcdemo.annotation.importing import import_file
from sarcdemo.data import catalog, tables
from sarcdemo.data.read_options import Question, ReadOptions
from sarcdemo.storage.annotations import log, views
from sarcdemo.storage.annotations.events import Annotator, Event, derived_id
from tests.support.annotating import NO, YES, events

RAIN, TEA, CAT = "Oh good, more rain today", "The tea was still warm", "A cat sat on our wall"
# Three people split on the first post, one answers the second, and one skips the third.
VOTES = [(RAIN, 1, YES), (RAIN, 2, YES), (RAIN, 3, NO), (TEA, 1, NO), (CAT, 2, None)]
TEXTS = (RAIN, TEA, CAT)
WORDS = {YES: "Sarcastic", NO: "Not sarcastic", None: ""}
YES_NO = {YES: "yes", NO: "no", None: ""}
GOLD = {RAIN: 0, TEA: 1, CAT: 1}  # uploaded with the posts, and the opposite of what people said


def on(text, votes=VOTES):
    return [(person, label) for each, person, label in votes if each == text]


def choice(question, value):
    return {"from_name": question, "to_name": "text", "type": "choices", "value": {"choices": [value]}}


def label_studio(votes=VOTES, day=1):
    def annotation(text, person, label):
        result = [choice("sure", "yes"), choice("tone", WORDS[label or YES])]
        made = {"id": 10 * TEXTS.index(text) + person, "created_at": f"2026-03-0{day}T10:00:00Z"}
        return made | {"completed_by": {"id": person}, "result": result, "was_cancelled": not label}

    return [
        {
            "id": number,
            "file_upload": f"posts of week {number} in March.csv",
            "data": {"body": text, "label": GOLD[text]},
            "annotations": [annotation(text, *vote) for vote in on(text, votes)],
            "predictions": [{"result": [choice("tone", "Sarcastic")]}],
        }
        for number, text in enumerate(TEXTS)
    ]


def label_studio_rows():
    return [
        {"text": text, "label": GOLD[text], "id": TEXTS.index(text), "sarcasm": YES_NO[label], "annotator": person}
        | {"annotation_id": 10 * TEXTS.index(text) + person, "created_at": "2026-03-01T10:00:00Z"}
        for text, person, label in VOTES
    ]


def prodigy(shown, right):
    answers = {right: "accept", None: "ignore"}
    return [
        {"text": text, "label": shown, "answer": answers.get(label, "reject"), "_annotator_id": f"set-{person}"}
        for text, person, label in VOTES
    ]


def prodigy_choices():
    options = [{"id": 0, "text": "Sarcastic"}, {"id": 1, "text": "Not sarcastic"}]
    return [
        {"text": text, "options": options, "accept": [int(label == NO)], "answer": "accept" if label else "ignore"}
        | {"_session_id": f"set-{person}", "_timestamp": 1772359200}
        for text, person, label in VOTES
    ]


def responses(text):
    return [
        {"user_id": f"u{person}", "value": label or YES, "status": "submitted" if label else "discarded"}
        for person, label in on(text)
    ]


def argilla():
    return [
        {"id": text[:3], "fields": {"post": text}, "suggestions": {"label": {"value": YES}}}
        | {"responses": {"label": responses(text)}}
        for text in TEXTS
    ]


def argilla_hub():
    keys = {"label.responses": "value", "label.responses.users": "user_id", "label.responses.status": "status"}
    return [
        {"text": text, "label.suggestion": YES}
        | {name: [each[key] for each in responses(text)] for name, key in keys.items()}
        for text in TEXTS
    ]


def argilla_feedback():
    return [
        {"fields": {"text": text}, "responses": [each | {"values": {"q": each}} for each in responses(text)]}
        for text in TEXTS
    ]


def mturk(answer):
    return [
        {"HITId": text[:3], "Description": "Read one post and say what you think", "WorkerId": f"W{person}"}
        | {"AssignmentStatus": "Rejected" if person == 9 else "Approved", "Input.item": text, "Input.label": GOLD[text]}
        | {"Answer.comment": f"I did this one at {person} in the morning", **answer(label)}
        for text, person, label in [*VOTES, (TEA, 9, YES)]
    ]


def prolific():
    return [
        {
            "PROLIFIC_PID": f"p{person}",
            "Status": "RETURNED" if person == 9 else "APPROVED",
            "text": text,
            "label": label,
        }
        for text, person, label in [*VOTES, (TEA, 9, YES)]
    ]


def side_by_side(cells):
    blank = {name: "" for person in (1, 2, 3) for name in cells(person, YES)}
    return [{"text": text} | blank | {k: v for vote in on(text) for k, v in cells(*vote).items()} for text in TEXTS]


def saved(name, records):
    if name.endswith(".json"):
        Path(name).write_text(json.dumps(records))
    else:
        tables.write(name, list(records[0]), [list(record.values()) for record in records])
    return Path(name)


def respelt(records):
    return [{key.upper().replace("_", " ").replace(".", "_"): cell for key, cell in each.items()} for each in records]


EXPORTS = {
    "label-studio.json": (label_studio(), "{}"),
    "label-studio-min.json": (label_studio_rows(), "{}"),
    "label-studio.csv": (label_studio_rows(), "{}"),
    "label-studio-respelt.csv": (respelt(label_studio_rows()), "{}"),
    "mturk-respelt.csv": (respelt(mturk(lambda label: {"Answer.q": YES_NO[label]})), "W{}"),
    "prodigy.jsonl": (prodigy("SARCASTIC", YES), "set-{}"),
    "prodigy-negative.csv": (prodigy("NOT_SARCASTIC", NO), "set-{}"),
    "prodigy-choices.jsonl": (prodigy_choices(), "set-{}"),
    "argilla.json": (argilla(), "u{}"),
    "argilla-hub.parquet": (argilla_hub(), "u{}"),
    "argilla-feedback.jsonl": (argilla_feedback(), "u{}"),
    "mturk.csv": (mturk(lambda label: {"Answer.category.label": WORDS[label]}), "W{}"),
    "mturk-buttons.csv": (mturk(lambda it: {"Answer.sarcasm.yes": it == YES, "Answer.sarcasm.no": it == NO}), "W{}"),
    "mturk-packed.csv": (mturk(lambda it: {"Answer.taskAnswers": [{"q": {YES: it == YES, NO: it == NO}}]}), "W{}"),
    "prolific.csv": (prolific(), "p{}"),
    "prolific-wide.csv": (
        side_by_side(lambda n, label: {f"Annotator{n}_ID": f"p{n}", f"Annotator{n}_Response": YES_NO[label]}),
        "p{}",
    ),
    "raters.xlsx": (side_by_side(lambda n, label: {f"Rater {n}": WORDS[label]}), "rater{}"),
}


def assert_votes(path, name):
    imported = import_file(path)
    found = {(row["text"], row["annotator"], row["label"], row["source"]) for row in events()}
    assert found == {(text, name.format(person), label, "review") for text, person, label in VOTES if label}
    assert "Skipped 1 row with no label." in imported.notes
    assert len(views.people()) == 3 and import_file(path).added == 0
    assert {each.post.text: each.label for each in catalog.load(path).test} == {RAIN: YES, TEA: NO}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_votes_its_majority_and_its_posts(name):
    records, people = EXPORTS[name]
    assert_votes(path := saved(name, records), people)
    enqueue_file(path)
    assert {post["text"] for post in views.search(views.Filter())[1]} == set(TEXTS)


def test_doccanos_zip_has_a_file_for_each_person():
    with zipfile.ZipFile("doccano.zip", "w") as archive:
        for person in (1, 2, 3):
            rows = [
                {"id": TEXTS.index(text), "text": text, "label": [label] if label else [], "Comments": []}
                for text, each, label in VOTES
                if each == person
            ]
            archive.write(saved(f"user{person}.jsonl", rows))
    assert_votes(Path("doccano.zip"), "user{}")
    assert import_file(Path("user1.jsonl")).added == 0


def test_an_uploaded_label_that_could_be_the_answer_gets_a_question():
    path = saved("one.csv", [row for row in label_studio_rows() if row["annotator"] == 1])
    with pytest.raises(Question, match=r"'label' or 'sarcasm'.*--label-column"):
        import_file(path)
    import_file(path, ReadOptions(label_column="sarcasm"))
    assert [row["label"] for row in events()] == [YES, NO]


def test_a_tools_own_columns_can_be_named():
    options = ReadOptions(annotator_column="WorkerId", label_column="Answer.q", where={"AssignmentStatus": "approved"})
    assert import_file(saved("batch.csv", mturk(lambda label: {"Answer.q": label})), options).added == 4


def test_prodigys_reject_of_an_unknown_label_is_mapped_apart():
    path = saved("snark.jsonl", prodigy("SNARK", YES))
    with pytest.raises(Question, match="'SNARK' and 'not SNARK'"):
        import_file(path)
    assert import_file(path, ReadOptions(label_values={"SNARK": YES, "not SNARK": NO})).added == 4


def voters_on(text):
    return len({row["annotator_id"] for row in events() if row["text"] == text})


def test_a_later_export_is_the_same_people_and_another_projects_numbers_are_not():
    import_file(saved("monday.json", label_studio(VOTES[:2])))
    assert import_file(saved("friday.json", label_studio())).added == 2
    assert import_file(saved("friday.csv", label_studio_rows())).added == 0
    assert voters_on(RAIN) == 3
    import_file(saved("friday.json", label_studio([(RAIN, 1, YES)], day=2)))
    import_file(saved("friday.json", label_studio([(RAIN, 1, YES), (TEA, 1, YES)])))
    import_file(saved("plain.csv", [{"text": RAIN, "label": YES, "annotator": 1}]))
    assert voters_on(RAIN) == 6


def test_one_name_in_two_tools_is_two_people():
    import_file(saved("prolific.csv", prolific()))
    import_file(saved("plain.csv", [{"text": TEA, "label": YES, "annotator": "p1"}]))
    assert voters_on(TEA) == 2


def test_votes_with_no_name_are_different_peoples():
    rows = [{"text": text, "label": label} for text, _, label in VOTES]
    import_file(saved("votes.csv", rows))
    assert [(each.post.text, each.label) for each in consensus.examples()] == [(RAIN, YES)]
    assert agreement.stats()["posts_by_state"]["disputed"] == 1
    assert import_file(saved("votes.csv", [*rows, {"text": CAT, "label": NO}])).added == 1
    import_file(saved("colleague.csv", rows[3:]))
    assert voters_on(TEA) == 2


def test_a_file_that_the_first_release_imported_adds_nothing():
    fields = {"source": "flag", "created_at": "", "annotator_id": Annotator.named("").id, "text": TEA, "label": NO}
    content = derived_id(fields | dict.fromkeys(("picture", "kind", "note", "undoes"), ""))
    log.append([Event(id=derived_id(content, 1), **fields)])
    assert import_file(saved("votes.csv", [{"text": TEA, "label": NO}])).added == 0


def test_a_numbered_person_stays_erased_in_a_later_export():
    import_file(saved("monday.json", label_studio(VOTES[:1])))
    erasing.erase_person("1")
    assert import_file(saved("friday.json", label_studio())).erased == 2


def test_a_users_columns_are_not_ours_because_of_their_names():
    theirs = {"source": "twitter", "created_at": "Mon Mar 02 10:00:00 +0000 2026", "image": "yes", "kind": "reply"}
    rows = [
        {"text": text, "label": label, "annotator": "a", **theirs} for text, label in [(RAIN, 1), ("", 0), (TEA, "")]
    ]
    imported = import_file(saved("votes.csv", rows))
    assert {"Skipped 1 row with no text.", "Skipped 1 row with no label."} <= set(imported.notes)
    (row,) = events()
    assert (row["source"], row["created_at"], row["picture"], row["kind"]) == ("flag", "", "", "")
    assert list(json.loads(row["columns"]).values()) == list(theirs.values())
    assert queue.next_post(Annotator("someone")).text == RAIN
