"""The Data page's files: which to use, how each is read, and how they make one table."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.errors import InputError, Question
from liftscope.reporting.numbers import count, counted, listed
from liftscope.spec import SEPARATORS, File, Join
from liftscope.study.combine import REPEATED, match_ids, unmatched_answers
from ui.controls import Binding, amount, control, in_use, kept, take_uploads
from ui.session import workspace
from ui.words import say
from ui.workspace import Workspace

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "mac_roman": "Western European (old Mac)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (simplified)",
    "big5": "Chinese (traditional)",
    "cp949": "Korean",
}


WAYS = {"stack": "Stack them: each is an arm", "join": "Join them by id: they describe the same people"}


def pick_parts(draft: Draft) -> None:
    table, used = draft.spec.table, draft.in_use(draft.parts)
    if used and not draft.inputs.has(table):
        names = listed(list(dict.fromkeys(file.name for file in table.files))) or "its file"
        say(f"To read, prepare or split this saved table afresh, add {names} under File settings.", "caption")
        return
    if len(draft.parts) > 1:
        control(st.multiselect, "Files and sheets to use", in_use("parts"), list(draft.parts))
    if not used:
        raise Question("Choose at least one file or sheet.")
    if len(used) > 1:
        control(st.radio, "How do they belong together?", _joining("way", table.kind), WAYS, horizontal=True)
    if isinstance(table, Join):
        _join(draft, table, (" + ".join(used[:-1]), used[-1]))


def _joining(name: str, value: Any) -> Binding:
    return Binding(name, value, lambda space, new: space.draft.set_join(**{name: new}))


def _join(draft: Draft, join: Join, names: tuple[str, str]) -> None:
    columns, ids = st.columns(4), {"on": join.on, "second_on": join.second_on or join.on}
    sides = [draft.inputs.table(part) for part in join.parts]
    for column, side, name, (setting, value) in zip(columns, sides, names, ids.items(), strict=False):
        control(column.selectbox, f"Id in “{name}”", _joining(setting, value), side.columns)
    found = draft.inputs.once("matches", join.replace(steps=()), lambda: match_ids(*sides, **ids))
    said = [f"{counted(found.matched, 'id')} in both"]
    for name, unmatched, repeated in zip(names, found.unmatched, found.repeated, strict=True):
        said += [f"{counted(unmatched, 'row')} only in “{name}”"] * bool(unmatched)
        said += [f"{count(repeated)} repeated in “{name}”"] * bool(repeated)
    say("; ".join(said) + ".", "caption")
    if any(found.unmatched):
        about = "Kept rows are blank in the other file's columns. A new column marks them."
        bound = _joining("unmatched", join.unmatched)
        control(columns[2].selectbox, "Rows without a match", bound, unmatched_answers(names), help=about)
    if any(found.repeated):
        control(columns[3].selectbox, "An id in several rows", _joining("repeated", join.repeated), REPEATED)


def file_settings(draft: Draft) -> None:
    parts = {name: draft.parts[name] for name in draft.in_use(draft.parts)}
    if files := {name: one for name, one in parts.items() if isinstance(one, File) and draft.inputs.has(one)}:
        name = next(iter(files))
        if len(files) > 1:
            name = kept(st.selectbox, "Settings of", "part", name, list(files))
        _part_settings(draft, name, files[name])
        bound = Binding("blanks", "; ".join(draft.blanks), _set_blanks)
        control(st.text_input, "Other values that mean blank", bound, placeholder="For example: 999; unknown")
    if added := take_uploads("Add a file: another arm, or the outcomes", key="data_more", several=True):
        with workspace().lock:
            draft.add_files([draft.inputs.add_bytes(*file) for file in added])
        st.rerun()


def _set_blanks(space: Workspace, text: str) -> None:
    space.draft.set_options(None, blanks=[one.strip() for one in text.split(";") if one.strip()])


def _part_settings(draft: Draft, name: str, file: File) -> None:
    found: Mapping[str, Any] = {"refused": True}  # such a file may need any of the settings
    with suppress(InputError):
        found = draft.inputs.reading(file).found
    if not found:
        say(f"“{name}” is a Parquet file, which states its own layout.", "caption")
        return

    def bound(option: str) -> Binding:
        key, value = f"{option}_{name}", getattr(file.options, option)
        return Binding(key, value, lambda space, new: space.draft.set_options(name, **{option: new}))

    def hint(option: str, words: Mapping[Any, str] = {}) -> str:
        return "Automatic" if (one := found.get(option)) is None else f"Found: {words.get(one, one)}"

    columns, separators = st.columns(4), {mark: word.capitalize() for word, mark in SEPARATORS.items()}
    about = "The row with the column names, as a spreadsheet numbers it. 0 if there is none."
    amount("Header row", bound("header_row"), columns[0], placeholder=hint("header_row"), help=about)
    amount("Last row", bound("last_row"), columns[1], placeholder=hint("last_row"))
    if "sheet" not in found:
        for column, option, words in (
            (columns[2], "separator", separators),
            (columns[3], "encoding", ENCODINGS),
        ):
            label, shown = option.capitalize(), hint(option, words)
            control(column.selectbox, label, bound(option), words, index=None, placeholder=shown)
        control(st.checkbox, "Leave out rows with more cells than the header", bound("skip_long_rows"))
