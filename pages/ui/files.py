"""How each of the Data page's files is read."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.errors import InputError
from liftscope.io.code_pages import ENCODINGS
from liftscope.spec import SEPARATORS, File
from ui.controls import Binding, amount, control, kept, take_uploads
from ui.session import workspace
from ui.words import say
from ui.workspace import Workspace


def file_settings(draft: Draft) -> None:
    parts = {name: draft.parts[name] for name in draft.in_use(draft.parts)}
    if files := {name: one for name, one in parts.items() if isinstance(one, File) and draft.inputs.has(one)}:
        name = next(iter(files))
        if len(files) > 1:
            name = kept(st.selectbox, "Settings of", "part", name, list(files))
        _part_settings(draft, name, files[name])
        bound = Binding("blanks", "; ".join(draft.blanks), _set_blanks)
        control(st.text_input, "Other values that mean blank", bound, placeholder="For example: 999; unknown")
    if added := take_uploads(
        "Add a file: who was treated, a log, another arm or the outcomes", key="data_more", several=True
    ):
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
