"""Turns an annotation tool's export into a plain table of one vote a row. Each tool's shapes are in its own module."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sarcdemo.data.columns.headings import words_of
from sarcdemo.data.read_options import Question, ReadOptions, listed
from sarcdemo.data.tables import Row, Table
from sarcdemo.data.tables.columns import LABEL_NAMES, LABEL_WORDS, label_word
from sarcdemo.data.tables.table import unique_names
from sarcdemo.data.votes import argilla, doccano, label_studio, mturk, own, prodigy, prolific
from sarcdemo.data.votes.layout import Layout, Vote, is_about_sarcasm
from sarcdemo.data.votes.spelling import in_any_spelling

TOOLS = (label_studio, prodigy, argilla, doccano, mturk, prolific)
REMARKS = {"comment", "comments", "feedback"}  # in the name of a box for free text


@dataclass(frozen=True, kw_only=True)
class VoteTable(Table):
    """A tool's export with one vote a row. Its columns are the uploaded ones, each question, and the annotator."""

    layout: Layout
    annotator: str  # the column
    answers: Mapping[str, set[str]] = field(repr=False)  # the values in each question's column

    def answer_column(self) -> str | None:
        """Find the question that asks about sarcasm, or None if the export does not mark its questions."""
        answered = [question for question, values in self.answers.items() if values]
        found = [
            each for each in answered if is_about_sarcasm(each, self.answers[each]) or not words_of(each) & REMARKS
        ]
        if not set(found) & set(self.layout.fields):  # or else one of them may be a label that was uploaded
            about = [question for question in found if is_about_sarcasm(question, self.answers[question])]
            plain = [each for each in about if all(label_word(value) in LABEL_WORDS for value in self.answers[each])]
            headed = [question for question in found if words_of(question) & LABEL_NAMES]
            found = plain or about or headed or found
        if len(found) > 1:
            cause = f"The answers in {self.path.name} could be in {listed(found, 'or')}."
            cure = "Choose the one in which people said whether a post is sarcastic, with --label-column."
            raise Question(cause, cure, "label_column")
        return found[0] if found else None


def layout_of(table: Table) -> Layout | None:
    """Recognise the tool that exported a table, if any."""
    if isinstance(table, VoteTable):
        return table.layout
    if own.prefix_of(table) == "":  # a queued file's columns come back in it, and may be a tool's
        return None
    return in_any_spelling(table, lambda respelt: next(filter(None, (tool.recognise(respelt) for tool in TOOLS)), None))


def as_votes(table: Table, options: ReadOptions) -> Table:
    """Give a tool's export a row for each vote, and for each post that has none. Other tables stay as they are."""
    if not (layout := layout_of(table)):
        return table
    answers: defaultdict[str, set[str]] = defaultdict(set)
    details: dict[str, None] = {}
    rejected = 0
    for vote in (vote for record in table.records() for vote in layout.votes(record)):
        rejected += vote.rejected
        details |= dict.fromkeys(vote.details)
        for question, answer in () if vote.rejected else vote.answers.items():
            answers[question].update([answer] if answer else [])
    named = [options.text_column, options.context_column, options.label_column, options.annotator_column]
    wanted = {*layout.fields, *named, *options.where} - {*answers, layout.person}
    fields = [column for column in table.columns if column in wanted]

    def rows() -> Iterator[Row]:
        for record in table.records():
            uploaded = [record[column] for column in fields]
            for vote in list(layout.votes(record)) or [Vote()]:
                if not vote.rejected:
                    yield [*uploaded, *map(vote.answers.get, answers), *map(vote.details.get, details), vote.annotator]

    headings = unique_names([*fields, *answers, *details, layout.person])
    notes = [*table.notes, f"Read it as the votes from {layout.tool}."]
    if rejected:
        notes.append(f"Left out {rejected:,} answer{'s' * (rejected != 1)} that the study rejected.")
    kept = {name: getattr(table, name) for name in Table.__dataclass_fields__}
    kept.update(headings=headings, walk=rows, notes=tuple(notes))
    return VoteTable(**kept, layout=layout, annotator=headings[-1], answers=dict(answers))
