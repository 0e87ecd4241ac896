"""Shows how uploaded tables will be read, and lets each choice be changed before any work starts.

preview = TablePreview(upload, "dataset")               # below a gr.File
button.click(start, preview.chosen)                     # start calls settled(chosen) for each path and its options
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gradio as gr

from sarcdemo.data import tables
from sarcdemo.data.columns.labels import MAX_VALUES
from sarcdemo.data.preview import PARTS, Preview, Purpose, preview
from sarcdemo.data.read_options import DEFAULTS, NO_COLUMN, Question, ReadOptions
from sarcdemo.errors import InputError, one_line
from sarcdemo.files import validated
from sarcdemo.ui import markup
from sarcdemo.ui.widgets.jobs import keep_uploads

ROWS, COLUMNS, CHARACTERS = 5, 8, 160
TITLES = {
    "text_column": "Text column",
    "context_column": "In reply to",
    "label_column": "Label column",
    "annotator_column": "Annotator column",
    "picture_column": "Picture column",
    "label_values": "What each label means",
    "where": "Rows to read",
    "repeats": "Repeated posts",
    "sheet": "Sheet",
    "header_row": "Header row",
    "encoding": "Encoding",
}
LAYOUT = ("sheet", "header_row", "encoding")  # a change to one of these can change the columns
MEANINGS = {"sarcastic": "Sarcastic", "non-sarcastic": "Not sarcastic", "unsure": "Unsure", "skip": "Skip these rows"}
REPEATS = {"": "Automatic", "majority": "Take the majority", "keep": "Count every row"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "mac_roman": "Mac Roman",
    "cp850": "DOS",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}
_FLAG_TITLES = {name.replace("_", "-").removesuffix("s"): title for name, title in TITLES.items()}
_FLAG_TITLES["any-language"] = "Judge other languages too"
_FLAG = re.compile(rf"(?:\badd )?--({'|'.join(_FLAG_TITLES)})s?(?: (\d+))?")
_SEND_CHANGES = """
element.addEventListener("change", ({ target }) => trigger("edit", { ...target.dataset, choice: target.value }));
element.addEventListener("submit", (event) => event.preventDefault());
// Gradio reuses the elements, which would go on showing what was chosen in them before.
watch("value", () => element.querySelectorAll("form").forEach((form) => form.reset()));
"""


@dataclass(frozen=True, eq=False)  # Gradio hashes a state to see a change, and options cannot be hashed
class Upload:
    path: str
    purpose: Purpose
    options: ReadOptions = DEFAULTS


Chosen = tuple[Upload, ...]


@dataclass(frozen=True)
class Field:
    option: str
    title: str
    value: str
    choices: dict[str, str] | None = None  # None for a box to type in
    key: str = ""  # the label value that it maps


class TablePreview:
    def __init__(self, upload: gr.File, purpose: Purpose, elem_id: str | None = None) -> None:
        self.chosen = gr.State(())
        shown = markup.panel(elem_id=elem_id, js_on_load=_SEND_CHANGES)

        def opened(paths: str | list[str] | None, chosen: Chosen) -> Chosen:
            before = {each.path: each for each in chosen}
            paths = [paths] if isinstance(paths, str) else paths or []
            return tuple(before.get(path) or Upload(str(path), purpose) for path in paths)

        # A choice is stored at once and drawn afterwards, so that a click on Start does not overtake it.
        at_once: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "multiple"}
        upload.change(opened, [upload, self.chosen], self.chosen, **at_once)
        shown.edit(_edited, self.chosen, self.chosen, **at_once)
        self.chosen.change(_draw, self.chosen, shown, show_progress="minimal", trigger_mode="always_last")


def settled(chosen: Chosen) -> list[tuple[str, ReadOptions]]:
    """Return each upload with its options, or refuse to go on while a question about one is open."""
    for each in chosen:
        if problem := preview(Path(each.path), each.options, each.purpose).problem:
            raise InputError(for_page(problem))
    return [(each.path, each.options) for each in chosen]


def kept(chosen: Chosen) -> dict[str, ReadOptions]:
    """Copy settled uploads into the home, for a job, and return each copy's options."""
    return {keep_uploads([path])[0]: options for path, options in settled(chosen)}


def for_page(told: Exception | str) -> str:
    """Reword a message so that it names the page's fields, and not the command line's flags."""
    if isinstance(told, Question):
        return f"{for_page(told.cause)} Answer with “{TITLES[told.option]}”."

    def field(flag: re.Match[str]) -> str:
        return f"{'set ' * flag[0].startswith('add')}“{_FLAG_TITLES[flag[1]]}”{f' to {flag[2]}' if flag[2] else ''}"

    return _FLAG.sub(field, told if isinstance(told, str) else one_line(told))


def _edited(chosen: Chosen, event: gr.EventData) -> Chosen:
    option, choice = event.option, event.choice.strip() if event.option in LAYOUT else event.choice
    position = int(event.file)
    if position >= len(chosen):
        return chosen
    values = chosen[position].options.chosen()
    if option == "label_values":
        values[option] = {key: each for key, each in (values.get(option, {}) | {event.key: choice}).items() if each}
    elif option == "where":
        values[option] = dict([json.loads(choice)]) if choice else {}
    else:
        values[option] = choice or None
    if option == "label_column":
        values.pop("label_values", None)
    if option in LAYOUT:
        values = {name: value for name, value in values.items() if name in LAYOUT}
    changed = replace(chosen[position], options=validated(ReadOptions, values, TITLES.get(option, "The choice")))
    return (*chosen[:position], changed, *chosen[position + 1 :])


def _draw(chosen: Chosen) -> str:
    return markup.join(_draw_one(position, upload) for position, upload in enumerate(chosen))


def _draw_one(position: int, upload: Upload) -> str:
    seen = preview(Path(upload.path), upload.options, upload.purpose)
    return markup.render(
        "reading.html",
        position=position,
        name=Path(upload.path).name,
        rows=_first_rows(seen.table, seen.columns) if seen.table else "",
        problem=seen.problem and for_page(seen.problem),
        asked=seen.problem.option if isinstance(seen.problem, Question) else None,
        fields=[*_column_fields(seen, upload), *_layout_fields(seen.table, upload.options)],
        meanings=list(_label_fields(seen)),
        lines=[for_page(line) for line in seen.lines],
    )


def _first_rows(table: tables.Table, columns: dict[str, str | None]) -> str:
    parts = {column: option.removesuffix("_column") for option, column in columns.items() if column}
    order = sorted(range(len(table.columns)), key=lambda at: table.columns[at] not in parts)
    shown = sorted(order[:COLUMNS])
    headings = [
        markup.html('{} <span class="sd-tag {}">the {}</span>', _short(name), *[parts[name]] * 2)
        if name in parts
        else _short(name)
        for name in (table.columns[at] for at in shown)
    ]
    rows = [[_short(row[at]) for at in shown] for row in table.sample[:ROWS]]
    more = f", in {len(shown)} of its {len(table.columns)} columns" if len(shown) < len(table.columns) else ""
    return markup.table(headings, rows, f"The first rows of {table.path.name} ({table.form}){more}")


def _short(cell: Any) -> str:
    text = "(a picture)" if isinstance(cell, dict) and cell.get("bytes") else tables.cell_text(cell)
    return text if len(text) <= CHARACTERS else f"{text[:CHARACTERS]}…"


def _column_fields(seen: Preview, upload: Upload) -> Iterator[Field]:
    if not seen.table:
        return
    names = {column: _short(column) for column in seen.table.columns}
    for option in PARTS[upload.purpose]:
        needed = option in ("text_column", "label_column")
        nothing = {"": "Choose…"} if needed else {NO_COLUMN: "None"}
        value = seen.columns.get(option) or getattr(upload.options, option) or next(iter(nothing))
        yield Field(option, TITLES[option], value, names if needed and value in names else nothing | names)
    if seen.groups or upload.options.where:
        groups = [*seen.groups, *upload.options.where.items()]
        choices = {"": "All"} | {json.dumps(group): f"{_short(group[0])} is {group[1][:40]!r}" for group in groups}
        yield Field("where", TITLES["where"], "".join(map(json.dumps, upload.options.where.items())), choices)
    if upload.purpose == "dataset":
        yield Field("repeats", TITLES["repeats"], upload.options.repeats or "", REPEATS)


def _layout_fields(table: tables.Table | None, options: ReadOptions) -> Iterator[Field]:
    """Offer what applies to this kind of file, or all three if it could not be opened."""
    if not table:
        yield Field("sheet", TITLES["sheet"], options.sheet or "")
    elif len(table.sheets) > 1:
        yield Field("sheet", TITLES["sheet"], table.sheets[0], {name: name for name in sorted(table.sheets)})
    if not table or table.header_row is not None:
        row = table.header_row if table else options.header_row
        yield Field("header_row", f"{TITLES['header_row']} (0 for none)", "" if row is None else str(row))
    if not table or table.encoding:
        yield Field("encoding", TITLES["encoding"], options.encoding or "", {"": "Automatic"} | ENCODINGS)


def _label_fields(seen: Preview) -> Iterator[Field]:
    if not (values := seen.values):
        return
    # With more values than fit, each one that is mapped makes room for the next.
    shown = sorted(filter(None, values.counts), key=lambda value: value in values.meanings)[:MAX_VALUES]
    for value in sorted(shown):
        meaning = values.meanings.get(value, "")
        choices = MEANINGS if meaning else {"": "Choose…"} | MEANINGS
        yield Field("label_values", f"{value[:40]} ({values.counts[value]:,})", meaning, choices, value)
